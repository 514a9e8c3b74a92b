// Package builtin holds the table of scalar functions and casts, a file for each
// family. A large family has a package below this one. It is not part of weir's
// public API.
package builtin

import (
	"github.com/weirdb/weir/sql/expr/builtin/nested"
	"github.com/weirdb/weir/sql/expr/builtin/numbers"
	"github.com/weirdb/weir/sql/expr/builtin/pattern"
	"github.com/weirdb/weir/sql/expr/builtin/strs"
	"github.com/weirdb/weir/sql/expr/builtin/temporal"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// UserTypes are the types that a query can name.
var UserTypes = []types.Type{
	types.Bool, types.Int16, types.Int32, types.Int64, types.Numeric, types.Float32, types.Float64,
	types.Text, types.Char, types.Bytea, types.UUID, types.Date, types.Time, types.Timestamp, types.Timestamptz, types.Interval, types.JSONB,
}

// Families returns the table of functions, in the order of its manual.
func Families() []fn.Family {
	return []fn.Family{
		comparisonFamily(), logicFamily(),
		numbers.Arithmetic(), numbers.Mathematics(), numbers.Trigonometry(), numbers.Formatting(),
		strs.Text(), strs.Printing(), strs.Binary(), pattern.Like(), pattern.Regexp(), charFamily(),
		temporal.Arithmetic(), temporal.Fields(), temporal.Construction(), temporal.Formatting(),
		arrayFamily(), variadicFamily(), volatileFamily(),
		nested.StructFamily(), nested.MapFamily(), nested.JSONBFamily(), nested.SetFamily(), nested.PathFamily(),
		systemFamily(),
	}
}
