// Package parquet writes rows as Parquet files. It is not part of weir's public API.
//
// Arrow's library encodes the pages and the footer. Its layer for Arrow's arrays is not used:
// that links in gRPC, allocates for each batch, and cannot say how much it holds.
package parquet

import (
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
)

const (
	// pageBytes is where a page ends, and where a column gives up its dictionary.
	pageBytes = 128 << 10
	// encoderBytes is what the library takes to encode one column: a page in each of its
	// forms, and a dictionary with its hash table and its indices.
	encoderBytes = 16 * pageBytes
	// statisticBytes is the longest least or greatest value that is recorded.
	statisticBytes = 128
	// chunkBytes is what the library keeps for the footer, of each column of each row group.
	chunkBytes = 1 << 10
)

var properties = parquet.NewWriterProperties(
	parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDataPageSize(pageBytes),
	parquet.WithDictionaryPageSizeLimit(pageBytes), parquet.WithMaxStatsSize(statisticBytes),
)

// Writer writes one file after another. It gathers a row group in buffers of its own, and
// has the library encode that a column at a time. After an error the next call is Discard.
type Writer struct {
	root    *schema.GroupNode
	columns []*shredder
	leaves  []*leaf

	file *file.Writer
	out  output
}

// output counts what is written, and keeps the first error, which the library may drop or panic on.
type output struct {
	to      io.Writer
	written int64
	err     error
}

func (o *output) Write(p []byte) (int, error) {
	if o.written += int64(len(p)); o.err == nil {
		_, o.err = o.to.Write(p)
	}
	return len(p), nil
}

// NewWriter returns a writer of these columns.
func NewWriter(columns []catalog.Column) (_ *Writer, err error) {
	w := &Writer{columns: make([]*shredder, len(columns))}
	fields := make(schema.FieldList, len(columns))
	for i, c := range columns {
		if fields[i], w.columns[i], err = w.define(c.Name, c.Type, c.Modifier, optional, 0); err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	w.root, err = schema.NewGroupNode("schema", required, fields, noID)
	return w, err
}

// Begin starts a file.
func (w *Writer) Begin(out io.Writer) {
	w.out = output{to: out}
	w.file = file.NewParquetWriter(&w.out, w.root, file.WithWriterProps(properties))
}

// Add adds rows to the row group.
func (w *Writer) Add(b *batch.Batch) error {
	for i, s := range w.columns {
		for row := range b.Len() {
			if err := s.shred(b.Columns[i].Element(row), 0, 0); err != nil {
				return fmt.Errorf("column %q: %w", w.root.Field(i).Name(), err)
			}
		}
	}
	return nil
}

// Gathered returns the bytes of the row group, before they are encoded.
func (w *Writer) Gathered() (bytes int64) {
	for _, l := range w.leaves {
		bytes += int64(l.size())
	}
	return bytes
}

// Written returns the bytes of the file so far.
func (w *Writer) Written() int64 { return w.out.written }

// Footer estimates the memory that only the end of the file frees.
func (w *Writer) Footer() int64 {
	if w.file == nil {
		return 0
	}
	return int64(w.file.NumRowGroups() * len(w.leaves) * chunkBytes)
}

// Capacity estimates the memory that the writer holds, with what a Flush would add.
func (w *Writer) Capacity() int64 {
	held, largest := 0, 0
	for _, l := range w.leaves {
		held, largest = held+l.capacity(), max(largest, l.size())
	}
	return w.Footer() + int64(held+min(8*largest, encoderBytes))
}

// Flush ends the row group, if it has rows.
func (w *Writer) Flush() error {
	if w.Gathered() == 0 {
		return nil
	}
	group := w.file.AppendRowGroup()
	for _, l := range w.leaves {
		column, err := group.NextColumn()
		if err == nil {
			err = l.writeTo(column)
		}
		if err != nil {
			return err
		}
	}
	err := group.Close()
	for _, l := range w.leaves {
		l.reset()
	}
	return cmp.Or(w.out.err, err)
}

// Release frees the buffers, with any rows that have not been flushed.
func (w *Writer) Release() {
	for _, l := range w.leaves {
		l.release()
	}
}

// End completes the file.
func (w *Writer) End() error {
	defer w.Discard()
	if err := w.Flush(); err != nil {
		return err
	}
	err := w.file.Close()
	return cmp.Or(w.out.err, err)
}

// Discard forgets the file, and frees all memory.
func (w *Writer) Discard() {
	w.Release()
	w.file, w.out = nil, output{}
}
