// Package csv decodes records that each hold one line of CSV. It is not part of weir's
// public API.
//
// Package delimited reads a stream as PostgreSQL's COPY does, where a quote anywhere in a
// field opens a quotation. Here the record's end is known, so a quote counts only at the
// start of a field, as it does for the spreadsheets and libraries that write such lines.
package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/operators/format/json"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Decoder reads a field for each column, in their order.
type Decoder struct {
	Options
	columns []catalog.Column
	// target has, for each column, its index in Decode's into, or -1 if it is passed over.
	target []int
	// least is the number of fields that a record must have. Later columns have defaults.
	least int

	fields   []field
	unquoted []byte
	scratch  fill.Scratch
}

// Options are those of ENCODE CSV.
type Options struct {
	delimiter []byte
	null      string
	headers   bool
	strings   *json.Options
}

type field struct {
	text   []byte
	quoted bool
}

// ReadOptions takes them from a clause, beside JSON's for timestamps.
func ReadOptions(list *option.List) Options {
	o := Options{delimiter: []byte(","), headers: !list.Bool(false, "without_header"), strings: json.ReadOptions(list)}
	o.null, _ = list.Verbatim("null")
	if value, given := list.Verbatim("delimiter"); value == `\t` {
		o.delimiter = []byte("\t")
	} else if utf8.RuneCountInString(value) == 1 && !strings.ContainsAny(value, "\"\r\n") {
		o.delimiter = []byte(value)
	} else if given {
		list.Refuse("delimiter", value, "Give one character, other than a quote or the end of a line.")
	}
	return o
}

// NewDecoder returns a decoder for the columns. Those whose indexes are in passed have a
// field but are not read, and Decode's into leaves them out.
func NewDecoder(columns []catalog.Column, passed []int, options Options) *Decoder {
	d, read := &Decoder{Options: options, columns: columns, target: slices.Repeat([]int{-1}, len(columns))}, 0
	for i := range columns {
		if !slices.Contains(passed, i) {
			d.target[i] = read
			read++
		}
		if !fill.HasDefault(&columns[i]) {
			d.least = i + 1
		}
	}
	return d
}

// NewKeyDecoder is NewDecoder for keys, none of which is a header.
func NewKeyDecoder(columns []catalog.Column, options Options) *Decoder {
	options.headers = false
	return NewDecoder(columns, nil, options)
}

func malformed(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...)
}

// Decode implements format.Decoder.
func (d *Decoder) Decode(record []byte, into []*batch.Column) error {
	if record == nil {
		return fill.ErrTombstone
	}
	err := d.split(bytes.TrimRight(bytes.TrimPrefix(record, []byte("\uFEFF")), "\r\n"))
	if err == nil && d.headers {
		err = d.checkHeader()
	}
	if err == nil {
		err = d.appendRow(into)
	}
	if clear(d.fields); cap(d.unquoted) > fill.MaxRetained {
		d.unquoted = nil
	}
	return err
}

// split finds the fields. Those beyond the columns must be empty, as after a last delimiter.
func (d *Decoder) split(line []byte) error {
	switch d.fields, d.unquoted = d.fields[:0], d.unquoted[:0]; {
	case len(line) == 0:
		return malformed("the record is empty")
	case bytes.HasPrefix(line, []byte{0xff, 0xfe}) || bytes.HasPrefix(line, []byte{0xfe, 0xff}):
		return malformed("the record is not UTF-8: it looks like UTF-16")
	}
	count, extra := 0, false
	for rest, more := line, true; more; count++ {
		f, after, err := d.cut(rest)
		if err != nil {
			return d.inField(count, err)
		}
		if rest, more = bytes.CutPrefix(after, d.delimiter); count < len(d.columns) {
			d.fields = append(d.fields, f)
		} else {
			extra = extra || len(f.text) > 0
		}
	}
	if extra || count < d.least {
		return d.wrongCount(line, count)
	}
	return nil
}

func (d *Decoder) wrongCount(line []byte, count int) error {
	for _, other := range []string{",", ";", "\t", "|"} {
		if other != string(d.delimiter) && len(d.columns) > 1 && bytes.Count(line, []byte(other)) == len(d.columns)-1 {
			return malformed("the record has %d of %d fields: its delimiter seems to be %q", count, len(d.columns), other)
		}
	}
	if count < d.least {
		return malformed("the record has %d of %d fields, and ends before %q", count, len(d.columns), d.columns[count].Name)
	}
	return malformed("the record has %d fields for %d columns", count, len(d.columns))
}

func (d *Decoder) inField(i int, err error) error {
	if i < len(d.columns) {
		return fill.InField(d.columns[i].Name, err)
	}
	return fmt.Errorf("field %d: %w", i+1, err)
}

var errLines = malformed("a line ends outside quotes, but a record holds one row")

