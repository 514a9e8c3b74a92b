// Package strs holds the functions of text and bytea. It is not part of weir's
// public API.
package strs

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var (
	errNegativeLength = sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")
	errIntegerRange   = sqlerr.New(sqlerr.NumericValueOutOfRange, "integer out of range")
	errZeroField      = sqlerr.New(sqlerr.InvalidParameterValue, "field position must not be zero")
)

// Text returns the functions that measure, cut and join strings.
func Text() fn.Family {
	t, n := types.Text, types.Int32
	join := fn.Builder("||", t, concatenate, t, t)
	fs := []*fn.Function{
		join, join.Taking(t, fn.Any).WithoutArrays(), join.Taking(fn.Any, t).WithoutArrays(),
		fn.Builder("||", types.Bytea, concatenate, types.Bytea, types.Bytea),
		fn.Total1("length", fn.Text, fn.Integer, CharacterLength),
		fn.Total1("length", fn.Bytea, fn.Integer, octetLength),
		fn.Total1("char_length", fn.Text, fn.Integer, CharacterLength),
		fn.Total1("character_length", fn.Text, fn.Integer, CharacterLength),
		fn.Builder("lower", t, func(dst []byte, r fn.Row) ([]byte, error) { return AppendLower(dst, r.Raw(0)), nil }, t).NeverFails(),
		fn.Builder("upper", t, func(dst []byte, r fn.Row) ([]byte, error) { return appendUpper(dst, r.Raw(0)), nil }, t).NeverFails(),
		fn.Total2("left", fn.Text, fn.Integer, fn.Text, left),
		fn.Total2("right", fn.Text, fn.Integer, fn.Text, right),
		fn.Total2("strpos", fn.Text, fn.Text, fn.Integer, position),
		fn.Total2("position", fn.Text, fn.Text, fn.Integer, position),
		fn.Total2("position", fn.Bytea, fn.Bytea, fn.Integer, func(s, part []byte) int32 { return int32(bytes.Index(s, part) + 1) }),
		fn.Total2("starts_with", fn.Text, fn.Text, fn.Boolean, bytes.HasPrefix),
		fn.Total2("^@", fn.Text, fn.Text, fn.Boolean, bytes.HasPrefix),
		fn.Builder("replace", t, replace, t, t, t),
		fn.Builder("split_part", t, splitPart, t, t, n),
		fn.Builder("repeat", t, repeat, t, n),
		fn.Builder("unistr", t, unescapeUnicode, t),
		fn.Stateful("levenshtein", fn.Text, fn.Text, fn.Integer, editDistance),
	}
	return fn.NewFamily("Text", "Positions and lengths count characters in `text` and bytes in `bytea`. "+
		"`lower` and `upper` map each Unicode character to one other. `levenshtein` takes up to 255 characters a side, as in fuzzystrmatch.",
		slices.Concat(fs, characterFunctions(),
			stringFunctions(fn.Text, SkipCharacters), stringFunctions(fn.Bytea, func(s []byte, n int) int { return min(n, len(s)) }),
			trimFunctions("btrim", true, true), trimFunctions("trim", true, true), trimFunctions("ltrim", true, false), trimFunctions("rtrim", false, true),
		))
}

