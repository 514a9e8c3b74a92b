package session

import (
	"context"
	"weak"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

// A lookup holds about lookupBytes, columnBytes for each column of its relation, of its key and of its
// result, and so many copies of the longest key that it has read, in buffers that have room to grow.
const (
	lookupBytes = 1024
	columnBytes = 96
	keyCopies   = 8
)

// lookupKey names a session too, since a lookup stands for its user's rights and serves one goroutine.
type lookupKey struct {
	session string
	text    text
}

// lookup is what a prepared statement that reads one row by its key remembers of its last binding.
// Binding and planning it again would take several times as long as the read.
type lookup struct {
	// reader holds while these are the same, and the catalog has the rights in it. Each
	// lookup may have seen another catalog, so it must not keep that alive.
	reader     *operators.KeyReader
	catalog    weak.Pointer[catalog.Catalog]
	searchPath string

	fields []types.Field
	// params has the parameter for each column of the key, and types what those were.
	params []int
	types  []types.Type

	// size leaves out the buffers, which have grown for a key of longestKey bytes.
	size, longestKey int
}

// remember follows the binding of a query.
func (s statement) remember(c *catalog.Catalog, q *stmt.Query, params []types.Value) {
	if s.parsed != nil || q.Lookup == nil || q.Lookup.Relation.Suspended != "" {
		return
	}
	l := &lookup{catalog: weak.Make(c), searchPath: s.values[searchPath], fields: q.Fields, params: q.Lookup.Params}
	for _, p := range l.params {
		l.types = append(l.types, params[p].Type)
	}
	l.size = lookupBytes + len(s.text.sql) + len(l.searchPath) + columnBytes*(len(q.Lookup.Relation.Columns)+len(l.params)+len(l.fields))
	if l.reader = operators.NewKeyReader(q.Lookup.Relation, q.Lookup.Columns, l.types); l.reader != nil {
		s.keepLookup(l)
	}
}

func (s statement) keepLookup(l *lookup) {
	s.lookups.put(lookupKey{s.name, s.text}, l, l.size+keyCopies*l.longestKey)
}

// lookUp runs the statement as it is remembered. It returns no result if it has to be bound:
// also within a transaction, which may have writes, and where staleness is bounded.
func (s statement) lookUp(ctx context.Context, v *database.Version, params []types.Value) (pgwire.Result, error) {
	if s.parsed != nil || len(params) == 0 || s.block != nil || s.values[maxStaleness] != "0" {
		return nil, nil
	}
	l := s.lookups.get(lookupKey{s.name, s.text})
	if l == nil || l.catalog.Value() != v.Catalog || l.searchPath != s.values[searchPath] {
		return nil, nil
	}
	key, length := make([]types.Value, len(l.params)), 0
	for i, p := range l.params {
		if key[i] = params[p]; key[i].Type != l.types[i] {
			return nil, nil
		}
		length += len(key[i].Raw)
	}
	if length > l.longestKey {
		l.longestKey = length
		s.keepLookup(l)
	}
	row, err := l.reader.Read(v.Snapshot.Within(ctx), key)
	if err != nil {
		return nil, err
	}
	if row != nil {
		s.db.RowsRead.Add(1)
	}
	return &found{l.fields, row}, nil
}

// found is the result of a lookup.
type found struct {
	fields []types.Field
	row    *batch.Batch // nil if there is none, or once it has been taken
}

func (f *found) Fields() []types.Field { return f.fields }
func (*found) Tag() string             { return "SELECT" }
func (*found) Close()                  {}

func (f *found) Next() (row *batch.Batch, _ error) {
	row, f.row = f.row, nil
	return row, nil
}
