package types

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// A value of char(n) keeps its padding, which shows when it is printed and counts
// for nothing when it is compared.
var charBehavior = behavior{
	parseText:    parseText,
	appendText:   appendSame,
	parseBinary:  parseText,
	appendBinary: appendSame,
	compare:      func(a, b []byte) int { return bytes.Compare(Unpadded(a), Unpadded(b)) },
	fit:          fitChar,
	format:       formatChar,
}

// Unpadded returns a value of type Char without its trailing spaces.
func Unpadded(raw []byte) []byte { return bytes.TrimRight(raw, " ") }

func fitChar(dst, raw []byte, m Modifier, explicit bool) ([]byte, error) {
	out, err := fitText(dst, raw, m, explicit)
	if err != nil {
		return nil, errTooLong(formatChar(m))
	}
	for n := utf8.RuneCount(out[len(dst):]); n < m.Size; n++ {
		out = append(out, ' ')
	}
	return out, nil
}

func formatChar(m Modifier) string { return fmt.Sprintf("character(%d)", m.Size) }
