package optest

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Row is the values of one row.
type Row []types.Value

// RowOf returns a copy of row i of b.
func RowOf(b *batch.Batch, i int) Row {
	row := make(Row, len(b.Columns))
	for at, c := range b.Columns {
		row[at] = c.Value(i)
	}
	return row
}

// String writes the values as PostgreSQL prints them, with spaces between. One
// that could be misread is quoted as in Go.
func (r Row) String() string {
	words := make([]string, len(r))
	for i, v := range r {
		word := v.String()
		if !v.Null && (word == "" || word == "NULL" || strings.ContainsAny(word, " \t\n\"")) {
			word = strconv.Quote(word)
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}

// Lines yields each change of b as Parse reads it.
func Lines(b *batch.Batch) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < b.Len() && yield(strings.TrimSpace(b.Ops[i].String()+" "+RowOf(b, i).String())); i++ {
		}
	}
}

var (
	word = regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`)
	ops  = map[string]batch.Op{"+": batch.Insert, "-": batch.Delete, "U-": batch.UpdateDelete, "U+": batch.UpdateInsert}
)

// Parse reads a batch with a change on each line: +, -, U- or U+, and then a
// value for each type, as Row.String writes them.
func Parse(t testing.TB, of []types.Type, lines ...string) *batch.Batch {
	t.Helper()
	b := batch.New(of)
	for _, line := range lines {
		words := word.FindAllString(line, -1)
		if len(words) != 1+len(of) {
			t.Fatalf("%q: want an op and %d values", line, len(of))
		}
		op, known := ops[words[0]]
		if !known {
			t.Fatalf("%q: want +, -, U- or U+ first", line)
		}
		row := make(Row, len(of))
		for i, typ := range of {
			row[i] = Value(t, typ, words[1+i])
		}
		b.AppendValues(op, row...)
	}
	return b
}

// Value reads one value as Row.String writes it.
func Value(t testing.TB, typ types.Type, text string) types.Value {
	t.Helper()
	if text == "NULL" {
		return types.Null(typ)
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	}
	raw, err := typ.ParseText(nil, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return types.Value{Type: typ, Raw: raw}
}

// Input returns a plan node that stands for an operator's input:
//
//	id:int8 name:text key=id append-only
//
// The stream key is the first column, unless key lists others or none.
func Input(t testing.TB, declaration string) *plan.Node {
	t.Helper()
	n, c := &plan.Node{Op: &plan.Writes{}, Key: []int{0}}, ParseCommand("input "+declaration)
	for _, arg := range c.Args {
		name, typeName, _ := strings.Cut(arg, ":")
		switch typ, known := types.ByName(typeName); {
		case known:
			n.Columns = append(n.Columns, types.Field{Name: name, Type: typ})
		case arg == "append-only":
			n.AppendOnly = true
		case !strings.HasPrefix(arg, "key="):
			t.Fatalf("%q: want name:type, key=names or append-only", arg)
		}
	}
	if names, given := c.Option("key"); given {
		n.Key = Columns(t, n, names)
	}
	return n
}

// Columns returns the columns of n that a list of names, with commas, refers to.
func Columns(t testing.TB, n *plan.Node, names string) []int {
	t.Helper()
	var columns []int
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' }) {
		at := slices.IndexFunc(n.Columns, func(f types.Field) bool { return f.Name == name })
		if at < 0 {
			t.Fatalf("no column %q in %v", name, n.Columns)
		}
		columns = append(columns, at)
	}
	return columns
}

// Command is a line of a transcript.
type Command struct {
	Name string
	Args []string
	// Changes are the lines of a batch that follow it.
	Changes []string
}

// ParseCommand splits a line into words.
func ParseCommand(line string) Command {
	words := word.FindAllString(line, -1)
	return Command{Name: words[0], Args: words[1:]}
}

// Option returns the value of the argument name=value.
func (c Command) Option(name string) (value string, given bool) {
	for _, arg := range c.Args {
		if value, given = strings.CutPrefix(arg, name+"="); given {
			return value, true
		}
	}
	return "", false
}

func (c Command) String() string { return fmt.Sprint(c.Name, " ", strings.Join(c.Args, " ")) }
