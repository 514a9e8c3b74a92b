package plan

import (
	"strings"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
)

// JoinKind says which matches a join emits, and which unmatched rows it keeps.
type JoinKind string

// The kinds of join.
const (
	InnerJoin JoinKind = "inner"
	LeftJoin  JoinKind = "left"
	RightJoin JoinKind = "right"
	FullJoin  JoinKind = "full"
	SemiJoin  JoinKind = "semi" // the left rows that have a match, once each
	AntiJoin  JoinKind = "anti" // the left rows that have none

	// In a temporal join, which only a view has, a left row keeps the matches that it had
	// at the end of the epoch in which it came.
	TemporalJoin     JoinKind = "temporal"
	LeftTemporalJoin JoinKind = "left temporal"

	// In an ASOF join a left row has only its nearest match, and of several the one with the
	// least stream key.
	AsOfJoin     JoinKind = "asof"
	LeftAsOfJoin JoinKind = "left asof"
)

// Preserves reports whether a join keeps the unmatched rows of an input, 0 or 1.
func (k JoinKind) Preserves(side int) bool {
	switch k {
	case LeftJoin, AntiJoin, LeftTemporalJoin, LeftAsOfJoin:
		return side == 0
	case RightJoin:
		return side == 1
	}
	return k == FullJoin
}

// Pairs reports whether a join emits its matches, rather than filter its left input by them.
func (k JoinKind) Pairs() bool { return k != SemiJoin && k != AntiJoin }

// Temporal reports whether k is either kind of temporal join.
func (k JoinKind) Temporal() bool { return k == TemporalJoin || k == LeftTemporalJoin }

// AsOf reports whether k is either kind of ASOF join.
func (k JoinKind) AsOf() bool { return k == AsOfJoin || k == LeftAsOfJoin }

// Join pairs the rows of two inputs whose Keys are equal and not NULL, and for
// which Condition holds.
type Join struct {
	Kind JoinKind
	// Keys holds the columns of each input, pairwise of one type. It may be empty.
	Keys [2][]int
	// NullSafe lists the positions in Keys at which NULL equals NULL.
	NullSafe []int `json:",omitempty"`
	// Condition may be nil. It and Output number the left columns, then the right.
	// Each conjunct is tested on the pairs that have passed those before it.
	Condition *expr.Expr `json:",omitempty"`
	// Nearest is set if only a left row's nearest match counts, and Condition is an inequality
	// between a left column and a right one: in an ASOF join, and where a semi or an anti join allows.
	Nearest bool `json:",omitempty"`
	Output  []int
	State   [2]TableID
	// Bands and Aging say how each input's state is kept. Both follow from Condition.
	Bands [2]Band  `json:",omitzero"`
	Aging [2]Aging `json:",omitzero"`
	// Waiting and Emitted hold a temporal join's left rows until the right input is
	// complete, and its output for as long as that may be retracted.
	Waiting, Emitted TableID `json:",omitempty"`
}

// Band orders the rows of one input of a join, within each key, so that a row of the other
// input finds all its matches in a range. The range may hold more.
type Band struct {
	// Value is over this input. It is nil if there is no band.
	Value  *expr.Expr
	Limits []BandLimit
	// Reach is set if each row is an interval from Value to Reach, and every match reaches
	// Floor, unless that fails. Floor is over the other input, and all three are of one type.
	Reach, Floor *expr.Expr `json:",omitempty"`
}

// BandLimit says that, in every match, "Value Operator Bound" is true or Bound fails.
type BandLimit struct {
	Operator string
	// Bound is over the other input, and of Value's type.
	Bound *expr.Expr
}

// Aging says that no later change to the other input of a join can match a row whose
// Value is below a watermark.
type Aging struct {
	// Value is over this input. It is nil if rows are kept for good.
	Value *expr.Expr
	From  []Origin
	// Index holds the rows' keys by Value.
	Index TableID
}

func (op *Join) tables() []*TableID {
	ids := []*TableID{&op.State[0], &op.State[1]}
	for side := range op.Aging {
		if op.Aging[side].Value != nil {
			ids = append(ids, &op.Aging[side].Index)
		}
	}
	if op.Kind.Temporal() {
		ids = append(ids, &op.Waiting, &op.Emitted)
	}
	return ids
}

func (op *Join) describe(n *Node, input []types.Field) string {
	text := string(op.Kind)
	if len(op.Keys[0]) > 0 {
		text += " on " + list(n.Inputs[0].Columns, op.Keys[0]) + " = " + list(n.Inputs[1].Columns, op.Keys[1])
	}
	if len(op.NullSafe) > 0 {
		text += " with NULLs equal in " + joined(op.NullSafe, func(_, k int) string { return n.Inputs[0].Columns[op.Keys[0][k]].Name })
	}
	if op.Nearest {
		text += " to the nearest " + format(op.Condition, input)
	} else if op.Condition != nil {
		text += " if " + format(op.Condition, input)
	}
	text += " giving " + joined(op.Output, func(i, c int) string { return aliased(input[c].Name, n.Columns[i].Name) })
	return text + describeSides(n, " ordered by ", op.Bands[0].Value, op.Bands[1].Value) +
		describeSides(n, " reaching to ", op.Bands[0].Reach, op.Bands[1].Reach) +
		describeSides(n, " expiring by ", op.Aging[0].Value, op.Aging[1].Value)
}

// describeSides lists an expression of each input that has one.
func describeSides(n *Node, heading string, values ...*expr.Expr) string {
	var parts []string
	for side, e := range values {
		if e != nil {
			parts = append(parts, format(e, n.Inputs[side].Columns))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return heading + strings.Join(parts, " and ")
}
