package shell

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Format is a way to print rows, and a flag that holds one.
type Format string

// The formats.
const (
	Table     Format = "table"
	CSV       Format = "csv"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
)

// Formats lists their names.
var Formats = []string{string(Table), string(CSV), string(JSON), string(JSONLines)}

// Set reads a format's name.
func (f *Format) Set(name string) error {
	if name = strings.ToLower(strings.TrimSpace(name)); !slices.Contains(Formats, name) {
		return fmt.Errorf("expected one of %s", strings.Join(Formats, ", "))
	}
	*f = Format(name)
	return nil
}

func (f Format) String() string { return string(f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// printer prints the rows of one result, whose values are text, or nil for NULL.
type printer interface {
	add(values [][]byte)
	// printPage prints the rows that are held back, and finish ends the result.
	printPage()
	finish()
}

// printer writes to a buffer, whose Flush reports any failure.
func (f Format) printer(out *bufio.Writer, fields []pgconn.FieldDescription) printer {
	switch f {
	case CSV:
		names := make([][]byte, len(fields))
		for i, field := range fields {
			names[i] = []byte(field.Name)
		}
		p := csvPrinter{out}
		p.add(names)
		return p
	case JSON, JSONLines:
		return newJSONPrinter(out, fields, f == JSON)
	}
	return newTable(out, fields)
}

// csvPrinter writes CSV as COPY does. Unlike encoding/csv, it tells NULL from the empty string, which it quotes.
type csvPrinter struct{ out *bufio.Writer }

func (p csvPrinter) add(values [][]byte) {
	line := p.out.AvailableBuffer()
	for i, value := range values {
		if i > 0 {
			line = append(line, ',')
		}
		if value != nil && (len(value) == 0 || bytes.ContainsAny(value, ",\"\r\n") || string(value) == `\.`) {
			line = append(append(append(line, '"'), bytes.ReplaceAll(value, []byte(`"`), []byte(`""`))...), '"')
		} else {
			line = append(line, value...)
		}
	}
	_, _ = p.out.Write(append(line, '\n'))
}

func (csvPrinter) printPage() {}
func (csvPrinter) finish()    {}
