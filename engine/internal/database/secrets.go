package database

import (
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/keyring"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

func (db *DB) reveal(r *catalog.Relation) *catalog.Relation { return r.Revealed(db.Keys.Unseal) }

// reseal puts every credential under the first key, so that the others can be retired. It
// warns of those that no key opens.
func (d *driver) reseal(keys *keyring.Keyring) error {
	for _, r := range d.committed.Catalog.All() {
		if !Readable(keys, r) {
			d.db.options.Logger.Warn("a credential is encrypted under a key that the server lacks: give it that key, or enter the value again", "in", Names(r))
		}
	}
	after := d.committed.Catalog.Resealed(func(_ plan.RelationID, sealed []byte) []byte { return keys.Reseal(sealed) })
	if after == d.committed.Catalog {
		return nil
	}
	return d.commitAlone(&request{forced: true, done: make(chan error, 1), edit: func(*catalog.Catalog) (*catalog.Catalog, dataflow.Change, error) {
		return after, dataflow.Change{}, nil
	}})
}

// Readable reports whether the keys open a secret, or all of a relation's credentials.
func Readable(keys *keyring.Keyring, r *catalog.Relation) bool {
	for _, c := range r.Credentials {
		if _, ok := keys.Unseal(c.Sealed); !ok {
			return false
		}
	}
	_, ok := keys.Unseal(r.Sealed)
	return ok || r.Kind != catalog.Secret
}
