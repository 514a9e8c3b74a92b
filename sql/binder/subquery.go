package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// A frame is a clause whose columns a subquery that is being bound can read.
type frame struct {
	clause *clause
	links  []subquery.Link
}

// owner returns the innermost enclosing query that has a column which s lacks, or nil.
func (b *binder) owner(s *scope, ref *pg.ColumnRef) *frame {
	if len(b.enclosing) == 0 || b.resolves(s, ref) {
		return nil
	}
	for _, f := range slices.Backward(b.enclosing) {
		if b.resolves(f.clause.scope, ref) {
			return f
		}
	}
	return nil
}

func (b *binder) resolves(s *scope, ref *pg.ColumnRef) bool {
	names := identifiers(ref.Fields)
	if len(names) == 1 {
		return b.find(ref, s, "", names[0]) != nil ||
			slices.ContainsFunc(s.tables, func(t table) bool { return t.name == names[0] }) && !b.namesColumn(ref, names[0])
	}
	names = append([]string{""}, names...)
	return b.findTable(ref, s, names[len(names)-3], names[len(names)-2]) != ""
}

// namesColumn reports whether an enclosing query has a column, which beats any table of that name.
func (b *binder) namesColumn(where place, name string) bool {
	return slices.ContainsFunc(b.enclosing, func(f *frame) bool { return b.find(where, f.clause.scope, "", name) != nil })
}

// outside binds something in the clause of a frame, and returns the reference to it.
func (b *binder) outside(f *frame, bind func(*clause) *expr.Expr) *expr.Expr {
	all := b.enclosing
	b.enclosing = slices.Clip(all[:slices.Index(all, f)])
	value := bind(f.clause)
	b.enclosing = all
	return b.subqueries.Refer(&f.links, value)
}

// aggregator returns the enclosing query to which an aggregate belongs, or nil if
// it is the present one: the innermost of those whose columns the call reads.
func (b *binder) aggregator(s *scope, call *pg.FuncCall) (innermost *frame) {
	if len(b.enclosing) == 0 {
		return nil
	}
	local := false
	each(call, func(ref *pg.ColumnRef) {
		if f := b.owner(s, ref); f == nil {
			local = true
		} else if slices.Index(b.enclosing, f) > slices.Index(b.enclosing, innermost) {
			innermost = f
		}
	})
	if local {
		return nil
	}
	return innermost
}

// inner is a subquery of an expression, flattened.
type inner struct {
	where place
	root  *plan.Node
	links []subquery.Link
}

// inner binds a subquery, whose tree shape may add to.
func (b *binder) inner(c *clause, s *pg.SubLink, shape func(*plan.Node) *plan.Node) inner {
	b.checkImmutable(s, "a subquery")
	b.countRelation(s)
	f := &frame{clause: c}
	b.enclosing = append(b.enclosing, f)
	root := b.typed(b.query(s.Subselect.GetSelectStmt()))
	b.enclosing = b.enclosing[:len(b.enclosing)-1]
	return inner{s, b.flattener(s).Flatten(shape(root)), f.links}
}

func (b *binder) subLink(c *clause, s *pg.SubLink) *expr.Expr {
	if s.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		defer func(outer *pg.SelectStmt) { b.collecting = outer }(b.collecting)
		b.collecting = s.Subselect.GetSelectStmt()
	}
	q := b.inner(c, s, func(root *plan.Node) *plan.Node {
		switch s.SubLinkType {
		case pg.SubLinkType_ARRAY_SUBLINK:
			return b.collected(s, root)
		case pg.SubLinkType_MULTIEXPR_SUBLINK:
			return b.packed(s, root)
		case pg.SubLinkType_EXPR_SUBLINK:
			b.checkOneColumn(s, root)
		}
		return root
	})
	switch s.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return b.exists(q, nil)
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return b.quantifiedSubquery(c, s, q)
	}
	return b.scalar(q)
}

