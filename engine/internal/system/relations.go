package system

import (
	"cmp"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/catalog"
)

func (s *scan) state(r *catalog.Relation) string {
	switch {
	case r.Suspended != "" && s.Catalog.Successor(r) == nil:
		return "suspended"
	case s.Catalog.Successor(r) != nil:
		return "rebuilding"
	case r.Creating:
		return "creating"
	case s.Paused:
		return "paused"
	}
	return "running"
}

// relations lists all that runs a query of its own, the tables in which something has failed, and
// anything that is suspended.
func relations(s *scan) error {
	for _, r := range s.readable() {
		if r.Replaces != 0 || r.Suspended == "" && r.Plan == nil {
			continue
		}
		// Progress is the successor's. A suspended relation's own state may be unreadable.
		working := cmp.Or(s.Catalog.Successor(r), r)
		if working.Suspended != "" {
			if err := s.addFlowing(r, r.Name, string(r.Kind), s.state(r), nil, nil, nil, r.SQL, nil, r.Suspended, nil, nil, r.Schema); err != nil {
				return err
			}
			continue
		}
		backfilled, _, err := operators.BackfillProgress(s.Snapshot, working.Plan)
		if err != nil {
			return err
		}
		failures, err := operators.ReadTally(s.Snapshot, working.Failures)
		if err != nil {
			return err
		}
		if r.Kind == catalog.Table && failures.Count == 0 {
			continue
		}
		lag, through, err := s.freshness(r)
		if err == nil {
			err = s.addFlowing(r, r.Name, string(r.Kind), s.state(r), backfilled, failures.Count, failures.Note, r.SQL, s.survey().Reading(working).Processed, r.Suspended, lag, through, r.Schema)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// freshness describes the contents that a query would read. Both values are NULL if no
// topic feeds them, or they no longer follow it.
func (s *scan) freshness(r *catalog.Relation) (lag, through any, err error) {
	standing, err := s.survey().Standing(r)
	f := standing.Topics
	if err != nil || f.Source == nil {
		return nil, nil, err
	}
	if f.Through.IsZero() {
		return known(f.Lag), nil, nil
	}
	return known(f.Lag), f.Through, nil
}

func comments(s *scan) error {
	add := func(kind, schema, name, column, comment string) {
		if comment != "" {
			s.add(kind, schema, name, column, comment)
		}
	}
	for _, schema := range s.Catalog.Schemas() {
		add("schema", schema.Name, "", "", schema.Comment)
		for _, r := range s.Catalog.In(schema.Name) {
			add(string(r.Kind), r.Schema, r.Name, "", r.Comment)
			for _, c := range r.Columns {
				add("column", r.Schema, r.Name, c.Name, c.Comment)
			}
		}
	}
	for _, f := range s.Catalog.Functions() {
		add("function", f.Schema, f.Name+"("+f.Arguments()+")", "", f.Comment)
	}
	return nil
}

func secrets(s *scan) error {
	for _, r := range s.readable() {
		if r.Kind == catalog.Secret {
			s.add(r.Name, database.Readable(s.db.Keys, r), r.Schema)
		}
	}
	return nil
}
