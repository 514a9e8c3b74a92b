package pgcopy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirdb/weir/operators/format/delimited"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Reader reads the rows of a COPY FROM. It checks each value as its column declares.
type Reader struct {
	*Format
	table  string
	maxRow int
	notice func(sqlerr.Notice)
	// One of records and tuples is set.
	records *delimited.Reader
	tuples  *bufio.Reader

	begun bool
	// tuple counts those of the binary format, which has no lines.
	tuple       int
	wire, value []byte
}

// NewReader returns a Reader for a table, which refuses rows of more than maxRow bytes.
// A byte order mark overrides the format's encoding.
func (f *Format) NewReader(in io.Reader, table string, maxRow int, notice func(sqlerr.Notice)) *Reader {
	r := &Reader{Format: f, table: table, maxRow: maxRow, notice: notice}
	if f.Binary {
		r.tuples = bufio.NewReader(in)
		return r
	}
	var decoder transform.Transformer = transform.Nop
	if f.encoding != nil {
		decoder = f.encoding.NewDecoder()
	}
	r.records = delimited.NewReader(transform.NewReader(in, unicode.BOMOverride(decoder)), f.dialect, maxRow)
	return r
}

// Line returns the line on which the last row began, or in binary the row's number.
func (r *Reader) Line() int {
	if r.Binary {
		return r.tuple
	}
	return r.records.Line()
}

// Capacity returns the bytes that the buffers occupy.
func (r *Reader) Capacity() int {
	if r.Binary {
		return r.tuples.Size() + cap(r.wire) + cap(r.value)
	}
	return r.records.Capacity() + cap(r.value)
}

// Read appends a value to each of the leading columns. It returns io.EOF once it has read
// the whole stream. After any other error, which names its line, the columns are uneven.
func (r *Reader) Read(into []*batch.Column) error {
	read := r.readRecord
	if r.Binary {
		read = r.readTuple
	}
	err := read(into)
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	e := sqlerr.From(err)
	if e.Context == "" {
		e = e.WithContext("COPY %s, line %d", r.table, r.Line())
	}
	if !r.Binary && (e.Code == sqlerr.CharacterNotInRepertoire || bytes.IndexByte(r.records.Raw(), 0) >= 0) {
		e = e.WithHint("If the data is not UTF-8, give its encoding, as in ENCODING 'WIN1252' or 'UTF16LE'.")
	}
	return e
}

func malformed(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...)
}

func (r *Reader) readRecord(into []*batch.Column) error {
	if !r.begun && r.header {
		if err := r.readHeader(); err != nil {
			return err
		}
	}
	r.begun = true
	fields, err := r.records.Read()
	// An empty line is a row only of one column. Otherwise it holds nothing that could be lost.
	for err == nil && len(r.records.Raw()) == 0 && len(r.columns) > 1 {
		fields, err = r.records.Read()
	}
	if err == nil {
		err = r.checkCount(fields)
	}
	for i := 0; i < len(r.columns) && err == nil; i++ {
		c, f := &r.columns[i], fields[i]
		null := f.Null && !c.forceNotNull || !f.Null && c.forceNull && string(f.Text) == r.dialect.Null
		if !null {
			r.value, err = c.zoned.ParseText(r.value[:0], f.Text)
		}
		err = r.store(c, into[i], null, err)
	}
	return err
}

func (r *Reader) readHeader() error {
	fields, err := r.records.Read()
	if err != nil {
		return err
	}
	if !r.match {
		r.checkOrder(fields)
		return nil
	}
	if len(fields) != len(r.columns) {
		return r.explain(malformed("wrong number of fields in header line: got %d, expected %d", len(fields), len(r.columns)), fields)
	}
	for i, f := range fields {
		if name := r.columns[i].Name; string(f.Text) != name {
			return malformed("column name mismatch in header line field %d: got %.100q, expected %q", i+1, f.Text, name)
		}
	}
	return nil
}

// checkOrder warns of a header that has the name of a column in the place of another.
func (r *Reader) checkOrder(header []delimited.Field) {
	for i, f := range header[:min(len(header), len(r.columns))] {
		named := func(c column) bool { return c.Name == string(f.Text) }
		if !named(r.columns[i]) && slices.ContainsFunc(r.columns, named) {
			r.notice(sqlerr.Notice{
				Warning: true, Message: fmt.Sprintf("field %d of the header is %q, but goes to column %q", i+1, f.Text, r.columns[i].Name),
				Hint: "Fields go to columns by position. List the columns after the table, in the order of the data.",
			})
			return
		}
	}
}

