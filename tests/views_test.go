package tests

import (
	"fmt"
	"testing"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

func TestTransfersTotalZeroInEveryRead(t *testing.T) {
	topic, db := setUp(t, 4, "--parallelism", "3", "--barrier-interval", "10ms")
	bank := openBank(t, topic, 4, 50)
	db.Exec("CREATE SOURCE transfers" + transferColumns + from(topic) + ";" + ledger)
	states := map[string]bool{}
	kafkatest.Eventually(t, func() error {
		db.Expect(imbalance, "0", "0", "0")
		if states[db.Exec("SELECT sum(amount) FROM credits")[0]] = true; len(states) < 30 {
			return fmt.Errorf("the ledger went through only %d states", len(states))
		}
		return nil
	})
	bank.stop()
	db.Expect("FLUSH SOURCES; SELECT * FROM balances", bank.books()...)
}

func TestAViewCreatedUnderLoadEqualsOneCreatedFirst(t *testing.T) {
	topic, db := setUp(t, 4, "--parallelism", "3", "--barrier-interval", "10ms")
	const copies = 6
	create := func(n int) string {
		return fmt.Sprintf("CREATE MATERIALIZED VIEW copy%d AS SELECT id, payer, amount FROM transfers", n)
	}
	db.Exec("CREATE SOURCE transfers" + transferColumns + from(topic) + ";" + create(0))
	bank := openBank(t, topic, 4, 50)
	db.Await("SELECT count(*) > 2000 FROM copy0", "t")
	for n := 1; n < copies; n++ {
		// Every other one is cut off as it begins to catch up.
		if n%2 == 0 {
			db.Exec("SET background_ddl = true;" + create(n))
			db.Crash()
			db.Await("SELECT name FROM weir.views WHERE state <> 'running'")
		} else {
			db.Exec(create(n))
		}
	}
	bank.stop()
	db.Expect("FLUSH SOURCES; SELECT id FROM copy0", ids(0, bank.sent)...)
	first := db.Exec("SELECT * FROM copy0")
	for n := 1; n < copies; n++ {
		db.Expect(fmt.Sprintf("SELECT * FROM copy%d", n), first...)
	}
}

func TestAViewsRowsDoNotDependOnOtherViews(t *testing.T) {
	topic, db := setUp(t, 1)
	// Only the other view uses the column price, which is bad in one record of each round.
	const other = "CREATE MATERIALIZED VIEW other AS SELECT id, 100 / price AS share FROM events"
	db.Exec("CREATE SOURCE events (id bigint, price int)" + from(topic) + "; CREATE MATERIALIZED VIEW seen AS SELECT id FROM events")
	for round, change := range []string{
		"FLUSH",
		other,
		"DROP MATERIALIZED VIEW other",
		other + "; DROP MATERIALIZED VIEW seen; CREATE MATERIALIZED VIEW seen AS SELECT id FROM events",
	} {
		db.Exec(change)
		topic.Produce(0, fmt.Sprintf(`{"id": %d, "price": 0}`, 2*round), `{"id": -1, "price": "free"}`, fmt.Sprintf(`{"id": %d, "price": 4}`, 2*round+1))
		db.Expect("FLUSH SOURCES; SELECT id FROM seen", ids(0, 2*round+2)...)
		db.Expect("SELECT dead_letters FROM weir.sources", fmt.Sprint(round+1))
	}
	db.Expect("SELECT share, count(*) FROM other GROUP BY share", "NULL|4", "25|4")
	db.Expect("SELECT name, error_count, error_sample LIKE '%division by zero%' FROM weir.views", "seen|0|NULL", "other|4|t")

	// With no view left the source stands still, and the next one misses nothing.
	db.Exec("DROP MATERIALIZED VIEW seen, other")
	db.Await("SELECT state FROM weir.sources", "idle")
	topic.Produce(0, events(8, 10)...)
	db.Expect("CREATE MATERIALIZED VIEW seen AS SELECT id FROM events; SELECT id FROM seen", ids(0, 10)...)
}
