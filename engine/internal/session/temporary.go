package session

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// A temporary table is an ordinary one in a schema of its session's own, which is
// created with the first and dropped when the session ends. A crash, or a backup,
// leaves such schemas behind, and the next start drops them. In a cluster the leader does.

const (
	// sweepTimeout bounds the wait for a commit where no client could cancel it.
	sweepTimeout = 30 * time.Second
	// birthShift is where the number of a temporary schema has the birth of its process.
	birthShift = 32
)

// dropLeftovers drops the temporary schemas of an earlier process. It returns the highest
// of their numbers, so that no session inherits one that could not be dropped.
func dropLeftovers(db *database.DB) (highest uint64) {
	var names []string
	for _, schema := range latest(db).Schemas() {
		if number, ok := strings.CutPrefix(schema.Name, catalog.TemporaryPrefix); ok {
			n, _ := strconv.ParseUint(number, 10, 64)
			names, highest = append(names, schema.Name), max(highest, n)
		}
	}
	sweep(db, func(ctx context.Context) error { return dropSchemas(ctx, db, "start", names...) })
	return highest
}

// sweep drops temporary schemas whose sessions have ended.
func sweep(db *database.DB, drop func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), sweepTimeout)
	defer cancel()
	if err := drop(ctx); err != nil && !errors.Is(err, database.ErrClosed) {
		db.Logger().Warn("temporary tables stay until the next start", "error", err)
	}
}

// Sweep implements cluster.Host.
func (b *Backend) Sweep(ctx context.Context, births []int64) {
	var names []string
	for _, schema := range latest(b.DB).Schemas() {
		if number, ok := strings.CutPrefix(schema.Name, catalog.TemporaryPrefix); ok {
			if n, _ := strconv.ParseInt(number, 10, 64); !slices.Contains(births, n>>birthShift) {
				names = append(names, schema.Name)
			}
		}
	}
	_ = dropSchemas(ctx, b.DB, "the leader", names...) // it is called again soon
}

// Tidy implements cluster.Host.
func (b *Backend) Tidy(ctx context.Context) {
	for schema, session := range b.abandoned.Range {
		if haveDropped(ctx, b.DB.Cluster(), session.(string), schema.(string)) != nil {
			return // it is called again soon
		}
		b.abandoned.Delete(schema)
	}
}

// abandonTemporary is dropTemporary for a session that ends, and so cannot wait for a leader.
func (s *session) abandonTemporary(ctx context.Context) error {
	err := s.dropTemporary(ctx)
	if err != nil && s.cluster() != nil {
		s.abandoned.Store(s.temporary, s.name)
		return nil
	}
	return err
}

// dropTemporary drops the session's temporary schema, if it has one.
func (s *session) dropTemporary(ctx context.Context) error {
	c := s.cluster()
	if c == nil {
		return dropSchemas(ctx, s.db, s.name, s.temporary)
	} else if !s.hasTemporary {
		return nil
	}
	return haveDropped(ctx, c, s.name, s.temporary)
}

// haveDropped has the leader drop a session's temporary schema.
func haveDropped(ctx context.Context, c database.Cluster, session, schema string) error {
	_, err := c.Delegate(ctx, "", database.Errand{Session: session, Temporary: schema, Sweep: true}, database.Replies{})
	return err
}

func dropSchemas(ctx context.Context, db *database.DB, by string, names ...string) error {
	c := latest(db)
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.HasSchema(name) })
	_, err := db.DropSchemas(ctx, database.Caller{Name: by, Bound: c, Notice: func(sqlerr.Notice) {}}, names, true)
	return err
}

func latest(db *database.DB) *catalog.Catalog {
	v := db.Pin()
	defer v.Release()
	return v.Catalog
}

// provideSchema creates the session's temporary schema, if r is the first to need it.
func (s *session) provideSchema(ctx context.Context, r *catalog.Relation) error {
	if r.Schema != s.temporary || s.bound.HasSchema(s.temporary) {
		return nil
	}
	s.hasTemporary = true
	return s.db.Amend(ctx, s.caller(), &stmt.Amend{Apply: func(c *catalog.Catalog) (*catalog.Catalog, error) {
		if c.HasSchema(r.Schema) {
			return c, nil
		}
		return c.WithSchemas(append(slices.Clone(c.Schemas()), catalog.Schema{Name: r.Schema})), nil
	}})
}
