package aggregate

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
)

// finish emits every group of a query, as an insert. Groups that have always fit
// in the cache never reach the table.
func (a *Aggregate) finish(out operators.Output) error {
	if a.complete {
		for _, id := range a.changed {
			if err := a.emitOnce(id, out); err != nil {
				return err
			}
		}
		return operators.Drain(a.out, out)
	}
	if err := a.flush(out, false); err != nil {
		return err
	}
	cursor := a.table.Scan(nil)
	for cursor.Next() {
		if a.ids.Len() == batch.MaxRows || a.size() > fetchBytes {
			a.affordable()
			a.clear()
		}
		id := a.number(cursor.Key())
		if err := a.load(id, cursor.Value()); err != nil {
			return err
		}
		if err := a.emitOnce(id, out); err != nil {
			return err
		}
	}
	if err := cursor.Err(); err != nil {
		return err
	}
	return operators.Drain(a.out, out)
}

func (a *Aggregate) emitOnce(id int32, out operators.Output) error {
	if err := a.calls.settle(id); err != nil {
		return err
	}
	if err := a.appendRow(a.out, batch.Insert, id); err != nil {
		return err
	}
	a.calls.unsettle()
	return operators.DrainFull(a.out, out)
}

// arrivesSorted reports whether a query's rows reach n's parent in the order of an
// ORDER BY, which PostgreSQL's users count on array_agg to keep.
func arrivesSorted(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Sort:
		return len(op.Order) > 0
	case *plan.Project, *plan.Filter, *plan.Limit:
		return arrivesSorted(n.Inputs[0])
	}
	return false
}
