package operators

import (
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// KeyReader reads single rows of a relation by their keys. It serves one goroutine.
type KeyReader struct {
	relation *catalog.Relation
	layout   *Layout
	key      *batch.Batch
	// rows decodes each column once, and shown has the place of each that was asked for.
	rows  codec.Rows
	types []types.Type
	shown []int
}

// NewKeyReader returns a reader of some columns, given keys of some types. It returns nil
// unless those are stored as the key's own types are.
func NewKeyReader(r *catalog.Relation, columns []int, keyTypes []types.Type) *KeyReader {
	integers := []types.Type{types.Int16, types.Int32, types.Int64}
	for i, c := range r.Key {
		if own := r.Columns[c].Type; keyTypes[i] != own && (!slices.Contains(integers, own) || !slices.Contains(integers, keyTypes[i])) {
			return nil
		}
	}
	read := slices.Compact(slices.Sorted(slices.Values(columns)))
	k := &KeyReader{relation: r, layout: NewLayout(r, r.Key), key: batch.New(keyTypes), shown: Positions(columns, read)}
	k.rows, k.types = rowsOf(r, read)
	return k
}

// Read returns a batch of the row whose key equals the given one, or nil.
func (k *KeyReader) Read(from *storage.Snapshot, key []types.Value) (*batch.Batch, error) {
	if slices.ContainsFunc(key, func(v types.Value) bool { return v.Null }) {
		return nil, nil
	}
	defer k.key.Reset()
	defer k.layout.hasher.Release()
	k.key.AppendValues(batch.Insert, key...)
	k.layout.Prepare(k.key)
	stored, found, err := from.Get(k.relation.Rows, k.layout.KeyOf(k.key, 0))
	if !found {
		return nil, err
	}
	row := batch.New(k.types)
	err = k.rows.DecodeRow(batch.Insert, stored, row)
	return new(batch.Batch).Select(row, k.shown), err
}
