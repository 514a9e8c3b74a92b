//go:build integration

package binder_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/sqlerr"
)

// postgres connects, makes the small tables as temporary ones, and returns a
// function that gives a query's rows in the twin's format, and its columns.
func postgres(t *testing.T) func(sql string) (rows, columns string, err error) {
	url := os.Getenv("WEIR_TEST_POSTGRES")
	if url == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not set")
	}
	conn, err := pgconn.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Conn().Close() })
	setup := "set jit = off; set timezone = 'UTC';" + strings.ReplaceAll(smallTables, "create table", "create temporary table")
	if _, err := conn.Exec(t.Context(), setup).ReadAll(); err != nil {
		t.Fatal(err)
	}
	return func(sql string) (string, string, error) {
		reader := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil)
		columns := ""
		for _, f := range reader.FieldDescriptions() {
			columns += fmt.Sprintf("%s:%d ", f.Name, f.DataTypeOID)
		}
		var lines []string
		for reader.NextRow() {
			var cells []string
			for _, cell := range reader.Values() {
				if cell == nil {
					cell = []byte("NULL")
				}
				cells = append(cells, string(cell))
			}
			lines = append(lines, fmt.Sprint(cells))
		}
		slices.Sort(lines)
		_, err := reader.Close()
		return strings.Join(lines, "\n"), columns, err
	}
}

func TestRandomQueriesAgreeWithPostgres(t *testing.T) {
	const count = 3000
	ask, compared := postgres(t), 0
	randomQueries(t, count, func(sql, rows string) {
		// PostgreSQL refuses some full joins, and may divide ahead of a guard.
		want, _, err := ask(sql)
		if e, ok := errors.AsType[*pgconn.PgError](err); ok && (e.Code == "0A000" || e.Code == "22012") {
			return
		}
		if compared++; err != nil || rows != want {
			t.Fatalf("%s\ngot:\n%s\nwant (%v):\n%s", sql, rows, err, want)
		}
	})
	if compared < count*9/10 {
		t.Errorf("compared only %d of %d queries", compared, count)
	}
}

func TestNamesTypesAndErrorsAgreeWithPostgres(t *testing.T) {
	ask := postgres(t)
	d, w := newTwin(t)
	for sql := range strings.Lines(`select 1, -2147483648, 2147483648, 9223372036854775808, 1.50, 1e3, 'a', null, true
		select 1::int8, '1'::int::text, a::text, date '2024-02-29', int8(a), case when a = 1 then 1 else b end, case a when 1 then 'x' end from keyed
		select coalesce(a, c), nullif(a, c), greatest(a, 1.5), least(b, c), abs(a), a is distinct from b, (a = b) is not true from keyed
		select interval '1' day, interval '90' minute, interval '1.5' hour, interval '1-2' year to month, interval '13 months' year, interval '1.256' second(2)
		select interval '1 2:03:04' day to minute, '1.25'::numeric(2,1), 'abcdef'::varchar(3)::text, '12:00:00.126'::time(2)
		select 'a%' like 'a!%' escape '!', 'A' not ilike 'a', 2 between symmetric 3 and 1, 2 not between 1 and null, 1.1::real in (1.1, 2), 1 not in (2, null)
		select extract(year from date '2024-01-01'), substring('abc' from 2), trim(both 'x' from 'xax'), position('b' in 'abc')
		select sum(a), sum(b), sum(c), sum(a::real), sum(a::float8), sum(a * interval '1s'), avg(a), avg(c), avg(a::real), avg(a * 1.0) from pairs group by a having false
		select * from keyed k join loose l using (b, a)
		select k.*, a from keyed k full join pairs p using (a)
		select j.* from (keyed join pairs using (a)) j(x, y)
		select u.a from keyed join pairs using (a) as u
		select * from keyed group by a
		select b + 1 as a, count(*) from keyed group by b + 1
		select b as x, min(a) from keyed group by x order by max(c), 1
		select a, b from loose group by (a, b)
		select 'k', count(*) from keyed group by 1
		select 1 from keyed having true
		select '1' union select 2 union all select 2.5
		values (1, null), (2.5, 'a')
		with keyed(x) as (select a + 1 from keyed) select * from keyed
		select b as a from keyed group by a
		select a as b from keyed group by b
		select a from keyed, loose
		select keyed.a from keyed k
		select x.* from keyed
		select * from keyed, keyed
		select * from keyed k(a, b, c, d)
		select * from keyed join loose using (x)
		select * from keyed k, loose l join pairs p on k.a = p.a
		select a, count(*) from loose
		select count(count(*)) from keyed
		select 1 from keyed where count(*) > 0
		select count(*) from keyed group by 1
		select a from keyed order by 2
		select a from keyed order by 'a'
		select a x, b x from keyed order by x
		select distinct a from keyed order by b
		select a from keyed where a
		select sum(a::text) from keyed
		select abs(distinct 1)
		select 1 limit -1
		select 1 offset -1
		select 1 limit true
		select 1 union select 1, 2
		select 1 union select true
		values (1), (1, 2)
		select 1::numeric(0)
		select 1::text(3)
		select 1::integr
		select *
		insert into keyed values (1, 2, 3, 4)
		insert into keyed (a, b) values (1)
		insert into keyed (a, a) values (1, 1)
		insert into keyed values (true)
		insert into keyed select 'x'
		update keyed set x = 1`) {
		wantRows, wantColumns, wantErr := ask(sql)
		want, got := wantColumns+"\n"+wantRows, ""
		if e, ok := errors.AsType[*pgconn.PgError](wantErr); ok {
			want = e.Code
		}
		bound, err := d.run(sql)
		if q, ok := bound.(*stmt.Query); ok {
			for _, f := range q.Fields {
				got += fmt.Sprintf("%s:%d ", f.Name, f.Type.OID())
			}
			var rows string
			rows, err = w.result(q.Plan, len(q.Fields))
			got += "\n" + rows
		}
		if err != nil {
			got = string(sqlerr.From(err).Code)
		}
		if got != want {
			t.Errorf("%s\ngot (%v):\n%s\nwant (%v):\n%s", sql, err, got, wantErr, want)
		}
	}
}
