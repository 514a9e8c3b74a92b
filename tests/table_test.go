package tests

import "testing"

func TestATableWithoutAKeyKeepsEveryRecord(t *testing.T) {
	topic, db := setUp(t, 2)
	topic.Produce(0, events(0, 5)...)
	topic.Produce(1, events(3, 8)...)
	db.Exec("CREATE TABLE events (id bigint)" + from(topic))
	db.Expect("SELECT id FROM events", ids(0, 5, 3, 8)...)

	// The table holds the rows, so a view needs nothing of Kafka's history.
	topic.Trim(0, 5)
	db.Exec("CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(id) FROM events")
	db.Expect("SELECT * FROM total", "10|35")

	db.Exec("INSERT INTO events VALUES (0), (100); DELETE FROM events WHERE id = 3; UPDATE events SET id = 40 WHERE id = 4")
	db.Crash()
	db.Exec("ALTER TABLE events RESUME AT OFFSETS (1 = 4); FLUSH SOURCES")
	db.Expect("SELECT id FROM events", "0", "0", "1", "2", "5", "6", "7", "7", "40", "40", "100")
	db.Expect("SELECT * FROM total", "11|208")
	db.Expect(gaps, "1|overlap|5|4")
}

func TestATableWithAKeyKeepsTheLastRecordOfEach(t *testing.T) {
	topic, db := setUp(t, 2, "--parallelism", "3")
	topic.Produce(0, `{"item": "tea", "shelf": "a", "n": 1}`, `{"item": "jam", "shelf": "a", "n": 2}`, `{"item": "tea", "shelf": "b", "n": 3}`)
	topic.Produce(1, `{"item": "oil", "shelf": "b", "n": 4}`, `{"shelf": "b", "n": 1000}`)
	db.Exec("CREATE TABLE stock (item text PRIMARY KEY, shelf text, n int)" + from(topic))
	db.Exec("CREATE MATERIALIZED VIEW shelves AS SELECT shelf, sum(n), min(item) FROM stock GROUP BY shelf")
	db.Expect("SELECT * FROM stock", "tea|b|3", "jam|a|2", "oil|b|4")
	db.Expect("SELECT * FROM shelves", "a|2|jam", "b|7|oil")
	db.Expect(`SELECT partition, "offset", reason LIKE '%"item"%' FROM weir.dead_letters`, "1|1|t")

	db.Exec("INSERT INTO stock VALUES ('tea', 'c', 5), ('rye', 'c', 6); DELETE FROM stock WHERE item = 'oil'")
	db.Crash()
	topic.Produce(1, `{"item": "jam", "shelf": "c"}`, `{"item": "rye", "shelf": "d", "n": 7}`)
	db.Expect("FLUSH SOURCES; SELECT * FROM stock", "tea|c|5", "jam|c|NULL", "rye|d|7")
	db.Expect("SELECT * FROM shelves", "c|5|jam", "d|7|rye")
}
