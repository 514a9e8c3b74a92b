package binder

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// target resolves the table that a statement writes.
func (b *binder) target(verb stmt.Verb, v *pg.RangeVar, needs catalog.Privileges) *catalog.Relation {
	r := b.relation(b.nameOf(v))
	b.checkTarget(v, verb, r)
	b.needOn(v, r, needs)
	return r
}

func (b *binder) checkTarget(v place, verb stmt.Verb, r *catalog.Relation) {
	if r.Kind != catalog.Table {
		panic(b.fail(v, sqlerr.New(sqlerr.WrongObjectType, `cannot change %s "%s"`, r.Kind, r.Name).
			WithHint("INSERT, UPDATE and DELETE work only on tables.")))
	}
	if r.AppendOnly && verb != stmt.Insert {
		panic(b.fail(v, sqlerr.New(sqlerr.WrongObjectType, `cannot run %s on table "%s", which is APPEND ONLY`, verb, r.Name)))
	}
	b.refuse(r.EventTime != nil && r.Connector != nil, v, "INSERT into a table that takes its watermark from a topic")
	b.checkReady(v, r)
}

// targetColumns resolves the columns that an INSERT or an UPDATE names.
func (b *binder) targetColumns(verb stmt.Verb, table *catalog.Relation, items []*pg.Node) []int {
	names := clauses.ColumnNames(table)
	var columns []int
	for _, item := range items {
		target := item.GetResTarget()
		b.refuse(len(target.Indirection) > 0, target, "assignment to a qualified name, a field or an element")
		i := slices.Index(names, target.Name)
		if i < 0 {
			panic(b.fail(target, mistake.Suggesting(sqlerr.New(sqlerr.UndefinedColumn,
				`column "%s" of relation "%s" does not exist`, target.Name, table.Name), target.Name, names)))
		}
		if twice := slices.Contains(columns, i); twice && verb == stmt.Update {
			panic(b.fail(target, sqlerr.New(sqlerr.SyntaxError, `multiple assignments to same column "%s"`, target.Name)))
		} else if twice {
			panic(b.fail(target, mistake.DuplicateColumn(target.Name)))
		}
		columns = append(columns, i)
	}
	return columns
}

// assigned binds the new value of a column. In a generated column DEFAULT is NULL,
// which holds the place for generate.
func (b *binder) assigned(c *clause, n *pg.Node, to catalog.Column) *expr.Expr {
	if n.GetSetToDefault() != nil {
		return b.defaultOf(at{n}, to)
	}
	b.checkWritable(at{n}, to)
	return b.assign(at{n}, b.assignedValue(c, n, to.Type), to)
}

func (b *binder) checkWritable(where place, c catalog.Column) {
	if !c.Writable() {
		panic(b.fail(where, sqlerr.New(sqlerr.GeneratedAlways, `cannot write a value to generated column "%s"`, c.Name).
			WithHint("Leave the column out, or write DEFAULT.")))
	}
}

func (b *binder) assign(where place, e *expr.Expr, to catalog.Column) *expr.Expr {
	if !expr.CanCast(e.Type, to.Type, expr.Assignment) {
		panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, `column "%s" is of type %s but expression is of type %s`, to.Name, to.Type, e.Type).
			WithHint("You will need to rewrite or cast the expression.")))
	}
	return b.cast(where, e, to.Type, to.Modifier, expr.Assignment)
}

func (b *binder) insert(s *pg.InsertStmt) stmt.Statement {
	b.refuse(s.Override > pg.OverridingKind_OVERRIDING_NOT_SET, s.Relation, "OVERRIDING")
	defer b.with(s.WithClause)()
	needs := catalog.Insert
	if s.OnConflictClause.GetAction() == pg.OnConflictAction_ONCONFLICT_UPDATE {
		needs |= catalog.Update
	}
	table := b.target(stmt.Insert, s.Relation, needs)
	departs := b.departs(s.OnConflictClause, table)
	b.checkKnowable(table, s.ReturningList)
	columns := plan.Range(len(table.Visible()))
	if len(s.Cols) > 0 {
		columns = b.targetColumns(stmt.Insert, table, s.Cols)
	}
	destination := func(where place, i int) catalog.Column {
		if i >= len(columns) {
			panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, "INSERT has more expressions than target columns")))
		}
		return table.Columns[columns[i]]
	}

	var rows *plan.Node
	switch q := s.SelectStmt.GetSelectStmt(); {
	case q == nil:
		rows = plan.OneRow()
	case len(q.ValuesLists) > 0 && !ordered(q) && q.WithClause == nil && len(q.LockingClause) == 0:
		// Each cell is cast on its own, with no type common to its column of VALUES.
		rows = valuesNode(b.rows(q.ValuesLists, func(c *clause, i int, n *pg.Node) *expr.Expr {
			return b.assigned(c, n, destination(at{n}, i))
		}))
	default:
		rows = b.assignAll(q, b.query(q), destination)
	}
	if len(rows.Columns) < len(s.Cols) {
		panic(b.fail(at{s.Cols[len(rows.Columns)]}, sqlerr.New(sqlerr.SyntaxError, "INSERT has more target columns than expressions")))
	}
	written := b.scanTarget(s.Relation, table)
	if written.node = b.inserted(s.Relation, table, columns, rows); departs {
		written.node = b.onConflict(s, table, written.node, listedKeys(table, columns, rows))
	}
	return b.returning(&stmt.Write{Verb: stmt.Insert, Table: table}, written, s.ReturningList)
}

