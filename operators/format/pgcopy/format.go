// Package pgcopy turns the data of PostgreSQL's COPY into columns and back, in its
// text, CSV and binary formats. It is not part of weir's public API.
package pgcopy

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/weirdb/weir/operators/format/delimited"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// signature starts the binary format, which is:
//
//	signature | flags int32 | length int32 of an extension | extension
//	{ columns int16 { length int32, -1 for NULL | bytes }... }... | -1 int16
const signature = "PGCOPY\n\xff\r\n\x00"

// Format is the checked options of one COPY.
type Format struct {
	Binary bool

	columns []column
	dialect delimited.Dialect
	// header is set for a first line of names, and match if those must be the columns'.
	header, match bool
	// encoding is nil for UTF-8.
	encoding     encoding.Encoding
	encodingName string
}

type column struct {
	catalog.Column
	// zoned is its type, reading and writing text in the session's time zone.
	zoned                               types.Type
	forceQuote, forceNull, forceNotNull bool
}

// ForInput returns the Format of a COPY FROM. Options and forced are as in binder.Copy.
func ForInput(columns []catalog.Column, options map[string]string, forced map[string][]int, zone datetime.Zone) (*Format, error) {
	if _, quotes := forced["force_quote"]; quotes {
		return nil, misplaced("COPY FORCE_QUOTE cannot be used with COPY FROM")
	}
	return newFormat(columns, options, forced, zone)
}

// ForOutput returns the Format of a COPY TO.
func ForOutput(columns []catalog.Column, options map[string]string, forced map[string][]int, zone datetime.Zone) (*Format, error) {
	f, err := newFormat(columns, options, forced, zone)
	if err == nil && (f.match || forced["force_null"] != nil || forced["force_not_null"] != nil) {
		return nil, misplaced("HEADER MATCH, FORCE_NULL and FORCE_NOT_NULL cannot be used with COPY TO")
	}
	return f, err
}

func misplaced(format string, args ...any) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, format, args...)
}

func invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func newFormat(columns []catalog.Column, options map[string]string, forced map[string][]int, zone datetime.Zone) (*Format, error) {
	f := &Format{dialect: delimited.Text}
	for i, c := range columns {
		has := func(option string) bool { return slices.Contains(forced[option], i) }
		f.columns = append(f.columns, column{c, c.Type.InZone(zone), has("force_quote"), has("force_null"), has("force_not_null")})
	}
	switch name, given := options["format"]; strings.ToLower(name) {
	case "csv":
		f.dialect = delimited.CSV
	case "binary":
		f.Binary = true
	case "text":
	default:
		if given {
			return nil, invalid("COPY format %q not recognized", name)
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(options)), slices.Sorted(maps.Keys(forced))) {
		if err := f.set(name, options[name]); err != nil {
			return nil, err
		}
	}
	if _, given := options["escape"]; !given {
		f.dialect.Escape = f.dialect.Quote
	}
	return f, checkDialect(f.dialect)
}

var (
	csvOptions = []string{"quote", "escape", "force_quote", "force_null", "force_not_null"}
	allOptions = append([]string{"format", "freeze", "header", "delimiter", "null", "encoding"}, csvOptions...)
)

func (f *Format) set(name, value string) (err error) {
	upper := strings.ToUpper(name)
	character := func(to *byte) {
		if len(value) != 1 {
			err = misplaced("COPY %s must be a single one-byte character", name)
		} else if *to = value[0]; *to == '\n' || *to == '\r' {
			err = invalid("COPY %s cannot be newline or carriage return", name)
		}
	}
	switch {
	case name == "default" || name == "on_error" || name == "log_verbosity":
		return sqlerr.Unsupported("the COPY option %s", upper)
	case !slices.Contains(allOptions, name):
		e := sqlerr.New(sqlerr.SyntaxError, "option %q not recognized", name)
		if near := sqlerr.Nearest(name, allOptions); near != "" {
			return e.WithHint("Perhaps you meant %q.", near)
		}
		return e
	case slices.Contains(csvOptions, name) && !f.dialect.CSV:
		return misplaced("COPY %s requires CSV mode", upper)
	case f.Binary && name != "format" && name != "freeze":
		return sqlerr.New(sqlerr.SyntaxError, "cannot specify %s in BINARY mode", upper)
	}
	switch name {
	case "header":
		return f.setHeader(value)
	case "delimiter":
		character(&f.dialect.Delimiter)
	case "quote":
		character(&f.dialect.Quote)
	case "escape":
		character(&f.dialect.Escape)
	case "null":
		f.dialect.Null = value
	case "encoding":
		f.encodingName = value
		f.encoding, err = findEncoding(value)
	}
	return err
}

func (f *Format) setHeader(value string) error {
	if f.match = strings.EqualFold(value, "match"); f.match {
		value = "true"
	}
	raw, err := types.Bool.ParseText(nil, []byte(value))
	if err != nil {
		return sqlerr.New(sqlerr.SyntaxError, `header requires a Boolean value or "match"`)
	}
	f.header = types.Load[bool](raw)
	return nil
}

// checkDialect refuses one in which the data would be ambiguous.
func checkDialect(d delimited.Dialect) error {
	switch {
	case strings.ContainsAny(d.Null, "\r\n"):
		return invalid("COPY null representation cannot use newline or carriage return")
	case !d.CSV && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, d.Delimiter) >= 0:
		return invalid(`COPY delimiter cannot be "%c"`, d.Delimiter)
	case d.CSV && d.Delimiter == d.Quote:
		return invalid("COPY delimiter and quote must be different")
	case strings.IndexByte(d.Null, d.Delimiter) >= 0, d.CSV && strings.IndexByte(d.Null, d.Quote) >= 0:
		return invalid("COPY delimiter and quote must not appear in the NULL specification")
	}
	return nil
}
