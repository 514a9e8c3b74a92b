package ddl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/internal/scan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Renamed returns a CREATE statement as it must be written for the name own, once some
// relations have new names. It changes only the tokens that the parser finds to stand
// for those. A name without a schema is looked up as it is, and then in public.
//
// Qualified columns follow their relation. Where something else in the statement goes
// by the old name or the new, the relation keeps its old name as an alias instead, so
// that no column changes its meaning.
func Renamed(sql string, own catalog.Name, names map[catalog.Name]catalog.Name) (string, error) {
	r, syntax, err := newRenamer(sql, names)
	if err != nil {
		return "", err
	}
	switch s := syntax.(type) {
	case *parser.Create:
		r.rename(s.Name, own, false)
		for _, element := range s.Elements {
			r.qualifiers[s.Name.Relation] = own
			r.walk(element, nil)
		}
		for _, w := range s.Watermarks {
			r.walk(w.Expr, nil)
		}
		if s.Into != nil {
			if to, ok := r.target(s.Into.Schema, s.Into.Relation); ok {
				r.rename(*s.Into, to, false)
			}
		}
		if s.Query != nil {
			r.walk(s.Query, nil)
		}
	case *parser.Secret:
		r.rename(s.Name, own, false)
	case *parser.CreateIndex:
		if s.Name.Schema == "" { // it needs none, for it is in its relation's
			own.Schema = catalog.Public
		}
		r.rename(s.Name, own, false)
		if to, ok := r.target(s.Table.Schema, s.Table.Relation); ok {
			r.qualifiers[s.Table.Relation] = to
			r.rename(s.Table, to, false)
		}
		for _, term := range slices.Concat(s.Terms, s.Distribution) {
			r.walk(term, nil)
		}
	default:
		return "", sqlerr.New(sqlerr.InternalError, "a relation's definition is not a CREATE statement: %.100s", sql)
	}
	for _, u := range r.uses {
		r.rewriteUse(u, sql)
	}
	for _, c := range r.columns {
		r.rewriteColumn(c)
	}
	return r.apply(sql), nil
}

func newRenamer(sql string, names map[catalog.Name]catalog.Name) (*renamer, parser.Syntax, error) {
	statements, err := parser.Parse(sql)
	if err != nil {
		return nil, nil, err
	}
	tokens, err := scan.Tokens(sql)
	if err != nil {
		return nil, nil, err
	}
	return &renamer{
		names: names, origin: statements[0].Origin, tokens: tokens,
		qualifiers: map[string]catalog.Name{}, taken: map[string]bool{}, twins: map[string]bool{}, edits: map[int]string{},
	}, statements[0].Syntax, nil
}

func (r *renamer) apply(sql string) string {
	var out strings.Builder
	copied := 0
	for _, i := range slices.Sorted(maps.Keys(r.edits)) {
		out.WriteString(sql[copied:r.tokens[i].Start] + r.edits[i])
		copied = int(r.tokens[i].End)
	}
	return out.String() + sql[copied:]
}

// target returns the new name of a relation, if it has one.
func (r *renamer) target(schema, relation string) (catalog.Name, bool) {
	to := cmp.Or(r.names[catalog.Name{Schema: schema, Relation: relation}], r.names[catalog.Name{Schema: cmp.Or(schema, catalog.Public), Relation: relation}])
	return to, to.Relation != ""
}

type renamer struct {
	names  map[catalog.Name]catalog.Name
	origin int
	tokens []*pg.ScanToken

	uses    []use
	columns []*pg.ColumnRef
	// named and calls have every relation and function that the walk has met.
	named []*pg.RangeVar
	calls []*pg.FuncCall
	// qualifiers holds the new names of the relations that the statement has, by their old ones.
	qualifiers map[string]catalog.Name
	// taken holds the qualifiers that stand for anything but a renamed relation, and
	// twins those of them that columns tell apart by a schema.
	taken, twins map[string]bool
	// edits holds the new text of tokens, by their index.
	edits map[int]string
}

// use is a renamed relation in a FROM list.
type use struct {
	*pg.RangeVar
	to catalog.Name
	// shadowed is set if a WITH query in scope has the new name.
	shadowed bool
	// bare is set in TABLE name, which takes no alias.
	bare bool
	// window is the TUMBLE or HOP whose argument it is, after which its alias goes.
	window *pg.FuncCall
}

// walk collects the names below a node. WITH queries of the given names are in scope.
func (r *renamer) walk(node proto.Message, ctes []string) {
	switch n := node.(type) {
	case *pg.Alias:
		r.taken[n.Aliasname] = true
	case *pg.ColumnRef:
		r.columns = append(r.columns, n)
		if schema, name := qualifierOf(n); schema != "" {
			_, renamed := r.target(schema, name)
			r.twins[name] = r.twins[name] || !renamed
		}
	case *pg.FuncCall:
		r.calls = append(r.calls, n)
	case *pg.RangeVar:
		r.note(use{RangeVar: n}, ctes)
	case *pg.RangeFunction:
		if w := parser.AsTimeWindow(n); w != nil && w.Relation != nil {
			r.note(use{RangeVar: w.Relation, window: w.Call}, ctes)
		}
	case *pg.WithClause, *pg.LockingClause:
		return
	case *pg.SelectStmt:
		ctes = r.walkWith(n.WithClause, ctes)
		if len(n.TargetList) == 1 && n.TargetList[0].GetResTarget().GetLocation() < 0 {
			r.note(use{RangeVar: n.FromClause[0].GetRangeVar(), bare: true}, ctes)
			for _, term := range n.SortClause {
				r.walk(term, ctes)
			}
			return
		}
	}
	node.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				r.walk(value.List().Get(i).Message().Interface(), ctes)
			}
		default:
			r.walk(value.Message().Interface(), ctes)
		}
		return true
	})
}

