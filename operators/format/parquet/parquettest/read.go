// Package parquettest reads Parquet files for tests, with Arrow's reader. It is not part of
// weir's public API.
package parquettest

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
)

// Entry is a value with its levels. The value is nil unless it is fully defined.
type Entry struct {
	Repetition, Definition int16
	Value                  any
}

// Column is a leaf of a file's schema, over all its row groups.
type Column struct {
	Path, Type string
	Entries    []Entry
}

// Read returns the columns of a file, and how many row groups it has.
func Read(t testing.TB, content []byte) (columns []Column, groups int) {
	t.Helper()
	r, err := file.NewParquetReader(bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for i := range r.MetaData().Schema.NumColumns() {
		leaf := r.MetaData().Schema.Column(i)
		c := Column{Path: leaf.Path(), Type: fmt.Sprint(leaf.PhysicalType(), " ", leaf.LogicalType())}
		for g := range r.NumRowGroups() {
			chunk, err := r.RowGroup(g).Column(i)
			if err == nil {
				c.Entries, err = appendChunk(c.Entries, chunk)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		columns = append(columns, c)
	}
	return columns, r.NumRowGroups()
}

func appendChunk(dst []Entry, chunk file.ColumnChunkReader) ([]Entry, error) {
	switch c := chunk.(type) {
	case *file.BooleanColumnChunkReader:
		return appendEntries(dst, c, c.ReadBatch)
	case *file.Int32ColumnChunkReader:
		return appendEntries(dst, c, c.ReadBatch)
	case *file.Int64ColumnChunkReader:
		return appendEntries(dst, c, c.ReadBatch)
	case *file.Float32ColumnChunkReader:
		return appendEntries(dst, c, c.ReadBatch)
	case *file.Float64ColumnChunkReader:
		return appendEntries(dst, c, c.ReadBatch)
	case *file.ByteArrayColumnChunkReader:
		return appendEntries(dst, c, c.ReadBatch)
	case *file.FixedLenByteArrayColumnChunkReader:
		return appendEntries(dst, c, c.ReadBatch)
	}
	return dst, fmt.Errorf("a column is of type %s", chunk.Type())
}

// appendEntries reads one entry at a time, since an array of bytes lasts only as long as its page.
func appendEntries[T any](dst []Entry, c file.ColumnChunkReader, read func(int64, []T, []int16, []int16) (int64, int, error)) ([]Entry, error) {
	value, definition, repetition := make([]T, 1), make([]int16, 1), make([]int16, 1)
	for c.HasNext() {
		_, values, err := read(1, value, definition, repetition)
		if err != nil {
			return dst, err
		}
		e := Entry{Repetition: repetition[0], Definition: definition[0]}
		if values > 0 {
			switch v := any(value[0]).(type) {
			case parquet.ByteArray:
				e.Value = string(v)
			case parquet.FixedLenByteArray:
				e.Value = fmt.Sprintf("%x", []byte(v))
			default:
				e.Value = v
			}
		}
		dst = append(dst, e)
	}
	return dst, c.Err()
}
