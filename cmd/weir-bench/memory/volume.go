package memory

import (
	"context"
	"errors"

	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const (
	documentBytes  = 1000
	manyPartitions = 1000
	// partitionRows gives each partition more than one fetch takes from it.
	partitionRows = 2000
)

func expectDocuments(ctx context.Context, s *server.Server, rows int64) error {
	return expect(ctx, s, "SELECT count(*), "+sumOfKeys+", sum(octet_length(body)) FROM documents", rows, keySum(rows), rows*documentBytes)
}

// largeView grows an aggregate's view to ten times the budget, and crashes the server
// while a tenth more arrives.
func largeView(ctx context.Context, r *run) error {
	rows := r.scaled(10 * budget / documentBytes)
	end := rows + rows/10
	records, err := r.fill(ctx, topic.Partitions, rows, documents(documentBytes))
	if err != nil {
		return err
	}
	err = r.serve(ctx, "killed", func(s *server.Server) error {
		err := s.Exec(ctx, "CREATE SOURCE drafts "+documentColumns+records.clauses+
			"CREATE MATERIALIZED VIEW documents AS SELECT id, max(body) AS body FROM drafts GROUP BY id")
		if err == nil {
			err = errors.Join(records.Produce(ctx, rows, end, documents(documentBytes)), records.Flush(ctx))
		}
		if err != nil {
			return err
		}
		return errKill
	})
	if err != nil {
		return err
	}
	return r.serve(ctx, "restart", func(s *server.Server) error {
		if err := s.Exec(ctx, "FLUSH SOURCES"); err != nil {
			return err
		}
		return expectDocuments(ctx, s, end)
	})
}

// partitions reads a topic that has a backlog in each of very many partitions.
func partitions(ctx context.Context, r *run) error {
	rows := r.scaled(partitionRows) * manyPartitions
	records, err := r.fill(ctx, manyPartitions, rows, documents(documentBytes))
	if err != nil {
		return err
	}
	return r.serve(ctx, "load", func(s *server.Server) error {
		if err := s.Exec(ctx, "CREATE TABLE documents "+documentColumns+records.clauses); err != nil {
			return err
		}
		return expectDocuments(ctx, s, rows)
	})
}
