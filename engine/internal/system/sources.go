package system

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
)

// eachConnector visits the sources and the tables that read Kafka.
func (s *scan) eachConnector(visit func(r *catalog.Relation, c *kafka.Connector) error) error {
	for _, r := range s.readable() {
		if c, ok := s.db.Connector(r); ok {
			if err := visit(r, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scan) eachStatus(visit func(r *catalog.Relation, status kafka.Status)) error {
	return s.eachConnector(func(r *catalog.Relation, c *kafka.Connector) error {
		status, err := c.Status(s.Snapshot)
		if err == nil {
			visit(r, status)
		}
		return err
	})
}

// known makes NULL of an offset or a lag that no broker has told us.
func known(n int64) any {
	if n == kafka.Unknown {
		return nil
	}
	return n
}

func sources(s *scan) error {
	return s.eachConnector(func(r *catalog.Relation, _ *kafka.Connector) error {
		st, err := s.survey().Status(r)
		if err != nil {
			return err
		}
		var heldBy any
		if r.EventTime != nil {
			heldBy = st.HeldBy
		}
		if r.Connector.Held && st.Group != "" {
			st.GroupError = "it is held since the restore, until ALTER SOURCE ... TAKE OVER"
		}
		if st.State != kafka.Stopped && kafka.Paused(r) != nil {
			st.State = "paused"
		}
		return s.addFlowing(r, r.Name, st.Topic, string(st.State), int32(len(st.Partitions)), st.Offsets(), known(st.Lag), st.DeadLetters, st.DeadLettersTrimmed, st.LastError,
			eventTime(r, st.Watermark), heldBy, st.Late, r.Schema, st.Group, st.GroupError)
	})
}

func partitions(s *scan) error {
	return s.eachStatus(func(r *catalog.Relation, st kafka.Status) {
		for _, p := range st.Partitions {
			s.add(r.Name, p.Partition, int64(p.Generation), p.NextOffset, known(p.EndOffset), known(p.Lag), eventTime(r, p.Watermark), p.Idle, p.Late, r.Schema)
		}
	})
}

func gaps(s *scan) error {
	return s.eachStatus(func(r *catalog.Relation, st kafka.Status) {
		for _, g := range st.Gaps {
			s.add(r.Name, g.Partition, string(g.Kind), g.From, g.To, g.RecordedAt, r.Schema)
		}
	})
}

// eventTime returns a watermark of r as text, since its type is that of the column.
func eventTime(r *catalog.Relation, w operators.Watermark) any {
	if w == 0 {
		return nil
	}
	return w.Value(r.Columns[r.EventTime.Column].Type).String()
}

// eachGate visits the tables that have a watermark and no connector.
func (s *scan) eachGate(visit func(r *catalog.Relation) error) (err error) {
	for _, r := range s.readable() {
		if err == nil && r.EventTime != nil && r.Connector == nil {
			err = visit(r)
		}
	}
	return err
}

func watermarks(s *scan) error {
	add := func(r *catalog.Relation, w operators.Watermark, late int64) {
		if r.EventTime != nil {
			s.add(r.Name, r.Columns[r.EventTime.Column].Name, eventTime(r, w), late, r.Schema)
		}
	}
	if err := s.eachStatus(func(r *catalog.Relation, st kafka.Status) { add(r, st.Watermark, st.Late) }); err != nil {
		return err
	}
	return s.eachGate(func(r *catalog.Relation) error {
		standing, err := eventtime.ReadGate(s.Snapshot, r, nil)
		if err == nil {
			add(r, standing.Watermark, standing.Refused)
		}
		return err
	})
}

func deadLetters(s *scan) error {
	err := s.eachGate(func(r *catalog.Relation) error {
		_, err := eventtime.ReadGate(s.Snapshot, r, func(l eventtime.LateRow) error {
			s.add(r.Name, nil, l.Number, l.Reason, l.Text, l.Length, nil, l.RecordedAt, r.Schema)
			return s.err
		})
		return err
	})
	if err != nil {
		return err
	}
	return s.eachConnector(func(r *catalog.Relation, c *kafka.Connector) error {
		for d, err := range c.DeadLetters(s.Snapshot) {
			if err != nil {
				return err
			}
			if s.add(r.Name, d.Partition, d.Offset, d.Reason, d.Raw, d.Length, int64(d.Generation), d.RecordedAt, r.Schema); s.err != nil {
				return s.err
			}
		}
		return nil
	})
}
