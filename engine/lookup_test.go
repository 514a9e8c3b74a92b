package engine_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirdb/weir/engine"
)

// prepared returns a function that runs a prepared statement and expects some rows. A nil argument is NULL.
func (c *client) prepared(sql string, oids ...uint32) func(want string, args ...any) {
	c.t.Helper()
	if _, err := c.conn.PgConn().Prepare(c.t.Context(), sql, sql, oids); err != nil {
		c.t.Fatal(err)
	}
	return func(want string, args ...any) {
		c.t.Helper()
		params := make([][]byte, len(args))
		for i, arg := range args {
			if arg != nil {
				params[i] = fmt.Append(nil, arg)
			}
		}
		result := c.conn.PgConn().ExecPrepared(c.t.Context(), sql, params, nil, nil).Read()
		got := ""
		for _, row := range result.Rows {
			got += formatRow(row)
		}
		if result.Err != nil || got != want || result.CommandTag.RowsAffected() != int64(len(result.Rows)) {
			c.t.Errorf("%s with %v: got %q, %s, %v; want %q", sql, args, got, result.CommandTag, result.Err, want)
		}
	}
}

func TestAPreparedReadByKeyFollowsItsParameters(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec(`CREATE TABLE t (id bigint PRIMARY KEY, s text, n numeric);
		INSERT INTO t VALUES (1, 'a', 1.0), (2, 'b', 2), (-3, NULL, 2);
		CREATE MATERIALIZED VIEW v AS SELECT s, n, count(*) FROM t GROUP BY s, n;
		CREATE VIEW shifted AS SELECT id + 1 AS id, s FROM t`)

	for _, oid := range []uint32{0, pgtype.Int2OID, pgtype.NumericOID} {
		read := s.connect().prepared("SELECT s, id, s FROM t WHERE id = $1", oid)
		read("a|1|a", 1)
		read("b|2|b", 2)
		read("NULL|-3|NULL", -3)
		read("", 4)
		read("", nil)
	}
	read := s.prepared("SELECT * FROM v AS x WHERE $1 = n AND x.s = $2")
	read("b|2|1", 2, "b")
	read("a|1.0|1", "1.00", "a")
	read("", 2, nil)

	read = s.prepared("SELECT s FROM t WHERE id = $1 AND $1 > 1")
	read("b", 2)
	read("", 1)
	read = s.prepared("SELECT s FROM shifted WHERE id = $1")
	read("b", 3)
	read("a", 2)
	s.exec("PREPARE second AS SELECT s FROM t WHERE id = $1")
	read = s.prepared("EXECUTE second(2)")
	read("b")
	read("b")
}

func TestAPreparedReadByKeyFollowsTheSession(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec(`CREATE SCHEMA other; CREATE TABLE other.t (id int PRIMARY KEY, s text); INSERT INTO other.t VALUES (1, 'other');
		CREATE TABLE t (id int PRIMARY KEY, unused int, s text); INSERT INTO t VALUES (1, 0, 'first')`)
	read := s.prepared("SELECT s FROM t WHERE id = $1")
	read("first", 1)
	for _, step := range [][2]string{
		{"UPDATE t SET s = 'second'", "second"},
		{"BEGIN; UPDATE t SET s = 'draft'", "draft"},
		{"ROLLBACK", "second"},
		{"ALTER TABLE t DROP COLUMN unused", "second"},
		{"SET search_path = other", "other"},
		{"RESET search_path", "second"},
		{"CREATE TEMPORARY TABLE t (id int PRIMARY KEY, s text)", ""},
	} {
		s.exec(step[0])
		read(step[1], 1)
		read(step[1], 1)
	}
}
