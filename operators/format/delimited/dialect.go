// Package delimited reads and writes records of text fields: CSV, and the text format
// of PostgreSQL's COPY. It knows nothing of types. It is not part of weir's public API.
package delimited

import "strings"

// Dialect says how fields are set apart. Its characters are ASCII.
type Dialect struct {
	// CSV protects special characters with quotes. Otherwise a backslash does.
	CSV       bool
	Delimiter byte
	// Escape, within quotes, protects a Quote or another Escape.
	Quote, Escape byte
	// Null is how NULL is written, without quotes.
	Null string
}

// The dialects that COPY has without options.
var (
	CSV  = Dialect{CSV: true, Delimiter: ',', Quote: '"', Escape: '"'}
	Text = Dialect{Delimiter: '\t', Null: `\N`}
)

// endMarker, alone on a line, ends the data.
const endMarker = `\.`

// controls are the characters that the text format writes as a backslash and one of letters.
const (
	controls = "\b\f\n\r\t\v"
	letters  = "bfnrtv"
)

// Append appends a field that is not NULL. In CSV it is quoted if need be, or if forced.
func (d Dialect) Append(dst, value []byte, forced bool) []byte {
	if !d.CSV {
		return d.appendEscaped(dst, value)
	}
	if !forced && !d.needsQuotes(value) {
		return append(dst, value...)
	}
	dst = append(dst, d.Quote)
	for _, c := range value {
		if c == d.Quote || c == d.Escape {
			dst = append(dst, d.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, d.Quote)
}

func (d Dialect) needsQuotes(value []byte) bool {
	for _, c := range value {
		if c == d.Delimiter || c == d.Quote || c == '\n' || c == '\r' {
			return true
		}
	}
	return string(value) == d.Null || string(value) == endMarker
}

func (d Dialect) appendEscaped(dst, value []byte) []byte {
	for _, c := range value {
		switch {
		case '\b' <= c && c <= '\r':
			dst = append(dst, '\\', letters[strings.IndexByte(controls, c)])
		case c == '\\' || c == d.Delimiter:
			dst = append(dst, '\\', c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
