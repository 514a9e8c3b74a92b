// Package client talks to weir and to PostgreSQL alike, in text, so that their
// answers compare as a user would see them.
//
// It is not part of weir's public API.
package client

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// A Conn is one connection. It is not safe for concurrent use.
type Conn struct{ pg *pgconn.PgConn }

// Connect connects to a URL.
func Connect(ctx context.Context, url string) (Conn, error) {
	pg, err := pgconn.Connect(ctx, url)
	return Conn{pg}, err
}

// Close disconnects.
func (c Conn) Close() { _ = c.pg.Close(context.Background()) }

// Vanish sends a query, reads so many bytes of its answer, one kilobyte after each pause, and
// then drops the connection without a word.
func (c Conn) Vanish(ctx context.Context, sql string, bytes int, pause time.Duration) error {
	raw, err := c.pg.Hijack()
	if err != nil {
		return err
	}
	defer raw.Conn.Close()
	defer context.AfterFunc(ctx, func() { _ = raw.Conn.Close() })()
	raw.Frontend.Send(&pgproto3.Query{String: sql})
	err = raw.Frontend.Flush()
	for ; bytes > 0 && err == nil; bytes -= 1024 {
		time.Sleep(pause)
		_, err = io.CopyN(io.Discard, raw.Conn, int64(min(bytes, 1024)))
	}
	if err != nil {
		return fmt.Errorf("%.80s: %w", sql, err)
	}
	return nil
}

// Exec runs a statement.
func (c Conn) Exec(ctx context.Context, sql string) error {
	_, err := c.query(ctx, sql)
	return err
}

// Count runs a query and counts its rows, without keeping them.
func (c Conn) Count(ctx context.Context, sql string) (int64, error) {
	rows, count := c.pg.ExecParams(ctx, sql, nil, nil, nil, nil), int64(0)
	for rows.NextRow() {
		count++
	}
	if _, err := rows.Close(); err != nil {
		return 0, fmt.Errorf("%.80s: %w", sql, err)
	}
	return count, nil
}

// CopyFrom runs a COPY FROM STDIN.
func (c Conn) CopyFrom(ctx context.Context, sql string, data io.Reader) error {
	_, err := c.pg.CopyFrom(ctx, data, sql)
	return err
}

// Integers runs a query whose columns are all integers, and none NULL.
func (c Conn) Integers(ctx context.Context, sql string) ([][]int64, error) {
	rows, err := c.query(ctx, sql)
	if err != nil {
		return nil, err
	}
	integers := make([][]int64, len(rows))
	for i, row := range rows {
		integers[i] = make([]int64, len(row))
		for j, value := range row {
			if integers[i][j], err = strconv.ParseInt(string(value), 10, 64); err != nil {
				return nil, fmt.Errorf("%s: %w", sql, err)
			}
		}
	}
	return integers, nil
}

// SortedRows runs a query and returns a line of text for each row.
func (c Conn) SortedRows(ctx context.Context, sql string) ([]string, error) {
	rows, err := c.query(ctx, sql)
	lines := make([]string, len(rows))
	for i, row := range rows {
		values := make([]string, len(row))
		for j, value := range row {
			values[j] = "NULL"
			if value != nil {
				values[j] = strconv.Quote(string(value))
			}
		}
		lines[i] = strings.Join(values, ", ")
	}
	slices.Sort(lines)
	return lines, err
}

func (c Conn) query(ctx context.Context, sql string) ([][][]byte, error) {
	results, err := c.pg.Exec(ctx, sql).ReadAll()
	if err != nil {
		firstLine, _, _ := strings.Cut(sql, "\n")
		return nil, fmt.Errorf("%.80s: %w", firstLine, err)
	}
	var rows [][][]byte
	for _, result := range results {
		rows = append(rows, result.Rows...)
	}
	return rows, nil
}
