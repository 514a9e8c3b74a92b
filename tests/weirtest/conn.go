package weirtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// Conn is a connection, for one goroutine at a time. Its methods take one
// statement or several, and give the rows of the last as `psql -At` would:
// "1|text|NULL".
type Conn struct {
	// PG is for what the methods lack, such as parameters.
	PG *pgx.Conn
	// Notices are the messages of those that the last call received.
	Notices []string

	t testing.TB
}

// URL returns the address of the running server, for any PostgreSQL client.
func (s *Server) URL() string { return "postgres://root@" + s.Addr + "/dev?sslmode=disable" }

// Connect opens another connection, which is closed when the test ends.
func (s *Server) Connect() *Conn {
	s.t.Helper()
	return ConnectTo(s.t, s.URL())
}

// ConnectTo is Connect for any server of PostgreSQL's protocol.
func ConnectTo(t testing.TB, url string) *Conn {
	t.Helper()
	c := &Conn{t: t}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	config.ConnectTimeout = patience
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { c.Notices = append(c.Notices, n.Message) }
	if c.PG, err = pgx.ConnectConfig(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.PG.Close(context.Background()) })
	return c
}

// Try returns the rows or the error.
func (c *Conn) Try(sql string) ([]string, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	c.Notices = nil
	results, err := c.PG.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%.300s: %w", sql, err)
	}
	var rows []string
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = string(cell); cell == nil {
				cells[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows, nil
}

// Exec returns the rows.
func (c *Conn) Exec(sql string) []string {
	c.t.Helper()
	rows, err := c.Try(sql)
	if err != nil {
		c.t.Fatal(err)
	}
	return rows
}

// Expect checks the rows, in any order.
func (c *Conn) Expect(sql string, want ...string) {
	c.t.Helper()
	if err := compare(sql, c.Exec(sql), want); err != nil {
		c.t.Fatal(err)
	}
}

// Await repeats a query until it gives these rows, in any order.
func (c *Conn) Await(sql string, want ...string) {
	c.t.Helper()
	kafkatest.Eventually(c.t, func() error { return compare(sql, c.Exec(sql), want) })
}

// Refuse expects an error with a SQLSTATE, and with each part in its message,
// detail or hint. It returns the error's position, in characters from 1, or 0.
func (c *Conn) Refuse(sql, code string, parts ...string) (position int) {
	c.t.Helper()
	_, err := c.Try(sql)
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		c.t.Fatalf("%s: got %v, want SQLSTATE %s", sql, err, code)
	}
	text := refusal.Message + "\n" + refusal.Detail + "\n" + refusal.Hint
	if refusal.Code != code || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }) {
		c.t.Fatalf("%s: got %s %q, want %s with %q", sql, refusal.Code, text, code, parts)
	}
	return int(refusal.Position)
}

// compare names the first rows that are missing and the first that are extra.
func compare(sql string, got, want []string) error {
	missing, extra := without(want, got), without(got, want)
	if len(missing)+len(extra) == 0 {
		return nil
	}
	const shown = 20
	return fmt.Errorf("%s:\n%d of %d rows are missing: %q\n%d are extra: %q",
		sql, len(missing), len(want), missing[:min(len(missing), shown)], len(extra), extra[:min(len(extra), shown)])
}

// without subtracts one multiset from another.
func without(rows, others []string) (rest []string) {
	counts := map[string]int{}
	for _, row := range others {
		counts[row]++
	}
	for _, row := range rows {
		if counts[row]--; counts[row] < 0 {
			rest = append(rest, row)
		}
	}
	return rest
}