// stringFunctions serve text and bytea. skip gives the size of the first n units.
func stringFunctions(t fn.Typed[[]byte], skip func(s []byte, n int) int) []*fn.Function {
	from := func(s []byte, start int32) []byte { return s[skip(s, max(int(start)-1, 0)):] }
	between := func(dst []byte, r fn.Row) ([]byte, error) {
		start, length := r.Integer(1), r.Integer(2)
		if length < 0 {
			return nil, errNegativeLength
		}
		s := from(r.Raw(0), int32(start))
		return append(dst, s[:skip(s, max(length+min(start-1, 0), 0))]...), nil
	}
	digest := func(dst []byte, r fn.Row) ([]byte, error) {
		sum := md5.Sum(r.Raw(0))
		return hex.AppendEncode(dst, sum[:]), nil
	}
	overlay := func(dst []byte, r fn.Row) ([]byte, error) {
		s, insert, start, length := r.Raw(0), r.Raw(1), r.Integer(2), len(r.Raw(1))
		if len(r.Args) > 3 {
			length = r.Integer(3)
		} else if t.Type == types.Text {
			length = int(CharacterLength(insert))
		}
		switch {
		case start <= 0:
			return nil, errNegativeLength
		case start+length > math.MaxInt32:
			return nil, errIntegerRange
		}
		return append(append(append(dst, s[:skip(s, start-1)]...), insert...), from(s, int32(start+length))...), nil
	}
	return []*fn.Function{
		fn.Builder("overlay", t.Type, overlay, t.Type, t.Type, types.Int32),
		fn.Builder("overlay", t.Type, overlay, t.Type, t.Type, types.Int32, types.Int32),
		fn.Total1("bit_length", t, fn.Integer, func(s []byte) int32 { return 8 * octetLength(s) }),
		fn.Total1("octet_length", t, fn.Integer, octetLength),
		fn.Total2("substring", t, fn.Integer, t, from),
		fn.Total2("substr", t, fn.Integer, t, from),
		fn.Builder("substring", t.Type, between, t.Type, types.Int32, types.Int32),
		fn.Builder("substr", t.Type, between, t.Type, types.Int32, types.Int32),
		fn.Builder("md5", types.Text, digest, t.Type).NeverFails(),
	}
}

func trimFunctions(name string, leading, trailing bool) []*fn.Function {
	trim := func(s, characters []byte) []byte {
		for leading && len(s) > 0 {
			_, size := utf8.DecodeRune(s)
			if !bytes.Contains(characters, s[:size]) {
				break
			}
			s = s[size:]
		}
		for trailing && len(s) > 0 {
			_, size := utf8.DecodeLastRune(s)
			if !bytes.Contains(characters, s[len(s)-size:]) {
				break
			}
			s = s[:len(s)-size]
		}
		return s
	}
	return []*fn.Function{
		fn.Total1(name, fn.Text, fn.Text, func(s []byte) []byte { return trim(s, space) }),
		fn.Total2(name, fn.Text, fn.Text, fn.Text, trim),
		fn.Total2(name, fn.Bytea, fn.Bytea, fn.Bytea, func(s, set []byte) []byte {
			for leading && len(s) > 0 && bytes.IndexByte(set, s[0]) >= 0 {
				s = s[1:]
			}
			for trailing && len(s) > 0 && bytes.IndexByte(set, s[len(s)-1]) >= 0 {
				s = s[:len(s)-1]
			}
			return s
		}),
	}
}

func octetLength(s []byte) int32 { return int32(len(s)) }

// CharacterLength counts the characters of s.
func CharacterLength(s []byte) int32 {
	n := 0
	for _, c := range s {
		n += fn.Count(utf8.RuneStart(c))
	}
	return int32(n)
}

// SkipCharacters returns the size of the first n characters of s.
func SkipCharacters(s []byte, n int) int {
	for at, c := range s {
		if n -= fn.Count(utf8.RuneStart(c)); n < 0 {
			return at
		}
	}
	return len(s)
}

// LastCharacters returns the end of s.
func LastCharacters(s []byte, n int) []byte {
	at := len(s)
	for ; at > 0 && n > 0; at-- {
		n -= fn.Count(utf8.RuneStart(s[at-1]))
	}
	return s[at:]
}

func left(s []byte, n int32) []byte {
	if n < 0 {
		return s[:len(s)-len(LastCharacters(s, -int(n)))]
	}
	return s[:SkipCharacters(s, int(n))]
}

func right(s []byte, n int32) []byte {
	if n < 0 {
		return s[SkipCharacters(s, -int(n)):]
	}
	return LastCharacters(s, int(n))
}

