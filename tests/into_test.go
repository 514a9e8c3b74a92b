package tests

import (
	"fmt"
	"testing"
)

func TestSinksKeepAPartitionsOrderAndWriteOnceThroughACrash(t *testing.T) {
	const records = 5000 // which are several blocks of row ids, and so take several paths
	topic, db := setUp(t, 1, "--parallelism", "3")
	db.Exec("CREATE SOURCE events (id bigint)" + from(topic) + `;
		CREATE TABLE latest (digit int PRIMARY KEY, id bigint); CREATE SINK keyed INTO latest AS SELECT id % 2, id FROM events;
		CREATE TABLE every (id bigint); CREATE SINK keyless INTO every FROM events`)
	for end := records; end <= 3*records; end += records {
		topic.Produce(0, events(end-records, end)...)
		db.Crash()
		db.Expect("FLUSH SOURCES; SELECT id FROM latest", ids(end-2, end)...)
		db.Expect("SELECT count(*), count(DISTINCT id) FROM every", fmt.Sprintf("%d|%[1]d", end))
	}
}
