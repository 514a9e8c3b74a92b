package binder

import (
	"math"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

const (
	// maxInlining bounds how deep the calls among SQL functions go.
	maxInlining = 32
	// maxInlinedDepth bounds the height of a call's expression, which a stored plan must be able to hold.
	maxInlinedDepth = 2 * parser.MaxDepth
)

// userCall binds a call of a SQL function, or returns nil if it is none. A built-in
// function of the same name wins if it takes the arguments as they are.
func (b *binder) userCall(c *clause, name string, call *pg.FuncCall, actuals []actual) *expr.Expr {
	overloads, own := b.overloads(call.Funcname), b.functionName(call.Funcname).Relation
	if len(overloads) == 0 {
		return nil
	}
	values := make([]*expr.Expr, len(actuals))
	for i, a := range actuals {
		values[i] = a.value
	}
	var rows []*fn.Function
	var candidates []*catalog.Function
	for _, f := range overloads {
		if params, ok := b.typesFor(f, actuals); ok {
			rows, candidates = append(rows, &fn.Function{Name: own, Params: params, Result: f.Result}), append(candidates, f)
		}
	}
	e, err := expr.CallAmong(own, rows, values)
	if expr.Exists(name) && (err != nil || takesAsGiven(name, values)) {
		return nil
	}
	b.check(call, err)
	var chosen *catalog.Function
	for i, row := range rows {
		if !slices.EqualFunc(row.Params, e.Args, func(t types.Type, arg *expr.Expr) bool { return arg.Type == t }) {
			continue
		}
		if chosen != nil {
			panic(b.fail(call, sqlerr.New(sqlerr.AmbiguousFunction, "the call fits both %s and %s", chosen.Signature(), candidates[i].Signature())))
		}
		chosen = candidates[i]
	}
	args := make([]*expr.Expr, len(chosen.Params))
	at, _ := places(actuals, namesOf(chosen))
	for i, to := range at {
		args[to] = b.tied(e.Args[i])
	}
	b.needExecute(call, chosen)
	return b.inlineCall(c, call, chosen, args)
}

func takesAsGiven(name string, args []*expr.Expr) bool {
	e, err := expr.Call(name, args...)
	return err == nil && slices.EqualFunc(args, e.Args, func(given, taken *expr.Expr) bool { return given.Type == types.Unknown || given.Type == taken.Type })
}

func namesOf(f *catalog.Function) []string {
	names := make([]string, len(f.Params))
	for i, p := range f.Params {
		names[i] = p.Name
	}
	return names
}

// typesFor returns the type that f wants of each argument, if they and its defaults
// cover its parameters.
func (b *binder) typesFor(f *catalog.Function, actuals []actual) (wanted []types.Type, ok bool) {
	at, ok := places(actuals, namesOf(f))
	if !ok || len(actuals) > len(f.Params) {
		return nil, false
	}
	for i, value := range b.definitionOf(f).defaults {
		ok = ok && (value != nil || slices.Contains(at, i))
	}
	for _, i := range at {
		wanted = append(wanted, f.Params[i].Type)
	}
	return wanted, ok
}

// inlineCall returns the body of f for some arguments, which are nil where they take their defaults.
func (b *binder) inlineCall(c *clause, where place, f *catalog.Function, args []*expr.Expr) *expr.Expr {
	switch {
	case slices.Contains(b.inlining, f):
		panic(b.fail(where, sqlerr.Unsupported("the recursive function %s", f.Signature())))
	case len(b.inlining) == maxInlining:
		panic(b.fail(where, sqlerr.New(sqlerr.StatementTooComplex, "functions call each other more than %d levels deep", maxInlining)))
	}
	d := b.definitionOf(f)
	b.noteCall(f)
	callers := b.inlining
	defer b.detach(where)()
	b.inlining = append(callers, f)
	inner := &clause{name: "the body of a function", scope: &scope{tables: []table{{name: f.Name}}}, clock: c.clock}
	if c.filters() { // where now() is allowed in a view
		inner.name = c.name
	}
	for i, arg := range args {
		if arg == nil {
			value := b.expression(&clause{name: inner.name, scope: &scope{}}, d.defaults[i])
			args[i] = b.cast(nil, value, f.Params[i].Type, types.Modifier{}, expr.Assignment)
		}
	}
	// Each volatile argument is held in a variable around all that follows it.
	var from func(i int) *expr.Expr
	from = func(i int) *expr.Expr {
		if i == len(args) {
			return b.body(inner, f, args)
		}
		b.refuse(args[i].Volatile() && !isExpression(d.body), nil, "a volatile argument of a function that reads relations")
		return b.once(args[i], func(arg *expr.Expr) *expr.Expr {
			args[i] = arg
			inner.scope.columns = append(inner.scope.columns, column{name: parameterColumn(i + 1), value: arg})
			if name := f.Params[i].Name; name != "" {
				inner.scope.columns = append(inner.scope.columns, column{table: f.Name, name: name, value: arg})
			}
			return from(i + 1)
		})
	}
	e := b.repeat(nil, from(0))
	if height(e) > maxInlinedDepth {
		panic(b.fail(nil, sqlerr.New(sqlerr.StatementTooComplex, "the call expands to more than %d levels", maxInlinedDepth)))
	}
	return e
}

// detach hides the caller's names, and has every error point at the call. It
// returns what undoes that.
func (b *binder) detach(where place) (leave func()) {
	source, ctes, enclosing, siblings, inlining := b.source, b.ctes, b.enclosing, b.siblings, b.inlining
	b.source = &parser.Statement{Position: b.offset(where), Origin: math.MinInt32}
	b.ctes, b.enclosing, b.siblings, b.inlining = nil, nil, nil, nil
	return func() {
		b.source, b.ctes, b.enclosing, b.siblings, b.inlining = source, ctes, enclosing, siblings, inlining
	}
}

func (b *binder) body(c *clause, f *catalog.Function, args []*expr.Expr) *expr.Expr {
	d := b.definitionOf(f)
	var e *expr.Expr
	if isExpression(d.body) {
		e = b.expression(c, d.body.TargetList[0].GetResTarget().Val)
	} else {
		e = b.subLink(c, &pg.SubLink{SubLinkType: pg.SubLinkType_EXPR_SUBLINK, Subselect: firstRow(d.body)})
	}
	if !expr.CanCast(e.Type, f.Result, expr.Assignment) {
		panic(b.fail(nil, invalidDefinition("return type mismatch in function declared to return %s", f.Result).WithDetail("Actual return type is %s.", e.Type)))
	}
	e = b.cast(nil, e, f.Result, types.Modifier{}, expr.Assignment)
	if !d.strict || len(args) == 0 {
		return e
	}
	given := make([]*expr.Expr, len(args))
	for i, arg := range args {
		given[i] = b.call(nil, "is distinct from", arg, expr.Const(types.Null(arg.Type)))
	}
	return b.choice(nil, []*expr.Expr{expr.And(given...), e})
}

// isExpression reports whether a query is SELECT and one value, which is no aggregate and no set.
func isExpression(s *pg.SelectStmt) bool {
	bare := &pg.SelectStmt{TargetList: s.TargetList, Op: s.Op, LimitOption: s.LimitOption}
	plain := len(s.TargetList) == 1 && proto.Equal(s, bare)
	each(s, func(f *pg.FuncCall) {
		_, isSet := setFunctions[builtin(f.Funcname)]
		plain = plain && !isSet && f.Over == nil && aggregates.Find(builtin(f.Funcname)) == nil
	})
	return plain
}

// firstRow limits a query to the row that a function returns.
func firstRow(s *pg.SelectStmt) *pg.Node {
	one := pg.MakeAConstIntNode(1, -1)
	if s = proto.CloneOf(s); s.LimitCount != nil {
		least := &pg.MinMaxExpr{Op: pg.MinMaxOp_IS_LEAST, Args: []*pg.Node{s.LimitCount, one}}
		one = &pg.Node{Node: &pg.Node_MinMaxExpr{MinMaxExpr: least}}
	}
	s.LimitCount, s.LimitOption = one, pg.LimitOption_LIMIT_OPTION_COUNT
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: s}}
}

// parameterColumn is the name under which a function's scope has $n.
func parameterColumn(n int) string { return "$" + strconv.Itoa(n) }

// argument binds $n in the body of a function.
func (b *binder) argument(c *clause, p *pg.ParamRef) *expr.Expr {
	if p.Number < 1 || int(p.Number) > len(b.inlining[len(b.inlining)-1].Params) {
		panic(b.fail(p, sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%d", p.Number)))
	}
	return b.columnRef(c, &pg.ColumnRef{Fields: []*pg.Node{pg.MakeStrNode(parameterColumn(int(p.Number)))}})
}

func height(e *expr.Expr) (levels int) {
	for _, arg := range e.Args {
		levels = max(levels, height(arg))
	}
	return levels + 1
}
