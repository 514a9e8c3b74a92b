package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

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

// Each column of a record is the Arrow array of its SQL type.
func ExampleDB_Query() {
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

	for record, err := range db.Query(context.Background(), "SELECT n, n / 2::float8 AS half FROM generate_series(1, $1) AS n ORDER BY n", int32(3)) {
		if err != nil {
			log.Fatal(err)
		}
		for i, field := range record.Schema().Fields() {
			fmt.Println(field.Name, field.Type, record.Column(i))
		}
	}
	// Output:
	// n int32 [1 2 3]
	// half float64 [0.5 1 1.5]
}

func ExampleSQLState() {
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

	err = db.Exec(context.Background(), "INSERT INTO nowhere VALUES ($1)", 1)
	fmt.Println(engine.SQLState(err), err)
	// Output:
	// 42P01 relation "nowhere" does not exist
}

// Rows leave a rolling window as the clock passes them, with no waiting.
func ExampleManualClock() {
	dir, err := os.MkdirTemp("", "weir")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	clock := engine.NewManualClock(time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC))
	db, err := engine.Open(dir, engine.Options{Clock: clock.Now})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	ctx := context.Background()
	err = db.Exec(ctx, `
		CREATE TABLE visits (at timestamptz);
		CREATE MATERIALIZED VIEW last_hour AS SELECT count(*) FROM visits WHERE at > now() - interval '1 hour';
		INSERT INTO visits VALUES (now()), (now() - interval '45 minutes')`)
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		for record, err := range db.Query(ctx, "FLUSH; SELECT * FROM last_hour") {
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(clock.Now().Format("15:04"), record.Column(0).(*array.Int64).Value(0))
		}
		clock.Advance(30 * time.Minute)
	}
	// Output:
	// 12:00 2
	// 12:30 1
	// 13:00 0
}
