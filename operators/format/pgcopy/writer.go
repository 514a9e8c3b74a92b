package pgcopy

import (
	"encoding/binary"
	"io"

	"golang.org/x/text/transform"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Writer writes the rows of a COPY TO, each in one Write, between Begin and End.
type Writer struct {
	*Format
	out     io.Writer
	encoder transform.Transformer
	// row holds what is yet to be written.
	row, value []byte
}

// NewWriter returns a Writer to out.
func (f *Format) NewWriter(out io.Writer) *Writer {
	w := &Writer{Format: f, out: out}
	if f.encoding != nil {
		w.encoder = f.encoding.NewEncoder()
	}
	return w
}

// Begin starts the data. The binary format's signature goes with the first row, where
// drivers look for it.
func (w *Writer) Begin() error {
	if w.Binary {
		w.row = binary.BigEndian.AppendUint64([]byte(signature), 0)
	}
	if !w.header {
		return nil
	}
	for i, c := range w.columns {
		w.row = w.dialect.Append(w.separate(i), []byte(c.Name), false)
	}
	return w.endLine()
}

// Write writes the leading columns of some rows.
func (w *Writer) Write(b *batch.Batch) error {
	write := w.writeRecord
	if w.Binary {
		write = w.writeTuple
	}
	for row := range b.Len() {
		if err := write(b.Columns, row); err != nil {
			return err
		}
	}
	return nil
}

// End ends the data.
func (w *Writer) End() error {
	if !w.Binary {
		return nil
	}
	return w.flush(append(w.row, 0xff, 0xff))
}

func (w *Writer) separate(column int) []byte {
	if column == 0 {
		return w.row
	}
	return append(w.row, w.dialect.Delimiter)
}

func (w *Writer) writeRecord(columns []*batch.Column, row int) (err error) {
	for i := range w.columns {
		if w.row = w.separate(i); columns[i].IsNull(row) {
			w.row = append(w.row, w.dialect.Null...)
			continue
		}
		if w.value, err = w.columns[i].zoned.Print(w.value[:0], columns[i].Raw(row)); err != nil {
			return err
		}
		w.row = w.dialect.Append(w.row, w.value, w.columns[i].forceQuote)
	}
	return w.endLine()
}

func (w *Writer) endLine() (err error) {
	if w.row = append(w.row, '\n'); w.encoder != nil {
		if w.value, _, err = transform.Append(w.encoder, w.value[:0], w.row); err != nil {
			return sqlerr.New(sqlerr.UntranslatableCharacter, "a character has no equivalent in encoding %q", w.encodingName).
				WithDetail("The row is %.200q.", w.row)
		}
		w.row, w.value = w.value, w.row
	}
	return w.flush(w.row)
}

func (w *Writer) writeTuple(columns []*batch.Column, row int) error {
	out := binary.BigEndian.AppendUint16(w.row, uint16(len(w.columns)))
	for i := range w.columns {
		c, at := columns[i], len(out)
		if out = append(out, 0xff, 0xff, 0xff, 0xff); c.IsNull(row) {
			continue
		}
		if err := c.Type().CheckBinary(c.Raw(row)); err != nil {
			return err
		}
		out = c.Type().AppendBinary(out, c.Raw(row))
		binary.BigEndian.PutUint32(out[at:], uint32(len(out)-at-4))
	}
	return w.flush(out)
}

func (w *Writer) flush(row []byte) error {
	w.row = row[:0]
	_, err := w.out.Write(row)
	return err
}
