package system

import (
	"maps"
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// definitions lists all that a CREATE has made and that outlasts its session.
func definitions(s *scan) error {
	for _, schema := range s.Catalog.Schemas() {
		if schema.Name != catalog.Public && !catalog.IsTemporary(schema.Name) {
			s.add("schema", nil, nil, "CREATE SCHEMA "+parser.Quote(schema.Name), schema.Name)
		}
	}
	functions := s.Catalog.Functions()
	for _, signature := range slices.Sorted(maps.Keys(functions)) {
		f := functions[signature]
		s.add("function", f.Name, f.Arguments(), f.SQL, f.Schema)
	}
	for _, r := range s.Catalog.All() {
		if r.Replaces == 0 && !catalog.IsTemporary(r.Schema) {
			s.add(string(r.Kind), r.Name, nil, r.SQL, r.Schema)
		}
	}
	return nil
}
