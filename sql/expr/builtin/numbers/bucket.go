package numbers

import (
	"cmp"
	"math"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

var (
	errBucketCount  = sqlerr.New(sqlerr.InvalidWidthBucketArgument, "count must be greater than zero")
	errBucketBounds = sqlerr.New(sqlerr.InvalidWidthBucketArgument, "the bounds must be finite and differ, and the operand cannot be NaN")
	errNullBound    = sqlerr.New(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
)

func bucketFunctions() []*fn.Function {
	d, n := types.Float64, types.Numeric
	return append([]*fn.Function{
		fn.Scalar("width_bucket", fn.Integer, floatBucket, d, d, d, types.Int32),
		fn.Scalar("width_bucket", fn.Integer, numericBucket, n, n, n, types.Int32),
	}, fn.Generic(func(t types.Type) []*fn.Function {
		return []*fn.Function{fn.Scalar("width_bucket", fn.Integer, func(r fn.Row) (passed int32, _ error) {
			for rest := r.List(1); len(rest) > 0; {
				threshold := rest.Next()
				if threshold.Null {
					return 0, errNullBound
				}
				passed += int32(fn.Count(t.Compare(r.Raw(0), threshold.Raw) >= 0))
			}
			return passed, nil
		}, t, types.ArrayOf(t))}
	})...)
}

// bucket takes how the operand compares with each bound, and the second bound
// with the first. inside counts the buckets that lie wholly before the operand.
func bucket(count int32, valid bool, fromLow, fromHigh, direction int, inside func() int64) (int32, error) {
	switch {
	case count <= 0:
		return 0, errBucketCount
	case !valid || direction == 0:
		return 0, errBucketBounds
	case fromLow == -direction:
		return 0, nil
	case fromHigh == -direction:
		return int32(min(inside()+1, int64(count))), nil
	case count == math.MaxInt32:
		return 0, rangeError(fn.Integer)
	}
	return count + 1, nil
}

func floatBucket(r fn.Row) (int32, error) {
	x, low, high, count := fn.Arg[float64](r, 0), fn.Arg[float64](r, 1), fn.Arg[float64](r, 2), fn.Arg[int32](r, 3)
	valid := !math.IsNaN(x) && !math.IsNaN(low-low+high-high)
	return bucket(count, valid, cmp.Compare(x, low), cmp.Compare(x, high), cmp.Compare(high, low), func() int64 {
		if part := float64(count) * (x - low); !isInf(part) && !isInf(high-low) {
			return int64(part / (high - low))
		}
		return int64(float64(count) * ((x/2 - low/2) / (high/2 - low/2)))
	})
}

func numericBucket(r fn.Row) (int32, error) {
	x, low, high, count := decimal.Unpack(r.Raw(0)), decimal.Unpack(r.Raw(1)), decimal.Unpack(r.Raw(2)), fn.Arg[int32](r, 3)
	var failure error
	checked := func(d decimal.Decimal, err error) decimal.Decimal {
		failure = cmp.Or(failure, err)
		return d
	}
	n, err := bucket(count, !x.IsNaN() && low.IsFinite() && high.IsFinite(), x.Cmp(low), x.Cmp(high), high.Cmp(low), func() int64 {
		part := checked(checked(x.Sub(low)).Mul(decimal.FromInt64(int64(count))))
		n, _ := checked(quotient(part, checked(high.Sub(low)))).Int64()
		return n
	})
	return n, cmp.Or(err, failure)
}
