package types

import (
	"cmp"

	"github.com/weirdb/weir/sql/sqlerr"
)

// MaxDimensions is how deep arrays may nest, as in PostgreSQL.
const MaxDimensions = 6

// ArrayOf returns the type of arrays of elem, whose raw bytes are a List. Arrays
// nest as lists of lists, which may differ in length or be NULL. Where elem may
// itself be an array, use Nest.
func ArrayOf(elem Type) Type {
	d := descriptor{
		form: arrayForm, name: elem.String() + "[]", oid: arrayOIDs[elem.Leaf().OID()],
		elem: elem, dimensions: elem.Dimensions() + 1, depth: elem.describe().depth,
	}
	if d.dimensions > MaxDimensions {
		panic("types: too many dimensions in " + d.name)
	}
	return compose(d, func(t Type) behavior {
		return behavior{
			parseText: t.parseArrayText, appendText: t.appendNestedText,
			parseBinary: t.parseArrayBinary, appendBinary: t.appendArrayBinary,
			compare: t.compareArrays, fit: t.fitArray,
			format: func(m Modifier) string { return elem.Format(m) + "[]" },
		}
	})
}

// Nest applies ArrayOf n times, or refuses to exceed MaxDimensions.
func Nest(t Type, n int) (Type, error) {
	if total := t.Dimensions() + n; total > MaxDimensions {
		return Unknown, sqlerr.New(sqlerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", total, MaxDimensions)
	}
	for range n {
		t = ArrayOf(t)
	}
	return t, nil
}

// IsArray reports whether t came from ArrayOf.
func (t Type) IsArray() bool { return t.Dimensions() > 0 }

// Dimensions counts the levels of arrays in t: 2 for integer[][], 0 for integer.
func (t Type) Dimensions() int { return t.describe().dimensions }

// Elem returns the type of an array's elements, and Unknown for other types.
func (t Type) Elem() Type { return t.describe().elem }

// Leaf returns t without its dimensions.
func (t Type) Leaf() Type {
	for t.IsArray() {
		t = t.Elem()
	}
	return t
}

// Leaves reads the innermost elements of an array, which PostgreSQL takes to be
// its only ones. An inner array that is NULL has none.
type Leaves struct {
	levels     [MaxDimensions]List // what is left of each array that is open
	at, bottom int
}

// Leaves starts to read an array of type t.
func (t Type) Leaves(raw []byte) Leaves {
	return Leaves{levels: [MaxDimensions]List{raw}, bottom: t.Dimensions() - 1}
}

// Elements reads a list as Leaves, without entering its elements.
func (l List) Elements() Leaves { return Leaves{levels: [MaxDimensions]List{l}} }

// Next returns the next leaf, if there is one.
func (l *Leaves) Next() (Element, bool) {
	for l.at >= 0 {
		switch rest := &l.levels[l.at]; {
		case len(*rest) == 0:
			l.at--
		case l.at == l.bottom:
			return rest.Next(), true
		default:
			l.at++
			l.levels[l.at] = rest.Next().Raw
		}
	}
	return Element{}, false
}

// compareArrays has PostgreSQL's order: by the leaves, and only then by shape.
func (t Type) compareArrays(a, b []byte) int {
	leaf, as, bs := t.Leaf(), t.Leaves(a), t.Leaves(b)
	for {
		x, moreA := as.Next()
		y, moreB := bs.Next()
		switch {
		case !moreA && !moreB:
			return compareShapes(a, b, t.Dimensions())
		case !moreA:
			return -1
		case !moreB:
			return +1
		}
		if order := leaf.CompareElements(x, y); order != 0 {
			return order
		}
	}
}

// compareShapes compares two arrays' lengths, and then their inner arrays' shapes.
func compareShapes(a, b List, dimensions int) int {
	order := cmp.Compare(a.Len(), b.Len())
	for order == 0 && dimensions > 1 && len(a) > 0 {
		if x, y := a.Next(), b.Next(); x.Null || y.Null {
			order = Unknown.CompareElements(x, y)
		} else {
			order = compareShapes(x.Raw, y.Raw, dimensions-1)
		}
	}
	return order
}

// fitArray narrows each element. It builds its result beyond a copy of raw,
// because raw may lie at the end of dst, and a narrowed number may be longer.
func (t Type) fitArray(dst, raw []byte, m Modifier, explicit bool) (_ []byte, err error) {
	out := append(dst, raw...) //nolint:gocritic // dst keeps the place of the result
	for rest := List(raw); len(rest) > 0; {
		e, from := rest.Next(), len(out)
		if e.Null {
			out = AppendElement(out, e)
			continue
		}
		if out, err = t.Elem().Fit(out, e.Raw, m, explicit); err != nil {
			return nil, err
		}
		if out = FinishElement(out, from); len(out)-len(dst)-2*len(raw) > MaxTextBytes { // by the padding of char(n)
			return nil, errTextSize
		}
	}
	return append(out[:len(dst)], out[len(dst)+len(raw):]...), nil
}

var errLowerBound = sqlerr.Unsupported("an array with a lower bound other than 1")

// WrongDimensions reports input that nests to another depth than t.
func (t Type) WrongDimensions(code sqlerr.Code) *sqlerr.Error {
	return sqlerr.New(code, "the array does not have the dimensions of type %s", t).
		WithHint("An array's type has one [] for each dimension, as in %s[][].", t.Leaf())
}
