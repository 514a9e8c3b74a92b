package binder

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// from binds a FROM list. An empty one has one row and no columns.
func (b *binder) from(items []*pg.Node) *scope {
	if len(items) == 0 {
		return &scope{node: plan.OneRow()}
	}
	s := b.fromItem(items[0])
	for _, item := range items[1:] {
		var links []subquery.Link
		s, links = b.joinWith(at{item}, plan.InnerJoin, s, item)
		b.correlate(at{item}, s, links)
	}
	return s
}

// beside binds an item whose LATERAL parts may read left, and returns what they do read.
func (b *binder) beside(left *scope, item *pg.Node) (*scope, []subquery.Link) {
	f := &frame{clause: &clause{name: "FROM", scope: left}}
	b.siblings = append(b.siblings, f)
	right := b.fromItem(item)
	b.siblings = b.siblings[:len(b.siblings)-1]
	return right, f.links
}

// lateral lets what is bound read the items to its left, until the function that it returns is called.
func (b *binder) lateral() (leave func()) {
	enclosing := b.enclosing
	b.enclosing = slices.Concat(enclosing, b.siblings)
	return func() { b.enclosing = enclosing }
}

// correlate replaces the join of a scope, if its right side reads its left.
func (b *binder) correlate(where place, s *scope, links []subquery.Link) {
	if len(links) == 0 {
		return
	}
	if s.node.Op.(*plan.Join).Kind.Preserves(1) {
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidColumnReference, "invalid LATERAL reference").
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.")))
	}
	s.node = b.flattener(where).Lateral(s.node, links)
}

func (b *binder) fromItem(item *pg.Node) *scope {
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		b.countRelation(n.RangeVar)
		if with := b.ctes.named(n.RangeVar); with != nil {
			s := b.derived(n.RangeVar, b.inline(n.RangeVar, with), with.name, n.RangeVar.Alias)
			if with.changelog {
				s.columns[len(s.columns)-1].hidden = true
			}
			return s
		}
		return b.scan(n.RangeVar, b.relation(b.nameOf(n.RangeVar)))
	case *pg.Node_RangeSubselect:
		b.countRelation(at{item})
		if n.RangeSubselect.Lateral {
			defer b.lateral()()
		}
		return b.derived(at{item}, b.typed(b.query(n.RangeSubselect.Subquery.GetSelectStmt())), "", n.RangeSubselect.Alias)
	case *pg.Node_RangeFunction:
		b.refuse(parser.IsAsOfMark(item), at{item}, "ASOF in this form of join")
		if w := parser.AsTimeWindow(n.RangeFunction); w != nil {
			return b.timeWindow(n.RangeFunction, w)
		}
		b.countRelation(at{item})
		defer b.lateral()()
		return b.functionScan(at{item}, n.RangeFunction)
	case *pg.Node_JoinExpr:
		return b.join(at{item}, n.JoinExpr)
	}
	relation := parser.AtProcessingTime(item)
	b.refuse(relation != nil, at{relation}, "FOR SYSTEM_TIME AS OF PROCTIME() other than on the right side of a join")
	panic(b.unsupportedNode(item))
}

// derived is the scope of a subquery or a CTE.
func (b *binder) derived(where place, node *plan.Node, name string, alias *pg.Alias) *scope {
	s := scopeOf(node, len(node.Columns))
	b.rename(where, s, table{name: cmp.Or(alias.GetAliasname(), name)}, identifiers(alias.GetColnames()))
	return s
}

// scan reads all columns of a relation, of which the hidden ones get no name.
// ONLY changes nothing, since no table inherits from another.
func (b *binder) scan(v *pg.RangeVar, r *catalog.Relation) *scope {
	b.needOn(v, r, catalog.Select)
	return b.scanAs(v, r, b.input(v, r))
}

// scanTarget is scan for the table of a write, which needs SELECT only if it names a column.
func (b *binder) scanTarget(v *pg.RangeVar, r *catalog.Relation) *scope {
	in := b.input(v, r)
	b.targets = append(b.targets, in)
	return b.scanAs(v, r, in)
}

func (b *binder) scanAs(v *pg.RangeVar, r *catalog.Relation, in catalog.Input) *scope {
	b.checkReady(v, r)
	b.grow(v, len(r.Columns))
	t := table{name: in.Found.Relation, schema: in.Found.Schema}
	if v.Alias != nil {
		t = table{name: v.Alias.Aliasname, hides: t.name}
	}
	s := inputScope(in, r, b.rowsOf(v, r, t.name))
	b.rename(v, s, t, identifiers(v.Alias.GetColnames()))
	return s
}

// rowsOf returns a node that has all the columns of r, under a label.
func (b *binder) rowsOf(v *pg.RangeVar, r *catalog.Relation, label string) *plan.Node {
	node := &plan.Node{Op: &plan.Scan{Relation: r.ID, Columns: plan.Range(len(r.Columns))}}
	switch r.Kind {
	case catalog.View:
		node = b.expandView(v, r)
		node.Columns = nil
	case catalog.Sink:
		panic(b.fail(v, sqlerr.New(sqlerr.WrongObjectType, `cannot read sink "%s"`, r.Name).WithHint("A sink keeps no rows. Read its input instead.")))
	case catalog.Subscription:
		panic(b.fail(v, sqlerr.New(sqlerr.WrongObjectType, `cannot select from subscription "%s"`, r.Name).WithHint("DECLARE a SUBSCRIPTION CURSOR for it.")))
	case catalog.Secret:
		panic(b.fail(v, sqlerr.New(sqlerr.WrongObjectType, `cannot read secret "%s"`, r.Name)))
	case catalog.Source:
		node.Op = &plan.SourceScan{Relation: r.ID, Columns: plan.Range(len(r.Columns))}
	case catalog.Index:
		b.refuse(b.view, v, "an index in a materialized view or a sink")
	case catalog.SystemView:
		b.refuse(b.view, v, "a system view in a materialized view or a sink")
		node.Op = &plan.SystemScan{View: r.FullName().String()}
	}
	for _, c := range r.Columns {
		node.Columns = append(node.Columns, types.Field{Name: qualified(label, c.Name), Type: c.Type})
	}
	if r.Kind == catalog.Source {
		node = planner.Generate(r, node)
	}
	return node
}

