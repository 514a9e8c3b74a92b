package operators

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// ScanSnapshot emits a relation's committed rows, as a query's Scan node asks. A write
// runs on a later snapshot than it was planned for, and does without an index that has
// been dropped or suspended since.
func ScanSnapshot(env Env, snapshot storage.Reader, c *catalog.Catalog, op *plan.Scan, out Output) error {
	r, s := c.Relation(op.Relation), &snapshotScan{snapshot, env.Interrupted}
	if op.Seek == nil || op.Seek.Index == 0 {
		return s.read(r, op.Columns, op.Seek, out)
	}
	switch index := c.Relation(op.Seek.Index); {
	case index == nil || !index.Current():
		return s.read(r, op.Columns, nil, out)
	case op.Seek.Lookup:
		return s.lookUp(r, index, op, out)
	default:
		return s.read(index, index.Covering(op.Columns), op.Seek, out)
	}
}

// scanBytes keeps the batches of a query's scan small, for any number may run at once.
const scanBytes = 16 << 10

func drainScanned(b *batch.Batch, out Output) error {
	if b.Len() < batch.MaxRows && b.Size() < scanBytes {
		return nil
	}
	return Drain(b, out)
}

type snapshotScan struct {
	snapshot    storage.Reader
	interrupted func() error
}

// read emits some columns of the rows that a seek, which may be nil, picks from r's key.
func (s *snapshotScan) read(r *catalog.Relation, columns []int, seek *plan.Seek, out Output) error {
	cursor, err := s.snapshot.Scan(r.Rows, nil)
	if err != nil {
		return err
	}
	defer cursor.Close()
	rows, of := rowsOf(r, columns)
	b := batch.New(of)
	readUntil := func(end storage.Key) error {
		for cursor.Next() && (end == nil || bytes.Compare(cursor.Key(), end) < 0) {
			if err := rows.DecodeRow(batch.Insert, cursor.Value(), b); err != nil {
				return err
			}
			if err := drainScanned(b, out); err != nil {
				return err
			}
		}
		return cursor.Err()
	}
	if seek == nil {
		err = readUntil(nil)
	} else {
		err = s.eachSpan(r, seek, func(prefix, from, end storage.Key) error {
			cursor.Seek(prefix, from)
			return readUntil(end)
		})
	}
	if err != nil {
		return err
	}
	return Drain(b, out)
}

// eachSpan visits the stretches of keys that a seek picks, each once. A stretch lies
// within prefix, starts at from and stops short of end, unless that is nil.
func (s *snapshotScan) eachSpan(r *catalog.Relation, seek *plan.Seek, visit func(prefix, from, end storage.Key) error) error {
	var low, high []byte
	if seek.Low != nil || seek.High != nil {
		term := r.KeyOrder()[len(seek.Equal)]
		low, high = codec.NewOrderedKeys(r.Types(), []plan.SortKey{term}).Range(seek.Low, seek.High)
	}
	var prefix, from, end storage.Key
	for _, p := range prefixes(r, seek.Equal) {
		if err := s.interrupted(); err != nil {
			return err
		}
		for v := range p.vnodes.All() {
			prefix = append(prefix.Start(v), p.parts...)
			if from = append(append(from[:0], prefix...), low...); high != nil {
				end = append(append(end[:0], prefix...), high...)
			}
			if err := visit(prefix, from, end); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyPrefix is the leading parts of some keys, and the vnodes that may hold those.
type keyPrefix struct {
	parts  []byte
	vnodes storage.Vnodes
}

// prefixes returns one for each distinct combination of values of r's leading key columns.
func prefixes(r *catalog.Relation, equal [][]types.Value) []keyPrefix {
	combinations := [][]types.Value{nil}
	order, of := r.KeyOrder()[:len(equal)], make([]types.Type, len(equal))
	for i, values := range equal {
		of[i], order[i].Column = r.Columns[r.Key[i]].Type, i
		var longer [][]types.Value
		for _, c := range combinations {
			for _, v := range values {
				longer = append(longer, append(slices.Clip(c), v))
			}
		}
		combinations = longer
	}
	given := Positions(r.Distribution, r.Key[:len(equal)])
	row, keys, hasher := batch.New(of), codec.NewOrderedKeys(of, order), codec.NewHasher(given)
	all := make([]keyPrefix, len(combinations))
	for i, values := range combinations {
		row.Reset()
		row.AppendValues(batch.Insert, values...)
		if all[i] = (keyPrefix{keys.Append(nil, row, 0), storage.AllVnodes}); !slices.Contains(given, -1) {
			all[i].vnodes = 1 << storage.VnodeOf(hasher.Hash(row)[0])
			hasher.Release()
		}
	}
	slices.SortFunc(all, func(a, b keyPrefix) int { return bytes.Compare(a.parts, b.parts) })
	return slices.CompactFunc(all, func(a, b keyPrefix) bool { return bytes.Equal(a.parts, b.parts) })
}

// lookUp reads keys from an index, and their rows from the indexed relation.
func (s *snapshotScan) lookUp(r, index *catalog.Relation, op *plan.Scan, out Output) error {
	cursor, err := s.snapshot.Scan(r.Rows, nil)
	if err != nil {
		return err
	}
	defer cursor.Close()
	layout := NewLayout(r, r.Key)
	rows, of := rowsOf(r, op.Columns)
	b := batch.New(of)
	return s.read(index, index.Covering(r.Key), op.Seek, OutputFunc(func(keys *batch.Batch) error {
		layout.Prepare(keys)
		for row := range keys.Ops {
			if key := layout.KeyOf(keys, row); !cursor.Seek(key, key).Next() {
				return cmp.Or[error](cursor.Err(), sqlerr.New(sqlerr.DataCorrupted, "index %q has a row that %s %q lacks", index.Name, r.Kind, r.Name).
					WithHint("REINDEX builds it anew."))
			}
			if err := rows.DecodeRow(batch.Insert, cursor.Value(), b); err != nil {
				return err
			}
			if err := drainScanned(b, out); err != nil {
				return err
			}
		}
		return Drain(b, out)
	}))
}
