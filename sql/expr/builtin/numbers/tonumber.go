package numbers

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
)

func toNumber() func(text, format []byte) (decimal.Decimal, error) {
	compile, r := fn.Remembering(new(layout).compile), &reader{}
	return func(text, format []byte) (decimal.Decimal, error) {
		l, err := compile(format)
		switch {
		case err != nil || len(format) == 0:
			return decimal.Decimal{}, cmp.Or(err, fn.ErrNull)
		case l.with(hasRoman | hasExponent):
			return decimal.Decimal{}, sqlerr.Unsupported("to_number with RN or EEEE")
		}
		*r = reader{layout: l, text: text, number: append(r.number[:0], ' ')}
		for _, s := range l.steps {
			if len(r.text) > 0 {
				r.read(s)
			}
		}
		return r.result()
	}
}

// reader picks a number out of a text. Like PostgreSQL's, it passes over what
// does not fit the format.
type reader struct {
	*layout
	text []byte
	// number starts with its sign, which is a blank until one is read.
	number             []byte
	digits, afterPoint int
	point              bool
}

func (r *reader) peek(at int) byte {
	if at >= len(r.text) {
		return 0
	}
	return r.text[at]
}

func (r *reader) skip() {
	_, size := utf8.DecodeRune(r.text)
	r.text = r.text[size:]
}

// skipDecoration passes over a character that cannot be part of a number.
func (r *reader) skipDecoration() {
	if strings.IndexByte("0123456789.,+-", r.peek(0)) < 0 {
		r.skip()
	}
}

func (r *reader) takeSign(signs string) bool {
	at := strings.IndexByte(signs, r.peek(0))
	if at >= 0 {
		r.number[0] = "-+"[fn.Count(signs[at] == '+')]
	}
	return at >= 0
}

func (r *reader) read(s step) {
	switch s.keyword {
	case "":
		r.skip()
	case "9", "0", ".", "D":
		r.readPlace(s.keyword == "9" || s.keyword == "0")
		r.skip()
	case ",", "G":
		if r.peek(0) == ',' && !r.with(hasFill) {
			r.skip()
		}
	case "L":
		r.skipDecoration()
	case "TH":
		for range len("th") * fn.Count(!r.with(hasPoint)) {
			r.skipDecoration()
		}
	case "MI", "PL", "SG":
		if r.takeSign("-+"[fn.Count(s.keyword == "PL") : 2-fn.Count(s.keyword == "MI")]) {
			r.skip()
		} else {
			r.skipDecoration()
		}
	}
}

// readPlace stops on the last character that it uses.
func (r *reader) readPlace(isDigit bool) {
	if r.peek(0) == ' ' {
		r.skip()
	}
	if r.number[0] == ' ' && isDigit && r.digits == 0 && r.takeSign("-+<"[:2+fn.Count(r.with(hasBrackets))]) {
		r.skip()
	}
	c, taken := r.peek(0), true
	switch {
	case c-'0' <= 9 && r.point && r.afterPoint == r.fraction:
		return
	case c-'0' <= 9:
		r.number, r.digits, r.afterPoint = append(r.number, c), r.digits+1, r.afterPoint+fn.Count(r.point)
	case c == '.' && r.with(hasPoint) && !r.point:
		r.number, r.point = append(r.number, c), true
	default:
		taken = false
	}
	switch {
	case r.number[0] != ' ' || r.digits == 0:
	case taken && r.with(hasSign) && (r.peek(1) == '-' || r.peek(1) == '+'):
		r.skip()
		r.takeSign("-+")
	case !taken && r.with(hasPlus|hasMinus):
		r.takeSign("-+")
	}
}

func (r *reader) result() (decimal.Decimal, error) {
	if r.digits == 0 {
		return decimal.Decimal{}, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type numeric: the format finds no digits")
	}
	d, err := decimal.Parse(bytes.TrimSpace(r.number))
	if err == nil {
		d, err = d.Fit(r.whole+r.shift+r.afterPoint, r.afterPoint)
	}
	if err != nil || !r.with(hasShift) {
		return d, err
	}
	factor, _ := decimal.FromInt64(10).Pow(decimal.FromInt64(int64(-r.shift)))
	return d.Mul(factor)
}
