package system

import (
	"time"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/diagnosis"
	"github.com/weirdb/weir/sql/catalog"
)

// flowColumns end weir.views, weir.sinks and weir.sources.
const flowColumns = ", rows_in int8, rows_out int8, freshness interval, busy float8, backpressure float8, held_by text, verdict text"

// addFlowing is add for a row that flowColumns complete.
func (s *scan) addFlowing(r *catalog.Relation, row ...any) error {
	standing, err := s.survey().Standing(r)
	if err != nil {
		return err
	}
	verdict, err := s.survey().Verdict(r)
	if err != nil {
		return err
	}
	reading := s.survey().Reading(r)
	s.add(append(row, reading.Work.RowsIn, reading.Work.RowsOut, span(standing.Freshness), reading.Load.Busy, reading.Load.Blocked, string(verdict.Cause), verdict.Tell(s.user))...)
	return nil
}

func (s *scan) survey() *diagnosis.Survey {
	if s.surveyed == nil && s.everyNode {
		s.surveyed = diagnosis.New(s.db, s.Version)
	} else if s.surveyed == nil {
		s.surveyed = diagnosis.Across(s.ctx, s.db, s.Version)
	}
	return s.surveyed
}

// span makes NULL of a span of time that cannot be told.
func span(d time.Duration) any {
	if d == diagnosis.Unknown {
		return nil
	}
	return d
}

// dependencies lists the edges along which changes flow. A plain view is on none, since
// its readers' plans hold its query.
func dependencies(s *scan) error {
	add := func(from, to *catalog.Relation, rows int64) {
		s.add(to.Name, string(to.Kind), to.Schema, from.Name, string(from.Kind), from.Schema, rows, s.survey().Reading(from).BlockedBy[to.ID])
	}
	for _, r := range s.readable() {
		if r.Replaces != 0 {
			continue
		}
		for _, id := range r.Reads() {
			if input := s.Catalog.Relation(id); input != nil && s.user.Reads(input) {
				add(input, r, s.survey().Reading(r).RowsFrom[id])
			}
		}
		if r.Into != nil && s.user.Reads(s.Catalog.Relation(r.Into.Table)) {
			add(r, s.Catalog.Relation(r.Into.Table), s.survey().Reading(r).Work.RowsOut)
		}
	}
	return nil
}

func runningOperators(s *scan) error {
	for _, r := range s.readable() {
		names := map[int]string{}
		for _, a := range s.survey().Reading(r).Actors {
			for _, o := range a.Operators {
				if names[o.Node] == "" {
					names[o.Node] = diagnosis.OperatorName(r, o.Node)
				}
				var line any
				if o.Node != dataflow.Connector {
					line = int32(o.Node + 1)
				}
				s.add(r.Name, a.Name, line, names[o.Node], o.Work.RowsIn, o.Work.RowsOut, o.Work.Busy, o.Work.Blocked, o.Load.Busy, o.Load.Blocked, r.Schema)
			}
		}
	}
	return nil
}
