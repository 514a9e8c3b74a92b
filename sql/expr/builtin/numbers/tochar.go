package numbers

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/builtin/picture"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

// Formatting returns the functions that print and read numbers by a format.
func Formatting() fn.Family {
	t := types.Text
	exact := toChar(types.Numeric, func(p *printer, raw []byte) { p.setDecimal(decimal.Unpack(raw)) })
	size := fn.Builder("pg_size_pretty", t, prettySize, types.Numeric)
	return fn.NewFamily("Number formats", "These take all of PostgreSQL's patterns, as in the locale `C`.", []*fn.Function{
		exact, exact.Taking(types.Int32, t), exact.Taking(types.Int64, t),
		toChar(types.Float32, func(p *printer, raw []byte) { p.setFloat(float64(types.Load[float32](raw)), 6) }),
		toChar(types.Float64, func(p *printer, raw []byte) { p.setFloat(types.Load[float64](raw), 15) }),
		fn.Checking(fn.Stateful("to_number", fn.Text, fn.Text, fn.Numeric, toNumber), 1, compileAlone),
		size, size.Taking(types.Int64),
	})
}

func compileAlone(format []byte) (*layout, error) { return new(layout).compile(format) }

func toChar(t types.Type, set func(p *printer, raw []byte)) *fn.Function {
	return fn.Checking(fn.ScratchBuilder("to_char", types.Text, func() fn.RowFunc {
		compile, p := fn.Remembering(new(layout).compile), &printer{}
		return func(dst []byte, r fn.Row) ([]byte, error) {
			l, err := compile(r.Raw(1))
			if err != nil {
				return nil, err
			}
			*p = printer{layout: *l, digits: p.digits[:0]}
			if set(p, r.Raw(0)); p.with(hasExponent) {
				return append(dst, p.digits...), nil
			}
			return p.print(dst)
		}
	}, t, types.Text), 1, compileAlone)
}

var errOrdinal = sqlerr.New(sqlerr.InvalidTextRepresentation, "only a number can take TH")

// printer lays the digits of one number over a format.
type printer struct {
	layout
	digits   []byte
	negative bool
	// blanks counts the format's leading digits that the number does not reach.
	blanks int
	// last is the last of digits that FM prints, or -1 for all.
	last int
	// place counts the format's digits and points so far, next those of the
	// number, and end those after which a trailing sign stands.
	place, next, end int
	signed, inNumber bool
}

func powerOfTen(n int) decimal.Decimal {
	power := decimal.FromInt64(1)
	for range n {
		power, _ = power.Mul(decimal.FromInt64(10)) // a format is too short to overflow
	}
	return power
}

func (p *printer) setDecimal(d decimal.Decimal) {
	switch {
	case p.with(hasRoman):
		n, _ := d.Int64()
		p.setRoman(n)
	case p.with(hasExponent) && d.IsFinite():
		p.setScientific(d)
	case p.with(hasExponent):
		p.setUnprintable()
	default:
		d, _ = d.Mul(powerOfTen(p.shift))
		p.digits = d.Round(p.fraction).AppendText(p.digits)
		p.align()
	}
}

// setFloat prints no more than the digits that a float is good for.
func (p *printer) setFloat(x float64, significant int) {
	switch {
	case math.IsNaN(x) || isInf(x*math.Pow10(p.shift)):
		p.setDecimal(decimal.FromFloat(x, 64))
	case p.with(hasRoman):
		p.setRoman(int64(math.RoundToEven(min(x, math.MaxInt32))))
	case p.with(hasExponent):
		p.digits = strconv.AppendFloat(append(p.digits, " "[:fn.Count(!math.Signbit(x))]...), x, 'e', p.fraction, 64)
	default:
		x *= math.Pow10(p.shift)
		p.digits = strconv.AppendFloat(p.digits, math.Abs(x), 'f', 0, 64)
		p.fraction = min(p.fraction, max(significant-len(p.digits), 0))
		p.digits = strconv.AppendFloat(p.digits[:0], x, 'f', p.fraction, 64)
		p.align()
	}
}

func (p *printer) fill(c byte, n int) {
	for range n {
		p.digits = append(p.digits, c)
	}
}

func (p *printer) setUnprintable() {
	p.fill(' ', 1)
	p.fill('#', p.whole)
	p.fill('.', 1)
	p.fill('#', p.fraction+len("e+00"))
}

func (p *printer) setScientific(d decimal.Decimal) {
	text := d.Abs().AppendText(p.digits)
	point := len(text) - d.Scale() - fn.Count(d.Scale() > 0)
	exponent := 0
	if lead := bytes.IndexAny(text, "123456789"); lead >= 0 {
		exponent = point - lead - fn.Count(lead < point)
		text = slices.Insert(slices.DeleteFunc(text[lead:], func(c byte) bool { return c == '.' }), 1, '.')
	}
	mantissa, _ := decimal.Parse(text[:min(len(text), p.fraction+len("0.0"))]) // it is digits and a point
	p.digits = mantissa.Round(p.fraction).AppendText(append(p.digits, " -"[fn.Count(d.Sign() < 0)]))
	p.digits = append(p.digits, 'e', "+-"[fn.Count(exponent < 0)])
	p.fill('0', fn.Count(exponent > -10 && exponent < 10))
	p.digits = strconv.AppendInt(p.digits, int64(max(exponent, -exponent)), 10)
}

// romanWidth is the length of the longest Roman numeral.
const romanWidth = 15

func (p *printer) setRoman(n int64) {
	if n < 1 || n > 3999 {
		p.fill('#', romanWidth)
		return
	}
	numerals := [...]string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"}
	for i, value := range [...]int64{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		for ; n >= value; n -= value {
			p.digits = append(p.digits, numerals[i]...)
		}
	}
}

