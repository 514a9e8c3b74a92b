package plan

import (
	"fmt"
	"math"
)

// TopN keeps some of the first rows of each partition: it skips Offset, and keeps
// Count, or all that remain if Count is negative. Rows that tie in Order are placed
// by the input's stream key. Its output has its input's columns.
type TopN struct {
	Partition     []int
	Order         []SortKey
	Offset, Count int64
	Ties          Ties `json:",omitempty"`
	// Spread is set in the first phase of a TopN that has no Partition. Its input
	// is distributed by these columns, and each vnode is a partition.
	Spread []int `json:",omitempty"`
	// KeepFirst is set if no row of a later epoch can replace a partition's one row.
	KeepFirst bool `json:",omitempty"`
	// Numbered, in a view, adds a column with each row's position, from 1. There are then no Ties.
	Numbered bool `json:",omitempty"`
	// State holds the first rows of each partition, and Tail the others.
	State, Tail TableID
}

// Ties says what a TopN does with rows that are equal in its order.
type Ties string

const (
	// NoTies counts rows, as row_number() does.
	NoTies Ties = ""
	// WithTies also keeps the peers of the last row, as rank() does.
	WithTies Ties = "with ties"
	// DenseTies counts groups of peers, as dense_rank() does. Offset is 0.
	DenseTies Ties = "dense"
)

func (*TopN) name() string { return "TopN" }

// Single reports whether the output has at most one row for each value of Partition.
func (op *TopN) Single() bool { return op.Count == 1 && op.Ties == NoTies && len(op.Spread) == 0 }

// Reach returns Offset plus Count, or -1 if there is no such limit.
func (op *TopN) Reach() int64 {
	if op.Count < 0 || op.Count > math.MaxInt64-op.Offset {
		return -1
	}
	return op.Offset + op.Count
}

func (op *TopN) describe(n *Node) string {
	text := fmt.Sprint(op.Count)
	switch {
	case op.KeepFirst:
		text = "first to arrive"
	case op.Count < 0:
		text = "all"
	case op.Ties != NoTies:
		text += " " + string(op.Ties)
	}
	if op.Offset > 0 {
		text += fmt.Sprint(" offset ", op.Offset)
	}
	if op.Numbered {
		text += " numbered"
	}
	if len(op.Spread) > 0 {
		text += " per vnode"
	}
	return text + describeOrder(n.Inputs[0], op.Partition, op.Order)
}

func describeOrder(in *Node, partition []int, order []SortKey) (text string) {
	if len(partition) > 0 {
		text = " per " + list(in.Columns, partition)
	}
	if len(order) > 0 {
		text += " by " + joined(order, func(_ int, k SortKey) string { return k.format(in.Columns) })
	}
	return text
}
