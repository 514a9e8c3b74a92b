package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/weirdb/weir/engine"
)

func TestOpenNamesABadOption(t *testing.T) {
	for want, options := range map[string]engine.Options{
		"memory must be at least 256 MiB":   {Memory: engine.MinMemory - 1},
		"parallelism must be from 1":        {Parallelism: -1},
		"parallelism must be from 1 to":     {Parallelism: engine.MaxParallelism + 1},
		"spill threshold must not be":       {SpillThreshold: -1},
		"barrier interval must be at least": {BarrierInterval: time.Microsecond},
	} {
		if _, err := engine.Open(t.TempDir(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v; want %q", options, err, want)
		}
	}
}

func TestOptionsWorkAtTheirLimits(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Memory: engine.MinMemory, Parallelism: engine.MaxParallelism, BarrierInterval: time.Millisecond})
	s.execf(`CREATE TABLE t (n int); CREATE MATERIALIZED VIEW v AS SELECT n %% 2 AS odd, count(*) FROM t JOIN t u USING (n) GROUP BY 1;
		INSERT INTO t SELECT i FROM %s`, series(1000))
	s.expect("SELECT * FROM v ORDER BY odd", "0|500", "1|500")
}

func TestAQueryOfNoColumnsHasRows(t *testing.T) {
	s := serve(t, engine.Options{})
	s.expect("SELECT FROM generate_series(1, 2)", "", "")
	s.expect("SELECT", "")
}

func TestADirectoryOpensOnceAtATime(t *testing.T) {
	s := serve(t, engine.Options{})
	if _, err := engine.Open(s.dir, engine.Options{}); err == nil || !strings.Contains(err.Error(), s.dir) {
		t.Fatalf("a second Open gave %v", err)
	}
	s.exec("CREATE TABLE t (n int)")
	closed := s.db
	s.restart()
	if err := closed.Close(); err != nil {
		t.Fatalf("a second Close gave %v", err)
	}
	s.expect("SHOW TABLES", "t")
}

func TestArgumentsArriveAsTheirValues(t *testing.T) {
	s := serve(t, engine.Options{})
	for i, c := range []struct {
		arg           any
		sqlType, want string
	}{
		{nil, "date", "NULL"},
		{true, "boolean", "t"},
		{-7, "smallint", "-7"},
		{int16(math.MinInt16), "smallint", "-32768"},
		{int32(math.MaxInt32), "integer", "2147483647"},
		{int64(math.MinInt64), "bigint", "-9223372036854775808"},
		{float32(0.1), "real", "0.1"},
		{math.Inf(-1), "float8", "-Infinity"},
		{"'); DROP TABLE t0; --", "text", "'); DROP TABLE t0; --"},
		{"", "text", "''"},
		{"1.50", "numeric", "1.50"},
		{[]byte{0, 255}, "bytea", `\x00ff`},
		{[]byte{}, "bytea", `\x`},
		{[]byte(nil), "bytea", "NULL"},
		{time.Date(2026, 1, 1, 1, 0, 0, 1000, time.FixedZone("", 7200)), "timestamptz", "2025-12-31 23:00:00.000001+00"},
		{-90 * time.Minute, "interval", "-01:30:00"},
	} {
		s.execf("CREATE TABLE t%d (v %s)", i, c.sqlType)
		if err := s.db.Exec(t.Context(), fmt.Sprintf("INSERT INTO t%d VALUES ($1)", i), c.arg); err != nil {
			t.Fatalf("%#v: %v", c.arg, err)
		}
		s.expect(fmt.Sprint("SELECT v FROM t", i), c.want)
	}
}

func TestErrorsCarryTheirSQLState(t *testing.T) {
	s := serve(t, engine.Options{})
	for _, c := range []struct {
		want, sql string
		args      []any
	}{
		{"00000", "SELECT 1", nil},
		{"00000", " ; -- nothing", nil},
		{"42601", "SELEC 1", nil},
		{"42P01", "SELECT * FROM nowhere", nil},
		{"22012", "SELECT 1 / $1", []any{0}},
		{"42P02", "SELECT $2", []any{1}},
		{"22P02", "SELECT 1 + $1", []any{"one"}},
		{"22021", "SELECT $1", []any{"\xff"}},
		{"0A000", "SELECT $1", []any{struct{}{}}},
	} {
		var last error
		for _, last = range s.db.Query(t.Context(), c.sql, c.args...) {
		}
		for _, err := range []error{last, s.db.Exec(t.Context(), c.sql, c.args...)} {
			if got := engine.SQLState(err); got != c.want {
				t.Errorf("%s gave %v, with SQLSTATE %s; want %s", c.sql, err, got, c.want)
			}
		}
	}
}

func TestExecStopsAtTheFirstFailure(t *testing.T) {
	s := serve(t, engine.Options{})
	err := s.db.Exec(t.Context(), "CREATE TABLE t (n int); INSERT INTO t VALUES (1); SELECT 1 / (n - 1) FROM t; INSERT INTO t VALUES (2)")
	if engine.SQLState(err) != "22012" {
		t.Fatal(err)
	}
	s.expect("SELECT * FROM t", "1")
}

