package types

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
)

var textBehavior = behavior{
	parseText:    parseText,
	appendText:   appendSame,
	parseBinary:  parseText,
	appendBinary: appendSame,
	compare:      bytes.Compare,
	fit:          fitText,
	format:       formatText,
}

func parseText(dst, text []byte) ([]byte, error) { return append(dst, text...), checkText(text) }

// checkText accepts UTF-8 without NUL.
func checkText(text []byte) error {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRune(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, text[0])
		}
		text = text[size:]
	}
}

func fitText(dst, raw []byte, m Modifier, explicit bool) ([]byte, error) {
	if len(raw) <= m.Size {
		return append(dst, raw...), nil
	}
	end := 0
	for n := 0; n < m.Size && end < len(raw); n++ {
		_, size := utf8.DecodeRune(raw[end:])
		end += size
	}
	if !explicit && len(bytes.TrimLeft(raw[end:], " ")) > 0 {
		return nil, errTooLong(formatText(m))
	}
	return append(dst, raw[:end]...), nil
}

func errTooLong(typeName string) error {
	return sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", typeName)
}

func formatText(m Modifier) string { return fmt.Sprintf("character varying(%d)", m.Size) }
