package binder

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// An actual is an argument as a call gives it.
type actual struct {
	name  string // or "" for one that goes by its position
	value *expr.Expr
}

// parameterNames has those of the built-in functions that take named arguments.
var parameterNames = map[string][]string{
	"make_date":        {"year", "month", "day"},
	"make_time":        {"hour", "min", "sec"},
	"make_timestamp":   {"year", "month", "mday", "hour", "min", "sec"},
	"make_timestamptz": {"year", "month", "mday", "hour", "min", "sec", "timezone"},
	"make_interval":    {"years", "months", "weeks", "days", "hours", "mins", "secs"},
}

// scalarCall binds a call that gives one value for each row.
func (b *binder) scalarCall(c *clause, name string, f *pg.FuncCall) *expr.Expr {
	actuals := b.actuals(c, f)
	if e := b.userCall(c, name, f, actuals); e != nil {
		return e
	}
	args := b.positional(f, name, actuals)
	if t, isType := types.ByName(name); isType && len(args) == 1 {
		return b.cast(f, args[0], t, types.Modifier{}, expr.Explicit)
	}
	switch {
	case f.FuncVariadic:
		name += expr.Spread
	case name == "pg_typeof" && len(args) == 1:
		return expr.Const(types.TextValue(typeOf(f.Args[0], args[0])))
	case b.isSystemFunction(name):
		return b.systemCall(f, name, args...)
	case name == "age" && len(args) == 1:
		today := b.environment(c, f, "current_date")
		return b.call(f, name, today, args[0])
	case expr.IsVolatile(name):
		b.checkImmutable(f, name+"()")
		b.refuse(b.view && strings.HasPrefix(name, "pg_sleep"), f, name+"() in a materialized view or a sink, where it would hold up every commit,")
	}
	return b.call(f, name, args...)
}

func (b *binder) actuals(c *clause, f *pg.FuncCall) []actual {
	actuals := make([]actual, len(f.Args))
	for i, node := range f.Args {
		named := node.GetNamedArgExpr()
		switch {
		case named == nil && i > 0 && actuals[i-1].name != "":
			panic(b.fail(at{node}, sqlerr.New(sqlerr.SyntaxError, "positional argument cannot follow named argument")))
		case named == nil:
			actuals[i].value = b.expression(c, node)
		case slices.ContainsFunc(actuals, func(a actual) bool { return a.name == named.Name }):
			panic(b.fail(named, sqlerr.New(sqlerr.SyntaxError, `argument name "%s" used more than once`, named.Name)))
		default:
			actuals[i] = actual{named.Name, b.expression(c, named.Arg)}
		}
	}
	return actuals
}

// places returns the parameter that each argument goes to, or false if one has none.
func places(actuals []actual, names []string) ([]int, bool) {
	at := make([]int, len(actuals))
	for i, a := range actuals {
		if at[i] = i; a.name != "" {
			if at[i] = slices.Index(names, a.name); at[i] < 0 || slices.Contains(at[:i], at[i]) {
				return nil, false
			}
		}
	}
	return at, true
}

// positional orders the arguments of a built-in function.
func (b *binder) positional(where place, name string, actuals []actual) (args []*expr.Expr) {
	at, ok := places(actuals, parameterNames[name])
	for i, to := range at {
		for len(args) <= to {
			args = append(args, nil)
		}
		args[to] = actuals[i].value
	}
	for i, arg := range args {
		if arg == nil {
			args[i], ok = untyped("0"), name == "make_interval"
		}
	}
	if !ok {
		panic(b.fail(where, sqlerr.New(sqlerr.UndefinedFunction, "function %s with these named arguments does not exist", name)))
	}
	return args
}

// typeOf names the type of an expression. Only a cast tells varchar from text.
func typeOf(node *pg.Node, e *expr.Expr) string {
	if cast := node.GetTypeCast(); cast != nil && builtin(cast.TypeName.Names) == "varchar" {
		return "character varying" + strings.Repeat("[]", e.Type.Dimensions())
	}
	if e.Type.IsRow() {
		return "record"
	}
	if e.Type.Leaf() == types.Char {
		return "character" + strings.Repeat("[]", e.Type.Dimensions())
	}
	return e.Type.String()
}

// once returns what use makes of e, which is evaluated once for each row however
// often it appears there.
func (b *binder) once(e *expr.Expr, use func(*expr.Expr) *expr.Expr) *expr.Expr {
	if !e.Volatile() {
		return use(e)
	}
	b.variables++
	defer func() { b.variables-- }()
	return expr.Let(b.variables, e, use)
}

func (b *binder) collate(c *clause, n *pg.CollateClause) *expr.Expr {
	e := b.expression(c, n.Arg)
	b.checkCollation(n, e.Type)
	return e
}

// checkCollation takes the collations that order text as weir does, by its bytes.
func (b *binder) checkCollation(n *pg.CollateClause, t types.Type) {
	name := builtin(n.Collname)
	if !slices.Contains([]string{"C", "POSIX", "ucs_basic", "default", "C.utf8", "pg_c_utf8"}, name) {
		panic(b.fail(n, sqlerr.Unsupported(`collation "%s"`, name).WithHint(`Text sorts by its bytes, as under COLLATE "C".`)))
	}
	if !t.Leaf().IsText() && t != types.Unknown {
		panic(b.fail(n, sqlerr.New(sqlerr.DatatypeMismatch, "collations are not supported by type %s", t)))
	}
}

// elementsOf makes a set function of one that returns an array. Each element is a row.
func elementsOf(name string) func(*binder, place, []*expr.Expr) *expr.Expr {
	return func(b *binder, where place, args []*expr.Expr) *expr.Expr {
		array := b.call(where, name, args...)
		return subquery.Elements(array, array.Type.Elem())
	}
}

// zoneSetting reads the argument of SET TIME ZONE INTERVAL.
func (b *binder) zoneSetting(n *pg.Node) string {
	v, err := expr.Constant(b.expression(&clause{name: "SET", scope: &scope{}}, n))
	b.check(at{n}, err)
	span := types.Load[types.Span](v.Raw)
	if span.Months != 0 || span.Days != 0 {
		panic(b.fail(at{n}, sqlerr.New(sqlerr.InvalidParameterValue, "a time zone's interval cannot have months or days")))
	}
	zone, err := datetime.FixedZone(span.Micros)
	b.check(at{n}, err)
	return zone.String()
}
