package numbers

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/expr/builtin/picture"
	"github.com/weirdb/weir/sql/sqlerr"
)

// layout is a compiled format of a number.
type layout struct {
	steps []step
	// whole and fraction count the digits around the point, and shift those after V.
	whole, fraction, shift int
	// Digits from zeroStart and before zeroEnd are printed although they are zeros.
	zeroStart, zeroEnd int
	// signAt is the number of digits before S.
	signAt int
	has    features
}

// step is a keyword in upper case or, if it has none, one literal character.
type step struct {
	keyword string
	lower   bool
	literal rune
}

type features uint16

const (
	hasPoint features = 1 << iota
	hasZero
	hasShift
	hasFill
	hasSign
	hasMinus
	hasPlus
	hasBrackets
	hasRoman
	hasExponent
	hasLeadingSign
)

// keyword is one of PostgreSQL's patterns, with the features that cannot precede it.
type keyword struct {
	name           string
	adds, excludes features
}

// keywords has the longer of two that start alike first.
var keywords = []keyword{
	{"9", 0, hasBrackets}, {"0", 0, hasBrackets}, {",", 0, 0}, {"G", 0, 0}, {"L", 0, 0}, {"B", 0, 0}, {"C", 0, 0}, {"SP", 0, 0}, {"TH", 0, 0},
	{".", hasPoint, hasPoint | hasShift}, {"D", hasPoint, hasPoint | hasShift}, {"V", hasShift, hasPoint},
	{"FM", hasFill, 0}, {"RN", hasRoman, 0},
	{"MI", hasMinus, hasSign}, {"PL", hasPlus, hasSign}, {"SG", hasMinus | hasPlus, hasSign},
	{"PR", hasBrackets, hasSign | hasMinus | hasPlus}, {"S", hasSign, hasSign | hasMinus | hasPlus | hasBrackets},
	{"EEEE", hasExponent, ^(hasPoint | hasZero)},
}

func (l *layout) with(f features) bool { return l.has&f != 0 }

func (l *layout) compile(format []byte) (*layout, error) {
	*l = layout{steps: l.steps[:0]}
	format, err := picture.Limit(format)
	for len(format) > 0 {
		at := slices.IndexFunc(keywords, func(k keyword) bool {
			return picture.HasPrefix(format, k.name) || picture.HasPrefix(format, strings.ToLower(k.name))
		})
		if at < 0 {
			format = picture.CutLiteral(format, func(c rune, _ bool) { l.steps = append(l.steps, step{literal: c}) })
			continue
		}
		k := keywords[at]
		if l.with(k.excludes | hasExponent) {
			return nil, sqlerr.New(sqlerr.SyntaxError, `"%s" conflicts with the patterns before it in a number's format`, k.name)
		}
		l.steps, format = append(l.steps, step{keyword: k.name, lower: format[0] >= 'a'}), format[len(k.name):]
		l.add(k)
	}
	return l, err
}

func (l *layout) add(k keyword) {
	l.has |= k.adds
	switch {
	case k.name == "S" && !l.with(hasPoint):
		l.has, l.signAt = l.has|hasLeadingSign, l.whole
	case k.name == "9" && l.with(hasShift):
		l.shift++
	case k.name != "9" && k.name != "0":
	case l.with(hasPoint):
		l.fraction++
	default:
		if k.name == "0" && !l.with(hasZero) {
			l.has, l.zeroStart = l.has|hasZero, l.whole
		}
		l.whole++
	}
	if k.name == "0" {
		l.zeroEnd = l.whole + l.fraction
	}
}
