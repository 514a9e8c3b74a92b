package tests

import (
	"strings"
	"testing"
)

func TestAMistakenStatementNamesItsCauseAndChangesNothing(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Exec(follow(topic))
	const source = "CREATE SOURCE other (id bigint)"
	missing := *topic
	missing.Name += "-missing"
	for _, mistake := range []struct {
		sql, code, cause string
		// at is the text that the error's position points to, if it must have one.
		at string
	}{
		{"SELEC 1", "42601", `"SELEC"`, "SELEC"},
		{"SELECT 'é', id FROM seen WHERE ORDER BY id", "42601", `"ORDER"`, "ORDER"},
		{"SELECT di FROM seen", "42703", `"di"`, "di"},
		{"CREATE MATERIALIZED VIEW v AS SELECT id FROM evnets", "42P01", `"evnets"`, "evnets"},
		{"CREATE MATERIALIZED VIEW v AS SELECT id, count(*) FROM events", "42803", "GROUP BY", "id,"},
		{"CREATE SOURCE other (id bigitn)" + from(topic), "42704", `"bigitn"`, "bigitn"},
		{"CREATE MATERIALIZED VIEW seen AS SELECT 1 AS one", "42P07", `"seen" already exists`, ""},
		{"DROP SOURCE events", "2BP01", "seen", ""},
		{"INSERT INTO events VALUES (1)", "42809", `"events"`, ""},
		{source + from(topic, "scan.startup.mod = 'latest'"), "22023", `Perhaps you meant "scan.startup.mode"`, ""},
		{source + from(topic, "scan.startup.mode = 'lastest'"), "22023", `"lastest"`, ""},
		{source + from(topic) + " (timestamptz.handling.mod = 'milli')", "22023", `"timestamptz.handling.mod"`, ""},
		{source + from(&missing), "42704", missing.Name, ""},
		// The first attempt has not made the broker create the topic.
		{"CREATE TABLE other (id bigint)" + from(&missing), "42704", missing.Name, ""},
	} {
		position := db.Refuse(mistake.sql, mistake.code, mistake.cause)
		if mistake.at != "" && (position == 0 || !strings.HasPrefix(string([]rune(mistake.sql)[position-1:]), mistake.at)) {
			t.Errorf("%s: position %d is not that of %q", mistake.sql, position, mistake.at)
		}
	}
	db.Expect("SELECT name FROM weir.sources UNION ALL SELECT name FROM weir.views", "events", "seen")
	db.Expect("SHOW TABLES")
}
