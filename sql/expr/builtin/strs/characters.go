package strs

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var (
	errNullCharacter   = sqlerr.New(sqlerr.ProgramLimitExceeded, "null character not permitted")
	errNegativeCode    = sqlerr.New(sqlerr.InvalidParameterValue, "character number must be positive")
	errNoSuchCharacter = sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding")
)

func characterFunctions() []*fn.Function {
	t, n := types.Text, types.Int32
	return []*fn.Function{
		fn.Total1("ascii", fn.Text, fn.Integer, func(s []byte) int32 {
			c, size := utf8.DecodeRune(s)
			return c * int32(min(size, 1))
		}),
		fn.Builder("chr", t, character, n),
		fn.Builder("initcap", t, capitalize, t).NeverFails(),
		fn.Builder("reverse", t, reverse, t).NeverFails(),
		fn.Builder("translate", t, translate, t, t, t),
		fn.Builder("lpad", t, pad(true), t, n), fn.Builder("lpad", t, pad(true), t, n, t),
		fn.Builder("rpad", t, pad(false), t, n), fn.Builder("rpad", t, pad(false), t, n, t),
		fn.Builder("to_ascii", t, toASCII, t).NeverFails(),
		fn.Builder("normalize", t, normalize, t), fn.Builder("normalize", t, normalize, t, t),
		fn.Scalar("is_normalized", fn.Boolean, isNormalized, t), fn.Scalar("is_normalized", fn.Boolean, isNormalized, t, t),
	}
}

func character(dst []byte, r fn.Row) ([]byte, error) {
	switch c := fn.Arg[rune](r, 0); {
	case c == 0:
		return nil, errNullCharacter
	case c < 0:
		return nil, errNegativeCode
	case !utf8.ValidRune(c):
		return nil, errNoSuchCharacter
	default:
		return utf8.AppendRune(dst, c), nil
	}
}

func capitalize(dst []byte, r fn.Row) ([]byte, error) {
	for s, convert := r.Raw(0), unicode.ToUpper; len(s) > 0; {
		c, size := utf8.DecodeRune(s)
		dst, s, convert = utf8.AppendRune(dst, convert(c)), s[size:], unicode.ToUpper
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			convert = unicode.ToLower
		}
	}
	return dst, nil
}

func reverse(dst []byte, r fn.Row) ([]byte, error) {
	for s := r.Raw(0); len(s) > 0; {
		last := LastCharacters(s, 1)
		dst, s = append(dst, last...), s[:len(s)-len(last)]
	}
	return dst, nil
}

func translate(dst []byte, r fn.Row) ([]byte, error) {
	for s, from, to := r.Raw(0), r.Raw(1), r.Raw(2); len(s) > 0; {
		c := s[:SkipCharacters(s, 1)]
		s = s[len(c):]
		if at := position(from, c); at > 0 {
			c = left(to[SkipCharacters(to, int(at)-1):], 1)
		}
		dst = append(dst, c...)
	}
	return dst, nil
}

var space = []byte(" ")

func pad(before bool) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		length, fill := max(r.Integer(1), 0), space
		if len(r.Args) > 2 {
			fill = r.Raw(2)
		}
		s := left(r.Raw(0), int32(length))
		if len(fill) == 0 {
			return append(dst, s...), nil
		}
		missing, period := length-int(CharacterLength(s)), int(CharacterLength(fill))
		dst, err := fn.Reserve(dst, len(dst), len(s)+missing/period*len(fill))
		if err != nil {
			return nil, err
		}
		if !before {
			dst, s = append(dst, s...), nil
		}
		for range missing / period {
			dst = append(dst, fill...)
		}
		return append(append(dst, left(fill, int32(missing%period))...), s...), nil
	}
}

// toASCII drops accents, and keeps the characters that have no plain form.
func toASCII(dst []byte, r fn.Row) ([]byte, error) {
	for s := r.Raw(0); len(s) > 0; {
		c := s[:SkipCharacters(s, 1)]
		s = s[len(c):]
		if parts := norm.NFD.Properties(c).Decomposition(); len(parts) > 0 && parts[0] < utf8.RuneSelf {
			c = parts[:1]
		}
		dst = append(dst, c...)
	}
	return dst, nil
}

func normalForm(r fn.Row) (norm.Form, error) {
	if len(r.Args) == 1 {
		return norm.NFC, nil
	}
	for form, name := range [...]string{norm.NFC: "NFC", norm.NFD: "NFD", norm.NFKC: "NFKC", norm.NFKD: "NFKD"} {
		if bytes.EqualFold(r.Raw(1), []byte(name)) {
			return norm.Form(form), nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidParameterValue, "invalid normalization form: %.63s", r.Raw(1))
}

func normalize(dst []byte, r fn.Row) ([]byte, error) {
	form, err := normalForm(r)
	return append(dst, form.Bytes(r.Raw(0))...), err
}

func isNormalized(r fn.Row) (bool, error) {
	form, err := normalForm(r)
	return form.IsNormal(r.Raw(0)), err
}
