// Package query runs a plan once, against a snapshot. It is not part of weir's
// public API.
//
// A query is the dataflow in miniature: the same operators take one epoch of
// inserts, with temporary state that spills like any other. It runs on the
// caller's goroutine.
package query

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/dynamic"
	"github.com/weirdb/weir/operators/join"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// Inputs is what a query reads.
type Inputs struct {
	By *Applicant
	// LockTimeout, if not 0, bounds the wait for admission.
	LockTimeout time.Duration
	Store       *storage.Store
	Scratch     *storage.Quota
	Catalog     *catalog.Catalog
	Snapshot    *storage.Snapshot
	RowsRead    *atomic.Int64
	// Drafts stand in for the snapshot where a transaction has changed a table.
	Drafts map[plan.RelationID]storage.Reader
	// System emits the rows of a SystemScan.
	System func(view string, out operators.Output) error
	// Topic emits those of a SourceScan, with temporary state. It holds memory that the
	// sources share, so whoever takes the query's rows must not keep it waiting.
	Topic func(source *catalog.Relation, env operators.Env, columns []int, out operators.Output) error
}

// Run emits the rows of a plan. An expression that fails ends it.
func Run(ctx context.Context, in Inputs, root *plan.Node, out operators.Output) error {
	q := &query{ctx: ctx, Inputs: in, rounds: map[int]round{}, admitted: diagnoses(root), leave: func() {}}
	defer func() { q.leave() }()
	return q.runWhole(root, out)
}

// runWhole runs a plan that has Shares of its own.
func (q *query) runWhole(root *plan.Node, out operators.Output) error {
	shared, spools := q.shared, q.spools
	q.shared, q.spools = root.Shared(), map[int]*Spool{}
	defer func() {
		for _, s := range q.spools {
			s.Close()
		}
		q.shared, q.spools = shared, spools
	}()
	return q.run(root, out)
}

type query struct {
	Inputs
	ctx    context.Context
	shared map[int]*plan.Node
	spools map[int]*Spool
	rounds map[int]round
	// weight is the bytes that count towards freeBytes.
	weight   int
	admitted bool
	leave    func()
}

// weighed puts admission before an input or the output of n, if n keeps rows.
func (q *query) weighed(n *plan.Node, to operators.OutputFunc) operators.OutputFunc {
	if !keepsRows(n) {
		return to
	}
	return func(b *batch.Batch) error {
		if q.weight += b.Size(); q.weight > freeBytes {
			if err := q.admit(); err != nil {
				return err
			}
		}
		return to(b)
	}
}

func (q *query) admit() error {
	if q.admitted {
		return nil
	}
	leave, err := q.By.admit(q.ctx, q.LockTimeout)
	if err == nil {
		q.admitted, q.leave = true, leave
	}
	return err
}

// ReadsTopics reports whether a plan needs Inputs.Topic.
func ReadsTopics(root *plan.Node) (found bool) {
	root.Walk(func(n *plan.Node) {
		_, scans := n.Op.(*plan.SourceScan)
		found = found || scans
	})
	return found
}

// run emits all of n's rows, and frees n's state when it has.
func (q *query) run(n *plan.Node, to operators.Output) error {
	out := q.weighed(n, func(b *batch.Batch) error {
		if q.ctx.Err() != nil {
			return context.Cause(q.ctx)
		}
		return to.Emit(b)
	})
	switch op := n.Op.(type) {
	case *plan.Scan:
		r := q.Catalog.Relation(op.Relation)
		if r == nil {
			return sqlerr.New(sqlerr.UndefinedTable, "a relation that the statement reads has been dropped")
		}
		if r.Suspended != "" && r.Kind != catalog.Table {
			return r.ErrSuspended()
		}
		from, op := q.source(op)
		return operators.ScanSnapshot(q.env(nil), from, q.Catalog, op, operators.OutputFunc(func(b *batch.Batch) error {
			q.RowsRead.Add(int64(b.Len()))
			return out.Emit(b)
		}))
	case *plan.Share:
		return q.replay(n, op.ID, out)
	case *plan.SystemScan:
		return q.System(op.View, out)
	case *plan.Recursion:
		return q.recurse(n, op, out)
	case *plan.LastRound:
		return q.rounds[op.ID].emit(out)
	}
	state := q.Store.NewTemporary(q.By.Name).Within(q.Scratch)
	defer state.Close()
	if scan, ok := n.Op.(*plan.SourceScan); ok {
		if err := q.admit(); err != nil {
			return err
		}
		return q.Topic(q.Catalog.Relation(scan.Relation), q.env(state), scan.Columns, out)
	}
	operator, err := dataflow.NewOperator(q.env(state), n, nil)
	if err != nil {
		return err
	}
	defer operator.Close()
	if err := q.feed(n, operator, out); err != nil {
		return err
	}
	return operator.Flush(operators.Epoch{}, out)
}

// source returns what a scan reads, and how. Indexes know nothing of a draft.
func (q *query) source(op *plan.Scan) (storage.Reader, *plan.Scan) {
	draft := q.Drafts[op.Relation]
	if draft == nil {
		return q.Snapshot, op
	}
	direct := *op
	if op.Seek != nil && op.Seek.Index != 0 {
		direct.Seek = nil
	}
	return draft, &direct
}

func (q *query) env(state *storage.Shard) operators.Env {
	return operators.Env{
		State:       state,
		Fail:        func(_ batch.Op, err error) error { return err },
		Interrupted: func() error { return context.Cause(q.ctx) },
	}
}

// feed runs n's inputs into its operator, one after the other.
func (q *query) feed(n *plan.Node, operator operators.Operator, out operators.Output) error {
	push := func(port operators.Port) operators.OutputFunc {
		return q.weighed(n, func(b *batch.Batch) error { return operator.Push(port, b, out) })
	}
	switch operator := operator.(type) {
	case *operators.Limit:
		return q.feedUntil(operator.Satisfied, n.Inputs[0], push(0))
	case *dynamic.Filter:
		// The subqueries go first, so that no row has to be kept.
		for port := 1; port < len(n.Inputs); port++ {
			if err := q.run(n.Inputs[port], push(operators.Port(port))); err != nil {
				return err
			}
		}
		if err := operator.Flush(operators.Epoch{}, out); err != nil {
			return err
		}
		return q.run(n.Inputs[0], push(0))
	case *join.Join:
		// The outer side goes last, so that a row is padded only if it stays so.
		first := operators.Port(1)
		if n.Op.(*plan.Join).Kind == plan.RightJoin {
			first = 0
		}
		if err := q.run(n.Inputs[first], push(first)); err != nil {
			return err
		}
		operator.End(first)
		defer operator.End(1 - first)
		return q.run(n.Inputs[1-first], push(1-first))
	}
	for port, input := range n.Inputs {
		if err := q.run(input, push(operators.Port(port))); err != nil {
			return err
		}
	}
	return nil
}

// feedUntil runs n only as far as it must.
func (q *query) feedUntil(satisfied func() bool, n *plan.Node, out operators.Output) error {
	if satisfied() {
		return nil
	}
	enough := errors.New("the limit was reached") // its own, for limits nest
	err := q.run(n, operators.OutputFunc(func(b *batch.Batch) error {
		if err := out.Emit(b); err != nil || !satisfied() {
			return err
		}
		return enough
	}))
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
