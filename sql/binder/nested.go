package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// nestedCall binds the calls on nested values whose arguments are not plain
// expressions. It returns nil for any other.
func (b *binder) nestedCall(c *clause, name string, f *pg.FuncCall) *expr.Expr {
	switch {
	case name == parser.MapLiteral:
		return b.mapLiteral(c, f, types.Unknown)
	case name == parser.MapOfQuery && len(f.Args) == 1 && f.Args[0].GetSubLink() != nil:
		return b.mapOfQuery(c, f.Args[0].GetSubLink())
	case name == parser.LambdaParameters:
		panic(b.fail(f, sqlerr.New(sqlerr.SyntaxError, "a lambda can only be the second argument of array_transform or map_filter")))
	case recordFunctions[name] != "":
		panic(b.fail(f, sqlerr.New(sqlerr.SyntaxError, `a column definition list is required for functions returning "record"`).WithHint("Call it in FROM, with AS t(name type, ...).")))
	case expr.TakesLambda(name):
		return b.lambda(c, name, f)
	}
	return nil
}

// mapLiteral binds MAP {...}. Under a cast to a map type t, each key and value is cast on its own.
func (b *binder) mapLiteral(c *clause, f *pg.FuncCall, t types.Type) *expr.Expr {
	if len(f.Args) == 0 {
		if !t.IsMap() {
			panic(b.fail(f, sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty map").
				WithHint("Explicitly cast to the desired type, for example MAP {}::map(text, integer).")))
		}
		return expr.Const(types.Value{Type: t})
	}
	var parts [2][]*expr.Expr
	for i, node := range f.Args {
		e := b.castOperand(c, node, t.Part(i))
		if t.IsMap() {
			e = b.cast(at{node}, e, t.Part(i), types.Modifier{}, expr.Explicit)
		}
		parts[i%2] = append(parts[i%2], e)
	}
	return b.call(f, expr.MapLiteral, b.call(f, expr.Array, parts[0]...), b.call(f, expr.Array, parts[1]...))
}

// mapOfQuery binds MAP(query), whose rows are the entries.
func (b *binder) mapOfQuery(c *clause, s *pg.SubLink) *expr.Expr {
	q := b.inner(c, s, func(root *plan.Node) *plan.Node {
		if len(root.Columns) != 2 {
			panic(b.fail(s, sqlerr.New(sqlerr.SyntaxError, "the subquery of MAP must return two columns, a key and a value")))
		}
		return b.collected(s, b.packed(s, root))
	})
	return b.call(s, "map_from_entries", b.scalar(q))
}

// assignedValue binds a value for a column of type t, from which an empty map takes its type.
func (b *binder) assignedValue(c *clause, n *pg.Node, t types.Type) *expr.Expr {
	if f := n.GetFuncCall(); builtin(f.GetFuncname()) == parser.MapLiteral && len(f.Args) == 0 {
		return b.mapLiteral(c, f, t)
	}
	return b.expression(c, n)
}

// variadicJSON binds a function of jsonb whose last arguments are given as VARIADIC
// and an array. It returns nil for any other call.
func (b *binder) variadicJSON(c *clause, name string, f *pg.FuncCall) *expr.Expr {
	if !f.FuncVariadic {
		return nil
	}
	switch name = strings.Replace(name, "json_", "jsonb_", 1); name {
	case "jsonb_extract_path":
		return b.call(f, "#>", b.expressions(c, f.Args)...)
	case "jsonb_extract_path_text":
		return b.call(f, "#>>", b.expressions(c, f.Args)...)
	case "jsonb_build_array":
		return b.call(f, "array_to_json", b.expressions(c, f.Args)...)
	case "jsonb_build_object":
		return b.call(f, expr.ObjectOfArray, b.expressions(c, f.Args)...)
	}
	return nil
}

// lambda binds name(collection, |parameters| body).
func (b *binder) lambda(c *clause, name string, f *pg.FuncCall) *expr.Expr {
	if len(f.Args) != 3 || builtin(f.Args[1].GetFuncCall().GetFuncname()) != parser.LambdaParameters {
		panic(b.fail(f, sqlerr.New(sqlerr.UndefinedFunction, "%s takes a value and a lambda", name).
			WithHint("Write array_transform(a, |x| x + 1) or map_filter(m, |k, v| v > 0).")))
	}
	collection, declared := b.known(b.expression(c, f.Args[0])), f.Args[1].GetFuncCall()
	params, err := expr.LambdaParameters(name, collection.Type)
	b.check(f, err)
	if len(declared.Args) != len(params) || slices.ContainsFunc(declared.Args, func(n *pg.Node) bool { return bareName(n) == "" }) {
		panic(b.fail(declared, sqlerr.New(sqlerr.SyntaxError, "the lambda of %s must name %d parameters", name, len(params))))
	}
	inner := &scope{}
	for i, t := range params {
		inner.columns = append(inner.columns, column{name: bareName(declared.Args[i]), value: expr.Column(i, t)})
	}
	if b.lambdas++; b.lambdas > maxLambdaDepth {
		panic(b.fail(f, sqlerr.New(sqlerr.StatementTooComplex, "lambdas are nested more than %d deep", maxLambdaDepth)))
	}
	around := &frame{clause: c}
	b.enclosing = append(b.enclosing, around)
	body := b.expression(&clause{name: "a lambda", scope: inner}, f.Args[2])
	b.enclosing, b.lambdas = b.enclosing[:len(b.enclosing)-1], b.lambdas-1

	var captured []*expr.Expr
	body = body.Replace(func(e *expr.Expr) *expr.Expr {
		if e.Kind != expr.KindOuter {
			b.refuse(e.Deferred() || e.Kind == expr.KindColumn && e.Column < 0, at{f.Args[2]}, "a subquery, or in a view now(), in a lambda")
			return nil
		}
		for _, l := range around.links {
			if l.Outer.Column == e.Column {
				e = l.Value
				break
			}
		}
		captured = append(captured, e)
		return expr.Column(len(params)+len(captured)-1, e.Type)
	})
	e, err := expr.Lambda(name, collection, body, captured...)
	b.check(at{f.Args[2]}, err)
	return e
}

// isJSON binds IS JSON, which reads text.
func (b *binder) isJSON(c *clause, n *pg.JsonIsPredicate) *expr.Expr {
	arg := b.known(b.expression(c, n.Expr))
	if arg.Type != types.Text && arg.Type != types.JSONB {
		panic(b.fail(at{n.Expr}, sqlerr.New(sqlerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", arg.Type)))
	}
	kind := strings.TrimSuffix(keyword(n.ItemType, "JS_TYPE_"), "any")
	return b.call(n, expr.IsJSON(kind, n.UniqueKeys), b.cast(n, arg, types.Text, types.Modifier{}, expr.Assignment))
}
