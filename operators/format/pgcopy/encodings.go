package pgcopy

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirdb/weir/sql/sqlerr"
)

// encodings is by PostgreSQL's names, less their punctuation. It has none for UTF-16.
var encodings = map[string]encoding.Encoding{
	"UTF8":     nil,
	"UNICODE":  nil,
	"SQLASCII": nil,
	"UTF16LE":  unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"UTF16BE":  unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"LATIN1":   charmap.ISO8859_1,
	"ISO88591": charmap.ISO8859_1,
	"LATIN2":   charmap.ISO8859_2,
	"LATIN5":   charmap.ISO8859_9,
	"LATIN9":   charmap.ISO8859_15,
	"KOI8R":    charmap.KOI8R,
	"KOI8U":    charmap.KOI8U,
	"WIN866":   charmap.CodePage866,
	"WIN874":   charmap.Windows874,
	"WIN1250":  charmap.Windows1250,
	"WIN1251":  charmap.Windows1251,
	"WIN1252":  charmap.Windows1252,
	"WIN1253":  charmap.Windows1253,
	"WIN1254":  charmap.Windows1254,
	"WIN1255":  charmap.Windows1255,
	"WIN1256":  charmap.Windows1256,
	"WIN1257":  charmap.Windows1257,
	"WIN1258":  charmap.Windows1258,
}

var simplify = strings.NewReplacer("-", "", "_", "", "WINDOWS", "WIN")

func findEncoding(name string) (encoding.Encoding, error) {
	e, known := encodings[simplify.Replace(strings.ToUpper(name))]
	if !known {
		return nil, sqlerr.Unsupported("encoding %q", name).
			WithHint("The encodings are %s.", strings.Join(slices.Sorted(maps.Keys(encodings)), ", "))
	}
	return e, nil
}
