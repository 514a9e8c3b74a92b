package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/weirdb/weir/engine"
)

func Example() {
	dir, err := os.MkdirTemp("", "weir")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := engine.Open(dir, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	ctx := context.Background()
	err = db.Exec(ctx, `
		CREATE TABLE orders (id int PRIMARY KEY, customer text, cents int);
		CREATE MATERIALIZED VIEW spend AS SELECT customer, sum(cents) FROM orders GROUP BY customer;
		INSERT INTO orders VALUES (1, 'ada', 500), (2, 'bob', 250), (3, 'ada', 100)`)
	if err != nil {
		log.Fatal(err)
	}
	if err := db.Exec(ctx, "UPDATE orders SET customer = $1 WHERE id = $2", "bob", 3); err != nil {
		log.Fatal(err)
	}

	for record, err := range db.Query(ctx, "SELECT customer, sum FROM spend ORDER BY customer") {
		if err != nil {
			log.Fatal(err)
		}
		customers, sums := record.Column(0).(*array.String), record.Column(1).(*array.Int64)
		for i := range customers.Len() {
			fmt.Println(customers.Value(i), sums.Value(i))
		}
	}
	// Output:
	// ada 500
	// bob 350
}

func ExampleDB_Subscribe() {
	dir, err := os.MkdirTemp("", "weir")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := engine.Open(dir, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	ctx := context.Background()
	if err := db.Exec(ctx, "CREATE TABLE visits (page text); CREATE MATERIALIZED VIEW total AS SELECT count(*) FROM visits"); err != nil {
		log.Fatal(err)
	}
	for record, err := range db.Subscribe(ctx, "total", engine.SubscribeOptions{}) {
		if err != nil {
			log.Fatal(err)
		}
		counts, ops := record.Column(0).(*array.Int64), record.Column(1).(*array.String)
		for i := range counts.Len() {
			fmt.Println(ops.Value(i), counts.Value(i))
		}
		if counts.Value(counts.Len()-1) > 0 {
			break
		}
		if err := db.Exec(ctx, "INSERT INTO visits VALUES ('/'), ('/docs')"); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// Insert 0
	// UpdateDelete 0
	// UpdateInsert 2
}
