package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

// peeker is the one reader of a Peek.
const peeker plan.TableID = 1

// Peek emits some columns of the rows in a source's topic, from its declared start through
// at least what is there now. It is a Source on temporary state, so it leaves the real one
// alone, and reads on where that is paused or has stopped. It returns a notice if it left
// records out.
//
// Out must not wait for anything outside the process, since other sources may wait for it.
func Peek(ctx context.Context, rel *catalog.Relation, memory *budget.Budget, env operators.Env, columns []int, out operators.Output) (*sqlerr.Notice, error) {
	rel = rel.Clone()
	rel.Connector.Paused = false
	c, err := Open(rel, memory, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer c.Close()
	c.options.rate, c.options.maxFailures, c.options.idleTimeout = unlimited, 0, 0
	targets, err := c.Targets(ctx)
	if err != nil {
		return nil, err
	}
	start := catalog.Start{TopicID: targets.TopicID, Offsets: slices.Clone(targets.Earliest)}
	if declared := rel.Connector.Start; !initialIncarnation(declared).replacedBy(start.TopicID, len(start.Offsets)) {
		for i := range min(len(declared.Offsets), len(start.Offsets)) {
			start.Offsets[i] = max(start.Offsets[i], declared.Offsets[i])
		}
	}
	rel.Connector.Start = start
	s, err := c.NewSource(env)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err = s.Attach(peeker, columns, false, out); err == nil {
		err = s.readThrough(ctx, targets.End)
	}
	notice, failure := s.leftOut()
	if err == nil {
		err = failure
	}
	return notice, err
}

// readThrough polls until each partition has reached its end, or the brokers have failed
// for as long as a statement waits for them.
func (s *Source) readThrough(ctx context.Context, ends []int64) error {
	for working := time.Now(); ; {
		done := true
		for _, p := range s.partitions {
			switch {
			case p.Stop != nil:
				failure := s.shared.explain(p.Stop)
				failure.Hint = "" // it is about resuming
				return failure
			case int(p.id) >= len(ends) || p.Head.Offset >= ends[p.id]:
				p.dismiss(func(plan.TableID) bool { return true })
			default:
				done = false
			}
			if err := s.trimLetters(p); err != nil {
				return err
			}
		}
		if done {
			return nil
		}
		if !s.reported.retrying {
			working = time.Now()
		} else if time.Since(working) > surveyTimeout {
			return s.shared.errorf(sqlerr.ConnectionFailure, "cannot read topic %q: %v", s.shared.options.topic, s.shared.lastError)
		}
		select {
		case <-s.Ready():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if err := s.Poll(); err != nil {
			return err
		}
	}
}

// leftOut describes the Source's dead letters by their number and the first, or returns nil.
func (s *Source) leftOut() (notice *sqlerr.Notice, err error) {
	var count int64
	for _, p := range s.partitions {
		if count += p.Letters.Count + p.Letters.Trimmed; notice != nil || p.Letters.Count == 0 {
			continue
		}
		first := s.letters.Scan(letterPrefix(p.id))
		if !first.Next() {
			return nil, first.Err()
		}
		l, err := decodeLetter(first.Key().Parts(), first.Value())
		if err != nil {
			return nil, err
		}
		notice = &sqlerr.Notice{Warning: true, Hint: fmt.Sprintf("Partition %d, offset %d: %s", l.Partition, l.Offset, l.Reason)}
	}
	if notice != nil {
		notice.Message = s.shared.errorf("", "records that gave no row: %d", count).Message
	}
	return notice, nil
}