func (r *Reader) checkCount(fields []delimited.Field) error {
	switch {
	case len(fields) < len(r.columns):
		return r.explain(malformed("missing data for column %q", r.columns[len(fields)].Name), fields)
	case len(fields) > len(r.columns):
		return r.explain(malformed("extra data after last expected column"), fields)
	}
	return nil
}

// explain says what a record with the wrong number of fields has, and what might split it well.
func (r *Reader) explain(e *sqlerr.Error, fields []delimited.Field) error {
	e = e.WithDetail("Split at %q, the line has %d fields, and there are %d columns.", r.dialect.Delimiter, len(fields), len(r.columns))
	for _, other := range []byte(",;\t|") {
		if other != r.dialect.Delimiter && len(r.columns) > 1 && bytes.Count(r.records.Raw(), []byte{other}) >= len(r.columns)-1 {
			return e.WithHint("Perhaps the data needs DELIMITER E%q, and FORMAT csv if it comes from a spreadsheet.", other)
		}
	}
	return e
}

// store appends NULL or the value in hand, unless parsing that has failed.
func (r *Reader) store(c *column, into *batch.Column, null bool, err error) error {
	switch {
	case null && c.NotNull:
		err = sqlerr.New(sqlerr.NotNullViolation, "null value in column %q of relation %q violates not-null constraint", c.Name, r.table)
	case null:
		into.AppendNull()
	case err == nil:
		var buffer []byte
		if buffer, err = c.Type.Fit(into.Buffer(), r.value, c.Modifier, false); err == nil {
			into.Finish(buffer)
		}
	}
	if err != nil {
		return sqlerr.From(err).WithContext("COPY %s, line %d, column %s", r.table, r.Line(), c.Name)
	}
	return nil
}

// take returns the next n bytes of the binary format.
func (r *Reader) take(n int) ([]byte, error) {
	r.wire = slices.Grow(r.wire[:0], n)[:n]
	_, err := io.ReadFull(r.tuples, r.wire)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = malformed("unexpected EOF in COPY data")
	}
	return r.wire, err
}

func (r *Reader) readSignature() error {
	start, err := r.take(len(signature) + 8)
	if err != nil {
		return err
	}
	const criticalFlags = 0xffff0000
	flags, extension := binary.BigEndian.Uint32(start[len(signature):]), binary.BigEndian.Uint32(start[len(signature)+4:])
	if string(start[:len(signature)]) != signature || flags&criticalFlags != 0 || int64(extension) > int64(r.maxRow) {
		return malformed("COPY file signature not recognized")
	}
	_, err = r.take(int(extension))
	return err
}

func (r *Reader) readTuple(into []*batch.Column) error {
	if !r.begun {
		if err := r.readSignature(); err != nil {
			return err
		}
	}
	r.begun = true
	if _, err := r.tuples.Peek(1); err != nil {
		return err // some drivers end without the trailer
	}
	r.tuple++
	wire, err := r.take(2)
	if err != nil {
		return err
	}
	switch count := int(int16(binary.BigEndian.Uint16(wire))); {
	case count == -1:
		if _, err := r.tuples.Peek(1); err != nil {
			return err
		}
		return malformed("received copy data after EOF marker")
	case count != len(r.columns):
		return malformed("row field count is %d, expected %d", count, len(r.columns))
	}
	for i, room := 0, r.maxRow; i < len(r.columns); i++ {
		size, err := r.readField(room)
		if err == nil && size >= 0 {
			r.value, err = r.columns[i].Type.ParseBinary(r.value[:0], r.wire)
		}
		if err := r.store(&r.columns[i], into[i], err == nil && size < 0, err); err != nil {
			return err
		}
		room -= max(size, 0)
	}
	return nil
}

// readField leaves a field's bytes in wire, and returns their number, or -1 for NULL.
func (r *Reader) readField(room int) (size int, err error) {
	wire, err := r.take(4)
	if err != nil {
		return 0, err
	}
	switch size = int(int32(binary.BigEndian.Uint32(wire))); {
	case size < -1:
		err = malformed("invalid field size")
	case size > room:
		err = sqlerr.New(sqlerr.ProgramLimitExceeded, "a row takes more than %d bytes", r.maxRow).WithHint("The limit grows with --memory.")
	case size >= 0:
		_, err = r.take(size)
	}
	return size, err
}