// assignAll casts each column of a query's rows for the column of a table that it goes to.
func (b *binder) assignAll(q *pg.SelectStmt, rows *plan.Node, destination func(where place, i int) catalog.Column) *plan.Node {
	return convert(rows, func(i int, e *expr.Expr) *expr.Expr {
		where := startOf(q)
		if i < len(q.TargetList) {
			where = at{q.TargetList[i]}
		}
		b.checkWritable(where, destination(where, i))
		return b.assign(where, e, destination(where, i))
	})
}

// inserted returns whole rows of a table, from rows that have the first of the listed columns.
func (b *binder) inserted(where place, table *catalog.Relation, columns []int, rows *plan.Node) *plan.Node {
	values := make([]*expr.Expr, len(table.Columns))
	for i, c := range table.Columns {
		if from := slices.Index(columns[:len(rows.Columns)], i); from >= 0 {
			values[i] = rows.Ref(from)
		} else {
			values[i] = b.defaultOf(where, c)
		}
	}
	if slices.ContainsFunc(values, (*expr.Expr).Volatile) { // so that generated columns see what is stored
		rows = plan.NewProject(rows)
		for i, value := range values {
			values[i] = rows.Ref(rows.Add(table.Columns[i].Name, value))
		}
	}
	b.generate(where, table, values)
	node := plan.NewProject(rows)
	for i, value := range values {
		node.Add(table.Columns[i].Name, value)
	}
	return b.checked(table, node, 0)
}

// checkKnowable refuses RETURNING for inserted rows that a rule or a watermark may drop or combine.
func (b *binder) checkKnowable(table *catalog.Relation, returning []*pg.Node) {
	if len(returning) > 0 && (!table.Overwrites() || table.EventTime != nil) {
		panic(b.fail(first(returning), sqlerr.Unsupported(`RETURNING for new rows of table "%s"`, table.Name).
			WithHint("The table's conflict rule or watermark decides what is stored only when the write commits. Read the rows afterwards.")))
	}
}

// returning plans a write. The scope has its rows, and the names that RETURNING can use.
func (b *binder) returning(w *stmt.Write, rows *scope, items []*pg.Node) stmt.Statement {
	list := &selectList{clause: clause{name: "RETURNING", scope: rows}}
	b.outputs(list, items, false)
	b.needReadTarget(w.Table)
	node := rows.node
	if len(items) > 0 || len(node.Columns) > w.Width() {
		node = plan.Pick(node, plan.Range(w.Width()))
	}
	for _, o := range list.outputs {
		w.Returning = append(w.Returning, node.Columns[node.Add(o.name, b.known(o.value))])
	}
	w.Plan = b.plan(node)
	return w
}

// chosen returns the rows of a table that an UPDATE or a DELETE changes, each once, and
// beside each a row of FROM that it matches.
func (b *binder) chosen(v *pg.RangeVar, table *catalog.Relation, from []*pg.Node, where *pg.Node) *scope {
	s := b.scanTarget(v, table)
	if len(from) > 0 {
		s = b.pair(first(from), plan.InnerJoin, s, b.from(from))
	}
	if s.node = b.where(s, where); len(from) > 0 {
		s.node = plan.Over(s.node, &plan.TopN{Partition: slices.Clone(table.Key), Count: 1})
	}
	return s
}

