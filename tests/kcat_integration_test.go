//go:build integration

package tests

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

func TestKcatFeedsAViewThatPsqlReads(t *testing.T) {
	topic, db := setUp(t, 3)
	psql := func(script string, wantStatus int, want string) {
		t.Helper()
		status, got := weirtest.Run(t, script, "psql", "--no-psqlrc", "--no-align", "--set", "ON_ERROR_STOP=1", db.URL())
		if status != wantStatus || got != want {
			t.Fatalf("%s\ngave status %d and\n%s\nwant %d and\n%s", script, status, got, wantStatus, want)
		}
	}
	psql(`
		CREATE SOURCE orders (item text, quantity int)`+from(topic)+`;
		CREATE TABLE prices (item text PRIMARY KEY, price numeric);
		INSERT INTO prices VALUES ('thé', 2.50), ('jam', 4.00);
		CREATE MATERIALIZED VIEW sales AS SELECT item, sum(quantity * price) AS revenue FROM orders JOIN prices USING (item) GROUP BY item;`,
		0, "CREATE SOURCE\nCREATE TABLE\nINSERT 0 2\nCREATE MATERIALIZED VIEW\n")

	// librdkafka frames its codecs in its own way. Each sends 100 of each order, and one bad line.
	orders := strings.Repeat(`{"item": "thé", "quantity": 2}`+"\n"+`{"item": "jam", "quantity": 1}`+"\n", 100) + "not an order\n"
	for i, codec := range slices.Sorted(maps.Keys(kafkatest.Codecs)) {
		args := []string{"-P", "-b", topic.Broker, "-t", topic.Name, "-p", fmt.Sprint(i % 3), "-X", "compression.codec=" + codec}
		if status, output := weirtest.Run(t, orders, "kcat", args...); status != 0 {
			t.Fatalf("kcat %v: status %d\n%s", args, status, output)
		}
	}
	psql("FLUSH SOURCES; SELECT * FROM sales ORDER BY item;", 0, "FLUSH\nitem|revenue\njam|2000.00\nthé|2500.00\n(2 rows)\n")

	db.Crash()
	psql("UPDATE prices SET price = 0.01 WHERE item = 'jam'; SELECT * FROM sales ORDER BY item; SELECT lag, dead_letters FROM weir.sources;",
		0, "UPDATE 1\nitem|revenue\njam|5.00\nthé|2500.00\n(2 rows)\nlag|dead_letters\n0|5\n(1 row)\n")
	psql("SELECT item FROM sales WHERE ORDER;", 3, `ERROR:  syntax error at or near "ORDER"
LINE 1: SELECT item FROM sales WHERE ORDER;
                                     ^
`)
}
