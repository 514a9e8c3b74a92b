package viewtest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// table is the rows that follow a step, under the names of their columns.
type table struct {
	header row
	rows   []row
}

// row has a string for each value, and nil for NULL. A row that was found has no line.
type row struct {
	line  int
	cells []any
}

var (
	// rule matches the line that Markdown puts below a header.
	rule = regexp.MustCompile(`^(\|\s*:?-+:?\s*)+\|?$`)
	// quotedCell matches a cell that is all one SQL string.
	quotedCell = regexp.MustCompile(`^\s*'((?:[^']|'')*)'\s*(\||$)`)
)

func (r *reader) table(s step) (*table, error) {
	var t *table
	for first := true; strings.HasPrefix(r.peek(), "|"); first = first && len(t.rows) == 0 {
		text := r.peek()
		r.at++
		cells, err := cellsOf(text)
		switch {
		case err != nil:
			return nil, r.errorf(r.at, "%w", err)
		case t == nil && (len(cells) == 0 || slices.Contains(cells, nil)):
			return nil, r.errorf(r.at, "the first row of a table names its columns, and this one leaves a name out")
		case t == nil:
			t = &table{header: row{r.at, cells}}
		case first && rule.MatchString(text) && strings.Contains(text, "--"):
		case len(cells) != len(t.header.cells):
			return nil, r.errorf(r.at, "the row has %d cells and the header %d; a value that holds | goes in single quotes", len(cells), len(t.header.cells))
		default:
			t.rows = append(t.rows, row{r.at, cells})
		}
	}
	if t == nil {
		return nil, r.errorf(s.line, "%q needs a table on the next lines, starting with its columns: | id | name |", s.verb)
	}
	return t, nil
}

func cellsOf(line string) (cells []any, _ error) {
	for rest := line[1:]; strings.TrimSpace(rest) != ""; {
		if match := quotedCell.FindStringSubmatch(rest); match != nil {
			cells, rest = append(cells, strings.ReplaceAll(match[1], "''", "'")), rest[len(match[0]):]
			continue
		}
		var cell string
		cell, rest, _ = strings.Cut(rest, "|")
		switch cell = strings.TrimSpace(cell); {
		case cell == "" || strings.EqualFold(cell, "null"):
			cells = append(cells, nil)
		case cell[0] == '\'':
			return nil, errors.New("a cell that starts with a quote must end with one, and have those within it doubled")
		default:
			cells = append(cells, cell)
		}
	}
	return cells, nil
}

// written returns a value as a table would have it. One that no line can hold is escaped.
func written(cell any) string {
	text, ok := cell.(string)
	switch {
	case !ok:
		return "NULL"
	case strings.ContainsFunc(text, unicode.IsControl):
		return strconv.Quote(text)
	case text == "" || text != strings.TrimSpace(text) || strings.EqualFold(text, "null") || text[0] == '\'' || strings.Contains(text, "|"):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return text
}

// marked is a row of a diff: with a minus if it is missing, and a plus if it was not expected.
type marked struct {
	mark byte
	row
}

// maxUnexpected is how many such rows a diff shows.
const maxUnexpected = 50

func printDiff(out io.Writer, rows []marked) {
	widths := make([]int, len(rows[0].cells))
	hidden := 0
	if first := slices.IndexFunc(rows, func(r marked) bool { return r.mark == '+' }); first >= 0 {
		hidden = max(0, len(rows)-first-maxUnexpected)
		rows = rows[:len(rows)-hidden]
	}
	for _, r := range rows {
		for i, cell := range r.cells {
			widths[i] = max(widths[i], uniseg.StringWidth(written(cell)))
		}
	}
	for _, r := range rows {
		fmt.Fprintf(out, "\n%c |", r.mark)
		for i, cell := range r.cells {
			text := written(cell)
			fmt.Fprintf(out, " %s%*s |", text, widths[i]-uniseg.StringWidth(text), "")
		}
		if r.mark == '-' {
			fmt.Fprintf(out, "  line %d", r.line)
		}
	}
	if hidden > 0 {
		fmt.Fprintf(out, "\n+ and %d more", hidden)
	}
}
