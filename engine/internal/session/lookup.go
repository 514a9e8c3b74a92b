package session

import (
	"context"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

// lookup is what a statement that reads one row by its key remembers of its last binding.
// Binding and planning it again would take several times as long as the read.
type lookup struct {
	// reader is nil unless the statement is one. It holds while these are the same, and the
	// catalog has the rights in it.
	reader     *operators.KeyReader
	catalog    *catalog.Catalog
	searchPath string

	fields []types.Field
	// params has the parameter for each column of the key, and types what those were.
	params []int
	types  []types.Type
}

// remember follows the binding of a query.
func (s statement) remember(c *catalog.Catalog, q *stmt.Query, params []types.Value) {
	l := s.lookup
	if *l = (lookup{}); q.Lookup == nil || q.Lookup.Relation.Suspended != "" {
		return
	}
	*l = lookup{catalog: c, searchPath: s.values[searchPath], fields: q.Fields, params: q.Lookup.Params}
	for _, p := range l.params {
		l.types = append(l.types, params[p].Type)
	}
	l.reader = operators.NewKeyReader(q.Lookup.Relation, q.Lookup.Columns, l.types)
}

// lookUp runs the statement as it is remembered. It returns no result if it has to be bound:
// also within a transaction, which may have writes, and where staleness is bounded.
func (s statement) lookUp(ctx context.Context, v *database.Version, params []types.Value) (pgwire.Result, error) {
	l := s.lookup
	if l.reader == nil || l.catalog != v.Catalog || l.searchPath != s.values[searchPath] || s.block != nil || s.values[maxStaleness] != "0" {
		return nil, nil
	}
	key := make([]types.Value, len(l.params))
	for i, p := range l.params {
		if key[i] = params[p]; key[i].Type != l.types[i] {
			return nil, nil
		}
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