func position(s, part []byte) int32 {
	at := bytes.Index(s, part)
	if at < 0 {
		return 0
	}
	return CharacterLength(s[:at]) + 1
}

func concatenate(dst []byte, r fn.Row) ([]byte, error) {
	a, b := r.Raw(0), r.Raw(1)
	dst, err := fn.Reserve(dst, len(dst), len(a)+len(b))
	if err != nil {
		return nil, err
	}
	return append(append(dst, a...), b...), nil
}

// AppendLower appends s in lower case.
var AppendLower = caseMapper(unicode.ToLower)

var appendUpper = caseMapper(unicode.ToUpper)

func caseMapper(convert func(rune) rune) func(dst, s []byte) []byte {
	var ascii [utf8.RuneSelf]byte
	for c := range ascii {
		ascii[c] = byte(convert(rune(c)))
	}
	return func(dst, s []byte) []byte {
		for len(s) > 0 {
			if s[0] < utf8.RuneSelf {
				dst, s = append(dst, ascii[s[0]]), s[1:]
				continue
			}
			c, size := utf8.DecodeRune(s)
			dst, s = utf8.AppendRune(dst, convert(c)), s[size:]
		}
		return dst
	}
}

func replace(dst []byte, r fn.Row) ([]byte, error) {
	s, from, to := r.Raw(0), r.Raw(1), r.Raw(2)
	if len(from) == 0 {
		return append(dst, s...), nil
	}
	if growth := len(to) - len(from); len(s)*max(len(to), 1) > batch.MaxBytes { // too large to grow by trial
		var err error
		if dst, err = fn.Reserve(dst, len(dst), len(s)+bytes.Count(s, from)*growth); err != nil {
			return nil, err
		}
	}
	for {
		before, after, found := bytes.Cut(s, from)
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		dst, s = append(dst, to...), after
	}
}

func splitPart(dst []byte, r fn.Row) ([]byte, error) {
	s, delimiter, n := r.Raw(0), r.Raw(1), r.Integer(2)
	switch {
	case n == 0:
		return nil, errZeroField
	case len(delimiter) == 0 && (n == 1 || n == -1):
		return append(dst, s...), nil
	case len(delimiter) == 0:
		return dst, nil
	case n < 0:
		n += bytes.Count(s, delimiter) + 2
	}
	if len(delimiter) == 1 && n > 0 {
		return append(dst, field(s, delimiter[0], n)...), nil
	}
	for found := true; found && n > 0; n-- {
		var part []byte
		if part, s, found = bytes.Cut(s, delimiter); n == 1 {
			dst = append(dst, part...)
		}
	}
	return dst, nil
}

// field returns the nth part of s, from 1. Parts are mostly too short to pay for a call each,
// so it finds the delimiters in eight bytes at a time.
func field(s []byte, delimiter byte, n int) []byte {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	start, at := 0, 0
	for ; at+8 <= len(s); at += 8 {
		w := binary.LittleEndian.Uint64(s[at:]) ^ uint64(delimiter)*ones
		for found := ^(w&lows + lows | w | lows); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			if n--; n == 0 {
				return s[start:end]
			}
			start = end + 1
		}
	}
	for ; at < len(s); at++ {
		if s[at] != delimiter {
			continue
		}
		if n--; n == 0 {
			return s[start:at]
		}
		start = at + 1
	}
	if n > 1 {
		return nil
	}
	return s[start:]
}

func repeat(dst []byte, r fn.Row) ([]byte, error) {
	s := r.Raw(0)
	size := len(s) * max(r.Integer(1), 0)
	start := len(dst)
	dst, err := fn.Reserve(dst, start, size)
	if err != nil {
		return nil, err
	}
	dst = dst[:start+size]
	for done := copy(dst[start:], s); done < size; {
		done += copy(dst[start+done:], dst[start:start+done])
	}
	return dst, nil
}