// rowOf binds a subquery of any number of columns, as a struct.
func (b *binder) rowOf(c *clause, q *pg.SubLink) *expr.Expr {
	return b.subLink(c, &pg.SubLink{SubLinkType: pg.SubLinkType_MULTIEXPR_SUBLINK, Subselect: q.Subselect, Location: q.Location})
}

func (b *binder) checkOneColumn(where place, root *plan.Node) {
	if len(root.Columns) != 1 {
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, "subquery must return only one column")))
	}
}

// flattener gives the statement's Flattener a place for its errors.
func (b *binder) flattener(where place) *subquery.Flattener {
	b.subqueries.Grow = func(terms int) { b.grow(where, terms) }
	b.subqueries.Refuse = func(feature string) { b.refuse(true, where, feature) }
	return &b.subqueries
}

func (b *binder) scalar(q inner) *expr.Expr {
	root := b.subqueries.Single(q.root)
	if subquery.Correlated(root) {
		return b.subqueries.Scalar(root, q.links)
	}
	return b.operand(operand{where: q.where, query: root}, root.Columns[0].Type)
}

// exists tests whether q has a row for which a condition, which may be nil, is true.
func (b *binder) exists(q inner, condition *expr.Expr) *expr.Expr {
	root := b.subqueries.Copy(q.root)
	if condition != nil {
		root = plan.Over(root, &plan.Filter{Predicate: condition})
	}
	if subquery.Correlated(root) {
		return b.subqueries.Exists(root, q.links)
	}
	return expr.Test("is not null", b.operand(operand{where: q.where, query: subquery.Any(root)}, types.Bool))
}

// opposites maps each comparison to the one that is true just where it is false.
var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

// quantifiedSubquery binds IN, ANY and ALL:
//
//	x op ANY q  =  some row makes it true, OR (some row makes it NULL AND NULL)
//	x op ALL q  =  NOT (NOT op ANY q)
func (b *binder) quantifiedSubquery(c *clause, s *pg.SubLink, q inner) *expr.Expr {
	operator, all := "=", s.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	if len(s.OperName) > 0 {
		operator = builtin(s.OperName)
	}
	items := []*pg.Node{s.Testexpr}
	if row := s.Testexpr.GetRowExpr(); row != nil && (len(row.Args) > 1) == (len(q.root.Columns) > 1) {
		items = row.Args
	}
	if len(items) != len(q.root.Columns) {
		which := map[bool]string{true: "many", false: "few"}[len(q.root.Columns) > len(items)]
		panic(b.fail(s, sqlerr.New(sqlerr.SyntaxError, "subquery has too %s columns", which)))
	}
	opposite, compares := opposites[operator]
	if all && compares {
		operator = opposite
	}
	subjects := b.expressions(c, items)
	b.refuse(slices.ContainsFunc(subjects, (*expr.Expr).Volatile), s, "comparing a volatile function with the rows of a subquery")
	var match, unknown *expr.Expr
	if len(subjects) == 1 && compares {
		match, unknown = b.compareAny(c, q, operator, subjects[0])
	} else {
		test := b.rowTest(&q, operator, subjects)
		if all && !compares {
			test = expr.Test("not", test)
		}
		match, unknown = b.exists(q, test), b.exists(q, expr.Test("is null", test))
	}
	e := expr.Or(match, expr.And(unknown, expr.Const(types.Null(types.Bool))))
	if all {
		return expr.Test("not", e)
	}
	return e
}

// passed returns how q reads a value of its enclosing query.
func (b *binder) passed(q *inner, value *expr.Expr) *expr.Expr {
	if value.Kind == expr.KindConst {
		return value
	}
	q.links = slices.Clone(q.links)
	return b.subqueries.Refer(&q.links, value)
}

