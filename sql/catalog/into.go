package catalog

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Into is the table that a sink writes. The table's entry knows nothing of its sinks, and a
// sink's plan nothing of the columns that it leaves out, so either can change alone.
type Into struct {
	Table plan.RelationID
	// Columns has the id of the table's column for each of the sink's, which has its type.
	Columns []uint32
	// AppendOnly is set by type = 'append-only'.
	AppendOnly bool `json:",omitempty"`
	// Defaults has those of the other columns that are not constant.
	Defaults []BoundDefault `json:",omitempty"`
}

// BoundDefault is a column's Default as a sink has bound it, for the type that the column had then.
type BoundDefault struct {
	Column   uint32
	SQL      string
	Type     types.Type
	Modifier types.Modifier
	Expr     *expr.Expr
}

// Arrival returns the time at which a row reaches the table, as Row and Defaults read it.
func (into *Into) Arrival() *expr.Expr { return expr.Column(len(into.Columns), types.Timestamptz) }

// defaultOf returns nil unless Defaults has the column as it is now.
func (into *Into) defaultOf(c Column) *expr.Expr {
	for _, d := range into.Defaults {
		if c.Default != nil && d.Column == c.ID && d.SQL == c.Default.SQL && d.Type == c.Type && d.Modifier == c.Modifier {
			return d.Expr
		}
	}
	return nil
}

// Admits returns the test of a Row for what the sink cannot know, which fails where it is not true. It may be nil.
func (into *Into) Admits(table *Relation) *expr.Expr {
	var tests []*expr.Expr
	for i, c := range table.Columns {
		if c.NotNull && (c.Generated != nil || into.defaultOf(c) != nil) {
			message := fmt.Sprintf("a row from a sink was dropped, because the table takes no null in column %q", c.Name)
			tests = append(tests, expr.Require(expr.Test("is not null", expr.Column(i, c.Type)), sqlerr.NotNullViolation, message))
		}
	}
	for _, c := range table.Checks {
		tests = append(tests, expr.Require(c.Condition, sqlerr.CheckViolation, fmt.Sprintf("a row from a sink was dropped, because it violates check constraint %q", c.Name)))
	}
	if len(tests) == 0 {
		return nil
	}
	return expr.And(tests...)
}

// Row returns each column of the table in terms of a row that has the sink's columns, the
// time of its arrival, and a row id.
func (into *Into) Row(table *Relation) []*expr.Expr {
	row := make([]*expr.Expr, len(table.Columns))
	for i, c := range table.Columns {
		switch from := slices.Index(into.Columns, c.ID); {
		case from >= 0:
			row[i] = expr.Column(from, c.Type)
		case c.Origin == FromClock:
			row[i] = into.Arrival()
		case c.Type == types.RowID:
			row[i] = expr.Column(len(into.Columns)+1, c.Type)
		case c.Default != nil && c.Default.Value != nil:
			row[i] = expr.Const(*c.Default.Value)
		case into.defaultOf(c) != nil:
			row[i] = into.defaultOf(c)
		default:
			row[i] = expr.Const(types.Null(c.Type))
		}
	}
	for i, c := range table.Columns {
		if c.Generated != nil {
			row[i] = c.Generated.Substitute(func(read int, _ types.Type) *expr.Expr { return row[read] })
		}
	}
	return row
}

// CheckInto makes sure that the table can make a whole row of each of r's.
func (r *Relation) CheckInto(table *Relation) error {
	keyed := func(i int) bool {
		return slices.ContainsFunc(table.Key, func(k int) bool { return k == i || slices.Contains(table.Columns[k].Generated.Columns(), i) })
	}
	for i, c := range table.Visible() {
		switch {
		case slices.Contains(r.Into.Columns, c.ID) || !c.Writable():
		case keyed(i):
			return sqlerr.New(sqlerr.InvalidTableDefinition, "%s must write column %q, which the primary key of %s needs", r, c.Name, table)
		case c.Default != nil && c.Default.Value == nil:
			e := r.Into.defaultOf(c)
			if e == nil {
				return sqlerr.Unsupported("changing or adding a DEFAULT that is not constant for column %q, which %s does not write,", c.Name, r).WithHint("Drop the sink first.")
			}
			if e.Volatile() && slices.ContainsFunc(table.Columns, func(g Column) bool { return slices.Contains(g.Generated.Columns(), i) }) {
				return sqlerr.Unsupported("writing a volatile function to a column that a generated column reads")
			}
		case c.NotNull && (c.Default == nil || c.Default.Value.Null):
			return sqlerr.New(sqlerr.NotNullViolation, "%s does not write column %q of %s, which is NOT NULL and has no DEFAULT", r, c.Name, table)
		}
	}
	return nil
}

// Writers returns the sinks into a table.
func (c *Catalog) Writers(table *Relation) []*Relation {
	return slices.DeleteFunc(c.All(), func(r *Relation) bool { return r.Into == nil || r.Into.Table != table.ID })
}

// checkWriters refuses new columns for a table if its sinks could not go on as they are.
func (c *Catalog) checkWriters(old, heir *Relation) error {
	for _, sink := range c.Writers(old) {
		for _, id := range sink.Into.Columns {
			was, i := old.Columns[old.Position(id)], heir.Position(id)
			if i < 0 || heir.Columns[i].Type != was.Type || heir.Columns[i].Modifier != was.Modifier {
				return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop or change the type of column %q of %s, because %s writes it", was.Name, old, sink).
					WithHint("Drop the sink first.")
			}
		}
		if err := sink.CheckInto(heir); err != nil {
			return err
		}
	}
	return nil
}

// Upstream returns r and all the relations whose changes reach it, through plans and through sinks.
func (c *Catalog) Upstream(r *Relation) []*Relation {
	found := []*Relation{r}
	for i := 0; i < len(found); i++ {
		var next []*Relation
		if found[i].Kind == Table {
			next = c.Writers(found[i])
		}
		for _, id := range found[i].Reads() {
			next = append(next, c.Relation(id))
		}
		for _, input := range next {
			if input != nil && !slices.Contains(found, input) {
				found = append(found, input)
			}
		}
	}
	return found
}

// CheckCycle refuses a sink or a successor, which is not in c yet, if its changes would come back to it.
func (c *Catalog) CheckCycle(r *Relation) error {
	target := c.Relation(r.Replaces)
	if r.Into != nil {
		target = c.Relation(r.Into.Table)
	}
	if target == nil || !slices.Contains(c.Upstream(r), target) {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidTableDefinition, "%s would form a cycle: the changes of %s reach its query", r, target)
}
