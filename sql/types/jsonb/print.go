package jsonb

import "strings"

// The letters of JSON's short escapes, and the characters that they stand for.
const (
	shortEscapes = `"\/bfnrt`
	shortEscaped = "\"\\/\b\f\n\r\t"
)

var mustEscape = func() (set [256]bool) {
	for c := range set {
		set[c] = c < ' ' || c == '"' || c == '\\'
	}
	return set
}()

// AppendText prints v as PostgreSQL does.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Kind() {
	case Null:
		return append(dst, "null"...)
	case False:
		return append(dst, "false"...)
	case True:
		return append(dst, "true"...)
	case Number:
		return append(dst, v.Bytes()...)
	case String:
		return AppendQuoted(dst, v.Bytes())
	}
	dst = append(dst, v.opener())
	for rest := v.Items(); len(rest) > 0; {
		if v.Kind() == Object {
			dst = append(rest.Next().AppendText(dst), ": "...)
		}
		if dst = rest.Next().AppendText(dst); len(rest) > 0 {
			dst = append(dst, ", "...)
		}
	}
	return append(dst, v.closer())
}

// AppendUnquoted is AppendText, but for a string, which it appends as it is.
func (v Value) AppendUnquoted(dst []byte) []byte {
	if v.Kind() == String {
		return append(dst, v.Bytes()...)
	}
	return v.AppendText(dst)
}

// AppendPretty prints v with a line for each item. Indentation can multiply the
// size of a value, so the text is held to MaxBytes.
func (v Value) AppendPretty(dst []byte) ([]byte, error) {
	limit := len(dst) + MaxBytes
	if dst = v.appendIndented(dst, 0, limit); len(dst) > limit {
		return nil, ErrSize
	}
	return dst, nil
}

func (v Value) appendIndented(dst []byte, depth, limit int) []byte {
	if v.IsScalar() {
		return v.AppendText(dst)
	}
	dst = append(dst, v.opener())
	for rest := v.Items(); len(rest) > 0 && len(dst) <= limit; {
		if dst = newLine(dst, depth+1); v.Kind() == Object {
			dst = append(rest.Next().AppendText(dst), ": "...)
		}
		if dst = rest.Next().appendIndented(dst, depth+1, limit); len(rest) > 0 {
			dst = append(dst, ',')
		}
	}
	return append(newLine(dst, depth), v.closer())
}

func newLine(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, "    "...)
	}
	return dst
}

func (v Value) opener() byte { return "[{"[v.Kind()-Array] }

func (v Value) closer() byte { return "]}"[v.Kind()-Array] }

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	start := 0
	for i, c := range text {
		if !mustEscape[c] {
			continue
		}
		dst, start = append(dst, text[start:i]...), i+1
		if short := strings.IndexByte(shortEscaped, c); short >= 0 {
			dst = append(dst, '\\', shortEscapes[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
	return append(append(dst, text[start:]...), '"')
}
