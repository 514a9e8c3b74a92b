package builtin

import (
	"context"
	"encoding/binary"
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
		fn.Scalar("random_normal", fn.Double, func(fn.Row) (float64, error) { return rand.NormFloat64(), nil }),
		fn.Total1("random_normal", fn.Double, fn.Double, func(mean float64) float64 { return mean + rand.NormFloat64() }),
		fn.Total2("random_normal", fn.Double, fn.Double, fn.Double, func(mean, spread float64) float64 { return mean + spread*rand.NormFloat64() }),
		fn.Builder("gen_random_uuid", types.UUID, randomUUID),
		fn.Builder("uuid_generate_v4", types.UUID, randomUUID),
		fn.Builder("uuidv4", types.UUID, randomUUID),
		fn.Builder("uuidv7", types.UUID, timedUUID),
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
	fs = append(fs, fn.Generic(shufflers)...)
	for _, f := range fs {
		f.Volatile = true
	}
	return fn.NewFamily("Volatile functions", "Queries and writes evaluate these anew for each row. A materialized view and a sink [evaluate them once](streams.md#volatile-functions), "+
		"and a generated column refuses them. The `pg_sleep` functions return an empty `text`.", fs)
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
	return finishUUID(dst, rand.Uint64(), 4), nil
}

// timedUUID is of version 7: 48 bits of milliseconds, and 12 for their fraction.
func timedUUID(dst []byte, _ fn.Row) ([]byte, error) {
	now := uint64(time.Now().UnixNano())
	return finishUUID(dst, now/1e6<<16|now%1e6<<12/1e6, 7), nil
}

func finishUUID(dst []byte, high, version uint64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, high&^0xf000|version<<12), rand.Uint64()>>2|1<<63)
}

func shufflers(t types.Type) []*fn.Function {
	pick := func() fn.RowFunc {
		var elements []types.Element
		return func(dst []byte, r fn.Row) ([]byte, error) {
			elements = elements[:0]
			for rest := r.List(0); len(rest) > 0; {
				elements = append(elements, rest.Next())
			}
			n := len(elements)
			if len(r.Args) > 1 {
				if n = r.Integer(1); n < 0 || n > len(elements) {
					return nil, sqlerr.New(sqlerr.InvalidParameterValue, "sample size must be between 0 and %d", len(elements))
				}
			}
			for i := range n {
				j := i + rand.IntN(len(elements)-i)
				dst, elements[j] = types.AppendElement(dst, elements[j]), elements[i]
			}
			return dst, nil
		}
	}
	array := types.ArrayOf(t)
	fs := []*fn.Function{fn.ScratchBuilder("array_shuffle", array, pick, array), fn.ScratchBuilder("array_sample", array, pick, array, types.Int32)}
	fs[0].Volatile, fs[1].Volatile = true, true
	return fs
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
