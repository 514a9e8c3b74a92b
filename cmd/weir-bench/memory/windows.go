package memory

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weirdb/weir/cmd/weir-bench/server"
)

const (
	windowedViews = 100
	windowedRows  = 100_000
	// An event has one of visitors, and eventsPerSecond have the same time.
	visitors        = 50_000
	eventsPerSecond = 100
)

// windows keeps many views of one source, each with windows of another size and a group
// for each visitor, and crashes the server once the first half of the events is in.
func windows(ctx context.Context, r *run) error {
	rows := r.scaled(windowedRows)
	visits := func(dst []byte, n int64) []byte {
		return fmt.Appendf(dst, `{"visitor":%d,"second":%d}`, key(n)%visitors, n/eventsPerSecond)
	}
	records, err := r.fill(ctx, 1, rows/2, visits)
	if err != nil {
		return err
	}
	size := func(view int) int64 { return int64(5 + view) } // in seconds
	var setUp strings.Builder
	setUp.WriteString("CREATE SOURCE visits (visitor bigint, second bigint, at AS to_timestamp(second), WATERMARK FOR at AS at)" + records.clauses)
	setUp.WriteString("SET background_ddl = true;")
	for view := range windowedViews {
		fmt.Fprintf(&setUp, `CREATE MATERIALIZED VIEW windows_%d AS SELECT window_start, sum(visits)::bigint AS visits FROM (
			SELECT window_start, count(*) AS visits FROM TUMBLE(visits, at, '%d seconds') GROUP BY window_start, visitor
		) GROUP BY window_start EMIT ON WINDOW CLOSE;`, view, size(view))
	}
	err = r.serve(ctx, "killed", func(s *server.Server) error {
		err := s.Exec(ctx, setUp.String()+"FLUSH SOURCES")
		if err == nil {
			err = errors.Join(records.Produce(ctx, rows/2, rows, visits), records.Flush(ctx))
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
		err := s.Exec(ctx, "FLUSH SOURCES")
		for view := 0; view < windowedViews && err == nil; view++ {
			closed := (rows - 1) / eventsPerSecond / size(view)
			err = expect(ctx, s, fmt.Sprint("SELECT count(*), coalesce(sum(visits), 0) FROM windows_", view), closed, closed*size(view)*eventsPerSecond)
		}
		return err
	})
}
