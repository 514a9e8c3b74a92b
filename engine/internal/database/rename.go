package database

import (
	"context"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/plan"
)

// Rename gives relations new names in one epoch. Whatever reads them goes on reading
// the same relations, and its SQL follows the names.
func (db *DB) Rename(ctx context.Context, by Caller, relations []*catalog.Relation, names []catalog.Name) error {
	if len(relations) == 0 {
		return nil
	}
	return db.rewire(ctx, by, relations, func(c *catalog.Catalog) (*catalog.Catalog, error) {
		changes := map[plan.RelationID]catalog.Name{}
		for i, r := range relations {
			if c.Relation(r.ID).FullName() != r.FullName() {
				return nil, ErrOutdated
			}
			changes[r.ID] = names[i]
		}
		return c.Rename(changes, ddl.Renamed)
	})
}
