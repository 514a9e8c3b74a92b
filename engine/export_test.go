package engine

import (
	"context"
	"net/http"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/engine/internal/database"
)

// OpenOn is Open on a file system, or on the real one if that is nil.
func OpenOn(files vfs.FS, dir string, o Options) (*DB, error) {
	resolved, err := o.resolve()
	if err != nil {
		return nil, err
	}
	resolved.FS = files
	return open(dir, resolved, o)
}

// Inner returns the database behind the API.
func (db *DB) Inner() *database.DB { return db.backend.DB }

// Routes returns what Serve offers over HTTP.
func (db *DB) Routes() (http.Handler, error) { return db.routes() }

// WhileOpen runs a call that Close waits for, unless the DB is closing.
func (db *DB) WhileOpen(call func() error) error {
	_, leave, err := db.enter(context.Background())
	if err != nil {
		return err
	}
	defer leave()
	return call()
}