// align takes the sign off the digits, and finds their place in the format.
func (p *printer) align() {
	if p.negative = p.digits[0] == '-'; p.negative {
		p.digits = slices.Delete(p.digits, 0, 1)
	}
	p.whole += p.shift
	before, _, _ := bytes.Cut(p.digits, []byte("."))
	if p.blanks = p.whole - len(before); p.blanks < 0 {
		p.blanks, p.digits = 0, p.digits[:0]
		p.fill('#', p.whole+1+p.fraction)
		p.digits[p.whole] = '.'
	}
	p.signed = p.with(hasMinus) || !p.negative && p.with(hasFill) && !p.with(hasSign|hasPlus)
	if !p.negative && p.with(hasFill) {
		p.has &^= hasBrackets
	}
	if p.signAt == p.whole {
		p.has &^= hasLeadingSign
	}
	p.last = -1
	if p.with(hasFill) && p.with(hasPoint) && bytes.IndexByte(p.digits, '.') >= 0 {
		p.last = max(len(bytes.TrimRight(p.digits, "0"))-1, min(len(p.digits)-1, p.zeroEnd-p.blanks))
	}
	p.end = p.whole + p.fraction - 1 + fn.Count(!p.signed || p.blanks > 0) + fn.Count(p.with(hasPoint))
}

func (p *printer) print(dst []byte) ([]byte, error) {
	sign := "+-"[fn.Count(p.negative)]
	for _, s := range p.steps {
		switch s.keyword {
		case "":
			dst = utf8.AppendRune(dst, s.literal)
		case "9", "0", ".", "D":
			if !p.with(hasRoman) {
				dst = p.printPlace(dst, s.keyword == "0")
			}
		case ",", "G":
			dst = p.printOrPad(dst, ',', p.inNumber)
		case "L":
			dst = append(dst, ' ')
		case "MI", "PL", "SG":
			dst = p.printOrPad(dst, sign, s.keyword == "SG" || p.negative == (s.keyword == "MI"))
		case "RN":
			dst = p.printRoman(dst, s.lower)
		case "TH":
			if p.with(hasRoman|hasPoint) || p.negative || p.digits[0] == '#' {
				continue
			}
			if p.digits[0] > '9' {
				return nil, errOrdinal
			}
			dst = picture.AppendOrdinal(dst, p.digits, !s.lower)
		}
	}
	return dst, nil
}

func (p *printer) printOrPad(dst []byte, c byte, wanted bool) []byte {
	switch {
	case wanted:
		return append(dst, c)
	case p.with(hasFill):
		return dst
	}
	return append(dst, ' ')
}

func (p *printer) printRoman(dst []byte, lower bool) []byte {
	for range romanWidth - len(p.digits) {
		dst = p.printOrPad(dst, 0, false)
	}
	for _, c := range p.digits {
		dst = append(dst, c|byte(fn.Count(lower))<<5)
	}
	return dst
}

// printPlace prints one digit or the point, with any sign that belongs beside it.
func (p *printer) printPlace(dst []byte, forced bool) []byte {
	padded := p.with(hasZero) && p.place >= p.zeroStart
	loneZero := !p.with(hasZero) && p.next == 0 && p.digits[0] == '0' && p.fraction > 0
	endsInPoint := p.last >= 0 && p.digits[p.last] == '.'
	if !p.signed && (p.place >= p.blanks || padded) && (!loneZero || endsInPoint) {
		dst = p.printLeadingSign(dst)
	}
	switch p.inNumber = false; {
	case p.place < p.blanks:
		dst, p.inNumber = p.printOrPad(dst, '0', padded), padded
	case p.next == len(p.digits):
	default:
		switch c := p.digits[p.next]; {
		case c == '.':
			dst = append(dst, c)
		case p.last >= 0 && p.next > p.last && !forced:
		case loneZero:
			dst = p.printOrPad(dst, '0', endsInPoint)
		default:
			dst, p.inNumber = append(dst, c), true
		}
		p.next++
	}
	if p.place++; p.place == p.end && p.next != p.last {
		return p.printTrailingSign(dst)
	}
	return dst
}

func (p *printer) printLeadingSign(dst []byte) []byte {
	switch p.signed = !p.with(hasSign) || p.with(hasLeadingSign); {
	case !p.signed:
		return dst
	case p.with(hasSign):
		return append(dst, "+-"[fn.Count(p.negative)])
	case p.with(hasBrackets):
		return p.printOrPad(dst, '<', p.negative)
	}
	return p.printOrPad(dst, '-', p.negative)
}

func (p *printer) printTrailingSign(dst []byte) []byte {
	switch {
	case p.with(hasBrackets) && p.signed:
		return p.printOrPad(dst, '>', p.negative)
	case p.with(hasSign) && !p.with(hasLeadingSign):
		return append(dst, "+-"[fn.Count(p.negative)])
	}
	return dst
}

func prettySize(dst []byte, r fn.Row) ([]byte, error) {
	size, units := decimal.Unpack(r.Raw(0)), [...]string{" bytes", " kB", " MB", " GB", " TB", " PB"}
	if size.Abs().Cmp(decimal.FromInt64(10<<10)) < 0 {
		return append(size.AppendText(dst), units[0]...), nil
	}
	// Counting halves of the unit lets the last step round.
	halves, err := quotient(size, decimal.FromInt64(1<<9))
	at := 1
	for ; at < len(units)-1 && halves.Abs().Cmp(decimal.FromInt64(20<<10-1)) >= 0 && err == nil; at++ {
		halves, err = quotient(halves, decimal.FromInt64(1<<10))
	}
	size, _ = halves.Mul(decimal.New(5, 1))
	return append(size.Round(0).AppendText(dst), units[at]...), err
}
