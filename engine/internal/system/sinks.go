package system

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

func sinks(s *scan) (err error) {
	for _, r := range s.readable() {
		switch {
		case r.Kind != catalog.Sink || r.Replaces != 0:
		case r.Delivery != nil:
			err = s.outwardSink(r)
		default:
			err = s.inwardSink(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inwardSink adds a sink whose rows stay in the database.
func (s *scan) inwardSink(r *catalog.Relation) error {
	var connector string
	var table plan.TableID
	switch op := r.Plan.Op.(type) {
	case *plan.Blackhole:
		connector, table = "blackhole", op.Totals
	case *plan.Deliver:
		connector, table = "table", op.Totals
	}
	totals, err := operators.ReadTally(s.Snapshot, table)
	if err != nil {
		return err
	}
	lag, _, err := s.freshness(r)
	if err != nil {
		return err
	}
	return s.addFlowing(r, r.Name, connector, s.state(r), totals.Count, totals.Sum, nil, nil, nil, r.Suspended, r.Schema, lag)
}

func (s *scan) outwardSink(r *catalog.Relation) error {
	standing, err := s.survey().Standing(r)
	if err != nil {
		return err
	}
	b := standing.Backlog
	state, failure := s.state(r), r.Suspended
	if b.Err != nil && failure != "" {
		failure += ", and " + b.Err.Error()
	} else if b.Err != nil {
		failure = b.Err.Error()
	}
	switch {
	case state != "running":
	case r.Delivery.Held:
		state = "held"
	case b.Stopped:
		state = "stopped"
	case b.Err != nil:
		state = "retrying"
	}
	return s.addFlowing(r, r.Name, r.Delivery.Connector, state, nil, nil, b.Sent, b.Changes, b.Bytes, failure, r.Schema, known(standing.Lag()))
}

func subscriptions(s *scan) error {
	for _, r := range s.readable() {
		if r.Kind != catalog.Subscription || r.Creating {
			continue
		}
		t, err := outbox.ReadTotals(s.Snapshot, r.Outbox())
		if err != nil {
			return err
		}
		of := s.Catalog.Relation(r.Inputs[0].Relation)
		s.add(r.Name, of.FullName().String(), r.Retention, int64(t.Delivered), t.Written-t.Trimmed, t.WrittenBytes-t.TrimmedBytes, r.Schema)
	}
	return nil
}
