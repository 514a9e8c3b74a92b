// Command embed keeps a view inside its own process. Each run adds a visit to the
// directory that it is given, and prints the totals.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/weirdb/weir/engine"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: embed DIRECTORY PAGE")
	}
	if err := visit(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func visit(ctx context.Context, dir, page string) (err error) {
	db, err := engine.Open(dir, engine.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	err = db.Exec(ctx, `
		CREATE TABLE IF NOT EXISTS visits (page text);
		CREATE MATERIALIZED VIEW IF NOT EXISTS totals AS SELECT page, count(*) FROM visits GROUP BY page`)
	if err != nil {
		return err
	}
	if err := db.Exec(ctx, "INSERT INTO visits VALUES ($1)", page); err != nil {
		return err
	}
	for record, err := range db.Query(ctx, "SELECT page, count FROM totals ORDER BY page") {
		if err != nil {
			return err
		}
		for i := range int(record.NumRows()) {
			fmt.Println(record.Column(0).ValueStr(i), record.Column(1).ValueStr(i))
		}
	}
	return nil
}
