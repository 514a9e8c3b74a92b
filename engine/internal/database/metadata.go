package database

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// The database's own tables. They lie in the store beside all others and commit
// with them, as JSON in vnode 0.
const (
	epochTable    plan.TableID = 1 // one epochRecord
	catalogTable  plan.TableID = 2 // each catalog.Relation, by id
	functionTable plan.TableID = 8 // each catalog.Function, by a hash of its signature
	schemaTable   plan.TableID = 9 // one list of catalog.Schema, once that has been changed

	// reservedIDs is the last id that no relation or table of a user's gets.
	reservedIDs = 15
)

// epochRecord describes the last epoch that wrote anything.
type epochRecord struct {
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

// state is all that describes the database at an epoch, besides its rows.
type state struct {
	epochRecord
	Catalog *catalog.Catalog
}

func loadEpoch(snapshot *storage.Snapshot) (epochRecord, error) {
	last := epochRecord{LastID: reservedIDs}
	err := snapshot.Each(epochTable, func(_ storage.Key, stored []byte) error { return json.Unmarshal(stored, &last) })
	if err != nil {
		return last, fmt.Errorf("reading the last epoch: %w", err)
	}
	return last, nil
}

func loadMetadata(snapshot *storage.Snapshot) (epochRecord, *catalog.Catalog, error) {
	last, err := loadEpoch(snapshot)
	if err != nil {
		return last, nil, err
	}
	var relations []*catalog.Relation
	err = snapshot.Each(catalogTable, func(_ storage.Key, stored []byte) error {
		relations = append(relations, &catalog.Relation{Schema: catalog.Public})
		return json.Unmarshal(stored, relations[len(relations)-1])
	})
	if err != nil {
		return last, nil, fmt.Errorf("reading the catalog: %w", err)
	}
	functions, err := loadFunctions(snapshot)
	if err != nil {
		return last, nil, fmt.Errorf("reading the functions: %w", err)
	}
	c, err := loadSchemas(snapshot, catalog.New(relations...).WithFunctions(functions))
	return last, c, err
}

// sealMetadata adds an epoch's record, and the difference between two catalogs,
// to the epoch. It returns the tables that no relation owns any more.
func sealMetadata(store *storage.Store, record epochRecord, before, after *catalog.Catalog) (dropped []plan.TableID, err error) {
	shard := store.NewShard("catalog", 1<<0)
	defer shard.Close()
	if err := putJSON(shard.Table(epochTable), storage.Key{}.Start(0), record); err != nil {
		return nil, err
	}
	if before != after {
		if err := storeFunctions(shard.Table(functionTable), before.Functions(), after.Functions()); err != nil {
			return nil, err
		}
		if !slices.Equal(before.Schemas(), after.Schemas()) {
			if err := putJSON(shard.Table(schemaTable), storage.Key{}.Start(0), after.Schemas()); err != nil {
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
		kept := tablesOf(after)
		for id := range tablesOf(before) {
			if !kept[id] {
				dropped = append(dropped, id)
			}
		}
	}
	shard.Seal(record.Epoch)
	return dropped, nil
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
