package shell

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/rivo/uniseg"
)

// pageBytes of a result are held to work out the widths of its columns. A larger
// one is printed a page at a time, and its columns widen where they have to.
const pageBytes = 4 << 20

// table prints rows in aligned columns, as psql does.
type table struct {
	out    io.Writer
	header []cell // nil once printed
	right  []bool // which columns are numbers
	widths []int

	page  [][]cell
	bytes int
	rows  int
}

// cell is a value's lines.
type cell []string

func newTable(out io.Writer, fields []pgconn.FieldDescription) *table {
	t := &table{out: out, right: make([]bool, len(fields)), widths: make([]int, len(fields))}
	for i, field := range fields {
		t.header = append(t.header, t.measure(i, field.Name))
		t.right[i] = isNumber(field.DataTypeOID)
	}
	return t
}

func isNumber(oid uint32) bool {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return true
	}
	return false
}

func (t *table) measure(column int, value string) cell {
	lines := strings.Split(value, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
		t.widths[column] = max(t.widths[column], uniseg.StringWidth(lines[i]))
	}
	return lines
}

func (t *table) add(values [][]byte) {
	const cellOverhead = 40 // a slice and a string header
	row := make([]cell, len(values))
	for i, value := range values {
		row[i] = t.measure(i, string(value))
		t.bytes += cellOverhead + len(value)
	}
	t.page = append(t.page, row)
	t.rows++
	if t.bytes >= pageBytes {
		t.printPage()
	}
}

func (t *table) finish() {
	t.printPage()
	if t.rows == 1 {
		fmt.Fprint(t.out, "(1 row)\n\n")
	} else {
		fmt.Fprintf(t.out, "(%d rows)\n\n", t.rows)
	}
}

func (t *table) printPage() {
	if t.header != nil {
		t.printRow(t.header, true)
		rules := make([]string, len(t.widths))
		for i, width := range t.widths {
			rules[i] = strings.Repeat("-", width+2)
		}
		fmt.Fprintln(t.out, strings.Join(rules, "+"))
		t.header = nil
	}
	for _, row := range t.page {
		t.printRow(row, false)
	}
	t.page, t.bytes = t.page[:0], 0
}

// printRow prints as many lines as the tallest cell has. A plus sign marks a
// value that goes on in the next.
func (t *table) printRow(row []cell, centred bool) {
	for at, more := 0, true; more; at++ {
		more = false
		parts := make([]string, len(row))
		for i, lines := range row {
			text, mark := "", " "
			if at < len(lines) {
				text = lines[at]
			}
			if at+1 < len(lines) {
				mark, more = "+", true
			}
			gap, before := t.widths[i]-uniseg.StringWidth(text), 0
			if centred {
				before = gap / 2
			} else if t.right[i] {
				before = gap
			}
			parts[i] = strings.Repeat(" ", 1+before) + text + strings.Repeat(" ", gap-before) + mark
		}
		fmt.Fprintln(t.out, strings.TrimRight(strings.Join(parts, "|"), " "))
	}
}

// printable spells out control characters, which would break the alignment or
// command the terminal.
func printable(line string) string {
	if !strings.ContainsFunc(line, unicode.IsControl) {
		return line
	}
	var b strings.Builder
	for _, r := range line {
		switch {
		case r == '\t':
			b.WriteString(`\t`)
		case r == '\r':
			b.WriteString(`\r`)
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\x%02X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
