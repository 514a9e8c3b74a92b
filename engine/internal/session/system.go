package session

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgcatalog"
	"github.com/weirdb/weir/engine/internal/system"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/types"
)

// systemRelation describes a relation of a system schema, or returns nil.
func systemRelation(name catalog.Name) *catalog.Relation {
	if name.Schema == catalog.System {
		return system.Relation(name.Relation)
	}
	return pgcatalog.Relation(name)
}

// scanSystem returns what emits the rows of such relations, by their full names.
func (s *session) scanSystem(ctx context.Context, v *database.Version) func(string, operators.Output) error {
	var view *pgcatalog.View
	return func(name string, out operators.Output) error {
		schema, relation, _ := strings.Cut(name, ".")
		if scope := system.ScopeOf(relation); schema == catalog.System && scope != system.Anywhere && s.cluster() != nil {
			return s.gather(ctx, relation, scope, out)
		} else if schema == catalog.System {
			return system.Scan(ctx, s.db, v, s.rights(v).Subject(s.role), relation, out)
		}
		if view == nil {
			view = s.view(v.Catalog)
		}
		return view.Scan(catalog.Name{Schema: schema, Relation: relation}, out)
	}
}

// gather emits a system view from the memory of other nodes. One that has rows of each does
// without those that do not answer.
func (s *session) gather(ctx context.Context, view string, scope system.Scope, out operators.Output) error {
	c, e := s.cluster(), s.errand()
	e.View = catalog.System + "." + view
	var refused error
	replies := database.Replies{Notice: s.notice, Types: append(system.Relation(view).Types(), types.RowID), Rows: func(b *batch.Batch) error {
		refused = out.Emit(b)
		return refused
	}}
	if scope == system.Leader {
		_, err := c.Delegate(ctx, "", e, replies)
		return err
	}
	for _, node := range c.Names() {
		if _, err := c.Delegate(ctx, node, e, replies); refused != nil || ctx.Err() != nil {
			return cmp.Or(refused, context.Cause(ctx))
		} else if err != nil {
			s.warn(fmt.Sprintf("%s lacks the rows of node %q: %v", e.View, node, err))
		}
	}
	return nil
}

func diagnostic(name string) bool {
	view, own := strings.CutPrefix(name, catalog.System+".")
	return own && system.Diagnostic(view)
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
