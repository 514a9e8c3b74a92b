package delimited

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
)

// maxFields bounds a record, far above the columns that a relation can have.
const maxFields = 1 << 14

// Field is one value of a record.
type Field struct {
	// Text has no quotes or escapes left.
	Text []byte
	// Null is set if the field was written as the dialect's Null.
	Null bool
}

// Reader cuts a stream into records. A line ends in LF or CRLF, or in CR if the first
// does. The last needs no end.
type Reader struct {
	dialect   Dialect
	in        *bufio.Reader
	maxRecord int

	// line is where the last record began, and lines counts those that have ended.
	line, lines int
	// first is how the first record ended, by its last byte.
	first  byte
	raw    []byte
	fields []Field
	text   []byte
}

// NewReader returns a Reader that refuses a record of more than maxRecord bytes.
func NewReader(in io.Reader, d Dialect, maxRecord int) *Reader {
	return &Reader{dialect: d, in: bufio.NewReader(in), maxRecord: maxRecord}
}

// Line returns the number, from 1, of the line on which the last record began.
func (r *Reader) Line() int { return r.line }

// Raw returns the last record as it was written, without the end of its line.
func (r *Reader) Raw() []byte { return r.raw }

// Capacity returns the bytes that the buffers occupy.
func (r *Reader) Capacity() int {
	const fieldBytes = 32
	return r.in.Size() + cap(r.raw) + cap(r.text) + fieldBytes*cap(r.fields)
}

// Read returns the fields of a record, which last until the next call. It returns io.EOF
// only once it has read the whole stream.
func (r *Reader) Read() ([]Field, error) {
	if err := r.readRecord(); err != nil {
		return nil, err
	}
	if string(r.raw) == endMarker {
		return nil, r.readEnd()
	}
	// No field grows by being read, so text never moves.
	r.fields, r.text = r.fields[:0], slices.Grow(r.text[:0], len(r.raw))
	for rest := r.raw; len(r.fields) < maxFields; {
		start, n := len(r.text), 0
		if r.dialect.CSV {
			n = r.unquote(rest)
		} else {
			n = r.unescape(rest)
		}
		r.fields = append(r.fields, Field{Text: r.text[start:], Null: string(rest[:n]) == r.dialect.Null})
		if n == len(rest) {
			return r.fields, nil
		}
		rest = rest[n+1:]
	}
	return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a record has more than %d fields", maxFields)
}

func malformed(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...)
}

// readRecord fills raw, up to the first end of a line that is neither quoted nor escaped.
func (r *Reader) readRecord() error {
	d, start := r.dialect, r.lines+1
	r.raw = r.raw[:0]
	for quoted, escaped := false, false; ; {
		c, err := r.in.ReadByte()
		if err != nil {
			return r.stop(err, start, quoted)
		}
		r.line = start
		switch ends := c == '\n' || c == '\r'; {
		case ends && !quoted && !escaped:
			return r.endLine(c)
		case len(r.raw) == r.maxRecord:
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a record takes more than %d bytes", r.maxRecord).
				WithHint("Look for a quote that is not closed. The limit grows with --memory.")
		case c == '\n' || c == '\r' && r.first == '\r':
			r.lines++
		}
		switch r.raw = append(r.raw, c); {
		case escaped:
			escaped = false
		case !d.CSV:
			escaped = c == '\\'
		case c == d.Quote:
			quoted = !quoted
		default:
			escaped = quoted && c == d.Escape
		}
	}
}

// stop returns what it means that the stream has failed or ended.
func (r *Reader) stop(err error, start int, quoted bool) error {
	switch {
	case !errors.Is(err, io.EOF):
		r.line = start
	case quoted:
		return malformed("unterminated CSV quoted field").WithHint("A field that holds a quote must be in quotes itself, with that quote doubled.")
	case len(r.raw) > 0:
		return nil
	}
	return err
}

func (r *Reader) endLine(c byte) error {
	if c == '\r' {
		next, err := r.in.Peek(1)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case err == nil && next[0] == '\n':
			c, _ = r.in.ReadByte() // it is buffered
		case err == nil && r.first == '\n':
			return malformed("carriage return found within a line").WithHint(`Put the field in quotes if this is CSV, and otherwise write \r.`)
		}
	}
	if r.lines++; r.first == 0 {
		r.first = c
	}
	return nil
}

// readEnd checks that no data follows the end marker, and would be lost.
func (r *Reader) readEnd() error {
	for {
		if err := r.readRecord(); err != nil {
			return err
		}
		if len(r.raw) > 0 {
			return malformed(`data follows the end marker \.`).WithHint("If that is a value, put it in quotes.")
		}
	}
}

// unquote appends the first CSV field of rest to text, and returns its length in rest.
func (r *Reader) unquote(rest []byte) int {
	d, quoted := r.dialect, false
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case quoted && c == d.Escape && i+1 < len(rest) && (rest[i+1] == d.Quote || rest[i+1] == d.Escape):
			i++
			r.text = append(r.text, rest[i])
		case c == d.Quote:
			quoted = !quoted
		case c == d.Delimiter && !quoted:
			return i
		default:
			r.text = append(r.text, c)
		}
	}
	return len(rest)
}

// unescape is unquote for the text format.
func (r *Reader) unescape(rest []byte) int {
	for i := 0; i < len(rest); {
		c, n := rest[i], 1
		if c == r.dialect.Delimiter {
			return i
		}
		if c == '\\' && i+1 < len(rest) {
			c, n = escapeValue(rest[i+1:])
			n++
		}
		r.text = append(r.text, c)
		i += n
	}
	return len(rest)
}

// escapeValue returns the byte that an escape stands for, and its length after the backslash.
func escapeValue(escape []byte) (c byte, n int) {
	if c, n = number(escape, 8, 3); n > 0 {
		return c, n
	}
	if c, n = number(escape[1:], 16, 2); n > 0 && escape[0] == 'x' {
		return c, n + 1
	}
	if i := strings.IndexByte(letters, escape[0]); i >= 0 {
		return controls[i], 1
	}
	return escape[0], 1
}

// number reads up to some digits from the start of text.
func number(text []byte, base, most int) (value byte, digits int) {
	for ; digits < min(most, len(text)); digits++ {
		digit := max(strings.IndexByte("0123456789abcdef", text[digits]), strings.IndexByte("0123456789ABCDEF", text[digits]))
		if digit < 0 || digit >= base {
			break
		}
		value = value*byte(base) + byte(digit)
	}
	return value, digits
}
