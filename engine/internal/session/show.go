package session

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/engine/internal/diagnosis"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/types"
)

// listing is the small table of text that SHOW or EXPLAIN returns.
type listing struct {
	tag    string
	fields []types.Field
	rows   *batch.Batch
}

func newListing(tag string, columns ...string) *listing {
	l := &listing{tag: tag, rows: batch.New(slices.Repeat([]types.Type{types.Text}, len(columns)))}
	for _, name := range columns {
		l.fields = append(l.fields, types.Field{Name: name, Type: types.Text})
	}
	return l
}

func (l *listing) add(row ...string) *listing {
	l.rows.Ops = append(l.rows.Ops, batch.Insert)
	for i, text := range row {
		l.rows.Columns[i].AppendRaw([]byte(text))
	}
	return l
}

func (l *listing) emit(out operators.Output) error { return operators.Drain(l.rows, out) }

// show returns what a statement lists, or nil if it is of another kind.
func (s *session) show(c *catalog.Catalog, bound stmt.Statement) (*listing, error) {
	switch b := bound.(type) {
	case *stmt.Explain:
		return planListing(b.Lines), nil
	case *stmt.ShowNames:
		l := newListing("SHOW", "name")
		for _, name := range b.Names {
			l.add(name)
		}
		return l, nil
	case *stmt.ShowIndexes:
		return showIndexes(c, b.Relation), nil
	case *stmt.ShowJobs:
		return showJobs(c), nil
	case *stmt.ShowFunctions:
		return showFunctions(c), nil
	case *stmt.ShowColumns:
		return showColumns(b.Relation), nil
	case *stmt.ShowCreate:
		sql, err := ddl.Tidy(b.Relation.SQL)
		if err != nil {
			return nil, err
		}
		return newListing("SHOW", "name", "definition").add(b.Relation.Schema+"."+b.Relation.Name, sql), nil
	case *stmt.ShowSetting:
		return s.showSettings(b.Name)
	}
	return nil, nil
}

func planListing(lines []string) *listing {
	l := newListing("EXPLAIN", "QUERY PLAN")
	for _, line := range lines {
		l.add(strings.ToValidUTF8(line, "\uFFFD")) // a verdict may quote a broker or a destination
	}
	return l
}

func (s *session) analyze(ctx context.Context, b *stmt.Analyze) (pgwire.Result, error) {
	v := s.db.Pin()
	user := s.rights(v).Subject(s.role)
	v.Release()
	lines, err := diagnosis.Analyze(ctx, s.db, user, b.Relation)
	if err != nil {
		return nil, err
	}
	l := planListing(lines)
	return newRows(l.tag, l.fields, func() {}, l.emit), nil
}

func showJobs(c *catalog.Catalog) *listing {
	l := newListing("SHOW", "name", "kind", "definition")
	for _, r := range c.Jobs() {
		l.add(r.FullName().String(), string(r.Kind), r.SQL)
	}
	return l
}

func showColumns(r *catalog.Relation) *listing {
	l := newListing("SHOW", "name", "type", "constraint", "comment")
	for i, column := range r.Visible() {
		var constraints []string
		if role := r.Role(i); role != "" {
			constraints = append(constraints, role)
		}
		if column.NotNull && !slices.Contains(r.Key, i) {
			constraints = append(constraints, "not null")
		}
		if column.Default != nil {
			constraints = append(constraints, "default "+column.Default.SQL)
		}
		if !column.Writable() {
			constraints = append(constraints, "generated")
		} else if column.Origin != catalog.FromValue {
			constraints = append(constraints, "include "+string(column.Origin))
		}
		l.add(column.Name, column.Type.Format(column.Modifier), strings.Join(constraints, ", "), column.Comment)
	}
	if r.Comment != "" {
		l.add("", string(r.Kind), "", r.Comment)
	}
	return l
}

func (s *session) showSettings(name string) (*listing, error) {
	if name != "" {
		value, err := s.setting(name)
		if err != nil {
			return nil, err
		}
		if known, err := findSetting(name); err == nil {
			name = known.name
		}
		return newListing("SHOW", name).add(value), nil
	}
	l := newListing("SHOW", "name", "setting")
	for _, setting := range settings {
		l.add(setting.name, s.values[strings.ToLower(setting.name)])
	}
	return l, nil
}

func showFunctions(c *catalog.Catalog) *listing {
	l := newListing("SHOW", "name", "arguments", "return type", "language")
	for _, signature := range slices.Sorted(maps.Keys(c.Functions())) {
		f := c.Functions()[signature]
		l.add(catalog.Name{Schema: f.Schema, Relation: f.Name}.String(), f.Arguments(), f.Result.String(), "sql")
	}
	return l
}
