package system

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// definitions lists all that a CREATE has made and that outlasts its session.
func definitions(s *scan) error {
	c := s.Catalog
	add := func(o catalog.Object, schema, name, arguments, sql string) {
		target := parser.Quote(schema)
		if name != "" {
			target += "." + parser.Quote(name)
		}
		if o.Kind == catalog.FunctionKind {
			target += "(" + arguments + ")"
		}
		s.add(string(o.Kind), name, arguments, sql, c.Role(o.Owner).Name, grants(c, o, strings.ToUpper(string(o.Kind))+" "+target), schema)
	}
	for _, schema := range c.Schemas() {
		if schema.Name != catalog.Public && !catalog.IsTemporary(schema.Name) {
			add(c.SchemaObject(schema.Name), schema.Name, "", "", "CREATE SCHEMA "+parser.Quote(schema.Name))
		}
	}
	for _, signature := range slices.Sorted(maps.Keys(c.Functions())) {
		f := c.Functions()[signature]
		add(c.FunctionObject(f), f.Schema, f.Name, f.Arguments(), f.SQL)
	}
	for _, r := range c.All() {
		switch {
		case r.Replaces != 0 || catalog.IsTemporary(r.Schema):
		case r.Kind == catalog.Index: // which has no rights of its own
			s.add(string(r.Kind), r.Name, nil, r.SQL, nil, nil, r.Schema)
		default:
			add(c.RelationObject(r), r.Schema, r.Name, "", r.SQL)
		}
	}
	return nil
}

// grants returns the statements that would give a new object, which target names, the grants of o.
func grants(c *catalog.Catalog, o catalog.Object, target string) string {
	if o.Grants == nil {
		return ""
	}
	var statements []string
	if o.Kind == catalog.FunctionKind {
		statements = append(statements, "REVOKE ALL ON "+target+" FROM PUBLIC")
	}
	for _, g := range o.Grants {
		grantee := "PUBLIC"
		if g.Grantee != catalog.Everyone {
			grantee = parser.Quote(c.Role(g.Grantee).Name)
		}
		if plain := g.Privileges &^ g.Grantable; plain != 0 {
			statements = append(statements, fmt.Sprintf("GRANT %s ON %s TO %s", plain, target, grantee))
		}
		if g.Grantable != 0 {
			statements = append(statements, fmt.Sprintf("GRANT %s ON %s TO %s WITH GRANT OPTION", g.Grantable, target, grantee))
		}
	}
	return strings.Join(statements, "; ")
}
