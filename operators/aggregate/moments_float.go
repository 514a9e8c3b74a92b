package aggregate

import (
	"math"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// floatMoment holds the exact sums of pairs (y, x). A lone argument is x.
type floatMoment struct {
	y, x       floatSum
	yy, xx, xy dyadic
}

// floatMoments is the statistics of one or two floats. The textbook formulas, which
// cancel ruinously in floating point, are exact here up to the last division.
type floatMoments struct {
	states[floatMoment]
	name string
	args []int

	calculator
	// dyy, dxx and dxy are n times the sums of the products of deviations.
	dyy, dxx, dxy, y, x, term dyadic
}

func (m *floatMoments) update(b *batch.Batch, rows, groupOf []int32) error {
	ys, xs := batch.Values[float64](b.Columns[m.args[0]]), batch.Values[float64](b.Columns[m.args[len(m.args)-1]])
	for _, row := range rows {
		s, sign := &m.of[groupOf[row]], b.Ops[row].Sign()
		x := m.x.setFloat(s.x.admitFloat(xs[row], sign))
		m.outside += m.add(&s.x.sum, x, sign) + m.add(&s.xx, m.term.setProduct(x, x), sign)
		if len(m.args) == 2 {
			y := m.y.setFloat(s.y.admitFloat(ys[row], sign))
			m.outside += m.add(&s.y.sum, y, sign) + m.add(&s.yy, m.term.setProduct(y, y), sign)
			m.outside += m.add(&s.xy, m.term.setProduct(x, y), sign)
		}
	}
	return nil
}

// determinant sets d to a×b - c×e.
func (m *floatMoments) determinant(d, a, b, c, e *dyadic) *dyadic {
	m.add(d.setProduct(a, b), m.term.setProduct(c, e), -1)
	return d
}

func (m *floatMoments) result(group int32, to *batch.Column) error {
	s := &m.of[group]
	if s.x.count == 0 {
		to.AppendNull()
		return nil
	}
	v, defined, finite := m.compute(s)
	switch {
	case !defined:
		to.AppendNull()
	case finite && math.IsInf(v, 0):
		return errFloatOverflow
	default:
		batch.Append(to, v)
	}
	return nil
}

// compute returns the statistic, whether there is one, and whether all the values
// that it depends on are finite.
func (m *floatMoments) compute(s *floatMoment) (v float64, defined, finite bool) {
	count, finiteY, finiteX := s.x.count, s.y.kind() == 0, s.x.kind() == 0
	n := m.x.setInt(count)
	dyy := m.determinant(&m.dyy, n, &s.yy, &s.y.sum, &s.y.sum)
	dxx := m.determinant(&m.dxx, n, &s.xx, &s.x.sum, &s.x.sum)
	dxy := m.determinant(&m.dxy, n, &s.xy, &s.x.sum, &s.y.sum)
	levelY, levelX := finiteY && dyy.sign() == 0, finiteX && dxx.sign() == 0
	pairs := func(lost int64) *dyadic { return m.y.setProduct(n, m.term.setInt(count-lost)) }

	above, below, root := dxy, n, false
	defined, finite, otherwise := true, finiteY && finiteX, math.NaN()
	switch m.name {
	case "regr_avgx":
		above, finite, otherwise = &s.x.sum, finiteX, s.x.kind()
	case "regr_avgy":
		above, finite, otherwise = &s.y.sum, finiteY, s.y.kind()
	case "regr_sxx":
		above, finite = dxx, finiteX
	case "regr_syy":
		above, finite = dyy, finiteY
	case "regr_sxy":
	case "covar_pop":
		below = pairs(0)
	case "covar_samp":
		below, defined = pairs(1), count > 1
	case "regr_slope":
		below, defined = dxx, !levelX
	case "regr_intercept":
		above = m.determinant(&m.y, &s.y.sum, dxx, &s.x.sum, dxy)
		below, defined = m.dyy.setProduct(n, dxx), !levelX
	case "corr", "regr_r2":
		if root = m.name == "corr"; levelY {
			return 1, !root && !levelX, true
		}
		above, below, defined = m.y.setProduct(dxy, dxy), m.x.setProduct(dxx, dyy), !levelX
	default:
		spread := spreads[m.name]
		above, below, root, defined = dxx, pairs(spread.lost), spread.root, count > spread.lost
	}
	switch {
	case !defined || !finite:
		return otherwise, defined, false
	case root: // only corr has a sign: dxy is 0 for a lone argument
		return math.Copysign(m.root(above, below), float64(dxy.sign())), true, true
	}
	return m.divide(above, below, types.Float64), true, true
}

func (s *floatMoment) sums() [5]*dyadic { return [...]*dyadic{&s.y.sum, &s.x.sum, &s.yy, &s.xx, &s.xy} }

func (m *floatMoments) save(dst []byte, group int32) []byte {
	s := &m.of[group]
	dst = s.x.save(s.y.save(dst))
	for _, sum := range s.sums() {
		dst = sum.save(dst)
	}
	return dst
}

func (m *floatMoments) load(group int32, in *codec.Reader) {
	s := &m.of[group]
	s.y.load(in)
	s.x.load(in)
	for _, sum := range s.sums() {
		m.outside += m.add(sum, m.term.load(in), 1)
	}
}
