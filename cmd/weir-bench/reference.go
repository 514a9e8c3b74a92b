package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/weirdb/weir/cmd/weir-bench/client"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
)

// referenceEvents is the length of the input on which weir must agree with PostgreSQL.
const referenceEvents = 200_000

// A reference is a connection to PostgreSQL with an input's events in a temporary table.
type reference struct {
	input    input
	postgres client.Conn
}

// loadReference has PostgreSQL parse the same JSON that the topic holds.
func loadReference(ctx context.Context, in input, seed uint64) (*reference, error) {
	url, err := serverAddress(postgresVariable)
	if err != nil {
		return nil, err
	}
	r := &reference{input: in}
	if r.postgres, err = client.Connect(ctx, url); err != nil {
		return nil, err
	}
	var lines []byte
	generator := nexmark.NewGenerator(seed)
	for n := range in.events {
		lines = append(generator.Append(lines, n), '\n')
	}
	err = r.postgres.Exec(ctx, "CREATE TEMPORARY TABLE lines (line json)")
	if err == nil {
		err = r.postgres.CopyFrom(ctx, "COPY lines FROM STDIN", bytes.NewReader(lines))
	}
	if err == nil {
		err = r.postgres.Exec(ctx, fmt.Sprintf(`CREATE TEMPORARY TABLE %[1]s %[2]s;
			INSERT INTO %[1]s SELECT e.* FROM lines, json_populate_record(NULL::%[1]s, line) AS e;
			ANALYZE %[1]s`, nexmark.Table, nexmark.Columns(nexmark.Postgres)))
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
	want, err := r.postgres.SortedRows(ctx, q.SQL(nexmark.Postgres))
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
