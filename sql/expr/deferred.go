package expr

import (
	"slices"

	"github.com/weirdb/weir/sql/sqlerr"
)

// These kinds stand only in the binder's tree, until package subquery has made
// joins and Unnests of them. Their Args are ordinary expressions over the row,
// so whatever regroups or renumbers an expression need not know them.
const (
	// KindOuter reads a value of an enclosing query. Column identifies it within the statement.
	KindOuter Kind = "outer"
	// KindScalar and KindExists are the subquery that Column identifies, for the
	// values of the enclosing query that Args holds.
	KindScalar Kind = "subquery"
	KindExists Kind = "exists"
	// KindSet is a call of the set-returning function Name.
	KindSet Kind = "set"
)

// Deferred reports whether e itself is of one of those kinds.
func (e *Expr) Deferred() bool {
	return slices.Contains([]Kind{KindOuter, KindScalar, KindExists, KindSet}, e.Kind)
}

var errDeferred = sqlerr.Unsupported("a subquery, a set or a column of an enclosing query in the place of a constant")
