package cluster

import (
	"cmp"
	"context"

	"time"

	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/sql/sqlerr"
)

// A session's requests to another node share one form. A request is canceled by a message
// and not by closing its call, so that the answer can say whether it was too late.

type request[Q any] struct {
	// Number counts a call's requests from 1. One without a Question cancels that of its number.
	Number   int
	Question *Q
}

// reply is the last to its request if Done is set. Any before may have a batch as its body.
type reply struct {
	Notice *sqlerr.Notice `json:",omitempty"`
	Done   bool           `json:",omitempty"`
	Tag    string         `json:",omitempty"`
	Err    *sqlerr.Error  `json:",omitempty"`
}

// lostCall is the failure of a call whose request may have been carried out.
type lostCall struct{ error }

func (l lostCall) Unwrap() error { return l.error }

// caller is the asking end of a call.
type caller[Q any] struct {
	*wire.Stream
	// grace is how long a canceled request may take to answer.
	grace time.Duration
	asked int
}

func dial[Q any](ctx context.Context, n *Node, to wire.Peer, method string) (*caller[Q], error) {
	// The call outlives ctx, but connecting must not.
	detached, cancel := context.WithCancel(n.ctx)
	defer context.AfterFunc(ctx, cancel)()
	call, err := n.network.Open(detached, to, method)
	if err != nil {
		cancel()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	call.OnClose(cancel)
	return &caller[Q]{Stream: call, grace: n.config.Lease}, nil
}

// ask returns the outcome of a request, and passes on the replies before that.
func (c *caller[Q]) ask(ctx context.Context, q Q, visit func(r reply, body []byte) error) (tag string, err error) {
	c.asked++
	number, answered := c.asked, make(chan struct{})
	if err := c.Send(request[Q]{number, &q}, nil); err != nil {
		return "", lostCall{err}
	}
	defer close(answered)
	defer context.AfterFunc(ctx, func() {
		_ = c.Send(request[Q]{Number: number}, nil) // a broken call fails the Receive too
		select {
		case <-answered:
		case <-time.After(c.grace):
			c.Close()
		}
	})()
	for {
		var r reply
		body, err := c.Receive(&r)
		switch {
		case err != nil:
			return "", lostCall{err}
		case !r.Done:
			if err := visit(r, body); err != nil {
				return "", err
			}
		case r.Err == nil:
			return r.Tag, nil
		case r.Err.Code == sqlerr.QueryCanceled && ctx.Err() != nil:
			return r.Tag, context.Cause(ctx)
		default:
			return r.Tag, r.Err
		}
	}
}

// answer serves a call's requests one after the other, until one is the last or the call ends.
func answer[Q any](n *Node, call *wire.Stream, serve func(context.Context, Q) (tag string, last bool, err error)) error {
	type task struct {
		ctx      context.Context
		question Q
	}
	open, end := context.WithCancel(call.Context())
	defer end()
	tasks := make(chan task)
	n.running.Go(func() { // the call's end interrupts it
		defer end()
		current, cancel := 0, context.CancelFunc(func() {})
		for {
			var r request[Q]
			if _, err := call.Receive(&r); err != nil {
				cancel()
				return
			}
			if r.Question != nil || r.Number == current {
				cancel()
			}
			if r.Question != nil {
				t := task{question: *r.Question}
				t.ctx, cancel = context.WithCancel(open)
				current = r.Number
				_ = send(open, tasks, t) // if the call is over, so says the next Receive
			}
		}
	})
	for {
		t, err := receive(open, tasks)
		if err != nil {
			return err
		}
		tag, last, err := serve(t.ctx, t.question)
		r := reply{Done: true, Tag: tag}
		if err != nil {
			r.Err = sqlerr.From(err)
		}
		if err := call.Send(r, nil); err != nil || last {
			return err
		}
	}
}
