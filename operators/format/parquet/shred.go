package parquet

import (
	"fmt"
	"unsafe"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"

	"github.com/weirdb/weir/sql/types"
)

// shredder deals the values of one type to its leaves, as Dremel does. Each leaf gets an
// entry for each value, and one for each NULL or empty list above it, with two levels:
//
//	definition  how many of the optional and repeated fields on its path are present
//	repetition  the depth of the list in which it starts a new element, or 0 for a new row
type shredder struct {
	optional bool
	// repetition is the depth of a list or a map, and 0 for other types.
	repetition int16
	parts      []*shredder
	leaves     []*leaf
}

func (s *shredder) shred(e types.Element, definition, repetition int16) error {
	if s.optional && !e.Null {
		definition++
	}
	if e.Null || s.repetition > 0 && len(e.Raw) == 0 {
		for _, l := range s.leaves {
			l.mark(definition, repetition)
		}
		return nil
	}
	if s.parts == nil {
		s.leaves[0].mark(definition, repetition)
		return s.leaves[0].add(e.Raw)
	}
	if s.repetition > 0 {
		definition++
	}
	for rest := types.List(e.Raw); len(rest) > 0; repetition = s.repetition {
		for _, part := range s.parts {
			if err := part.shred(rest.Next(), definition, repetition); err != nil {
				return err
			}
		}
	}
	return nil
}

// leaf holds one column of a row group.
type leaf struct {
	scalar
	// nested is set within a list or a map. Only then are there repetitions.
	nested                   bool
	definitions, repetitions []int16
	data                     []byte
	// ends has the end in data of each array of bytes.
	ends []uint32
}

func (l *leaf) mark(definition, repetition int16) {
	if l.definitions = append(l.definitions, definition); l.nested {
		l.repetitions = append(l.repetitions, repetition)
	}
}

func (l *leaf) add(raw []byte) (err error) {
	l.data, err = l.convert(l.data, raw)
	if l.physical == parquet.Types.ByteArray || l.physical == parquet.Types.FixedLenByteArray {
		l.ends = append(l.ends, uint32(len(l.data)))
	}
	return err
}

func (l *leaf) size() int {
	return 2*(len(l.definitions)+len(l.repetitions)) + len(l.data) + 4*len(l.ends)
}

func (l *leaf) capacity() int {
	return 2*(cap(l.definitions)+cap(l.repetitions)) + cap(l.data) + 4*cap(l.ends)
}

func (l *leaf) reset() {
	l.definitions, l.repetitions, l.data, l.ends = l.definitions[:0], l.repetitions[:0], l.data[:0], l.ends[:0]
}

func (l *leaf) release() { *l = leaf{scalar: l.scalar, nested: l.nested} }

// writeTo writes the column, and keeps data as it is, since the statistics point into it.
func (l *leaf) writeTo(column file.ColumnChunkWriter) (err error) {
	switch c := column.(type) {
	case *file.BooleanColumnChunkWriter:
		_, err = c.WriteBatch(view[bool](l.data), l.definitions, l.repetitions)
	case *file.Int32ColumnChunkWriter:
		_, err = c.WriteBatch(view[int32](l.data), l.definitions, l.repetitions)
	case *file.Int64ColumnChunkWriter:
		_, err = c.WriteBatch(view[int64](l.data), l.definitions, l.repetitions)
	case *file.Float32ColumnChunkWriter:
		_, err = c.WriteBatch(view[float32](l.data), l.definitions, l.repetitions)
	case *file.Float64ColumnChunkWriter:
		_, err = c.WriteBatch(view[float64](l.data), l.definitions, l.repetitions)
	case *file.ByteArrayColumnChunkWriter:
		err = writeArrays(l, c.Descr().MaxDefinitionLevel(), c.WriteBatch)
	case *file.FixedLenByteArrayColumnChunkWriter:
		err = writeArrays(l, c.Descr().MaxDefinitionLevel(), c.WriteBatch)
	default:
		err = fmt.Errorf("no leaf is of type %s", column.Type())
	}
	return err
}

func view[T types.Fixed](data []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(zero)))
}

// writeArrays passes the values a few at a time, since a slice takes more memory than most
// strings do, and since a page can end only between two calls.
func writeArrays[T ~[]byte](l *leaf, present int16, write func(values []T, definitions, repetitions []int16) (int64, error)) error {
	const entries = 256
	if l.data == nil {
		l.data = []byte{} // the statistics would take a nil for no value
	}
	values, start, ends := make([]T, 0, entries), uint32(0), l.ends
	for from, to := 0, 0; from < len(l.definitions); from = to {
		values = values[:0]
		for first := start; to < len(l.definitions) && to-from < entries && start-first < pageBytes; to++ {
			if l.definitions[to] == present {
				values, start, ends = append(values, T(l.data[start:ends[0]])), ends[0], ends[1:]
			}
		}
		var repetitions []int16
		if l.nested {
			repetitions = l.repetitions[from:to]
		}
		if _, err := write(values, l.definitions[from:to], repetitions); err != nil {
			return err
		}
	}
	return nil
}
