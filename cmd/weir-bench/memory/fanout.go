package memory

import (
	"context"
	"fmt"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const spokes = 10_000_000

// fanOut updates one row that joins millions: once to its end, once until a PAUSE and
// once until a DROP.
func fanOut(ctx context.Context, r *run) error {
	rows := r.scaled(spokes)
	records, err := r.fill(ctx, topic.Partitions, rows, func(dst []byte, n int64) []byte {
		return fmt.Appendf(dst, `{"id":%d,"hub":1}`, key(n))
	})
	if err != nil {
		return err
	}
	err = r.serve(ctx, "load", func(s *server.Server) error {
		return s.Exec(ctx, `CREATE TABLE hubs (id int PRIMARY KEY, label int); INSERT INTO hubs VALUES (1, 0);
			CREATE SOURCE spokes (id bigint, hub int)`+records.clauses+`
			CREATE MATERIALIZED VIEW labelled AS SELECT s.id, label FROM spokes s JOIN hubs h ON h.id = s.hub`)
	})
	if err != nil {
		return err
	}
	const state = "SELECT * FROM (SELECT count(*), " + sumOfKeys + ", min(label), max(label) FROM labelled) l, (SELECT label FROM hubs) h"
	ids := keySum(rows)
	labelled := func(label int64) []int64 { return []int64{rows, ids, label, label, label} }
	return r.serve(ctx, "update", func(s *server.Server) error {
		if err := s.Exec(ctx, "UPDATE hubs SET label = 1"); err != nil {
			return err
		}
		if err := expect(ctx, s, state, labelled(1)...); err != nil {
			return err
		}
		if err := r.interrupt(ctx, s, "UPDATE hubs SET label = 2", "PAUSE"); err != nil {
			return err
		}
		if _, err := expectOneOf(ctx, s, "RESUME; "+state, labelled(1), labelled(2)); err != nil {
			return err
		}
		if err := r.interrupt(ctx, s, "UPDATE hubs SET label = 3", "DROP MATERIALIZED VIEW labelled"); err != nil {
			return err
		}
		return expect(ctx, s, "UPDATE hubs SET label = 4; SELECT label FROM hubs", 4)
	})
}

// interrupt starts an update, and runs a statement once the view shows progress.
func (r *run) interrupt(ctx context.Context, s *server.Server, update, statement string) error {
	before, err := integer(ctx, s, processed)
	if err != nil {
		return err
	}
	err = r.promptly("progress showed", func() error {
		return during(ctx, s, update, func() (bool, error) {
			rows, err := integer(ctx, s, processed)
			return rows > before+1, err // the updated row itself may count
		})
	})
	if err != nil {
		return err
	}
	return r.promptly(statement+" answered", func() error { return s.Exec(ctx, statement) })
}

func (r *run) promptly(what string, do func() error) error {
	began := time.Now()
	if err := do(); err != nil {
		return err
	}
	took := time.Since(began)
	if r.Deadline > 0 && took > r.Deadline {
		return fmt.Errorf("%s after %v, not within %v", what, took, r.Deadline)
	}
	r.report("%s after %.1f s", what, took.Seconds())
	return nil
}
