package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// References returns the relations, secrets included, and the functions that a CREATE
// statement names. A name has a schema only if it is written with one.
func References(s *parser.Statement) (relations, functions []catalog.Name) {
	r := &renamer{qualifiers: map[string]catalog.Name{}, taken: map[string]bool{}, twins: map[string]bool{}}
	var nodes []*pg.Node
	var others []*parser.Name
	switch c := s.Syntax.(type) {
	case *parser.Create:
		nodes, others = slices.Clone(c.Elements), []*parser.Name{c.Into}
		for _, w := range c.Watermarks {
			nodes = append(nodes, w.Expr)
		}
		for _, o := range slices.Concat(c.Options, c.FormatOptions) {
			others = append(others, o.Secret)
		}
		if c.Query != nil {
			r.walk(c.Query, nil)
		}
	case *parser.CreateIndex:
		nodes, others = slices.Concat(c.Terms, c.Distribution), []*parser.Name{&c.Table}
	case *parser.Standard:
		nodes = append(quotedBody(c.Node.GetCreateFunctionStmt()), c.Node)
	}
	for _, node := range nodes {
		r.walk(node, nil)
	}
	for _, name := range others {
		if name != nil {
			relations = append(relations, catalog.Name{Schema: name.Schema, Relation: name.Relation})
		}
	}
	for _, v := range r.named {
		relations = append(relations, catalog.Name{Schema: v.Schemaname, Relation: v.Relname})
	}
	for _, call := range r.calls {
		functions = append(functions, parser.FunctionName(call.Funcname))
	}
	return relations, functions
}

// quotedBody returns the trees of a function's body, if that is in quotes and can be parsed.
func quotedBody(f *pg.CreateFunctionStmt) (nodes []*pg.Node) {
	for _, item := range f.GetOptions() {
		if option := item.GetDefElem(); option.Defname == "as" {
			body := option.Arg.GetList().GetItems()[0].GetString_().GetSval()
			statements, err := parser.Parse(body)
			if err != nil {
				statements, _ = parser.Parse("SELECT " + body) // what is no expression either is for the binder to report
			}
			for _, s := range statements {
				if standard, ok := s.Syntax.(*parser.Standard); ok {
					nodes = append(nodes, standard.Node)
				}
			}
		}
	}
	return nodes
}
