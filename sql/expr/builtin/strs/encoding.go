package strs

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// base64Line is how many bytes go to a line of 76 characters.
const base64Line = 57

var (
	errHex    = sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data")
	errBase64 = sqlerr.New(sqlerr.InvalidParameterValue, "invalid base64 sequence")
	errEscape = sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")

	// charsets has nil for those that need no conversion.
	charsets = map[string]*charmap.Charmap{
		"utf8": nil, "unicode": nil, "sqlascii": nil,
		"latin1": charmap.ISO8859_1, "iso88591": charmap.ISO8859_1, "latin2": charmap.ISO8859_2, "iso88592": charmap.ISO8859_2,
		"latin9": charmap.ISO8859_15, "iso885915": charmap.ISO8859_15,
		"win1250": charmap.Windows1250, "win1251": charmap.Windows1251, "win1252": charmap.Windows1252,
	}
)

func is(word []byte, name string) bool { return bytes.EqualFold(word, []byte(name)) }

func unknownEncoding(name []byte) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized encoding: "%.63s"`, name)
}

func encode(dst []byte, r fn.Row) ([]byte, error) {
	switch data, name := r.Raw(0), r.Raw(1); {
	case is(name, "hex"):
		return hex.AppendEncode(dst, data), nil
	case is(name, "base64"):
		for ; len(data) >= base64Line; data = data[base64Line:] {
			dst = append(base64.StdEncoding.AppendEncode(dst, data[:base64Line]), '\n')
		}
		return base64.StdEncoding.AppendEncode(dst, data), nil
	case is(name, "escape"):
		for _, c := range data {
			switch {
			case c == 0 || c >= utf8.RuneSelf:
				dst = append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
			case c == '\\':
				dst = append(dst, c, c)
			default:
				dst = append(dst, c)
			}
		}
		return dst, nil
	default:
		return nil, unknownEncoding(name)
	}
}

func decode(dst []byte, r fn.Row) (_ []byte, err error) {
	const blanks = " \t\n\r"
	switch text, name := r.Raw(0), r.Raw(1); {
	case is(name, "hex"):
		for text = bytes.TrimLeft(text, blanks); len(text) > 0; text = bytes.TrimLeft(text[2:], blanks) {
			if dst, err = hex.AppendDecode(dst, text[:min(2, len(text))]); err != nil {
				return nil, errHex
			}
		}
		return dst, nil
	case is(name, "base64"):
		if bytes.ContainsAny(text, " \t") { // the decoder itself skips only the ends of lines
			text = bytes.Join(bytes.Fields(text), nil)
		}
		if dst, err = base64.StdEncoding.AppendDecode(dst, text); err != nil {
			return nil, errBase64
		}
		return dst, nil
	case is(name, "escape") && bytes.HasPrefix(text, []byte(`\x`)):
		return nil, errEscape
	case is(name, "escape"):
		return types.Bytea.ParseText(dst, text)
	default:
		return nil, unknownEncoding(name)
	}
}

func findCharset(name []byte) (*charmap.Charmap, error) {
	set, ok := charsets[strings.NewReplacer("-", "", "_", "", "windows", "win").Replace(strings.ToLower(string(name)))]
	if !ok {
		return nil, sqlerr.Unsupported(`the encoding "%.63s"`, name)
	}
	return set, nil
}

func converting(toText bool) func() fn.RowFunc {
	return func() fn.RowFunc {
		find := fn.Remembering(findCharset)
		return func(dst []byte, r fn.Row) ([]byte, error) {
			switch set, err := find(r.Raw(1)); {
			case err != nil:
				return nil, err
			case set == nil || bytes.IndexByte(r.Raw(0), 0) >= 0: // which no text may hold
				return types.Text.ParseText(dst, r.Raw(0))
			case toText:
				return decodeCharset(dst, r.Raw(0), set)
			default:
				return encodeCharset(dst, r.Raw(0), set)
			}
		}
	}
}

func decodeCharset(dst, data []byte, set *charmap.Charmap) ([]byte, error) {
	for _, b := range data {
		c := set.DecodeByte(b)
		if c == utf8.RuneError {
			return nil, sqlerr.New(sqlerr.UntranslatableCharacter, "byte 0x%02x is no character in %s", b, set)
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst, nil
}

func encodeCharset(dst, text []byte, set *charmap.Charmap) ([]byte, error) {
	for len(text) > 0 {
		c, size := utf8.DecodeRune(text)
		b, ok := set.EncodeRune(c)
		if !ok {
			return nil, sqlerr.New(sqlerr.UntranslatableCharacter, `character "%c" has no equivalent in %s`, c, set)
		}
		dst, text = append(dst, b), text[size:]
	}
	return dst, nil
}
