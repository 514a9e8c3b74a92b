package session

import (
	"strings"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgcatalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// systemRelation describes a relation of a system schema, or returns nil.
func systemRelation(name catalog.Name) *catalog.Relation {
	if name.Schema == catalog.System {
		return system.Relation(name.Relation)
	}
	return pgcatalog.Relation(name)
}

// scanSystem returns what emits the rows of such relations, by their full names.
func (s *session) scanSystem(v *database.Version) func(string, operators.Output) error {
	var view *pgcatalog.View
	return func(name string, out operators.Output) error {
		schema, relation, _ := strings.Cut(name, ".")
		if schema == catalog.System {
			return system.Scan(s.db, v, s.rights(v).Subject(s.role), relation, out)
		}
		if view == nil {
			view = s.view(v.Catalog)
		}
		return view.Scan(catalog.Name{Schema: schema, Relation: relation}, out)
	}
}

// view returns a catalog as the session sees it now.
func (s *session) view(c *catalog.Catalog) *pgcatalog.View {
	path, _ := parser.SearchPath(s.values[searchPath]) // which was checked when it was set
	return &pgcatalog.View{
		Catalog: c, Database: Database, User: s.user, SearchPath: path, Temporary: s.temporary,
		ProcessID: s.client.ProcessID(), Others: system.Relations, Settings: s.listSettings, Show: s.setting, DiskUsage: s.db.Store.DiskUsage,
		Unseal: s.db.Keys.Unseal, CheckOwner: s.checkOwner,
	}
}

func (s *session) listSettings() []pgcatalog.Setting {
	list := make([]pgcatalog.Setting, len(settings))
	for i, setting := range settings {
		key := strings.ToLower(setting.name)
		list[i] = pgcatalog.Setting{Name: setting.name, Value: s.values[key], Default: setting.initial, Reset: s.initial[key], Fixed: setting.accept == nil}
	}
	return list
}
