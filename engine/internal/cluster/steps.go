package cluster

import (
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/sql/catalog"
)

// packState returns a state for nodes that have the catalog before it.
func packState(before *catalog.Catalog, after metadata.State) (s state, err error) {
	if s = (state{Record: after.Record, original: after.Catalog}); after.Catalog != before {
		s.Edition, err = metadata.NewEdition(before, after.Catalog)
	}
	return s, err
}

func (s state) unpack(before *catalog.Catalog) (after metadata.State, err error) {
	switch after = (metadata.State{Record: s.Record, Catalog: before}); {
	case s.original != nil:
		after.Catalog = s.original
	case s.Edition != nil:
		after.Catalog, err = s.Edition.After(before)
	}
	return after, err
}

func (n *Node) packStep(from database.Step) (*step, error) {
	b, change := from.Barrier, from.Barrier.Change
	s := &step{Running: from.Running, Backfills: b.Backfills, Delivered: b.Delivered, Trace: b.Trace, CaughtUp: change.CaughtUp}
	for _, w := range b.Writes { // in a cluster they have all come through a call
		o := w.(farWrite).offered
		o.Table = &catalog.Relation{ID: o.Table.ID}
		s.Writes = append(s.Writes, o)
	}
	if change.Create != nil {
		s.Create = change.Create.ID
	}
	for _, r := range change.Drop {
		s.Drop = append(s.Drop, r.ID)
	}
	if c := change.Switch; c != nil {
		s.Switched, s.Columns, s.MustOnlyGrow = c.Old.ID, c.Columns, c.MustOnlyGrow
	}
	if c := change.Source; c != nil {
		connector, err := n.db.Connectors().Open(from.After.Catalog.Relation(c.Relation))
		if err != nil {
			return nil, err
		}
		s.Steered, s.Steering = c.Relation, connector.Dispatch(c.Change)
	}
	var err error
	s.state, err = packState(from.Before.Catalog, from.After)
	return s, err
}

func (n *Node) unpackStep(s *step, before metadata.State) (database.Step, error) {
	after, err := s.unpack(before.Catalog)
	if err != nil {
		return database.Step{}, err
	}
	b := &dataflow.Barrier{Epoch: s.Epoch, Now: s.Now, Paused: s.Paused, Backfills: s.Backfills, Delivered: s.Delivered, Trace: s.Trace}
	b.Change = dataflow.Change{Create: after.Catalog.Relation(s.Create), CaughtUp: s.CaughtUp}
	for _, id := range s.Drop {
		// One that a statement has named may have been dropped already.
		b.Change.Drop = append(b.Change.Drop, &catalog.Relation{ID: id})
	}
	if s.Switched != 0 {
		b.Change.Switch = &dataflow.Switch{Old: before.Catalog.Relation(s.Switched), Columns: s.Columns, MustOnlyGrow: s.MustOnlyGrow}
	}
	if s.Steered != 0 {
		connector, err := n.db.Connectors().Open(after.Catalog.Relation(s.Steered))
		if err != nil {
			return database.Step{}, err
		}
		b.Change.Source = &dataflow.SourceChange{Relation: s.Steered, Change: connector.Accept(s.Steering)}
	}
	for _, w := range s.Writes {
		b.Writes = append(b.Writes, farWrite{n, w})
	}
	return database.Step{Before: before, After: after, Barrier: b, Running: s.Running}, nil
}
