package aggregate

import (
	"encoding/binary"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/storage/codec"
)

// spread says which of the variances and standard deviations is wanted.
type spread struct {
	lost int64 // degrees of freedom: 1 for a sample, 0 for a population
	root bool
}

var spreads = map[string]spread{
	"var_pop": {0, false}, "var_samp": {1, false}, "variance": {1, false},
	"stddev_pop": {0, true}, "stddev_samp": {1, true}, "stddev": {1, true},
}

type numericMoment struct {
	values, squares numericSum
	overflows       int64 // values whose square is out of range
}

// numericMoments is a spread of numeric, with the digits that PostgreSQL gives:
//
//	variance = (n Σx² - (Σx)²) / (n (n - lost))
type numericMoments struct {
	states[numericMoment]
	spread
	arg int
}

func (m *numericMoments) update(b *batch.Batch, rows, groupOf []int32) error {
	column := b.Columns[m.arg]
	for _, row := range rows {
		state, raw, sign := &m.of[groupOf[row]], column.Raw(int(row)), b.Ops[row].Sign()
		v := decimal.Unpack(raw)
		m.outside += state.values.add(v, len(raw), sign)
		if square, err := v.Mul(v); err == nil {
			m.outside += state.squares.add(square, 2*len(raw), sign)
		} else {
			state.overflows += sign
		}
	}
	return nil
}

func (m *numericMoments) result(group int32, to *batch.Column) (err error) {
	state, v := &m.of[group], decimal.NaN()
	switch {
	case state.values.count <= m.lost:
		to.AppendNull()
		return nil
	case state.overflows > 0:
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
	case state.values.kind() == 0:
		v, err = m.compute(state)
	}
	if err == nil {
		to.Finish(v.Pack(to.Buffer()))
	}
	return err
}

func (m *numericMoments) compute(state *numericMoment) (v decimal.Decimal, err error) {
	product := func(a, b decimal.Decimal) decimal.Decimal {
		p, failure := a.Mul(b)
		if failure != nil {
			err = failure
		}
		return p
	}
	n, sum := decimal.FromInt64(state.values.count), state.values.total()
	above := product(n, state.squares.total()).Accumulate(product(sum, sum).Neg())
	below := product(n, decimal.FromInt64(state.values.count-m.lost))
	if err != nil || above.Sign() <= 0 {
		return decimal.Decimal{}, err
	}
	if v, err = above.Div(below); err == nil && m.root {
		v = v.RootAt(v.Scale())
	}
	return v, err
}

func (m *numericMoments) save(dst []byte, group int32) []byte {
	state := &m.of[group]
	return binary.AppendVarint(state.squares.save(state.values.save(dst)), state.overflows)
}

func (m *numericMoments) load(group int32, in *codec.Reader) {
	state := &m.of[group]
	m.outside += state.values.load(in) + state.squares.load(in)
	state.overflows += in.Int()
}
