package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// unmet is the fate of a dead letter whose keys no later record has.
const unmet = -1

// sieve holds the rows of replayed dead letters, until a later record of the partition with
// the same primary key takes them out. Its state is temporary:
//
//	rows:   partition | primary key  ->  sized letter's key | op | row
//	fates:  the letter's key         ->  the offset that met it, or unmet
type sieve struct {
	shard       *storage.Shard
	rows, fates *storage.Table
	// holds counts the rows, by partition.
	holds map[int32]int
	// overwrites is set if a later record leaves nothing of an earlier one in the table.
	overwrites bool

	columns    []int
	keys       codec.Keys
	codec      codec.Rows
	key, value []byte
}

func newSieve(r *catalog.Relation, shard *storage.Shard) *sieve {
	return &sieve{
		shard: shard, rows: shard.Table(1), fates: shard.Table(2), holds: map[int32]int{}, overwrites: r.Overwrites() && !r.Upsert.Follows,
		columns: r.Key, keys: codec.NewKeys(r.Types(), r.Key), codec: codec.WholeRows(r.Types()),
	}
}

// pass takes the rows of a record, which are those of b from first on.
func (s *sieve) pass(partition int32, b *batch.Batch, first int, letter storage.Key, offset int64, isLetter bool) (err error) {
	if slices.ContainsFunc(s.columns, func(c int) bool { return first < b.Len() && b.Columns[c].IsNull(first) }) {
		return s.meetAll(partition, offset) // it empties the table, which no replay should do
	}
	if isLetter {
		err = s.fates.Put(letter, binary.AppendVarint(nil, unmet))
	}
	for row := first; row < b.Len() && err == nil; row++ {
		s.key = s.keys.Append(append(s.key[:0], letterPrefix(partition)...), b, row)
		if err = s.meet(partition, s.key, offset); err == nil && isLetter {
			s.value = s.codec.Append(append(codec.AppendSized(s.value[:0], letter), byte(b.Ops[row])), b.Columns, row)
			s.holds[partition]++
			err = s.rows.Put(s.key, s.value)
		}
	}
	return err
}

func (s *sieve) meet(partition int32, key storage.Key, offset int64) error {
	stored, found, err := s.rows.Get(key)
	if !found {
		return err
	}
	s.holds[partition]--
	in := codec.NewReader(stored)
	letter := bytes.Clone(in.Sized())
	return errors.Join(s.fates.Put(letter, binary.AppendVarint(nil, offset)), s.rows.Delete(key))
}

func (s *sieve) meetAll(partition int32, offset int64) error {
	held := s.rows.Scan(letterPrefix(partition))
	for held.Next() {
		s.key = append(s.key[:0], held.Key()...)
		if err := s.meet(partition, s.key, offset); err != nil {
			return err
		}
	}
	return held.Err()
}

// drain adds a partition's rows to a batch, with a call of added after each, and then tells
// the fate of each letter.
func (s *sieve) drain(partition int32, into *batch.Batch, added func() error, settle func(letter []byte, met int64) error) error {
	rows := s.rows.Scan(letterPrefix(partition))
	for rows.Next() {
		in := codec.NewReader(rows.Value())
		in.Sized()
		if err := s.codec.DecodeRow(batch.Op(in.Uint()), in.Rest(), into); err != nil {
			return err
		}
		if err := added(); err != nil {
			return err
		}
	}
	fates := s.fates.Scan(letterPrefix(partition))
	for rows.Err() == nil && fates.Next() {
		met, _ := binary.Varint(fates.Value())
		if err := settle(fates.Key(), met); err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), fates.Err())
}

func (s *sieve) close() { s.shard.Close() }
