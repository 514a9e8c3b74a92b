package operators

import (
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// Layout is how a relation is stored, seen from batches that hold some of its
// columns, the key among them. A row's key is its vnode and its key columns; its
// value is all its columns, since a key cannot be decoded.
type Layout struct {
	Rows codec.Rows

	types  []types.Type
	hasher *codec.Hasher
	keys   codec.Keys
	hashes []uint64
	key    storage.Key
}

// NewLayout returns the layout of r, for batches of the listed columns.
func NewLayout(r *catalog.Relation, columns []int) *Layout {
	l := &Layout{hasher: codec.NewHasher(Positions(r.Distribution, columns))}
	l.Rows, l.types = rowsOf(r, columns)
	order := r.KeyOrder()
	for i, at := range Positions(r.Key, columns) {
		order[i].Column = at
	}
	l.keys = codec.NewOrderedKeys(l.types, order)
	return l
}

// rowsOf returns the codec and the types of some columns of r.
func rowsOf(r *catalog.Relation, columns []int) (codec.Rows, []types.Type) {
	fields, of := make([]codec.Field, len(columns)), make([]types.Type, len(columns))
	for i, c := range columns {
		of[i] = r.Columns[c].Type
		fields[i] = codec.Field{ID: r.Columns[c].ID, Column: i, Type: of[i], Missing: r.Columns[c].Missing}
		for _, change := range r.Columns[c].Retypings {
			fields[i].Former = append(fields[i].Former, codec.Former{ID: fields[i].ID, Type: change.From})
			fields[i].ID = change.StoredAs
		}
	}
	return codec.NewRows(fields), of
}

// Positions returns where in columns each of wanted is.
func Positions(wanted, columns []int) []int {
	positions := make([]int, len(wanted))
	for i, c := range wanted {
		positions[i] = slices.Index(columns, c)
	}
	return positions
}

// Prepare readies KeyOf for the rows of b.
func (l *Layout) Prepare(b *batch.Batch) { l.hashes = l.hasher.Hash(b) }

// KeyOf returns a row's key, valid until the next call.
func (l *Layout) KeyOf(b *batch.Batch, row int) storage.Key {
	l.key = l.keys.Append(l.key.Start(storage.VnodeOf(l.hashes[row])), b, row)
	return l.key
}
