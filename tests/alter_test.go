package tests

import "testing"

func TestASourceChangesItsColumnsUnderItsViews(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Exec("CREATE SCHEMA feeds; CREATE SOURCE feeds.events (junk text, id int, size smallint)" + from(topic))
	db.Exec("CREATE VIEW odd AS SELECT id FROM feeds.events WHERE id % 2 = 1; CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(id) FROM odd")
	topic.Produce(0, `{"id": 1, "size": 1}`, `{"id": 2, "kind": null}`)
	db.Expect("SELECT * FROM odd", "1")
	db.Expect("FLUSH SOURCES; SELECT * FROM total", "1|1")

	db.Refuse("ALTER SOURCE feeds.events DROP id", "2BP01", `view "odd"`)
	db.Refuse("ALTER SOURCE feeds.events RENAME id TO key", "2BP01", "another field")
	db.Refuse("ALTER SOURCE feeds.events ADD at timestamptz DEFAULT now()", "0A000", "not constant")
	db.Exec("ALTER SOURCE feeds.events DROP junk, ALTER size TYPE bigint, ADD kind text DEFAULT 'plain', ADD next AS id + 1")
	topic.Produce(0, `{"id": 3, "size": 5000000000, "kind": "big", "junk": {}}`)
	db.Exec("CREATE MATERIALIZED VIEW everything AS SELECT * FROM feeds.events")
	db.Expect("FLUSH SOURCES; SELECT * FROM total", "2|4")
	db.Expect("SELECT * FROM everything ORDER BY id", "1|1|plain|2", "2|NULL|NULL|3", "3|5000000000|big|4")
	db.Expect("SELECT schema, name, dead_letters FROM weir.sources", "feeds|events|0")
}

func TestATableKeepsItsOffsetsWhenItGainsAColumn(t *testing.T) {
	topic, db := setUp(t, 1)
	topic.Produce(0, `{"id": 1, "n": 100}`)
	db.Exec("CREATE TABLE events (id int)" + from(topic))
	db.Exec("ALTER TABLE events ADD n int NOT NULL DEFAULT 7")
	topic.Produce(0, `{"id": 2, "n": 200}`, `{"id": 3}`, `{"id": 4, "n": null}`)
	db.Expect("FLUSH SOURCES; SELECT * FROM events ORDER BY id", "1|7", "2|200", "3|7")
	db.Expect("SELECT dead_letters FROM weir.sources", "1")
}