func TestAnEndedContextRunsNothing(t *testing.T) {
	s := serve(t, engine.Options{})
	s.exec("CREATE TABLE t (n int)")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 {
		for _, sql := range []string{"INSERT INTO t VALUES (1)", "CREATE TABLE u (n int)", "DROP TABLE t", "SELECT 1"} {
			if err := s.db.Exec(ctx, sql); !errors.Is(err, context.Canceled) || engine.SQLState(err) != "57014" {
				t.Fatalf("%s gave %v, with SQLSTATE %s", sql, err, engine.SQLState(err))
			}
		}
	}
	s.exec("FLUSH")
	s.expect("SHOW TABLES", "t")
	s.expect("SELECT * FROM t")
}

func TestQueryYieldsEachTypeAsArrow(t *testing.T) {
	s := serve(t, engine.Options{})
	for _, c := range []struct{ value, arrowType, want string }{
		{"true", "bool", "true"},
		{"-1::int2", "int16", "-1"},
		{"2", "int32", "2"},
		{"3::int8", "int64", "3"},
		{"0.5::real", "float32", "0.5"},
		{"0.25::float8", "float64", "0.25"},
		{"1.50", "utf8", "1.50"},
		{"'é'::text", "utf8", "é"},
		{`'\x00ff'::bytea`, "binary", "AP8="},
		{"date '1969-12-31'", "date32", "1969-12-31"},
		{"time '12:30:00.000001'", "time64[us]", "12:30:00.000001"},
		{"timestamp '2026-01-02 03:04:05'", "timestamp[us]", "2026-01-02 03:04:05Z"},
		{"timestamptz '2026-01-02 03:04:05+01'", "timestamp[us, tz=UTC]", "2026-01-02 02:04:05Z"},
		{"interval '1 month 2 days 3 seconds'", "month_day_nano_interval", `{"months":1,"days":2,"nanoseconds":3000000000}`},
	} {
		var got []string
		for record, err := range s.db.Query(t.Context(), "SELECT * FROM (VALUES ("+c.value+"), (NULL)) t (v) ORDER BY v") {
			if err != nil {
				t.Fatal(err)
			}
			field, column := record.Schema().Field(0), record.Column(0)
			got = append(got, fmt.Sprint(record.NumCols(), record.NumRows()), field.Name, field.Type.String(), column.ValueStr(0), column.ValueStr(1))
		}
		if want := []string{"1 2", "v", c.arrowType, c.want, array.NullValueStr}; !slices.Equal(got, want) {
			t.Errorf("%s gave %q; want %q", c.value, got, want)
		}
	}
}

func TestQueryWithoutRowsYieldsItsSchema(t *testing.T) {
	s := serve(t, engine.Options{})
	var got []string
	for record, err := range s.db.Query(t.Context(), "SELECT 1 AS earlier; SELECT 'x' AS later WHERE false") {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprintf("%s: %d rows", record.ColumnName(0), record.NumRows()))
	}
	if !slices.Equal(got, []string{"later: 0 rows"}) {
		t.Fatalf("got %q", got)
	}
}

func TestQueryReadsOneEpochToItsEnd(t *testing.T) {
	s := serve(t, engine.Options{})
	s.execf("CREATE TABLE t (n int); INSERT INTO t SELECT 1 FROM %s", series(10_000))
	for _, err := range s.db.Query(t.Context(), "SELECT n FROM t") {
		if err != nil {
			t.Fatal(err)
		}
		break // leaves nothing open that would hold up Close
	}
	records, sum := 0, int32(0)
	for record, err := range s.db.Query(t.Context(), "SELECT n FROM t UNION ALL SELECT n FROM t") {
		if err != nil {
			t.Fatal(err)
		}
		if records++; records == 1 {
			s.exec("UPDATE t SET n = 2; DROP TABLE t")
		}
		for _, n := range record.Column(0).(*array.Int32).Int32Values() {
			sum += n
		}
	}
	if records < 2 || sum != 20_000 {
		t.Fatalf("%d records add up to %d", records, sum)
	}
}

func TestWritesReportTheirRowCounts(t *testing.T) {
	s := serve(t, engine.Options{})
	for _, c := range [][2]string{
		{"CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE"},
		{"INSERT INTO t SELECT i FROM " + series(5000), "INSERT 0 5000"},
		{"UPDATE t SET id = id + 1 WHERE id >= 10", "UPDATE 4990"},
		{"DELETE FROM t WHERE id = 10", "DELETE 0"},
		{"DELETE FROM t WHERE id > 2", "DELETE 4997"},
		{"SELECT * FROM t", "SELECT 3"},
	} {
		if got := s.exec(c[0]).tag; got != c[1] {
			t.Errorf("%s gave %q; want %q", c[0], got, c[1])
		}
	}
}
