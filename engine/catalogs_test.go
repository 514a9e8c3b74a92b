package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/sql/types"
)

func TestEveryTypeIsInPgType(t *testing.T) {
	c := serve(t, engine.Options{}).connect()
	var columns []string
	for i, name := range types.Names() {
		if !strings.Contains(name, " ") {
			columns = append(columns, fmt.Sprintf(`NULL::"%[1]s" AS a%[2]d, NULL::"%[1]s"[] AS b%[2]d`, name, i))
		}
	}
	c.exec("CREATE VIEW typed AS SELECT " + strings.Join(columns, ", "))
	c.expect("SELECT count(*) FROM pg_attribute JOIN pg_type t ON t.oid = atttypid AND format_type(t.oid, NULL)::regtype = t.oid WHERE attrelid = 'typed'::regclass",
		fmt.Sprint(2*len(columns)))
}

// Every relation is read, and every function of one OID is given the OID of every object.
func TestCatalogsDescribeEveryKindOfObject(t *testing.T) {
	c := serve(t, engine.Options{}).connect()
	c.exec(`CREATE SCHEMA s;
		CREATE TABLE s.t (k int PRIMARY KEY CHECK (k > 0), v varchar(3) DEFAULT 'x', m MAP(text, int), at timestamptz AS proctime(), twice AS k * 2);
		CREATE MATERIALIZED VIEW m AS SELECT v, count(*) FROM s.t GROUP BY v;
		CREATE INDEX ON m (count + 1 DESC) INCLUDE (v);
		CREATE VIEW v AS SELECT relname FROM pg_class, m;
		CREATE SINK drain FROM m WITH (connector = 'blackhole');
		CREATE FUNCTION f(a int[], b STRUCT<x int> DEFAULT NULL) RETURNS int STRICT RETURN a[1];
		CREATE TEMP TABLE passing (a int)`)
	var oids []string
	for _, name := range c.rows("SELECT oid::regclass FROM pg_class WHERE relnamespace::regnamespace::text IN ('pg_catalog', 'information_schema')") {
		c.exec("SELECT * FROM " + name)
	}
	for _, name := range c.rows("SELECT attrelid::regclass FROM pg_attribute WHERE attname = 'oid'") {
		oids = append(oids, "SELECT oid FROM "+name)
	}
	c.exec("CREATE TABLE oids AS " + strings.Join(oids, " UNION "))
	functions := c.rows("SELECT DISTINCT proname FROM pg_proc WHERE provolatile = 's' AND NOT proretset AND proargtypes = '26'")
	if len(functions) == 0 {
		t.Fatal("pg_proc lists no function of an OID")
	}
	for _, name := range functions {
		c.execf("SELECT count(%s(oid)) FROM oids", name)
	}
}

func TestTemporaryTablesBelongToTheirSession(t *testing.T) {
	s := serve(t, engine.Options{})
	first, second := s.connect(), s.connect()
	first.exec("CREATE TEMP TABLE t AS SELECT 1 AS n")
	second.exec("CREATE TEMP TABLE t AS SELECT 2 AS n")
	first.expect("SELECT n FROM t", "1")
	second.expect("SELECT n FROM t", "2")
	const tables = "SELECT pg_is_other_temp_schema(relnamespace), pg_table_is_visible(oid) FROM pg_class WHERE relname = 't' ORDER BY 1"
	second.expect(tables, "f|t", "t|f")
	if err := first.conn.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	second.await(tables, "f|t")
}
