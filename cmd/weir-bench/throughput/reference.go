package throughput

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/weirdb/weir/cmd/weir-bench/client"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

// The input on which weir must agree with PostgreSQL. At this rate it closes many windows,
// and no two events have the same time, so no order by time has ties.
const (
	referenceEvents = 200_000
	referenceRate   = 1000
)

// A reference is a connection to PostgreSQL with an input's events in a temporary table.
type reference struct {
	input    input
	postgres client.Conn
}

// loadReference fills a topic, and has PostgreSQL parse the same JSON. The table
// watermark has the final one, which the partition that ends earliest sets.
func loadReference(ctx context.Context, broker string, seed uint64) (*reference, error) {
	url, err := server.Postgres()
	if err != nil {
		return nil, err
	}
	r := &reference{input: input{events: referenceEvents, rate: referenceRate, seed: seed}}
	if r.input, err = r.input.fill(ctx, broker); err != nil {
		return nil, err
	}
	if r.postgres, err = client.Connect(ctx, url); err != nil {
		return nil, err
	}
	var lines []byte
	generator := r.input.generator()
	for n := range r.input.events {
		lines = append(generator.Append(lines, n), '\n')
	}
	err = r.postgres.Exec(ctx, "CREATE TEMPORARY TABLE lines (line json)")
	if err == nil {
		err = r.postgres.CopyFrom(ctx, "COPY lines FROM STDIN", bytes.NewReader(lines))
	}
	if err == nil {
		err = r.postgres.Exec(ctx, fmt.Sprintf(`CREATE TEMPORARY TABLE %[1]s %[2]s;
			INSERT INTO %[1]s SELECT e.* FROM lines, json_populate_record(NULL::%[1]s, line) AS e;
			CREATE TEMPORARY TABLE watermark AS SELECT date_time - %[3]s FROM %[1]s ORDER BY date_time DESC OFFSET %[4]d LIMIT 1;
			ANALYZE %[1]s`, nexmark.Table, nexmark.Columns(nexmark.Postgres), nexmark.WatermarkDelay, topic.Partitions-1))
	}
	if err != nil {
		r.close()
		return nil, fmt.Errorf("load the events into PostgreSQL: %w", err)
	}
	return r, nil
}

func (r *reference) close() {
	if r != nil {
		r.postgres.Close()
	}
}

// compare checks sorted rows against PostgreSQL's answer to the query.
func (r *reference) compare(ctx context.Context, q nexmark.Query, rows []string) error {
	want, err := r.postgres.SortedRows(ctx, "BEGIN;"+q.Setup(nexmark.Postgres)+";"+q.SQL(nexmark.Postgres))
	err = errors.Join(err, r.postgres.Exec(ctx, "ROLLBACK"))
	if err != nil {
		return fmt.Errorf("ask PostgreSQL: %w", err)
	}
	return compareRows(rows, want)
}

// compareRows shows where two sorted lists of rows first differ.
func compareRows(got, want []string) error {
	if len(want) == 0 {
		return errors.New("the query returns no rows, so its result proves nothing")
	}
	i := 0
	for i < len(got) && i < len(want) && got[i] == want[i] {
		i++
	}
	if i == len(got) && i == len(want) {
		return nil
	}
	at := func(rows []string) string {
		if i == len(rows) {
			return "(no more rows)"
		}
		return rows[i]
	}
	return fmt.Errorf("wrong result: weir has %d rows and PostgreSQL %d; in sorted order they first differ at\nweir:       %s\nPostgreSQL: %s",
		len(got), len(want), at(got), at(want))
}