// walkWith returns the scope that follows a WITH clause, which may be nil.
func (r *renamer) walkWith(with *pg.WithClause, ctes []string) []string {
	for _, item := range with.GetCtes() {
		cte := item.GetCommonTableExpr()
		before := ctes
		if ctes = append(slices.Clip(ctes), cte.Ctename); with.Recursive {
			before = ctes
		}
		r.walk(cte.Ctequery, before)
	}
	return ctes
}

func (r *renamer) note(u use, ctes []string) {
	to, renamed := r.target(u.Schemaname, u.Relname)
	isRelation := u.Schemaname != "" || !slices.Contains(ctes, u.Relname)
	if isRelation {
		r.named = append(r.named, u.RangeVar)
	}
	switch {
	case renamed && isRelation:
		u.to, u.shadowed = to, slices.Contains(ctes, to.Relation)
		r.uses, r.qualifiers[u.Relname] = append(r.uses, u), to
	case u.Alias == nil:
		r.taken[u.Relname] = true
	}
}

// contested reports whether a relation must keep its old name as an alias.
func (r *renamer) contested(name string) bool {
	to := r.qualifiers[name].Relation
	return to != name && (r.taken[name] && !r.twins[name] || r.taken[to])
}

func (r *renamer) tokenAt(position int) int { return scan.At(r.tokens, position) }

func (r *renamer) is(i int, kind pg.Token) bool {
	return i < len(r.tokens) && r.tokens[i].Token == kind
}

// lastPart returns the index of the last token of the qualified name at a position.
func (r *renamer) lastPart(position int) int {
	i := r.tokenAt(position)
	for r.is(i+1, '.') {
		i += 2
	}
	return i
}

// rename writes a new name, with its schema if the old had one, or it needs one, or qualify is set.
func (r *renamer) rename(from parser.Name, to catalog.Name, qualify bool) {
	i := r.lastPart(from.Position)
	if from.Schema != "" && from.Schema != to.Schema {
		r.edits[i-2] = parser.Quote(to.Schema)
	}
	if from.Schema == "" && (qualify || to.Schema != catalog.Public) {
		r.edits[i] = parser.Quote(to.Schema) + "." + parser.Quote(to.Relation)
	} else if from.Relation != to.Relation {
		r.edits[i] = parser.Quote(to.Relation)
	}
}

func (r *renamer) rewriteUse(u use, sql string) {
	i := r.lastPart(r.origin + int(u.Location))
	r.rename(parser.Name{Schema: u.Schemaname, Relation: u.Relname, Position: r.origin + int(u.Location)}, u.to, u.shadowed)
	if u.Alias != nil || u.bare || !r.contested(u.Relname) {
		return
	}
	// The alias follows the whole of name * or of ONLY (name).
	if u.window != nil {
		arguments := r.tokenAt(r.origin+int(u.window.Location)) + 2
		i = arguments + scan.Until(r.tokens[arguments:], func(int) bool { return false })
		r.edits[i] = ")"
	} else if r.is(i+1, '*') || !u.Inh && r.is(r.tokenAt(r.origin+int(u.Location))-1, '(') {
		i++
		r.edits[i] = sql[r.tokens[i].Start:r.tokens[i].End]
	}
	r.edits[i] += " AS " + parser.Quote(u.Relname)
}

// qualifierOf returns the parts of a column's name that say where it is. Either may be empty.
func qualifierOf(c *pg.ColumnRef) (schema, relation string) {
	part := func(fromEnd int) string {
		if fromEnd > len(c.Fields) {
			return ""
		}
		return c.Fields[len(c.Fields)-fromEnd].GetString_().GetSval()
	}
	return part(3), part(2)
}

func (r *renamer) rewriteColumn(c *pg.ColumnRef) {
	schema, name := qualifierOf(c)
	to, renamed := r.qualifiers[name]
	if schema != "" {
		to, renamed = r.target(schema, name)
	}
	first := r.tokenAt(r.origin + int(c.Location))
	last := first + 2*(len(c.Fields)-2)
	switch {
	case !renamed:
	case r.contested(name): // an alias has no schema
		for i := first; i < last; i++ {
			r.edits[i] = ""
		}
	default:
		if to.Relation != name {
			r.edits[last] = parser.Quote(to.Relation)
		}
		if schema != "" && schema != to.Schema {
			r.edits[last-2] = parser.Quote(to.Schema)
		}
	}
}
