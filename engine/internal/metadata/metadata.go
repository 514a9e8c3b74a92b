// Package metadata stores what describes a database besides its rows: the catalog, and a
// record of the last epoch. It is not part of weir's public API.
package metadata

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// The database's own tables. They lie in the store beside all others and commit
// with them, as JSON in vnode 0.
const (
	epochTable    plan.TableID = 1  // one Record
	catalogTable  plan.TableID = 2  // each catalog.Relation, by id
	functionTable plan.TableID = 8  // each catalog.Function, by a hash of its signature
	schemaTable   plan.TableID = 9  // one list of catalog.Schema, once that has been changed
	accessTable   plan.TableID = 15 // one catalog.Access, likewise
	// StampTable has a key in each vnode, on the nodes of a cluster. It is not JSON.
	StampTable plan.TableID = 14

	// ReservedIDs is the last id that no relation or table of a user's gets.
	ReservedIDs = 15
)

// Record describes the last epoch that wrote anything.
type Record struct {
	Epoch barrier.Epoch
	// LastID is the highest id given to a relation or a table.
	LastID uint32
	// Now is the value of now() that every view has reached, in µs since 1970.
	Now int64
	Modes
}

// Modes is the state of the database that statements set directly.
type Modes struct {
	Paused bool `json:",omitempty"`
	// Lineage names this history of the database. A restore starts another.
	Lineage      string
	RestoredFrom string      `json:",omitempty"`
	Backups      BackupModes `json:",omitzero"`
}

// BackupModes is the state of the schedule, and the last backup that succeeded.
type BackupModes struct {
	Paused bool
	Last   string
	// LastAt is when that was taken, and ScheduledAt when the schedule's last was.
	// They are in µs since 1970, or 0.
	LastAt, ScheduledAt int64
}

// State is all that describes the database at an epoch, besides its rows.
type State struct {
	Record
	Catalog *catalog.Catalog
}

// LoadRecord is Load without the catalog.
func LoadRecord(snapshot *storage.Snapshot) (Record, error) {
	last := Record{LastID: ReservedIDs}
	err := snapshot.Each(epochTable, func(_ storage.Key, stored []byte) error { return json.Unmarshal(stored, &last) })
	if err != nil {
		return last, fmt.Errorf("reading the last epoch: %w", err)
	}
	return last, nil
}

// Load returns the state that a snapshot holds, which in a new store is that of epoch 0.
func Load(snapshot *storage.Snapshot) (State, error) {
	last, err := LoadRecord(snapshot)
	if err != nil {
		return State{}, err
	}
	var relations []*catalog.Relation
	err = snapshot.Each(catalogTable, func(_ storage.Key, stored []byte) error {
		r, err := decodeRelation(stored)
		relations = append(relations, r)
		return err
	})
	if err != nil {
		return State{}, fmt.Errorf("reading the catalog: %w", err)
	}
	functions, err := loadFunctions(snapshot)
	if err != nil {
		return State{}, fmt.Errorf("reading the functions: %w", err)
	}
	c, err := loadSchemas(snapshot, catalog.New(relations...).WithFunctions(functions))
	if err == nil {
		c, err = loadAccess(snapshot, c)
	}
	return State{last, c}, err
}

