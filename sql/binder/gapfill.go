package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var fills = map[string]plan.Fill{
	"locf": plan.FillCarried, "interpolate": plan.FillInterpolate, "keepnull": plan.FillNull, "keep": plan.FillNull, "partition_by": plan.FillPartition,
}

var interpolable = []types.Type{types.Int16, types.Int32, types.Int64, types.Numeric, types.Float32, types.Float64}

// gapFill binds the arguments of GAP_FILL that follow its relation, which is s.
func (b *binder) gapFill(f *pg.FuncCall, s *scope) {
	const title = "GAP_FILL"
	rows := plan.NewProject(s.node)
	for _, c := range s.columns {
		rows.Add(c.name, c.value)
	}
	position := func(n *pg.Node) int {
		named := b.columnOf(s, n, title)
		return slices.IndexFunc(s.columns, func(c column) bool { return expr.Equal(c.value, named) })
	}
	b.windowedTime(s, f.Args[1], title)
	g := plan.GapFill{
		Time: position(f.Args[1]), Step: b.constantSpan(f.Args[2], "step", title), Fills: make([]plan.Fill, len(s.columns)),
		Call: func(name string, args ...*expr.Expr) *expr.Expr { return b.call(f, name, args...) },
		Cast: func(e *expr.Expr, to types.Type) *expr.Expr {
			return b.cast(f, e, to, types.Modifier{}, expr.Assignment)
		},
	}
	if min(int64(g.Step.Months), int64(g.Step.Days), g.Step.Micros) < 0 || g.Step == (types.Span{}) {
		panic(b.fail(at{f.Args[2]}, sqlerr.New(sqlerr.InvalidParameterValue, "the step of GAP_FILL must be above zero, and have no negative part")))
	}
	if rows.Columns[g.Time].Type == types.Date && g.Step.Micros != 0 {
		panic(b.fail(at{f.Args[2]}, sqlerr.New(sqlerr.InvalidParameterValue, "the step of GAP_FILL over dates must be in days, months or years")))
	}
	named := []int{g.Time}
	for _, arg := range f.Args[3:] {
		call := arg.GetFuncCall()
		fill, known := fills[strings.Join(identifiers(call.GetFuncname()), ".")]
		if !known || len(call.Args) == 0 {
			panic(b.fail(at{arg}, sqlerr.New(sqlerr.SyntaxError, "after its step GAP_FILL takes only LOCF, INTERPOLATE, KEEPNULL and PARTITION_BY, each with a list of columns")))
		}
		b.refuseAggregateClauses(call, title)
		for _, n := range call.Args {
			i := position(n)
			if c := rows.Columns[i]; slices.Contains(named, i) {
				panic(b.fail(at{n}, mistake.DuplicateColumn(c.Name)))
			} else if fill == plan.FillInterpolate && !slices.Contains(interpolable, c.Type) {
				panic(b.fail(at{n}, sqlerr.New(sqlerr.DatatypeMismatch, `INTERPOLATE takes numbers, but column "%s" is of type %s`, c.Name, c.Type)))
			}
			named, g.Fills[i] = append(named, i), fill
		}
	}
	s.node = g.Over(rows)
	b.grow(f, 16*len(s.columns))
	for i := range s.columns {
		s.columns[i].value, s.columns[i].primaryKey = s.node.Ref(i), nil
	}
}
