package binder

import (
	"context"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// MaxColumns bounds a relation and each list in a query, near PostgreSQL's limit.
	MaxColumns = 1600
	// maxParameters is the most that the protocol can carry.
	maxParameters = 65535
	// maxRelations bounds the items of all FROM clauses, with CTEs written out.
	maxRelations = 1000
	// maxOperands bounds a statement's comparisons with subqueries and, in a view,
	// with now(). A view keeps a copy of its rows for each.
	maxOperands = 256
	// maxLambdaDepth bounds lambdas within lambdas. Each is compiled twice for every
	// time that the one around it is.
	maxLambdaDepth = 8
	// maxSize bounds the columns and expression nodes that a statement gains by
	// expansion. A CTE, *, BETWEEN and their like repeat part of the statement,
	// so when nested they grow exponentially in the length of its text.
	maxSize = 1 << 21
)

// poll ends the binding of a statement that has been cancelled or has timed out. Within
// the limits above, one can still take seconds.
func (b *binder) poll() {
	if ctx := b.Setting.Statement; ctx != nil && ctx.Err() != nil {
		panic(failure{context.Cause(ctx)})
	}
}

func (b *binder) checkWidth(where place, columns int) {
	if columns > MaxColumns {
		panic(b.fail(where, sqlerr.New(sqlerr.TooManyColumns, "a relation or a list can have at most %d columns", MaxColumns)))
	}
}

func (b *binder) countRelation(where place) {
	b.poll()
	if b.relations++; b.relations > maxRelations {
		panic(b.fail(where, sqlerr.New(sqlerr.StatementTooComplex, "statement reads more than %d relations and subqueries", maxRelations).
			WithHint("Each use of a WITH query counts all that it reads.")))
	}
}

func (b *binder) countOperand(where place) {
	if b.operandUses++; b.operandUses > maxOperands {
		panic(b.fail(where, sqlerr.New(sqlerr.StatementTooComplex, "statement's conditions use now() and subqueries more than %d times", maxOperands)))
	}
}

func (b *binder) grow(where place, size int) {
	b.poll()
	if b.size += size; b.size > maxSize {
		panic(b.fail(where, sqlerr.New(sqlerr.StatementTooComplex, "statement expands to more than %d terms", maxSize)))
	}
}

// repeat accounts for one more use of e, and returns it.
func (b *binder) repeat(where place, e *expr.Expr) *expr.Expr {
	b.grow(where, 1)
	for _, arg := range e.Args {
		b.repeat(where, arg)
	}
	return e
}