// Seal adds an epoch's record, and the difference between two catalogs,
// to the epoch. It returns the tables that no relation owns any more.
func Seal(store *storage.Store, record Record, before, after *catalog.Catalog) (dropped []plan.TableID, err error) {
	shard := store.NewShard("catalog", 1<<0)
	defer shard.Close()
	if err := StoreRecord(shard, record); err != nil {
		return nil, err
	}
	if before != after {
		if err := storeFunctions(shard.Table(functionTable), before.Functions(), after.Functions()); err != nil {
			return nil, err
		}
		if !reflect.DeepEqual(before.Schemas(), after.Schemas()) {
			if err := putJSON(shard.Table(schemaTable), storage.Key{}.Start(0), after.Schemas()); err != nil {
				return nil, err
			}
		}
		if before.Access() != after.Access() {
			if err := putJSON(shard.Table(accessTable), storage.Key{}.Start(0), after.Access()); err != nil {
				return nil, err
			}
		}
		entries := shard.Table(catalogTable)
		for _, r := range after.All() {
			if r == before.Relation(r.ID) {
				continue
			}
			if err := putJSON(entries, catalogKey(r), r); err != nil {
				return nil, err
			}
		}
		for _, r := range before.All() {
			if after.Relation(r.ID) != nil {
				continue
			}
			if err := entries.Delete(catalogKey(r)); err != nil {
				return nil, err
			}
		}
	}
	shard.Seal(record.Epoch)
	return Dropped(before, after), nil
}

// Dropped returns the tables that the relations of one catalog own, and those of a later one do not.
func Dropped(before, after *catalog.Catalog) (dropped []plan.TableID) {
	if before == after {
		return nil
	}
	kept := tablesOf(after)
	for id := range tablesOf(before) {
		if !kept[id] {
			dropped = append(dropped, id)
		}
	}
	return dropped
}

// StoreRecord writes a record through a shard that has vnode 0.
func StoreRecord(shard *storage.Shard, record Record) error {
	return putJSON(shard.Table(epochTable), storage.Key{}.Start(0), record)
}

func decodeRelation(stored []byte) (*catalog.Relation, error) {
	r := &catalog.Relation{Schema: catalog.Public}
	return r, json.Unmarshal(stored, r)
}

func tablesOf(c *catalog.Catalog) map[plan.TableID]bool {
	tables := map[plan.TableID]bool{}
	for _, r := range c.All() {
		for _, id := range r.Tables() {
			tables[*id] = true
		}
	}
	return tables
}

func catalogKey(r *catalog.Relation) storage.Key {
	return codec.AppendInt(storage.Key{}.Start(0), int64(r.ID))
}

func putJSON(table *storage.Table, key storage.Key, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return table.Put(key, encoded)
}

func loadFunctions(snapshot *storage.Snapshot) (map[string]*catalog.Function, error) {
	functions := map[string]*catalog.Function{}
	return functions, snapshot.Each(functionTable, func(_ storage.Key, stored []byte) error {
		f := &catalog.Function{Schema: catalog.Public}
		err := json.Unmarshal(stored, f)
		functions[f.Signature()] = f
		return err
	})
}

// storeFunctions writes the difference between two sets of functions.
func storeFunctions(table *storage.Table, before, after map[string]*catalog.Function) (err error) {
	key := func(signature string) storage.Key {
		sum := sha256.Sum256([]byte(signature))
		return append(storage.Key{}.Start(0), sum[:]...)
	}
	for signature, f := range after {
		if err == nil && f != before[signature] {
			err = putJSON(table, key(signature), f)
		}
	}
	for signature := range before {
		if err == nil && after[signature] == nil {
			err = table.Delete(key(signature))
		}
	}
	return err
}

// loadSchemas returns c with the stored schemas, if they have ever been changed.
func loadSchemas(snapshot *storage.Snapshot, c *catalog.Catalog) (*catalog.Catalog, error) {
	err := snapshot.Each(schemaTable, func(_ storage.Key, stored []byte) error {
		var schemas []catalog.Schema
		err := json.Unmarshal(stored, &schemas)
		c = c.WithSchemas(schemas)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the schemas: %w", err)
	}
	return c, nil
}

// loadAccess returns c with the stored roles, if they have ever been changed.
func loadAccess(snapshot *storage.Snapshot, c *catalog.Catalog) (*catalog.Catalog, error) {
	err := snapshot.Each(accessTable, func(_ storage.Key, stored []byte) error {
		c = c.WithAccess(&catalog.Access{})
		return json.Unmarshal(stored, c.Access())
	})
	if err != nil {
		return nil, fmt.Errorf("reading the roles: %w", err)
	}
	return c, nil
}
