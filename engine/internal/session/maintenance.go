package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

func alterTag(kind catalog.Kind) string { return "ALTER " + strings.ToUpper(string(kind)) }

func (s *session) replace(ctx context.Context, b *stmt.Create) (tag string, err error) {
	if tag = "CREATE " + strings.ToUpper(string(b.Relation.Kind)); b.Alter {
		tag = alterTag(b.Relation.Kind)
	}
	return tag, s.db.Replace(ctx, s.caller(), b.Replaces, b.Relation)
}

func (s *session) rebuild(ctx context.Context, b *stmt.Rebuild) error {
	for _, r := range b.Relations {
		if err := s.db.Refresh(ctx, s.caller(), r); err != nil {
			return err
		}
	}
	return nil
}

// checkFresh holds the relations that a statement reads to max_staleness.
func (s *session) checkFresh(ctx context.Context, v *database.Version, bound stmt.Statement, began time.Time) error {
	root := stmt.Plan(bound)
	if root == nil || s.values[maxStaleness] == "0" {
		return nil
	}
	return s.db.CheckFresh(ctx, s.name, v, root, began, time.Duration(s.amount(maxStaleness, durations)))
}

func showIndexes(c *catalog.Catalog, on *catalog.Relation) *listing {
	all := c.All()
	slices.SortFunc(all, func(a, b *catalog.Relation) int { return strings.Compare(a.Name, b.Name) })
	l := newListing("SHOW", "name", "on", "key", "include", "distributed by")
	for _, r := range all {
		if r.Kind != catalog.Index || r.Replaces != 0 || on != nil && r.Indexed() != on.ID {
			continue
		}
		indexed := c.Relation(r.Indexed())
		var names, columns, terms []string
		for _, column := range indexed.Columns {
			names = append(names, parser.Quote(column.Name))
		}
		for _, e := range r.Expressions()[:len(r.Visible())] {
			columns = append(columns, e.Format(names))
		}
		for _, term := range r.Terms {
			terms = append(terms, columns[term.Column]+term.Direction())
		}
		l.add(r.Name, indexed.FullName().String(), strings.Join(terms, ", "), strings.Join(columns[len(terms):], ", "), strings.Join(columns[:len(r.Distribution)], ", "))
	}
	return l
}
