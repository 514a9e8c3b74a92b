package tests

import (
	"fmt"
	"testing"
)

// changeEvent returns one of Debezium's at a place in the upstream log.
func changeEvent(lsn int, op, before, after string) string {
	return fmt.Sprintf(`{"before":%s,"after":%s,"source":{"ts_ms":1700000000000,"lsn":%d},"op":%q}`, before, after, lsn, op)
}

func TestAnUnchangedLargeValueIsKept(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Refuse("CREATE SOURCE s (id int)"+fromAs(topic, "DEBEZIUM ENCODE JSON"), "42P16", "a source cannot have FORMAT DEBEZIUM")
	db.Refuse("CREATE TABLE t (id int)"+fromAs(topic, "DEBEZIUM ENCODE JSON"), "42P16", "needs a primary key")
	db.Refuse("CREATE TABLE t (id int PRIMARY KEY, n int, WATERMARK FOR n AS n WITH TTL)"+fromAs(topic, "DEBEZIUM ENCODE JSON"), "0A000", "WATERMARK")
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, n int, body text, size AS length(body))" + fromAs(topic, "DEBEZIUM ENCODE JSON") +
		"; CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n, sum(size) AS size FROM t")
	unchanged := func(id, n int) string {
		return changeEvent(n, "u", "null", fmt.Sprintf(`{"id":%d,"n":%d,"body":"__debezium_unavailable_value"}`, id, n))
	}
	topic.Produce(0, changeEvent(1, "c", "null", `{"id":1,"n":1,"body":"long"}`), unchanged(1, 2))
	db.Exec("FLUSH SOURCES")
	db.Crash()
	db.Exec("ALTER TABLE t ADD COLUMN note text")
	topic.Produce(0, unchanged(1, 3), unchanged(2, 4))
	db.Exec("FLUSH SOURCES")
	db.Expect("SELECT id, n, coalesce(body, '-') FROM t", "1|3|long", "2|4|-")
	db.Expect("SELECT * FROM total", "7|4")
	db.Expect("SELECT error_count, error_sample LIKE '%body%REPLICA IDENTITY FULL%' FROM weir.views WHERE name = 't'", "1|t")
	db.Exec("UPDATE t SET id = 5, body = NULL WHERE id = 1; INSERT INTO t VALUES (6, 1, 'ab')")
	db.Expect("SELECT * FROM total", "8|2")
}

func TestATruncateIsOrderedAgainstOtherPartitions(t *testing.T) {
	topic, db := setUp(t, 2, "--parallelism", "3")
	db.Exec("CREATE TABLE t (id int PRIMARY KEY)" + fromAs(topic, "DEBEZIUM ENCODE JSON") + "; CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM t")
	rows := func(from, to int) (events []string) { // whose ids are their places in the log
		for id := from; id < to; id++ {
			events = append(events, changeEvent(id, "c", "null", fmt.Sprintf(`{"id":%d}`, id)))
		}
		return events
	}
	topic.Produce(1, append(rows(1, 20), rows(101, 110)...)...)
	db.Exec("INSERT INTO t VALUES (-1); FLUSH SOURCES")
	topic.Produce(0, append(append(rows(20, 40), changeEvent(100, "t", "null", "null")), rows(110, 120)...)...)
	db.Exec("FLUSH SOURCES")
	db.Expect("SELECT id FROM t", ids(101, 120)...)

	db.Kill()
	db.Start("--parallelism", "2")
	topic.Produce(1, append(rows(1, 20), rows(120, 121)...)...) // as after a restart of the connector
	db.Exec("FLUSH SOURCES")
	db.Expect("SELECT id FROM t", ids(101, 121)...)
	db.Expect("SELECT * FROM total", "20")
}
