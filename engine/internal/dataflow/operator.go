package dataflow

import (
	"fmt"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/aggregate"
	"github.com/weirdb/weir/operators/deliver"
	"github.com/weirdb/weir/operators/dynamic"
	"github.com/weirdb/weir/operators/eventtime"
	"github.com/weirdb/weir/operators/join"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/operators/topn"
	"github.com/weirdb/weir/operators/upsert"
	"github.com/weirdb/weir/operators/window"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// NewOperator returns the operator of a node, for a view or a query. Stored is
// the relation that a Scan reads or a Materialize writes.
func NewOperator(env operators.Env, n *plan.Node, stored *catalog.Relation) (operators.Operator, error) {
	op, err := operatorOf(env, n, stored)
	if err != nil || n.Expiry == nil {
		return op, err
	}
	return eventtime.Expiring(env, n, op)
}

func operatorOf(env operators.Env, n *plan.Node, stored *catalog.Relation) (operators.Operator, error) {
	switch op := n.Op.(type) {
	case *plan.Scan:
		return operators.NewBackfill(env, stored, op)
	case *plan.Values:
		return operators.NewValues(env, n, op), nil
	case *plan.Clock:
		return operators.NewClock(env, n, op)
	case *plan.Remember:
		return operators.NewRemember(env, n, op)
	case *plan.Project:
		return operators.NewProject(env, op)
	case *plan.Filter:
		return operators.NewFilter(env, n, op)
	case *plan.DynamicFilter:
		return dynamic.New(env, n, op)
	case *plan.Expand:
		return aggregate.NewExpand(env, n, op), nil
	case *plan.PartialAggregate:
		return aggregate.NewPartial(env, n, op)
	case *plan.Aggregate:
		return aggregate.NewOperator(env, n, op)
	case *plan.Join:
		return join.NewOperator(env, n, op)
	case *plan.Unnest:
		return operators.NewUnnest(env, n, op)
	case *plan.Union:
		return operators.Union{}, nil
	case *plan.Sort:
		return operators.NewSort(env, n, op), nil
	case *plan.TopN:
		return topn.New(env, n, op), nil
	case *plan.Window:
		return window.New(env, n, op)
	case *plan.Hold:
		return eventtime.NewHold(env, n, op), nil
	case *plan.Changelog:
		return operators.NewChangelog(env, op)
	case *plan.Limit:
		return operators.NewLimit(n, op), nil
	case *plan.Materialize:
		if op.Upsert {
			return upsert.New(env, stored)
		}
		return operators.NewMaterialize(env, stored), nil
	case *plan.Outbox:
		return outbox.New(env, n, op, stored.Creating), nil
	case *plan.Deliver:
		return deliver.New(env, n, op), nil
	case *plan.Blackhole:
		return operators.NewBlackhole(env, op), nil
	}
	return nil, fmt.Errorf("no operator runs a %T", n.Op)
}
