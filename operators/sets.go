package operators

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// elements is the set of an array's elements at some depth.
type elements struct {
	column, depth int
	// open holds what is left of the array, and of each inner one on the way down.
	open []types.List
}

func (s *elements) start(b *batch.Batch, row int) error {
	s.open = s.open[:0]
	if c := b.Columns[s.column]; !c.IsNull(row) {
		s.open = append(s.open, c.Raw(row))
	}
	return nil
}

func (s *elements) next() (types.Element, bool, error) {
	for n := len(s.open); n > 0; n = len(s.open) {
		if len(s.open[n-1]) == 0 {
			s.open[n-1], s.open = nil, s.open[:n-1]
		} else if e := s.open[n-1].Next(); n == s.depth {
			return e, true, nil
		} else if !e.Null {
			s.open = append(s.open, e.Raw)
		}
	}
	return types.Element{}, false, nil
}

func anyNull(b *batch.Batch, row int, columns []int) bool {
	return slices.ContainsFunc(columns, func(c int) bool { return b.Columns[c].IsNull(row) })
}

// integers is a series of integers or bigints.
type integers struct {
	plan.Set
	width       int
	value, step int64
	left        uint64
	raw         [8]byte
}

func (s *integers) start(b *batch.Batch, row int) error {
	if s.left = 0; anyNull(b, row, s.Args) {
		return nil
	}
	arg := func(i int) int64 {
		raw := b.Columns[s.Args[i]].Raw(row)
		if s.width == types.Int32.Width() {
			return int64(types.Load[int32](raw))
		}
		return types.Load[int64](raw)
	}
	s.value, s.step = arg(0), arg(2)
	low, high, stride := s.value, arg(1), uint64(s.step)
	if s.step < 0 {
		low, high, stride = high, low, -stride
	}
	if stride == 0 {
		return errZeroStep
	}
	if span := uint64(high) - uint64(low); low < high && s.Open {
		s.left = (span-1)/stride + 1
	} else if low <= high && !s.Open {
		s.left = min(span/stride, math.MaxUint64-1) + 1
	}
	return nil
}

func (s *integers) skip(n int64) { s.value, s.left = s.value+n*s.step, s.left-uint64(n) }

func (s *integers) next() (types.Element, bool, error) {
	if s.left == 0 {
		return types.Element{}, false, nil
	}
	binary.LittleEndian.PutUint64(s.raw[:], uint64(s.value))
	s.skip(1)
	return types.Element{Raw: s.raw[:s.width]}, true, nil
}

// series is one of numerics or times. As in PostgreSQL the step is added to each
// member in turn, which for months is not the same as multiplying it.
type series struct {
	plan.Set
	of       types.Type
	add      *Expression
	operands *batch.Batch

	value, last, step []byte
	// direction is +1 or -1, and 0 once the series has ended.
	direction int
	begun     bool
	// stride is set if the members are times that lie so far apart, all in range. The next is then at.
	stride, at int64
}

func newSeries(s plan.Set, member, step types.Type) (*series, error) {
	strict := Env{Fail: func(_ batch.Op, err error) error { return err }}
	add, err := strict.Compile(s.Next)
	return &series{Set: s, of: member, add: add, operands: batch.New([]types.Type{member, step})}, err
}

var (
	errEndlessSeries = sqlerr.New(sqlerr.InvalidParameterValue, "a series cannot start or stop at NaN or infinity")
	errEndlessStep   = sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot be NaN or infinity")
)

func (s *series) start(b *batch.Batch, row int) error {
	if s.direction, s.begun, s.stride = 0, false, 0; anyNull(b, row, s.Args) {
		return nil
	}
	s.value = append(s.value[:0], b.Columns[s.Args[0]].Raw(row)...)
	s.last, s.step = b.Columns[s.Args[1]].Raw(row), b.Columns[s.Args[2]].Raw(row)
	if s.of == types.Timestamp || s.of == types.Timestamptz {
		first, last, step := types.Load[int64](s.value), types.Load[int64](s.last), types.Load[types.Span](s.step)
		if step.Months == 0 && step.Days == 0 && step.Micros > 0 && min(first, last) >= datetime.MinTimestamp && max(first, last) <= datetime.MaxTimestamp-step.Micros {
			s.stride, s.at = step.Micros, first
			return nil
		}
	}
	_, direction, err := s.after(s.value)
	if err != nil {
		return err
	}
	// The step leaves a value as it is only if one of the two is no ordinary number.
	if _, moves, err := s.after(s.last); direction == 0 && moves == 0 {
		return errZeroStep
	} else if direction == 0 || moves == 0 && err == nil {
		return errEndlessSeries
	}
	if s.of == types.Numeric {
		if _, moves, err := s.after(s.step); moves == 0 && err == nil {
			return errEndlessStep
		}
	}
	s.direction = direction
	return nil
}

// after returns the member that follows value, and how it compares with value.
func (s *series) after(value []byte) (next []byte, direction int, err error) {
	s.operands.Reset()
	s.operands.AppendValues(batch.Insert, types.Value{Raw: value}, types.Value{Raw: s.step})
	sum, err := s.add.Eval(s.operands)
	if err != nil {
		return nil, 0, err
	}
	return sum.Raw(0), s.of.Compare(sum.Raw(0), value), nil
}

var errSeriesTurns = sqlerr.New(sqlerr.InvalidParameterValue, "the step of a series must keep moving it one way")

// next also returns, with its first false, the member that would have followed the last.
func (s *series) next() (types.Element, bool, error) {
	if s.stride != 0 {
		last := types.Load[int64](s.last)
		more := s.at < last || s.at == last && !s.Open
		if s.value = types.Store(s.value[:0], s.at); more {
			s.at += s.stride
		}
		return types.Element{Raw: s.value}, more, nil
	}
	if s.direction != 0 && s.begun {
		next, direction, err := s.after(s.value)
		if err == nil && direction != s.direction {
			err = errSeriesTurns
		}
		if err != nil {
			s.direction = 0
			return types.Element{}, false, err
		}
		s.value = append(s.value[:0], next...)
	}
	s.begun = true
	if s.direction != 0 {
		if order := s.of.Compare(s.value, s.last); order == s.direction || order == 0 && s.Open {
			s.direction = 0
		}
	}
	return types.Element{Raw: s.value}, s.direction != 0, nil
}
