package eventtime

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// Judge reads the WATERMARK clause of a relation off its rows, one at a time, since
// each is judged by those before it.
type Judge struct {
	Column int
	name   string
	typ    types.Type
	// generated is set if the time is a generated column.
	generated *formula
	// watermark is nil if that is just the time less delay, as it nearly always is.
	watermark *formula
	delay     operators.Watermark
}

// NewJudge returns the judge of a relation that has an EventTime.
func NewJudge(r *catalog.Relation) (j *Judge, err error) {
	c := r.Columns[r.EventTime.Column]
	j = &Judge{Column: r.EventTime.Column, name: c.Name, typ: c.Type}
	time := expr.Column(j.Column, c.Type)
	if c.Generated != nil {
		time = c.Generated
		if j.generated, err = newFormula(time, r.Types()); err != nil {
			return nil, err
		}
	}
	var constant bool
	if j.delay, constant = delayOf(r.EventTime.Watermark, time); !constant {
		j.watermark, err = newFormula(r.EventTime.Watermark, r.Types())
	}
	return j, err
}

// delayOf returns what e subtracts from a timestamp, if that is the same at all times.
func delayOf(e, time *expr.Expr) (delay operators.Watermark, constant bool) {
	if e.Kind != expr.KindCall || e.Name != "-" || len(e.Args) != 2 || !expr.Equal(e.Args[0], time) {
		return 0, expr.Equal(e, time)
	}
	by := e.Args[1]
	if by.Kind != expr.KindConst || by.Type != types.Interval || by.Value.Null {
		return 0, false
	}
	span := types.Load[types.Span](by.Value.Raw)
	return operators.Watermark(span.Micros), span.Months == 0 && span.Days == 0 && span.Micros >= 0 && span.Micros < maxDelay
}

// maxDelay, in µs, is far from taking a timestamp out of the range of a Watermark.
const maxDelay = 365 * datetime.Day

// Reads returns the columns that must be filled for the Judge.
func (j *Judge) Reads() []int {
	columns := []int{j.Column}
	for _, f := range []*formula{j.generated, j.watermark} {
		if f != nil {
			columns = slices.Concat(columns, f.reads)
		}
	}
	return columns
}

// Generate computes the time of the last row, if that is a generated column.
func (j *Judge) Generate(columns []*batch.Column) error {
	if j.generated == nil {
		return nil
	}
	time := columns[j.Column]
	last := time.Len() - 1
	value, err := j.generated.eval(columns, last)
	if err == nil {
		time.Truncate(last)
		time.AppendRow(value, 0)
	}
	return err
}

// Time returns a row's time, and whether it is one: neither NULL nor infinite.
func (j *Judge) Time(columns []*batch.Column, row int) (time operators.Watermark, ok bool) {
	c := columns[j.Column]
	if c.IsNull(row) {
		return 0, false
	}
	switch time = operators.WatermarkOf(c, row); j.typ {
	case types.Timestamp, types.Timestamptz:
		return time, datetime.Finite(time.Int())
	case types.Date:
		return time, datetime.FiniteDate(int32(time.Int()))
	}
	return time, true
}

// Raise returns the watermark after a row that has the given time.
func (j *Judge) Raise(mark, time operators.Watermark, columns []*batch.Column, row int) (operators.Watermark, error) {
	if j.watermark == nil {
		return max(mark, time-j.delay), nil
	}
	value, err := j.watermark.eval(columns, row)
	if err != nil || value.IsNull(0) {
		return mark, err
	}
	return max(mark, operators.WatermarkOf(value, 0)), nil
}

// Untimed is the reason for refusing a row of which Time said that it has none.
func (j *Judge) Untimed() string {
	return fmt.Sprintf("no event time: %s is NULL or infinite", j.name)
}

// Late is the reason for refusing a row whose time is below a watermark.
func (j *Judge) Late(time, mark operators.Watermark) string {
	return fmt.Sprintf("late: %s is %s, and the watermark was %s", j.name, time.Value(j.typ), mark.Value(j.typ))
}

// Early is the reason for refusing a row whose time is beyond a limit.
func (j *Judge) Early(time, limit operators.Watermark) string {
	return fmt.Sprintf("too far in the future: %s is %s, and the limit was %s", j.name, time.Value(j.typ), limit.Value(j.typ))
}

// Instant returns the time of a moment in µs since 1970, for a column that is no integer.
func (j *Judge) Instant(micros int64) operators.Watermark {
	if j.typ == types.Date {
		micros /= datetime.Day
	}
	return operators.WatermarkAt(micros)
}