// cut returns the first field of rest, and what follows it: nothing, or a delimiter and more.
func (d *Decoder) cut(rest []byte) (f field, after []byte, _ error) {
	inside, quoted := bytes.CutPrefix(d.skipSpaces(rest), []byte(`"`))
	if !quoted {
		end := bytes.Index(rest, d.delimiter)
		if end < 0 {
			end = len(rest)
		}
		if bytes.IndexByte(rest[:end], '\n') >= 0 || bytes.IndexByte(rest[:end], '\r') >= 0 {
			return f, nil, errLines
		}
		return field{text: rest[:end]}, rest[end:], nil
	}
	// If unquoted moves, the earlier fields keep the old one.
	for start := len(d.unquoted); ; inside = inside[1:] {
		part, remainder, closed := bytes.Cut(inside, []byte(`"`))
		if !closed {
			return f, nil, malformed("its quote is not closed")
		}
		if inside = remainder; bytes.HasPrefix(inside, []byte(`"`)) {
			d.unquoted = append(append(d.unquoted, part...), '"')
			continue
		}
		if len(d.unquoted) > start {
			d.unquoted = append(d.unquoted, part...)
			part = d.unquoted[start:]
		}
		switch after = d.skipSpaces(inside); {
		case len(after) == 0 || bytes.HasPrefix(after, d.delimiter):
			return field{text: part, quoted: true}, after, nil
		case after[0] == '\n' || after[0] == '\r':
			return f, nil, errLines
		}
		return f, nil, malformed("text follows its closing quote; within quotes, a quote is written twice")
	}
}

func (d *Decoder) skipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' && d.delimiter[0] != ' ' {
		text = text[1:]
	}
	return text
}

// checkHeader returns fill.ErrNoRow for a line of the columns' names. Records are read on
// their own and from any offset, so a header cannot give the order of the fields.
func (d *Decoder) checkHeader() error {
	ordered := true
	for i, f := range d.fields {
		names := func(c catalog.Column) bool { return spells(f.text, c.Name) }
		if !names(d.columns[i]) {
			if ordered = false; len(f.text) == 0 || f.text[0] < 'A' && f.text[0] != ' ' || !slices.ContainsFunc(d.columns, names) {
				return nil
			}
		}
	}
	if len(d.fields) == 0 || !ordered && slices.ContainsFunc(d.fields[1:], func(f field) bool { return bytes.Equal(f.text, d.fields[0].text) }) {
		return nil
	} else if ordered {
		return fill.ErrNoRow
	}
	return malformed("the record is a header with the columns in another order, but fields are read in the declared order")
}

// spells compares a heading with a name. Letter case aside, a space may stand for an underscore.
func spells(heading []byte, name string) bool {
	if heading = bytes.TrimSpace(heading); len(heading) != len(name) {
		return false
	}
	for i, c := range heading {
		if c != name[i] && (c != ' ' || name[i] != '_') && (c^0x20 != name[i] || (c|0x20)-'a' > 'z'-'a') {
			return false
		}
	}
	return true
}

func (d *Decoder) appendRow(into []*batch.Column) error {
	for i, at := range d.target {
		if at < 0 {
			continue
		}
		if err := d.appendField(i, into[at]); err != nil {
			fill.Retract(into[:at]...)
			return err
		}
	}
	return nil
}

func (d *Decoder) appendField(i int, c *batch.Column) (err error) {
	declared := &d.columns[i]
	if i >= len(d.fields) {
		return fill.Absent(declared, c)
	}
	f, buffer := d.fields[i], d.scratch.Buffer(c)
	var out []byte
	switch trimmed := bytes.TrimSpace(f.text); {
	case !f.quoted && string(f.text) == d.null:
		return fill.Null(declared, c)
	case declared.Type.IsText():
		out, err = types.Text.ParseText(buffer, f.text)
	case len(trimmed) == 0 && (declared.Type != types.Bytea || !f.quoted), !f.quoted && string(trimmed) == d.null:
		return fill.Null(declared, c)
	case declared.Type == types.Date && len(trimmed) != len("20240102") && len(bytes.Trim(trimmed, "0123456789")) == 0:
		err = sqlerr.New(sqlerr.InvalidDatetimeFormat, "%.200s is ambiguous: spreadsheets count days from 1900, and programs from 1970", trimmed)
	default:
		out, err = d.strings.Parse(buffer, declared.Type, trimmed)
	}
	if err != nil {
		return fill.InField(declared.Name, err)
	}
	return d.scratch.Finish(declared, c, out, len(buffer))
}

// Capacity implements format.Decoder.
func (d *Decoder) Capacity() int { return cap(d.unquoted) + d.scratch.Capacity() }

// Release implements format.Decoder.
func (d *Decoder) Release() { d.unquoted, d.scratch = nil, fill.Scratch{} }
