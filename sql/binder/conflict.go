package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// departs reports whether an INSERT's ON CONFLICT, which may be nil, asks for something
// other than what the table does anyway. Only a table that overwrites can allow that.
func (b *binder) departs(c *pg.OnConflictClause, table *catalog.Relation) bool {
	if c == nil {
		return false
	}
	updates := c.Action == pg.OnConflictAction_ONCONFLICT_UPDATE
	switch {
	case c.Infer == nil && updates:
		panic(b.fail(c, sqlerr.New(sqlerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name")))
	case c.Infer != nil && !namesKey(c.Infer, table):
		panic(b.fail(c, sqlerr.New(sqlerr.InvalidColumnReference, "there is no unique or exclusion constraint matching the ON CONFLICT specification")))
	}
	b.refuse(c.Infer.GetWhereClause() != nil, c, "a WHERE that picks the index of ON CONFLICT")
	if !updates && (!table.Keyed() || table.Upsert.OnConflict == catalog.Ignore) {
		return false
	}
	if updates && table.Overwrites() && c.WhereClause == nil && b.replacesRow(c.TargetList, table) {
		return false
	}
	if !table.Overwrites() || table.EventTime != nil || table.AppendOnly {
		panic(b.fail(c, sqlerr.Unsupported(`an ON CONFLICT that differs from the rule of table "%s"`, table.Name).
			WithHint("A table that has a conflict rule of its own, a version or a watermark decides for itself.")))
	}
	return true
}

func namesKey(target *pg.InferClause, table *catalog.Relation) bool {
	if target.Conname != "" {
		return table.Keyed() && target.Conname == table.Name+"_pkey"
	}
	var columns []int
	for _, item := range target.IndexElems {
		columns = append(columns, slices.Index(clauses.ColumnNames(table), item.GetIndexElem().Name))
	}
	slices.Sort(columns)
	return slices.Equal(slices.Compact(columns), slices.Sorted(slices.Values(table.Key)))
}

// replacesRow reports whether assignments are column = excluded.column, for all but the key.
func (b *binder) replacesRow(assignments []*pg.Node, table *catalog.Relation) bool {
	assigned := b.targetColumns(stmt.Update, table, assignments)
	for i, c := range table.Columns {
		at := slices.Index(assigned, i)
		if at < 0 && c.Writable() && !slices.Contains(table.Key, i) {
			return false
		}
		if at >= 0 && !slices.Equal(identifiers(assignments[at].GetResTarget().Val.GetColumnRef().GetFields()), []string{"excluded", c.Name}) {
			return false
		}
	}
	return true
}

// onConflict returns the rows to write in the place of those proposed, which are whole rows
// of a table that overwrites. It reads the table, so the INSERT locks that as an UPDATE does.
// keys, if not nil, is true of the stored rows that can conflict.
func (b *binder) onConflict(s *pg.InsertStmt, table *catalog.Relation, proposed *plan.Node, keys *expr.Expr) *plan.Node {
	c, width := s.OnConflictClause, len(table.Columns)
	stored := b.scanTarget(s.Relation, table)
	stored.node = b.filter(stored.node, keys)
	var sameKey []*expr.Expr
	for _, k := range table.Key {
		sameKey = append(sameKey, expr.Test("=", proposed.Ref(k), stored.node.Ref(k).Shift(width)))
	}
	if c.Action == pg.OnConflictAction_ONCONFLICT_NOTHING {
		firsts := plan.Over(proposed, &plan.TopN{Partition: slices.Clone(table.Key), Count: 1})
		return plan.NewJoin(plan.AntiJoin, firsts, stored.node, expr.And(sameKey...))
	}

	numbered := plan.NewWindow(proposed, &plan.Window{
		Partition: slices.Clone(table.Key), Calls: []plan.WindowCall{{AggregateCall: plan.AggregateCall{Name: plan.RowNumber, Filter: -1}}},
	}, []types.Type{types.Int64})
	once := expr.Require(expr.Test("=", numbered.Ref(width), bigint(1)), sqlerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time")
	excluded := b.scanTarget(s.Relation, table)
	b.rename(c, excluded, excludedTable, nil)
	excluded.node = b.filter(numbered, once).Narrow(width)
	both := b.pair(c, plan.LeftJoin, excluded, stored)
	both.node.Op.(*plan.Join).Condition = expr.And(sameKey...)
	fresh := expr.Test("is null", both.tables[1].present)
	if c.WhereClause != nil {
		both.node = b.filter(both.node, expr.Or(fresh, b.condition(&clause{name: "WHERE", scope: both}, c.WhereClause)))
	}
	values := both.node.Refs()[width : 2*width]
	b.setColumns(both, table, c.TargetList, values)
	for _, k := range table.Key {
		b.refuse(values[k].Kind != expr.KindColumn || values[k].Column%width != k, c, "an ON CONFLICT DO UPDATE that changes the key")
	}
	b.generate(c, table, values)
	node := plan.NewProject(both.node)
	for i, value := range values {
		node.Add(table.Columns[i].Name, b.choice(c, []*expr.Expr{fresh, both.node.Ref(i), value}))
	}
	return b.checked(table, node, 0)
}

var excludedTable = table{name: "excluded"}

// listedKeys returns a test, which the planner turns into point reads, that is true of each
// stored row whose key is in a VALUES that has the listed columns. It may be nil.
func listedKeys(table *catalog.Relation, columns []int, rows *plan.Node) *expr.Expr {
	op, ok := rows.Op.(*plan.Values)
	if !ok {
		return nil
	}
	var tests []*expr.Expr
	for _, k := range table.Key {
		from := slices.Index(columns[:len(rows.Columns)], k)
		if from < 0 {
			return nil
		}
		choices := make([]*expr.Expr, len(op.Rows))
		for i, row := range op.Rows {
			value := expr.Fold(row[from])
			if value.Kind != expr.KindConst {
				return nil
			}
			choices[i] = expr.Test("=", expr.Column(k, value.Type), value)
		}
		tests = append(tests, expr.Or(choices...))
	}
	return expr.And(tests...)
}
