package metadata

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

// Edition is a catalog on its way to another node, less the relations that the node has.
type Edition struct {
	Changed   []json.RawMessage
	Dropped   []plan.RelationID
	Schemas   []catalog.Schema
	Functions map[string]*catalog.Function
	Access    *catalog.Access
}

// NewEdition returns what turns one catalog into another.
func NewEdition(before, after *catalog.Catalog) (*Edition, error) {
	e := &Edition{Schemas: after.Schemas(), Functions: after.Functions(), Access: after.Access()}
	for _, r := range after.All() {
		if r == before.Relation(r.ID) {
			continue
		}
		encoded, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}
		e.Changed = append(e.Changed, encoded)
	}
	for _, r := range before.All() {
		if after.Relation(r.ID) == nil {
			e.Dropped = append(e.Dropped, r.ID)
		}
	}
	return e, nil
}

// After returns the catalog that the edition makes of the one before it.
func (e *Edition) After(before *catalog.Catalog) (*catalog.Catalog, error) {
	relations := map[plan.RelationID]*catalog.Relation{}
	for _, r := range before.All() {
		if !slices.Contains(e.Dropped, r.ID) {
			relations[r.ID] = r
		}
	}
	for _, encoded := range e.Changed {
		r, err := decodeRelation(encoded)
		if err != nil {
			return nil, err
		}
		relations[r.ID] = r
	}
	return catalog.New(slices.Collect(maps.Values(relations))...).WithSchemas(e.Schemas).WithFunctions(e.Functions).WithAccess(e.Access), nil
}
