package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// correspondingClause returns the call that the parser made of a set operation's CORRESPONDING, or nil.
func correspondingClause(s *pg.SelectStmt) *pg.FuncCall {
	call := first(s.Larg.GetRarg().GetTargetList()).node.GetResTarget().GetVal().GetFuncCall()
	if builtin(call.GetFuncname()) != parser.Corresponding {
		return nil
	}
	return call
}

// sides binds the two queries of a set operation. Under CORRESPONDING they are cut to the
// columns that it lists, or else to those of the left whose names the right has too.
func (b *binder) sides(s *pg.SelectStmt) []*plan.Node {
	clause := correspondingClause(s)
	if clause == nil {
		return []*plan.Node{b.query(s.Larg), b.query(s.Rarg)}
	}
	sides := []*plan.Node{b.query(s.Larg.Larg), b.query(s.Rarg)}
	var names []string
	for _, arg := range clause.Args {
		name := outputName(arg)
		if slices.Contains(names, name) {
			panic(b.fail(at{arg}, mistake.DuplicateColumn(name)))
		}
		names = append(names, name)
	}
	for _, f := range sides[0].Columns {
		if len(clause.Args) == 0 && slices.ContainsFunc(sides[1].Columns, isNamed(f.Name)) {
			names = append(names, f.Name)
		}
	}
	if len(names) == 0 {
		panic(b.fail(clause, sqlerr.New(sqlerr.SyntaxError, "the queries of %s CORRESPONDING have no column name in common", setOperations[s.Op])))
	}
	for i, side := range sides {
		sides[i] = b.pickByName(clause, side, names)
	}
	return sides
}

func isNamed(name string) func(types.Field) bool {
	return func(f types.Field) bool { return f.Name == name }
}

// pickByName keeps an untyped literal one, for the other query to decide its type.
func (b *binder) pickByName(where place, query *plan.Node, names []string) *plan.Node {
	picked := plan.NewProject(query)
	for _, name := range names {
		i := slices.IndexFunc(query.Columns, isNamed(name))
		switch {
		case i < 0:
			panic(b.fail(where, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of CORRESPONDING BY is not in both queries`, name)))
		case slices.ContainsFunc(query.Columns[i+1:], isNamed(name)):
			panic(b.fail(where, sqlerr.New(sqlerr.AmbiguousColumn, `column "%s" of CORRESPONDING is ambiguous`, name)))
		}
		value := query.Ref(i)
		if own, ok := query.Op.(*plan.Project); ok && value.Type == types.Unknown {
			value = own.Exprs[i]
		}
		picked.Add(name, value)
	}
	return picked
}
