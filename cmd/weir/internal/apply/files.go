package apply

import (
	"fmt"
	"strings"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Files is what some files define together.
type Files struct {
	set      *definition.Set
	comments []comment
}

type comment struct {
	definition.Statement
	subject
	text string
}

// Read reads files, and refuses a statement in them that describes no lasting state.
func Read(paths []string) (*Files, error) {
	f := &Files{}
	var objects []*definition.Object
	commented := map[subject]bool{}
	for _, path := range paths {
		statements, err := definition.Read(path)
		if err != nil {
			return nil, err
		}
		for _, s := range statements {
			if o := definition.Define(s); o != nil {
				if o.Kind != catalog.SchemaKind || o.ID.Schema != catalog.Public {
					objects = append(objects, o)
				}
				continue
			}
			c, ok := s.Syntax.(*parser.Comment)
			if !ok {
				return nil, errNoDefinition(s)
			}
			about := subject{definition.FullName(c.Name), c.Column}
			if commented[about] {
				return nil, s.Errorf("there is an earlier COMMENT on the same thing")
			}
			f.comments, commented[about] = append(f.comments, comment{s, about, c.Text}), true
		}
	}
	if len(objects) == 0 { // which with --prune would drop everything
		return nil, fmt.Errorf("there is no definition in %s", strings.Join(paths, ", "))
	}
	var err error
	f.set, err = definition.NewSet(objects)
	return f, err
}

func errNoDefinition(s definition.Statement) error {
	what, hint := strings.ToUpper(strings.Fields(parser.Canonical(s.Text))[0]), `Run it with "weir sql".`
	switch c, _ := s.Syntax.(*parser.Create); {
	case what == "SET":
		hint = "Write the schema before each name that is not in public, and the zone in each expression that needs one."
	case what == "ALTER":
		hint = "Edit the CREATE statement instead."
	case what == "DROP":
		hint = "Leave the object out, and use --prune."
	case c != nil && c.Temporary:
		what = "a temporary table"
	case c != nil:
		what, hint = "CREATE TABLE AS", "Declare the table's columns, or use a materialized view."
	case what == "CREATE" || what == "COMMENT":
		what = "this kind of " + what
	}
	return s.Errorf("%w", sqlerr.New(sqlerr.FeatureNotSupported, "%s cannot be applied: a file holds only definitions and comments", what).WithHint("%s", hint))
}