func (b *binder) update(s *pg.UpdateStmt) stmt.Statement {
	defer b.with(s.WithClause)()
	table := b.target(stmt.Update, s.Relation, catalog.Update)
	old, width := b.chosen(s.Relation, table, s.FromClause, s.WhereClause), len(table.Columns)
	joined := old.node.Refs()[width:]
	values := slices.Clone(old.node.Refs()[:width])
	if set := b.setColumns(old, table, s.TargetList, values); slices.ContainsFunc(table.Key, func(k int) bool { return slices.Contains(set, k) }) {
		b.checkKnowable(table, s.ReturningList)
	}
	b.generate(s.Relation, table, values)
	node := plan.Pick(old.node, plan.Range(width))
	for i, value := range values {
		node.Add("new."+table.Columns[i].Name, value)
	}
	for _, value := range joined {
		node.Add(old.node.Columns[value.Column].Name, value)
	}
	// Behind the old row, the new one and those of FROM are in the order that the names expect.
	written := &scope{node: b.checked(table, node, width), tables: old.tables}
	for _, c := range old.columns {
		c.value, c.primaryKey = c.value.Substitute(func(i int, _ types.Type) *expr.Expr { return node.Ref(width + i) }), nil
		written.columns = append(written.columns, c)
	}
	return b.returning(&stmt.Write{Verb: stmt.Update, Table: table}, written, s.ReturningList)
}

// setColumns binds the list after SET into the values of a row, and returns the columns that it names.
func (b *binder) setColumns(s *scope, table *catalog.Relation, targets []*pg.Node, values []*expr.Expr) []int {
	c, row := &clause{name: "UPDATE", scope: s}, (*expr.Expr)(nil)
	columns := b.targetColumns(stmt.Update, table, targets)
	for i, column := range columns {
		value := targets[i].GetResTarget().Val
		switch list := value.GetMultiAssignRef(); {
		case list == nil:
			values[column] = b.assigned(c, value, table.Columns[column])
		case list.Source.GetSubLink().GetSubLinkType() != pg.SubLinkType_EXPR_SUBLINK:
			values[column] = b.assigned(c, b.listedValue(list), table.Columns[column])
		default:
			if list.Colno == 1 {
				row = b.assignedRow(c, list)
			}
			field, err := expr.Field(row, int(list.Colno)-1)
			b.check(at{value}, err)
			b.checkWritable(at{value}, table.Columns[column])
			values[column] = b.assign(at{value}, field, table.Columns[column])
		}
	}
	return columns
}

// listedValue returns one column's part of SET (a, b) = (x, y).
func (b *binder) listedValue(list *pg.MultiAssignRef) *pg.Node {
	row := list.Source.GetRowExpr()
	b.refuse(row == nil, at{list.Source}, "assigning anything but a row or a subquery to a list of columns")
	b.checkListed(list, len(row.Args))
	return row.Args[list.Colno-1]
}

// assignedRow binds the subquery of SET (a, b) = (SELECT ...), and adds it to the
// scope's node as one column, so that it runs once for all of them.
func (b *binder) assignedRow(c *clause, list *pg.MultiAssignRef) *expr.Expr {
	row := b.rowOf(c, list.Source.GetSubLink())
	b.checkListed(list, len(row.Type.Fields()))
	node := plan.Pick(c.scope.node, plan.Range(len(c.scope.node.Columns)))
	c.scope.node = node
	return node.Ref(node.Add("row", row))
}

func (b *binder) checkListed(list *pg.MultiAssignRef, values int) {
	if values != int(list.Ncolumns) {
		panic(b.fail(at{list.Source}, sqlerr.New(sqlerr.SyntaxError, "number of columns does not match number of values")))
	}
}

// packed returns the rows of a query as one column of structs.
func (b *binder) packed(where place, root *plan.Node) *plan.Node {
	row, err := expr.Row(root.Refs()...)
	b.check(where, err)
	node := plan.NewProject(root)
	node.Add("row", row)
	return node
}

func (b *binder) delete(s *pg.DeleteStmt, needs catalog.Privileges) stmt.Statement {
	defer b.with(s.WithClause)()
	table := b.target(stmt.Delete, s.Relation, needs)
	return b.returning(&stmt.Write{Verb: stmt.Delete, Table: table}, b.chosen(s.Relation, table, s.UsingClause, s.WhereClause), s.ReturningList)
}

func (b *binder) truncate(s *pg.TruncateStmt) stmt.Statement {
	t := &stmt.Truncate{}
	for _, item := range s.Relations {
		t.Writes = append(t.Writes, b.delete(&pg.DeleteStmt{Relation: item.GetRangeVar()}, catalog.Truncate).(*stmt.Write))
	}
	slices.SortFunc(t.Writes, func(a, b *stmt.Write) int { return cmp.Compare(a.Table.ID, b.Table.ID) })
	t.Writes = slices.CompactFunc(t.Writes, func(a, b *stmt.Write) bool { return a.Table == b.Table })
	return t
}
