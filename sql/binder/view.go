package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// bytesPerTerm converts the text of a view, which is bound for each use, to a part of maxSize.
const bytesPerTerm = 8

// An expansion is a plain view whose query is being bound in the place of its name.
type expansion struct {
	view *catalog.Relation
	// offset is that of the outermost name, at which every error points.
	offset int
}

// definePlainView binds a query only to check it, and to learn what it means now.
func (b *binder) definePlainView(r *catalog.Relation, c *parser.Create) {
	each(c.Query, func(p *pg.ParamRef) { b.refuse(true, p, "a parameter in a view") })
	r.Query = &catalog.Query{Text: b.source.Text, SearchPath: b.searchPath()}
	b.finish(b.defineColumns(r, c))
}

// defineColumns binds the query of r, and gives r its columns and its Inputs.
func (b *binder) defineColumns(r *catalog.Relation, c *parser.Create) *plan.Node {
	b.defining = r
	root := b.typed(b.query(c.Query))
	b.refuse(len(root.Columns) == 0, position(c.Name.Position), "a "+string(r.Kind)+" with no columns")
	b.renameColumns(position(c.Name.Position), r.Name, root, c.ColumnNames)
	for i, f := range root.Columns {
		column := catalog.Column{Name: f.Name, Type: f.Type}
		if r.Kind == catalog.Sink { // whose destination may declare its own columns by these
			column.Modifier = b.Catalog.ModifierOf(root, i)
		}
		b.addColumn(startOf(c.Query), r, column)
	}
	return root
}

// expandView returns the tree of a plain view's query.
func (b *binder) expandView(where place, view *catalog.Relation) *plan.Node {
	b.grow(where, len(view.Query.Text)/bytesPerTerm)
	if b.views == nil {
		b.views = map[*catalog.Relation]*parser.Statement{}
	}
	if b.views[view] == nil {
		statements, err := parser.Parse(view.Query.Text)
		b.check(where, err)
		b.views[view] = statements[0]
	}
	outer, inner := b.expanding, &expansion{view, b.offset(where)}
	defer b.detach(where)()
	defer func() { b.expanding = outer }()
	b.source, b.expanding = b.views[view], inner
	node := b.typed(b.query(b.source.Syntax.(*parser.Create).Query))
	if !slices.Equal(node.Types(), view.Types()) {
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidTableDefinition, "the query of %s no longer gives the types of its columns", view)))
	}
	return plan.Pick(node, plan.Range(len(node.Columns)))
}

// input returns how the query in hand sees the relation that a name has found. A plain
// view sees it as it was, and a new definition remembers it.
func (b *binder) input(v *pg.RangeVar, r *catalog.Relation) catalog.Input {
	written := catalog.Name{Schema: v.Schemaname, Relation: v.Relname}
	switch {
	case b.expanding != nil:
		in := *b.expanding.view.Input(written)
		in.Columns = slices.Clone(in.Columns) // which are marked as they are read
		return in
	case b.defining == nil:
		return catalog.NewInput(written, r)
	case b.defining.Input(written) == nil:
		b.defining.Inputs = append(b.defining.Inputs, catalog.NewInput(written, r))
	}
	return *b.defining.Input(written)
}

// inputScope names the columns of node, which are those of r, as a query sees them.
func inputScope(in catalog.Input, r *catalog.Relation, node *plan.Node) *scope {
	s := &scope{node: node}
	for i, seen := range in.Columns {
		// One that has been dropped is not read, but holds its place for a list of aliases.
		c := column{name: seen.Name, value: expr.Const(types.Null(types.Text)), read: &in.Columns[i].Read}
		if i < len(r.Columns) && r.Columns[i].ID == seen.ID {
			c.value = node.Ref(i)
		} else if moved := r.Position(seen.ID); moved >= 0 {
			c.value = node.Ref(moved)
		}
		if r.Kind == catalog.Table {
			c.primaryKey = r.Key
		}
		s.columns = append(s.columns, c)
	}
	for i, c := range r.Columns {
		if c.Hidden && (c.Name == plan.ChangelogRowID || r.Kind == catalog.SystemView) {
			s.columns = append(s.columns, column{name: c.Name, value: node.Ref(i), hidden: true})
		}
	}
	return s
}

// noteCall has a plain view that is being defined keep a function that it calls.
func (b *binder) noteCall(f *catalog.Function) {
	if r := b.defining; r != nil && r.Query != nil && b.expanding == nil && !slices.Contains(r.Query.Functions, f) {
		r.Query.Functions = append(r.Query.Functions, f)
	}
}

// qualify writes the schema before each name in r's SQL that is not in public, so that
// the statement means the same under the default search path.
func (b *binder) qualify(r *catalog.Relation, inputs []catalog.Input) {
	names := map[catalog.Name]catalog.Name{}
	for _, in := range inputs {
		if in.Written.Schema == "" && in.Found.Schema != catalog.Public {
			names[in.Written] = in.Found
		}
	}
	if len(names) > 0 || r.Schema != catalog.Public {
		var err error
		r.SQL, err = ddl.Renamed(r.SQL, r.FullName(), names)
		b.check(nil, err)
	}
}
