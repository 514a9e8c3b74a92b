// Package plan holds the one family of plan nodes that serves views and
// queries, and the passes that turn a bound query into a runnable plan.
// It is not part of weir's public API.
package plan

import (
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// RelationID names a relation in the catalog.
type RelationID uint32

// TableID names a state table in the store.
type TableID uint32

// Node is an operation and the shape of its output. A plan is a tree of plain
// data: a view's plan is stored in the catalog and never planned again.
type Node struct {
	Op      Op
	Inputs  []*Node
	Columns []types.Field
	// Key is the stream key. At any moment no two rows agree on these columns,
	// and all changes to one key travel one path, in order. An empty key means
	// that there is at most one row.
	Key []int
	// AppendOnly is set if the node never retracts a row.
	AppendOnly bool
	// Watermarks, in a view, lists the columns that have one.
	Watermarks []Watermark
	// Expiry is set if the node's state is grouped by a column that has a watermark, and
	// is deleted as that passes. Its Column is a position in the group: see StateOrder.
	Expiry *Watermark
}

// Types returns the types of the node's columns.
func (n *Node) Types() []types.Type {
	out := make([]types.Type, len(n.Columns))
	for i, c := range n.Columns {
		out[i] = c.Type
	}
	return out
}

// Op is one of the operations below.
type Op interface{ name() string }

// Scan reads a table, a materialized view or, in a query, an index.
type Scan struct {
	Relation RelationID
	// Columns index the relation's columns. They include its key.
	Columns []int
	// Seek, in a query, may limit the rows that are read.
	Seek *Seek `json:",omitempty"`
	// Progress, in a view, holds the position of the backfill. With ChangesOnly there is none.
	Progress    TableID
	ChangesOnly bool `json:",omitempty"`
}

// SourceScan reads a source, or the connector of the table being defined. In a
// plan its parent is always an Exchange.
type SourceScan struct {
	Relation RelationID
	// Columns index the source's columns, of which the last is the row id.
	// A table that has a primary key has no row id.
	Columns []int
	// Reader is the identity under which the source keeps this scan's offsets.
	Reader TableID
}

// SystemScan reads a relation of a system schema or the data of a COPY, in a query. Its
// output is all their columns and then a row id.
type SystemScan struct{ View string }

// Writes is where INSERT, UPDATE and DELETE enter a table. Its output is the
// table's columns, and its parent is always an Exchange.
type Writes struct{ Relation RelationID }

// Values emits constant rows once. Its output is the rows' columns and then a
// row id. In a view its parent is always an Exchange.
type Values struct {
	Rows    [][]*expr.Expr
	Emitted TableID
}

// Project computes one column per expression.
type Project struct{ Exprs []*expr.Expr }

// Filter keeps the rows for which Predicate is true.
type Filter struct{ Predicate *expr.Expr }

// Union passes on the rows of all its inputs, whose columns have equal types.
type Union struct{}

// Exchange, in a view, sends each row to the actor that owns the vnode of its
// Keys. With no keys every row goes to vnode 0.
type Exchange struct {
	Keys []int
	// Broadcast sends each row to every actor instead.
	Broadcast bool `json:",omitempty"`
	// Sweeps does so only for a row whose first key is NULL, which stands for all keys.
	Sweeps bool `json:",omitempty"`
}

// Sort, in a query, applies its input's changes and then emits the rows that
// remain, in Order. It is the only way by which a query drops retractions.
type Sort struct{ Order []SortKey }

// SortKey is one term of an ordering.
type SortKey struct {
	Column     int
	Descending bool
	NullsFirst bool
}

// Limit, in a query, skips Offset rows and passes the next Count, or all that
// remain if Count is negative. Its input is append-only.
type Limit struct{ Offset, Count int64 }

// Materialize is the root of a table or a view. It stores its input, whose
// columns are the relation's, and passes the changes on to dependants.
type Materialize struct {
	// Upsert makes the input mere requests, which the relation's rule weighs
	// against the stored row of their key. Every retraction is of a stored row.
	Upsert bool `json:",omitempty"`
}

// Blackhole is the root of a sink that keeps only the net count of its rows
// and a checksum of their first Visible columns.
type Blackhole struct {
	Visible int
	Totals  TableID
}

func (*Scan) name() string        { return "Scan" }
func (*SourceScan) name() string  { return "SourceScan" }
func (*SystemScan) name() string  { return "SystemScan" }
func (*Writes) name() string      { return "Writes" }
func (*Values) name() string      { return "Values" }
func (*Project) name() string     { return "Project" }
func (*Filter) name() string      { return "Filter" }
func (*Join) name() string        { return "Join" }
func (*Union) name() string       { return "Union" }
func (*Exchange) name() string    { return "Exchange" }
func (*Sort) name() string        { return "Sort" }
func (*Limit) name() string       { return "Limit" }
func (*Materialize) name() string { return "Materialize" }
func (*Blackhole) name() string   { return "Blackhole" }

// Walk calls visit on n and on every node below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, in := range n.Inputs {
		in.Walk(visit)
	}
}

// Tables returns the place of every table id in a view's plan, for the caller
// to assign when the view is created and to delete when it is dropped.
func (n *Node) Tables() []*TableID {
	var ids []*TableID
	n.Walk(func(n *Node) {
		switch op := n.Op.(type) {
		case *Scan:
			ids = append(ids, &op.Progress)
		case *SourceScan:
			ids = append(ids, &op.Reader)
		case *Values:
			ids = append(ids, &op.Emitted)
		case *Aggregate:
			ids = append(ids, op.tables()...)
		case *Join:
			ids = append(ids, op.tables()...)
		case *DynamicFilter:
			ids = append(ids, &op.Applied)
			for i := range op.Bounds {
				ids = append(ids, &op.Bounds[i].State)
			}
		case *TopN:
			ids = append(ids, &op.State, &op.Tail)
		case *Window:
			if ids = append(ids, &op.State); op.Forget != nil {
				ids = append(ids, &op.Alarms)
			}
		case *Hold:
			ids = append(ids, &op.State)
		case *Outbox:
			ids = append(ids, &op.Pages, &op.Written, &op.Trimmed)
		case *Clock:
			ids = append(ids, &op.State)
		case *Remember:
			ids = append(ids, &op.State)
		case *Changelog:
			ids = append(ids, &op.Counted)
		case *Deliver:
			ids = append(ids, &op.Totals)
		case *Blackhole:
			ids = append(ids, &op.Totals)
		}
	})
	return ids
}
