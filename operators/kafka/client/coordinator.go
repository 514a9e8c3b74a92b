package client

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// settleTime is how long a coordinator may say "not yet": while it loads, moves, or
// finishes the transaction before.
const settleTime = 15 * time.Second

// coordinator is the broker in charge of one consumer group or one transactional id.
type coordinator struct {
	client *Client
	key    string
	kind   int8
	// address is empty until it has been found, and again after a failure.
	address string
}

const (
	groupCoordinator = iota
	transactionCoordinator
)

// ask sends a call until refusal, which gives a response's error code, finds none that
// passes by itself.
func ask[R kmsg.Response](ctx context.Context, co *coordinator, call call, refusal func(R) int16) (response R, err error) {
	began := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, headStart) {
		if err = co.find(ctx); err == nil {
			var answer kmsg.Response
			if answer, err = co.client.send(ctx, co.address, call); err == nil {
				response = answer.(R)
				err = kerr.ErrorForCode(refusal(response))
			}
		}
		if err == nil {
			return response, nil
		}
		busy := errors.Is(err, kerr.ConcurrentTransactions) || errors.Is(err, kerr.CoordinatorLoadInProgress) || errors.Is(err, kerr.UnstableOffsetCommit)
		if !busy {
			co.address = ""
		}
		if moved := errors.Is(err, kerr.NotCoordinator) || errors.Is(err, kerr.CoordinatorNotAvailable); !busy && !moved || time.Since(began) > settleTime {
			return response, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return response, ctx.Err()
		}
	}
}

func (co *coordinator) find(ctx context.Context) error {
	if co.address != "" {
		return nil
	}
	answer, _, err := co.client.askAnyBroker(ctx, func() call {
		return call{request: &kmsg.FindCoordinatorRequest{CoordinatorKey: co.key, CoordinatorType: co.kind}, oldest: 1, newest: 3}
	})
	if err != nil {
		return err
	}
	found := answer.(*kmsg.FindCoordinatorResponse)
	if found.ErrorCode == 0 {
		co.address = net.JoinHostPort(found.Host, strconv.Itoa(int(found.Port)))
	}
	return kerr.ErrorForCode(found.ErrorCode)
}

// firstCode returns the first error code that is not 0.
func firstCode[T any](items []T, code func(T) int16) (first int16) {
	for _, item := range items {
		first = cmp.Or(first, code(item))
	}
	return first
}