// rowTest compares some values with a row of q.
func (b *binder) rowTest(q *inner, operator string, subjects []*expr.Expr) *expr.Expr {
	tests := make([]*expr.Expr, len(subjects))
	var test *expr.Expr
	for i, subject := range slices.Backward(subjects) {
		compare := func(name string) *expr.Expr { return b.call(q.where, name, b.passed(q, subject), q.root.Ref(i)) }
		switch tests[i] = compare(operator); {
		case test == nil:
			test = tests[i]
		case operator == "=":
			test = expr.And(tests[i], test)
		case operator == "<>":
			test = expr.Or(tests[i], test)
		default:
			b.refuse(opposites[operator] == "", q.where, "operator "+operator+" between rows")
			test = expr.Or(compare(operator[:1]), expr.And(compare("="), test))
		}
	}
	test, err := expr.Condition("a comparison with a subquery", test)
	b.check(q.where, err)
	return test
}

// compareAny is ANY for one comparison, for which neither test has to pair every
// row of the query with every row of q.
func (b *binder) compareAny(c *clause, q inner, operator string, subject *expr.Expr) (match, unknown *expr.Expr) {
	value := q.root.Ref(0)
	test := b.call(q.where, operator, subject, value)
	extreme := func(name string) *expr.Expr {
		in := plan.NewProject(b.subqueries.Copy(q.root))
		call := plan.AggregateCall{Name: name, Args: []int{in.Ensure(test.Args[1])}, Filter: -1}
		root := plan.NewAggregate(in, &plan.Aggregate{Calls: []plan.AggregateCall{call}}, in.Types())
		return expr.Test("is true", expr.Test(test.Name, b.repeat(q.where, test.Args[0]), b.scalar(inner{q.where, root, q.links})))
	}
	switch operator {
	case "=":
		joined := q
		equality := b.rowTest(&joined, operator, []*expr.Expr{subject})
		match = b.exists(joined, equality)
	case "<>":
		match = expr.Or(extreme("min"), extreme("max"))
	case "<", "<=":
		match = extreme("max")
	default:
		match = extreme("min")
	}
	var causes []*expr.Expr
	if !b.subqueries.NeverNull(q.root, value) {
		causes = append(causes, b.exists(q, expr.Test("is null", value)))
	}
	if c.aggregates != nil || c.scope.node == nil || !b.subqueries.NeverNull(c.scope.node, subject) {
		causes = append(causes, expr.And(expr.Test("is null", b.repeat(q.where, test.Args[0])), b.exists(q, nil)))
	}
	return match, expr.Or(causes...)
}

// collected returns the query of ARRAY(root): one row, with root's values in its order.
func (b *binder) collected(where place, root *plan.Node) *plan.Node {
	b.checkOneColumn(where, root)
	call := plan.AggregateCall{Name: "array_agg", Args: []int{0}, Filter: -1}
	if _, projects := root.Op.(*plan.Project); projects {
		if sort, ok := root.Inputs[0].Op.(*plan.Sort); ok {
			root.Inputs[0] = root.Inputs[0].Inputs[0]
			for _, key := range sort.Order {
				key.Column = root.Ensure(root.Inputs[0].Ref(key.Column))
				call.Order = append(call.Order, key)
			}
		}
	}
	_, t, err := call.Function().Resolve(root.Ref(0))
	b.check(where, err)
	all := plan.NewProject(plan.NewAggregate(root, &plan.Aggregate{Calls: []plan.AggregateCall{call}}, []types.Type{t}))
	all.Add("array", b.coalesce(where, []*expr.Expr{expr.Column(0, t), expr.Const(types.Value{Type: t})}))
	return all
}

// subqueryName is the name that a subquery gives to its output, or "".
func subqueryName(s *pg.SubLink) string {
	switch s.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK, pg.SubLinkType_ARRAY_SUBLINK:
		return strings.TrimSuffix(keyword(s.SubLinkType, ""), " sublink")
	case pg.SubLinkType_EXPR_SUBLINK:
		if target := startOf(s.Subselect.GetSelectStmt()).node.GetResTarget(); target != nil {
			return cmp.Or(target.Name, outputName(target.Val))
		}
	}
	return ""
}
