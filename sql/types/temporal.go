package types

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/datetime"
)

// The protocol counts from the start of 2000.
const (
	wireEpochDays   = 10957
	wireEpochMicros = wireEpochDays * datetime.Day
)

var dateBehavior = behavior{
	parseText:  parser(datetime.ParseDate),
	appendText: printer(datetime.AppendDate),
	parseBinary: parser(func(wire []byte) (int32, error) {
		return datetime.AddDays(int32(binary.BigEndian.Uint32(wire)), wireEpochDays)
	}),
	appendBinary: printer(func(dst []byte, date int32) []byte {
		if datetime.FiniteDate(date) {
			date -= wireEpochDays
		}
		return binary.BigEndian.AppendUint32(dst, uint32(date))
	}),
	compare: compareIntegers[int32],
}

var timeBehavior = behavior{
	parseText:  parser(datetime.ParseTime),
	appendText: printer(datetime.AppendTime),
	parseBinary: parser(func(wire []byte) (int64, error) {
		micros := binary.BigEndian.Uint64(wire)
		if micros > datetime.Day {
			return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time out of range")
		}
		return int64(micros), nil
	}),
	appendBinary: appendSwapped,
	compare:      compareIntegers[int64],
	fit: func(dst, raw []byte, m Modifier, _ bool) ([]byte, error) {
		return Store(dst, datetime.Round(Load[int64](raw), m.Size)), nil
	},
	format: withPrecision("time(%d) without time zone"),
}

var (
	timestampBehavior   = instantBehavior(datetime.ParseTimestamp, datetime.AppendTimestamp, "timestamp(%d) without time zone")
	timestamptzBehavior = instantBehavior(datetime.ParseTimestamptz, datetime.AppendTimestamptz, "timestamp(%d) with time zone")
)

func instantBehavior(parse func([]byte) (int64, error), appendText func([]byte, int64) []byte, name string) behavior {
	return behavior{
		parseText:  parser(parse),
		appendText: printer(appendText),
		parseBinary: parser(func(wire []byte) (int64, error) {
			return datetime.Add(int64(binary.BigEndian.Uint64(wire)), Span{Micros: wireEpochMicros})
		}),
		appendBinary: printer(func(dst []byte, ts int64) []byte {
			if datetime.Finite(ts) {
				ts -= wireEpochMicros
			}
			return binary.BigEndian.AppendUint64(dst, uint64(ts))
		}),
		compare: compareIntegers[int64],
		fit:     fitTimestamp,
		format:  withPrecision(name),
	}
}

// fitTimestamp rounds halves away from the start of 2000, as PostgreSQL does.
func fitTimestamp(dst, raw []byte, m Modifier, _ bool) (_ []byte, err error) {
	ts := Load[int64](raw)
	if datetime.Finite(ts) {
		ts, err = datetime.Join(wireEpochDays, datetime.Round(ts-wireEpochMicros, m.Size))
	}
	return Store(dst, ts), err
}

var intervalBehavior = behavior{
	parseText:  parser(datetime.ParseSpan),
	appendText: printer(datetime.AppendSpan),
	// The wire has microseconds, days and months: a Span's bytes in reverse.
	parseBinary:  infallible(appendSwapped),
	appendBinary: appendSwapped,
	compare:      func(a, b []byte) int { return Load[Span](a).Compare(Load[Span](b)) },
	fit: func(dst, raw []byte, m Modifier, _ bool) ([]byte, error) {
		s := Load[Span](raw)
		rounded := datetime.Round(s.Micros, m.Size)
		if s.Micros > math.MaxInt64/2 && rounded < 0 || s.Micros < math.MinInt64/2 && rounded > 0 {
			return nil, datetime.ErrIntervalRange
		}
		s.Micros = rounded
		return Store(dst, s), nil
	},
	format: withPrecision("interval(%d)"),
}

func withPrecision(name string) func(Modifier) string {
	return func(m Modifier) string { return fmt.Sprintf(name, m.Size) }
}
