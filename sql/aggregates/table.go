package aggregates

import (
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var (
	smallint, integer, bigint = types.Int16, types.Int32, types.Int64
	single, double, numeric   = types.Float32, types.Float64, types.Numeric
	boolean, text, bytea      = types.Bool, types.Text, types.Bytea
	doubles, firsts           = types.ArrayOf(double), types.ArrayOf(first)
	interval, first           = types.Interval, types.Variable
)

// gives returns an overload.
func gives(result types.Type, params ...types.Type) *fn.Function {
	return &fn.Function{Params: params, Result: result}
}

// percentile returns an overload whose second argument is a fraction, or an array of them.
func percentile(result types.Type, params ...types.Type) *fn.Function {
	f := gives(result, params...)
	f.Check = func(constant fn.Constants) error {
		raw, known := constant(1)
		if known && !params[1].IsArray() {
			return CheckFraction(types.Load[float64](raw))
		}
		for rest := types.List(raw); len(rest) > 0; {
			if e := rest.Next(); !e.Null {
				if err := CheckFraction(types.Load[float64](e.Raw)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return f
}

// CheckFraction refuses a percentile that is out of range.
func CheckFraction(fraction float64) error {
	if fraction >= 0 && fraction <= 1 {
		return nil
	}
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction)
}

func of(overloads ...*fn.Function) []*fn.Function { return overloads }

var (
	anything = of(gives(first, fn.Any))
	sums     = of(gives(bigint, smallint), gives(bigint, integer), gives(numeric, bigint), gives(numeric, numeric),
		gives(single, single), gives(double, double), gives(interval, interval))
	means = of(gives(numeric, smallint), gives(numeric, integer), gives(numeric, bigint), gives(numeric, numeric),
		gives(double, single), gives(double, double), gives(interval, interval))
	exactSpread, floatSpread = gives(numeric, numeric), gives(double, double)
	spreads                  = of(exactSpread.Taking(smallint), exactSpread.Taking(integer), exactSpread.Taking(bigint), exactSpread,
		floatSpread.Taking(single), floatSpread)
	pairs    = of(gives(double, double, double))
	booleans = of(gives(boolean, boolean))
	integers = of(gives(smallint, smallint), gives(integer, integer), gives(bigint, bigint))
	compared = of(gives(first, fn.Any, fn.Any))
)

var table = []*Function{
	{Name: "count", Overloads: of(gives(bigint), gives(bigint, fn.Any)), State: Count, Doc: "The number of values, or with `*` of rows"},
	{Name: "sum", Overloads: sums, State: Sum, Doc: "The sum"},
	{Name: "avg", Overloads: means, State: Sum, Doc: "The mean"},
	{Name: "min", Overloads: anything, State: Extreme, Idempotent: true, Doc: "The least value"},
	{Name: "max", Overloads: anything, State: Extreme, Idempotent: true, Doc: "The greatest value"},
	{Name: "approx_count_distinct", Overloads: of(gives(bigint, fn.Any)), State: Count, Distinct: true, Doc: "`count(DISTINCT x)`, exactly"},

	{Name: "bool_and", Overloads: booleans, State: Bits, Idempotent: true, Doc: "Whether all are true"},
	{Name: "every", Overloads: booleans, State: Bits, Idempotent: true, Doc: "Whether all are true"},
	{Name: "bool_or", Overloads: booleans, State: Bits, Idempotent: true, Doc: "Whether any is true"},
	{Name: "bit_and", Overloads: integers, State: Bits, Idempotent: true, Doc: "The bits that all have"},
	{Name: "bit_or", Overloads: integers, State: Bits, Idempotent: true, Doc: "The bits that any has"},
	{Name: "bit_xor", Overloads: integers, State: Bits, Doc: "The bits that an odd number have"},

	{Name: "var_pop", Overloads: spreads, State: Moments, Doc: "The variance of a population"},
	{Name: "var_samp", Overloads: spreads, State: Moments, Doc: "The variance of a sample"},
	{Name: "variance", Overloads: spreads, State: Moments, Doc: "The variance of a sample"},
	{Name: "stddev_pop", Overloads: spreads, State: Moments, Doc: "The standard deviation of a population"},
	{Name: "stddev_samp", Overloads: spreads, State: Moments, Doc: "The standard deviation of a sample"},
	{Name: "stddev", Overloads: spreads, State: Moments, Doc: "The standard deviation of a sample"},
	{Name: "covar_pop", Overloads: pairs, State: Moments, Paired: true, Doc: "The covariance of a population"},
	{Name: "covar_samp", Overloads: pairs, State: Moments, Paired: true, Doc: "The covariance of a sample"},
	{Name: "corr", Overloads: pairs, State: Moments, Paired: true, Doc: "The correlation coefficient"},
	{Name: "regr_count", Overloads: of(gives(bigint, double, double)), State: Count, Paired: true, Doc: "The number of pairs (y, x)"},
	{Name: "regr_avgx", Overloads: pairs, State: Moments, Paired: true, Doc: "The mean of x"},
	{Name: "regr_avgy", Overloads: pairs, State: Moments, Paired: true, Doc: "The mean of y"},
	{Name: "regr_sxx", Overloads: pairs, State: Moments, Paired: true, Doc: "The sum of the squared deviations of x"},
	{Name: "regr_syy", Overloads: pairs, State: Moments, Paired: true, Doc: "The sum of the squared deviations of y"},
	{Name: "regr_sxy", Overloads: pairs, State: Moments, Paired: true, Doc: "The sum of the products of the deviations"},
	{Name: "regr_slope", Overloads: pairs, State: Moments, Paired: true, Doc: "The slope of the least-squares line"},
	{Name: "regr_intercept", Overloads: pairs, State: Moments, Paired: true, Doc: "Its y at x = 0"},
	{Name: "regr_r2", Overloads: pairs, State: Moments, Paired: true, Doc: "The square of the correlation coefficient"},

	{Name: "any_value", Overloads: anything, State: Leader, Idempotent: true, Doc: "One of the values"},
	{Name: "first_value", Overloads: anything, State: Leader, KeepsNulls: true, Idempotent: true, NeedsOrder: true, Doc: "The first in the call's `ORDER BY`"},
	{Name: "last_value", Overloads: anything, State: Leader, KeepsNulls: true, Idempotent: true, NeedsOrder: true, Doc: "The last in the call's `ORDER BY`"},
	{Name: "arg_min", Overloads: compared, State: Leader, Paired: true, Idempotent: true, Doc: "The first argument, where the second is least"},
	{Name: "arg_max", Overloads: compared, State: Leader, Paired: true, Idempotent: true, Doc: "The first argument, where the second is greatest"},

	{Name: "array_agg", Overloads: of(gives(firsts, fn.Any)), State: List, KeepsNulls: true, Doc: "An array of the values"},
	{Name: "string_agg", Overloads: of(gives(text, text, text), gives(bytea, bytea, bytea)), State: List, Doc: "The values, each but the first after its delimiter"},
	{Name: "jsonb_agg", Overloads: of(gives(types.JSONB, fn.Any)), State: List, KeepsNulls: true, Doc: "A JSON array of the values"},
	{Name: "jsonb_object_agg", Overloads: of(gives(types.JSONB, fn.Any, fn.Any)), State: List, KeepsNulls: true, Doc: "A JSON object of keys and values. Of rows with one key, the last counts"},
	{Name: "json_agg", Overloads: of(gives(types.JSONB, fn.Any)), State: List, KeepsNulls: true, Doc: "`jsonb_agg`"},
	{Name: "json_object_agg", Overloads: of(gives(types.JSONB, fn.Any, fn.Any)), State: List, KeepsNulls: true, Doc: "`jsonb_object_agg`"},

	{
		Name: "percentile_cont", State: Rank, Paired: true, Doc: "The value at a fraction of the way, interpolated",
		Overloads: of(percentile(double, double, double), percentile(doubles, double, doubles),
			percentile(interval, interval, double), percentile(types.ArrayOf(interval), interval, doubles)),
	},
	{
		Name: "percentile_disc", State: Rank, Paired: true, Doc: "The first value at or past a fraction of the way",
		Overloads: of(percentile(first, fn.Any, double), percentile(firsts, fn.Any, doubles)),
	},
	{
		Name: "approx_percentile", State: Rank, Paired: true, Doc: "`percentile_disc`, exactly, so within any relative error that is given",
		Overloads: of(percentile(double, double, double), percentile(double, double, double, double)),
	},
	{Name: "mode", Overloads: anything, State: Frequency, Doc: "The most frequent value, or the first of several"},
}
