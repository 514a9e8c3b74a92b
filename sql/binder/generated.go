package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// generateColumns binds the expressions of a relation's generated columns, given
// by column. All its visible columns are there, though some may lack a type.
//
// Every expression is a function of the stored row. For that the clock is a
// column too: the generated one itself if it is just proctime(), or a hidden one.
func (b *binder) generateColumns(r *catalog.Relation, generations map[int]*pg.Constraint) {
	b.generating = r
	defer func() { b.generating = nil }()
	s := ownScope(r)
	for i := range s.columns {
		s.columns[i].generated = generations[i] != nil
	}
	for i := range s.columns {
		if generations[i] == nil {
			continue
		}
		node, c := generations[i].RawExpr, r.Columns[i]
		e := b.expression(&clause{name: "column generation expressions", scope: s}, node)
		if c.Type == types.Unknown {
			c.Type = b.known(e).Type
		}
		c.Origin, c.Generated = catalog.Computed, expr.Fold(b.assign(at{node}, e, c))
		r.Columns[i] = c
	}
	exposeClock(r)
}

// ownScope names the columns of a relation for the expressions in its definition.
func ownScope(r *catalog.Relation) *scope {
	s := &scope{tables: []table{{name: r.Name, schema: r.Schema}}}
	for i, c := range r.Visible() {
		s.columns = append(s.columns, column{table: s.tables[0].key(), name: c.Name, value: expr.Column(i, c.Type)})
	}
	return s
}

// exposeClock does without the hidden clock if a visible column can stand for it.
func exposeClock(r *catalog.Relation) {
	hidden := len(r.Visible())
	isClock := func(c catalog.Column) bool { return expr.Equal(c.Generated, expr.Column(hidden, types.Timestamptz)) }
	visible := slices.IndexFunc(r.Columns, isClock)
	if visible < 0 {
		return
	}
	r.Columns = r.Columns[:hidden]
	r.Columns[visible].Origin, r.Columns[visible].Generated = catalog.FromClock, nil
	for i, c := range r.Columns {
		r.Columns[i].Generated = c.Generated.Substitute(func(column int, t types.Type) *expr.Expr {
			if column == hidden {
				column = visible
			}
			return expr.Column(column, t)
		})
	}
}

func (b *binder) proctime(where place) *expr.Expr {
	if b.generating == nil {
		panic(b.fail(where, sqlerr.New(sqlerr.FeatureNotSupported, "proctime() is allowed only in a generated column").
			WithHint("Declare a column of the table or the source as name AS proctime(), or use now().")))
	}
	return planner.Clock(b.generating)
}

// checkImmutable refuses, in a generated column, an index or a watermark, what is not a function of the row.
func (b *binder) checkImmutable(where place, what string) {
	if b.varies = true; b.indexing {
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidObjectDefinition, "an index expression cannot use %s", what)))
	}
	if b.watermarking {
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidObjectDefinition, "a watermark expression cannot use %s", what)))
	}
	if b.generating != nil {
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidObjectDefinition, "a generation expression cannot use %s", what).
			WithHint("It may use the columns that are not generated, and proctime() for the time at which the row arrives.")))
	}
}

// readsClock reports whether a column's value depends on when its row arrived.
func readsClock(r *catalog.Relation, c catalog.Column) bool {
	return c.Origin == catalog.FromClock ||
		slices.ContainsFunc(c.Generated.Columns(), func(i int) bool { return r.Columns[i].Origin == catalog.FromClock })
}

// generate completes a row that a statement writes, given as a value per column.
func (b *binder) generate(where place, table *catalog.Relation, row []*expr.Expr) {
	for i, c := range table.Columns {
		if c.Origin == catalog.FromClock {
			row[i] = expr.Const(types.ValueOf(types.Timestamptz, b.Now))
		}
	}
	for i, c := range table.Columns {
		if c.Generated != nil {
			row[i] = c.Generated.Substitute(func(column int, _ types.Type) *expr.Expr {
				b.refuse(row[column].Volatile(), where, "writing a volatile function to a column that a generated column reads")
				return b.repeat(where, row[column])
			})
		}
	}
}

// checkGenerated refuses what a table cannot promise of its generated column i.
func (b *binder) checkGenerated(where place, r *catalog.Relation, i int) {
	c, inKey := r.Columns[i], slices.Contains(r.Key, i)
	switch {
	case inKey && readsClock(r, c):
		panic(b.fail(where, mistake.InvalidTable(`column "%s" cannot be in the primary key, because it depends on proctime()`, c.Name)))
	case c.Generated == nil:
	case r.Combines() && r.Role(i) != "":
		panic(b.fail(where, mistake.InvalidTable(`generated column "%s" cannot be the %s of a table with merges or DO UPDATE IF NOT NULL`, c.Name, r.Role(i)).
			WithHint("It is needed before two rows are combined, and would change when they are.")))
	case c.NotNull && !inKey && (r.Combines() || r.Connector != nil):
		panic(b.fail(where, mistake.InvalidTable(`generated column "%s" cannot be NOT NULL with a connector, merges or DO UPDATE IF NOT NULL`, c.Name).
			WithHint("It is computed when the row can no longer be refused.")))
	}
}
