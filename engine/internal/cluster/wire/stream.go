package wire

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirdb/weir/sql/sqlerr"
)

// Retry returns the error for trouble that the cluster gets over by itself.
func Retry(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.SerializationFailure, format, args...).WithHint("Run the statement again. weir.nodes shows the state of the cluster.")
}

// Stream is either end of a call. Any goroutine may send, and one may receive.
type Stream struct {
	ctx context.Context
	// cancel is set at the caller's end.
	cancel context.CancelFunc
	peer   string

	sending sync.Mutex
	flight  interface {
		SendMsg(any) error
		RecvMsg(any) error
	}
	received data
}

// Context ends, at the callee's end, when the caller has gone.
func (s *Stream) Context() context.Context { return s.ctx }

// Close ends a call, at the caller's end.
func (s *Stream) Close() { s.cancel() }

// OnClose has Close call f as well.
func (s *Stream) OnClose(f func()) {
	cancel := s.cancel
	s.cancel = func() { cancel(); f() }
}

// SendFrame copies a message out. It waits only if the other end has stopped receiving.
// If the callee has failed it returns nil, and leaves the cause to ReceiveFrame.
func (s *Stream) SendFrame(header, body []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	if err := s.flight.SendMsg(&data{header: header, body: body}); !errors.Is(err, io.EOF) {
		return s.describe(err)
	}
	return nil
}

// ReceiveFrame lends the next message until the one after, or returns io.EOF if the other end has finished.
func (s *Stream) ReceiveFrame() (header, body []byte, err error) {
	if err := s.flight.RecvMsg(&s.received); err != nil {
		return nil, nil, s.describe(err)
	}
	return s.received.header, s.received.body, nil
}

// Send is SendFrame with a header of JSON.
func (s *Stream) Send(message any, body []byte) error {
	header, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return s.SendFrame(header, body)
}

// Receive is ReceiveFrame with a header of JSON.
func (s *Stream) Receive(message any) (body []byte, err error) {
	header, body, err := s.ReceiveFrame()
	if err != nil {
		return nil, err
	}
	return body, json.Unmarshal(header, message)
}

func (s *Stream) describe(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	} else if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	found, sent := status.Convert(err), new(sqlerr.Error)
	if found.Code() == codes.Aborted && json.Unmarshal([]byte(found.Message()), sent) == nil {
		return sent
	}
	return Retry("%s cannot be reached: %s", s.peer, found.Message())
}

// Method is a call that begins with a question of type Q, and whose answers are of type A.
type Method[Q, A any] string

// Open asks the question, and leaves the rest of the call to the caller, who closes it.
func (m Method[Q, A]) Open(ctx context.Context, n *Network, to Peer, question Q) (*Stream, error) {
	s, err := n.Open(ctx, to, string(m))
	if err != nil {
		return nil, err
	}
	if err := s.Send(question, nil); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Call returns the first answer.
func (m Method[Q, A]) Call(ctx context.Context, n *Network, to Peer, question Q) (answer A, body []byte, err error) {
	s, err := m.Open(ctx, n, to, question)
	if err != nil {
		return answer, nil, err
	}
	defer s.Close()
	body, err = s.Receive(&answer)
	return answer, body, err
}

// Each visits the answers until the callee has finished.
func (m Method[Q, A]) Each(ctx context.Context, n *Network, to Peer, question Q, visit func(answer A, body []byte) error) error {
	s, err := m.Open(ctx, n, to, question)
	if err != nil {
		return err
	}
	defer s.Close()
	for err == nil {
		var answer A
		var body []byte
		if body, err = s.Receive(&answer); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = visit(answer, body)
		}
	}
	return err
}

// Handle gives a handler each question, and the rest of its call.
func (m Method[Q, A]) Handle(n *Network, handler func(Q, *Stream) error) {
	n.Handle(string(m), func(s *Stream) error {
		var question Q
		if _, err := s.Receive(&question); err != nil {
			return err
		}
		return handler(question, s)
	})
}

// Answer is Handle for a method that has one answer.
func (m Method[Q, A]) Answer(n *Network, handler func(context.Context, Q) (A, error)) {
	m.Handle(n, func(question Q, s *Stream) error {
		answer, err := handler(s.ctx, question)
		if err != nil {
			return err
		}
		return s.Send(answer, nil)
	})
}
