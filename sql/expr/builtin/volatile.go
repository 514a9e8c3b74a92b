package builtin

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"time"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

func volatileFamily() fn.Family {
	d := types.Float64
	fs := []*fn.Function{
		fn.Scalar("random", fn.Double, func(fn.Row) (float64, error) { return rand.Float64(), nil }),
		fn.Binary("random", fn.Integer, fn.Integer, fn.Integer, randomBetween[int32]),
		fn.Binary("random", fn.Bigint, fn.Bigint, fn.Bigint, randomBetween[int64]),
		fn.Builder("gen_random_uuid", types.Text, randomUUID),
		fn.Scalar("clock_timestamp", fn.Timestamptz, func(fn.Row) (int64, error) { return time.Now().UnixMicro(), nil }),
		sleeping("pg_sleep", d, func(r fn.Row) float64 { return fn.Arg[float64](r, 0) }),
		sleeping("pg_sleep_for", types.Interval, func(r fn.Row) float64 {
			s := fn.Arg[types.Span](r, 0)
			return (30*float64(s.Months)+float64(s.Days))*(datetime.Day/datetime.Second) + float64(s.Micros)/datetime.Second
		}),
		sleeping("pg_sleep_until", types.Timestamptz, func(r fn.Row) float64 {
			return (float64(fn.Arg[int64](r, 0)) - float64(time.Now().UnixMicro())) / datetime.Second
		}),
	}
	for _, f := range fs {
		f.Volatile = true
	}
	return fn.NewFamily("Volatile functions", "Queries and writes evaluate these anew for each row. A materialized view, a sink and a generated column refuse them, "+
		"since a row must give the same result when it is retracted. `gen_random_uuid` returns `text`, and the `pg_sleep` functions an empty one.", fs)
}

func randomBetween[T int32 | int64](low, high T) (T, error) {
	if low > high {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "lower bound must be less than or equal to upper bound")
	}
	if choices := uint64(high) - uint64(low) + 1; choices != 0 {
		return low + T(rand.Uint64N(choices)), nil
	}
	return T(rand.Uint64()), nil
}

// randomUUID is of version 4. The runtime's generator is ChaCha8, seeded by the system.
func randomUUID(dst []byte, _ fn.Row) ([]byte, error) {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], rand.Uint64()&^0xf000|0x4000)
	binary.BigEndian.PutUint64(id[8:], rand.Uint64()>>2|1<<63)
	for i := range id {
		if i >= 4 && i <= 10 && i%2 == 0 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, id[i:i+1])
	}
	return dst, nil
}

func sleeping(name string, t types.Type, seconds func(fn.Row) float64) *fn.Function {
	const longest = 1e9 // seconds that a time.Duration holds
	within := func(s fn.Setting) *fn.Function {
		return fn.Builder(name, types.Text, func(dst []byte, r fn.Row) ([]byte, error) {
			if wait := seconds(r); wait > 0 {
				select {
				case <-time.After(time.Duration(min(wait, longest) * float64(time.Second))):
				case <-s.Statement.Done():
					return nil, context.Cause(s.Statement)
				}
			}
			return dst, nil
		}, t)
	}
	f := within(fn.Setting{Statement: context.Background()})
	f.Within = within
	return f
}
