package temporal

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/builtin/picture"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

var errNotForIntervals = sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
	WithHint("Intervals are not tied to specific calendar dates.")

// Formatting returns the functions that print and read by a format.
func Formatting() fn.Family {
	return fn.NewFamily("Date and time formats", "These take all of PostgreSQL's patterns and modifiers. Names are in English, also under `TM`.",
		fn.Zoned(func(zone datetime.Zone) []*fn.Function {
			return []*fn.Function{
				timestampToChar(types.Timestamptz, zone.At),
				byFormat("to_timestamp", fn.Timestamptz, func(r *reading) (int64, error) { return r.instant(zone) }),
			}
		}), []*fn.Function{
			timestampToChar(types.Timestamp, func(int64) (string, int64) { return "", 0 }),
			fn.ScratchBuilder("to_char", types.Text, spanToChar, types.Interval, types.Text),
			byFormat("to_date", fn.Date, (*reading).date),
		})
}

// moment is a timestamp or an interval, taken apart.
type moment struct {
	civil
	micros int64
	zone   string
	offset int64
	isSpan bool
}

func timestampToChar(t types.Type, zoneAt func(int64) (string, int64)) *fn.Function {
	return &fn.Function{Name: "to_char", Params: []types.Type{t, types.Text}, Result: types.Text, Kernel: func() fn.Kernel {
		f := &formatter{}
		compile := fn.Remembering(func(format []byte) (layout, error) {
			format, err := picture.Limit(format)
			f.from, f.until, f.layout = 0, 0, appendLayout(f.layout[:0], format)
			return f.layout, err
		})
		return func(c *fn.Call) error {
			timestamps, mask := batch.Values[int64](c.Args[0].Column), c.Args[0].Mask
			return c.Build(func(dst []byte, i int32) ([]byte, error) {
				ts, format := timestamps[i&mask], c.Args[1].At(i)
				if _, err := compile(format); err != nil || len(format) == 0 || !datetime.Finite(ts) {
					return nil, cmp.Or(err, fn.ErrNull)
				}
				zone, offset := zoneAt(ts)
				if ts += offset; ts < f.from || ts >= f.until || offset != f.offset || zone != f.zone {
					f.zone, f.offset = zone, offset
					f.print(ts)
				}
				return append(dst, f.text...), nil
			})
		}
	}}
}

// formatter keeps the text that it last printed, which holds for all timestamps
// in [from, until). Neighbours in a stream mostly share their day or minute.
type formatter struct {
	moment
	layout      layout
	text        []byte
	from, until int64
}

func (f *formatter) print(ts int64) {
	days, micros := datetime.Split(ts)
	f.civil, f.micros = civilOf(days), micros
	var grain int64
	f.text, grain = f.layout.print(f.text[:0], &f.moment)
	f.from = ts - micros%grain
	f.until = f.from + grain
}

func spanToChar() fn.RowFunc {
	compile, m := compiling(), &moment{isSpan: true}
	return func(dst []byte, r fn.Row) ([]byte, error) {
		l, err := compile(r.Raw(1))
		switch {
		case err != nil || len(r.Raw(1)) == 0:
			return nil, cmp.Or(err, fn.ErrNull)
		case slices.ContainsFunc(l, func(s step) bool { return s.keyword != nil && s.needsDate }):
			return nil, errNotForIntervals
		}
		s := fn.Arg[types.Span](r, 0)
		inYear := floorMod(int64(s.Months)-1, 12)
		days := datetime.Days(int(int64(s.Months)-1-inYear)/12, int(inYear)+1, 1) + int64(s.Days) - 1
		m.civil, m.micros = civil{days, int(s.Months / 12), int(s.Months % 12), int(s.Days)}, s.Micros
		dst, _ = l.print(dst, m)
		return dst, nil
	}
}

// print also returns the least grain of l's keywords.
func (l layout) print(dst []byte, m *moment) (_ []byte, grain int64) {
	grain = datetime.Day
	for i := range l {
		s := &l[i]
		if s.keyword == nil {
			dst = utf8.AppendRune(dst, s.literal)
			continue
		}
		start := len(dst)
		dst, grain = s.print(dst, m, s.unpadded), min(grain, s.grain)
		if s.ordinal != 0 && s.digits > 0 && len(dst) > start {
			dst = picture.AppendOrdinal(dst, dst[start:], s.ordinal == 'T')
		}
	}
	return dst, grain
}