// streaming reports whether the query in hand is that of a view of either kind, or of a sink.
func (b *binder) streaming() bool {
	return b.view || b.defining != nil && b.defining.Kind == catalog.View
}

func (b *binder) checkReady(where place, r *catalog.Relation) {
	if r.Creating {
		panic(b.fail(where, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, `%s "%s" is still being created`, r.Kind, r.Name).
			WithHint("It can be used once it has caught up with its inputs. weir.views shows its progress.")))
	}
}

var joinKinds = map[pg.JoinType]plan.JoinKind{
	pg.JoinType_JOIN_INNER: plan.InnerJoin,
	pg.JoinType_JOIN_LEFT:  plan.LeftJoin,
	pg.JoinType_JOIN_RIGHT: plan.RightJoin,
	pg.JoinType_JOIN_FULL:  plan.FullJoin,
}

func (b *binder) join(where place, j *pg.JoinExpr) *scope {
	// The grammar would take the first word of t SEMI JOIN u for t's alias.
	if alias := j.Larg.GetRangeVar().GetAlias().GetAliasname(); alias == "semi" || alias == "anti" {
		panic(b.fail(at{j.Larg}, sqlerr.Unsupported("%s JOIN", strings.ToUpper(alias)).WithHint(`If "%s" is an alias, choose another.`, alias)))
	}
	left := b.fromItem(j.Larg)
	s, links := b.joinWith(where, joinKinds[j.Jointype], left, j.Rarg)
	op := s.node.Op.(*plan.Join)
	if j.Quals != nil {
		op.Condition = b.condition(&clause{name: "JOIN/ON", scope: s}, j.Quals)
	}
	using := identifiers(j.UsingClause)
	if j.IsNatural {
		right := &scope{columns: s.columns[len(left.columns):]}
		for _, c := range left.visible("") {
			if b.find(where, right, "", c.name) != nil {
				using = append(using, c.name)
			}
		}
	}
	if len(using) > 0 {
		b.using(where, s, len(left.columns), using, j.JoinUsingAlias.GetAliasname())
	}
	if op.Kind.AsOf() {
		b.checkAsOf(at{j.Rarg}, s.node)
	}
	b.correlate(where, s, links)
	if j.Alias != nil {
		b.rename(where, s, table{name: j.Alias.Aliasname}, identifiers(j.Alias.Colnames))
	}
	return s
}

// pair joins two scopes, as yet with no condition.
func (b *binder) pair(where place, kind plan.JoinKind, left, right *scope) *scope {
	for side, padded := range []*scope{left, right} {
		if kind.Preserves(1 - side) {
			padded.markPresent()
		}
	}
	s := &scope{node: plan.NewJoin(kind, left.node, right.node, nil), tables: slices.Clone(left.tables), columns: slices.Clone(left.columns)}
	b.grow(where, len(s.node.Columns))
	width := len(left.node.Columns)
	for _, t := range right.tables {
		t.present = t.present.Shift(width)
		b.addTable(where, s, t)
	}
	for _, c := range right.columns {
		c.value = c.value.Substitute(func(i int, _ types.Type) *expr.Expr { return s.node.Ref(width + i) })
		c.primaryKey = slices.Clone(c.primaryKey)
		for i := range c.primaryKey {
			c.primaryKey[i] += width
		}
		s.columns = append(s.columns, c)
	}
	return s
}

func (b *binder) addTable(where place, s *scope, t table) {
	clashes := func(other table) bool {
		return other.name == t.name && (t.schema == "" || other.schema == "" || t.schema == other.schema)
	}
	if t.name != "" && slices.ContainsFunc(s.tables, clashes) {
		panic(b.fail(where, sqlerr.New(sqlerr.DuplicateAlias, `table name "%s" specified more than once`, t.name)))
	}
	s.tables = append(s.tables, t)
}

// using equates the named columns of a join, whose right side starts at split,
// and puts one merged column for each pair in front of the others.
func (b *binder) using(where place, s *scope, split int, names []string, alias string) {
	op := s.node.Op.(*plan.Join)
	sides := []*scope{{columns: s.columns[:split]}, {columns: s.columns[split:]}}
	var merged []column
	var equalities []*expr.Expr
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			panic(b.fail(where, sqlerr.New(sqlerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name)))
		}
		values := make([]*expr.Expr, len(sides))
		for side := range sides {
			c := b.find(where, sides[side], "", name)
			if c == nil {
				panic(b.fail(where, sqlerr.New(sqlerr.UndefinedColumn,
					`column "%s" specified in USING clause does not exist in %s table`, name, []string{"left", "right"}[side])))
			}
			values[side], c.qualifiedOnly = b.repeat(where, c.value), true
		}
		equalities = append(equalities, b.call(where, "=", values...))
		t := b.commonType(where, "JOIN/USING", values)
		value := b.implicit(where, values[0], t)
		switch op.Kind {
		case plan.RightJoin:
			value = b.implicit(where, values[1], t)
		case plan.FullJoin:
			value = b.coalesce(where, values)
		}
		merged = append(merged, column{table: alias, name: name, value: value})
	}
	op.Condition = expr.And(equalities...)
	s.columns = append(merged, s.columns...)
	b.addTable(where, s, table{name: alias})
}
