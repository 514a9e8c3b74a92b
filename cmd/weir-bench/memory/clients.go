package memory

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const (
	clients     = 500
	queriedRows = 50_000
	hugeBytes   = 2 * budget
)

// Each of these gives a row for each document.
var clientQueries = []string{
	"SELECT * FROM documents",
	"SELECT * FROM documents ORDER BY body",
	"SELECT body, count(*) FROM documents GROUP BY body",
	"SELECT a.body, b.body FROM documents a JOIN documents b USING (id)",
}

// connections has hundreds of clients scan, sort, group and join a table at once.
func connections(ctx context.Context, r *run) error {
	rows := r.scaled(queriedRows)
	records, err := r.fill(ctx, topic.Partitions, rows, documents(documentBytes))
	if err != nil {
		return err
	}
	return r.serve(ctx, "query", func(s *server.Server) error {
		if err := s.Exec(ctx, "CREATE TABLE documents "+documentColumns+records.clauses); err != nil {
			return err
		}
		var queries []func() error
		for i := range clients {
			conn, err := s.Connect(ctx)
			if err != nil {
				return err
			}
			defer conn.Close()
			queries = append(queries, func() error {
				sql := clientQueries[i%len(clientQueries)]
				count, err := conn.Count(ctx, sql)
				if err == nil && count != rows {
					err = fmt.Errorf("wrong result: %s gave %d rows, not %d", sql, count, rows)
				}
				return err
			})
		}
		var running errgroup.Group
		for _, query := range queries {
			running.Go(query)
		}
		return running.Wait()
	})
}

const hugeViews = `CREATE TABLE notes (id int PRIMARY KEY, body text);
CREATE MATERIALIZED VIEW recent AS SELECT * FROM notes WHERE id >= (SELECT max(id) FROM notes);
CREATE MATERIALIZED VIEW longest AS SELECT max(body) AS body FROM notes;
CREATE MATERIALIZED VIEW paired AS SELECT a.id, b.body FROM notes a JOIN notes b USING (id)`

// hugeValue writes ever larger values, as literals and computed, through an aggregate,
// a join and a filter. Each must arrive whole or be refused as too large.
func hugeValue(ctx context.Context, r *run) error {
	return r.serve(ctx, "write", func(s *server.Server) error {
		if err := s.Exec(ctx, hugeViews); err != nil {
			return err
		}
		for size := int64(1 << 20); size <= max(r.scaled(hugeBytes), 32<<20); size += size / 2 {
			literal, err := writeHuge(ctx, s, size, "'"+strings.Repeat("x", int(size))+"'")
			if err != nil {
				return err
			}
			computed, err := writeHuge(ctx, s, size, fmt.Sprintf("repeat('x', %d)", size))
			if err != nil {
				return err
			}
			r.report("%6d KiB: a literal is %s, a computed value is %s", size>>10, literal, computed)
		}
		return nil
	})
}

func writeHuge(ctx context.Context, s *server.Server, size int64, value string) (outcome string, err error) {
	const programLimitExceeded = "54000"
	err = s.Exec(ctx, "INSERT INTO notes VALUES (1, "+value+")")
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == programLimitExceeded {
		return "refused", expect(ctx, s, "SELECT count(*) FROM notes", 0)
	}
	for _, view := range []string{"recent", "longest", "paired"} {
		if err == nil {
			err = expect(ctx, s, "SELECT octet_length(body) FROM "+view+" ORDER BY body", size)
		}
	}
	return "kept", errors.Join(err, s.Exec(ctx, "DELETE FROM notes"))
}
