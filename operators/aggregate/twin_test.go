package aggregate

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

// No two samples of a type are equal, for then min and max could show either.
var samples = []struct {
	typ    string
	adds   bool
	values []string
}{
	{"int2", true, []string{"-32768", "-1", "0", "3", "32767"}},
	{"int4", true, []string{"-2147483648", "-7", "0", "1", "2", "2147483647"}},
	{"int8", true, []string{"-9223372036854775808", "-1", "0", "5", "9223372036854775807"}},
	{"float4", true, []string{"-1e20", "0", "1e-44", "0.1", "1", "3", "16777216", "1e20"}},
	{"float8", true, []string{"-1e300", "-0.3", "0", "1e-300", "0.1", "0.2", "1", "9007199254740992", "1e20", "1e300"}},
	{"float8", true, []string{"-Infinity", "-2.5", "0.1", "0.2", "0.7", "1", "3", "1e20", "Infinity", "NaN"}},
	{"numeric", true, []string{"-1e40", "-2.50", "0", "0.001", "1.5", "7", "99999999999999999999999999999999999999.9"}},
	{"numeric", true, []string{"-Infinity", "-1.25", "0.0", "1", "2.000", "3", "4.5", "5", "Infinity", "NaN"}},
	{"interval", true, []string{"-1 mon", "-00:00:01", "0", "1 day", "25:00:00", "1 year 2 days 00:00:03"}},
	{"text", false, []string{"", "a", "ab", "a much longer value than the others", "b", "é"}},
	{"bytea", false, []string{`\x`, `\x00`, `\x0000`, `\x00ff`, `\xff`}},
	{"bool", false, []string{"f", "t"}},
	{"date", false, []string{"-infinity", "1969-12-31", "2026-01-01", "infinity"}},
	{"time", false, []string{"00:00", "12:00:00.5", "24:00"}},
	{"timestamp", false, []string{"-infinity", "1900-01-01", "2026-01-01 00:00:00.000001"}},
	{"timestamptz", false, []string{"1969-12-31 23:59:59", "2026-01-01", "infinity"}},
}

func TestEveryFunctionAgreesWithItsTwin(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for i, sample := range samples {
			for j, shape := range []struct{ input, group string }{{"", "by=g"}, {"", ""}, {"append-only", "by=g,keep"}} {
				t.Run(fmt.Sprintf("%s %s %s", sample.typ, shape.input, shape.group), func(t *testing.T) {
					calls := " count(*) count(v) count(*)/keep min(v) max(v) min(v)/keep"
					if sample.adds {
						calls += " sum(v) avg(v) sum(v)/keep"
					}
					in := optest.Input(t, "id:int8 g:text keep:bool v:"+sample.typ+" "+shape.input)
					random := rand.New(rand.NewPCG(uint64(i), uint64(j)))
					churn(t, mode, random, declare(t, in, shape.group+calls), 30, []string{"a", "b", ""}, []string{"t", "f"}, sample.values)
				})
			}
		}
	})
}

func TestExtremesOfDistinctValuesAgreeWithTheirTwin(t *testing.T) {
	var values []string
	for i := range 40 {
		values = append(values, strconv.Itoa(i*i*i))
	}
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for seed := range uint64(4) {
			n := declare(t, optest.Input(t, "id:int8 g:text v:text"), "by=g min(v) max(v)")
			churn(t, mode, rand.New(rand.NewPCG(seed, 0)), n, 100, []string{"a", "b", "c", "d", "e", "f"}, values)
		}
	})
}

// draw picks each column after the first from its choices and NULL.
func draw(t *testing.T, random *rand.Rand, in *plan.Node, choices [][]string) (row optest.Row) {
	for i, values := range choices {
		row = append(row, optest.Value(t, in.Columns[1+i].Type, append(values, "NULL")[random.IntN(len(values)+1)]))
	}
	return row
}

func churn(t *testing.T, mode optest.Mode, random *rand.Rand, n *plan.Node, epochs int, choices ...[]string) {
	in := n.Inputs[0]
	follow(t, mode, random, n, epochs, optest.NewStream(random, in, func() optest.Row { return draw(t, random, in, choices) }))
}

// follow compares n with its twin as a stream changes, and then empties it.
func follow(t *testing.T, mode optest.Mode, random *rand.Rand, n *plan.Node, epochs int, stream *optest.Stream) {
	in, op := n.Inputs[0], n.Op.(*plan.Aggregate)
	h := optest.Start(t, mode, build(n))
	h.Churn(random, epochs, []*optest.Stream{stream}, func() optest.Multiset { return twin(t, n, stream.Rows) })
	if in.AppendOnly {
		return
	}
	h.Push(0, stream.Clear())
	h.Barrier()
	h.Expect(twin(t, n, nil))
	left := h.Keys(groupsTable) - len(h.Rows)
	for _, call := range op.Calls {
		left += h.Keys(call.Values) + h.Keys(call.Seen)
	}
	if left != 0 {
		t.Errorf("%d keys are left of an input that is empty", left)
	}
}

// twin computes an aggregate from scratch.
func twin(t *testing.T, n *plan.Node, rows []optest.Row) optest.Multiset {
	op := n.Op.(*plan.Aggregate)
	nameOf := func(row optest.Row) (name optest.Row) {
		for _, c := range op.Group {
			name = append(name, row[c])
		}
		return name
	}
	groups := map[string][]optest.Row{}
	if len(op.Group) == 0 {
		groups[""] = nil
	}
	for _, row := range rows {
		groups[nameOf(row).String()] = append(groups[nameOf(row).String()], row)
	}
	want := optest.Multiset{}
	for _, members := range groups {
		var out optest.Row
		if len(members) > 0 {
			out = nameOf(members[0])
		}
		for _, call := range op.Calls {
			out = append(out, evaluate(t, call, members, n.Columns[len(out)].Type))
		}
		want.Add(out)
	}
	return want
}

func compute(t *testing.T, name string, args []types.Value, to types.Type) types.Value {
	compare := func(a, b types.Value) int { return to.Compare(a.Raw, b.Raw) }
	divisor := int64(1)
	switch name {
	case "min":
		return slices.MinFunc(args, compare)
	case "max":
		return slices.MaxFunc(args, compare)
	case "avg":
		divisor = int64(len(args))
	}
	switch to {
	case types.Float32, types.Float64:
		return floatQuotient(args, divisor, to)
	case types.Interval:
		var sum types.Span
		for _, v := range args {
			span := types.Load[types.Span](v.Raw)
			sum = types.Span{Months: sum.Months + span.Months, Days: sum.Days + span.Days, Micros: sum.Micros + span.Micros}
		}
		return types.ValueOf(to, must(expr.DivideSpan(sum, float64(divisor))))
	}
	var sum decimal.Decimal
	for _, v := range args {
		sum = must(sum.Add(must(decimal.Parse([]byte(v.String())))))
	}
	if name == "avg" {
		sum = must(sum.Div(decimal.FromInt64(divisor)))
	}
	return optest.Value(t, to, string(sum.AppendText(nil)))
}

// floatQuotient adds and divides in rational numbers.
func floatQuotient(args []types.Value, divisor int64, to types.Type) types.Value {
	sum, special := new(big.Rat), 0.0
	for _, arg := range args {
		var v float64
		if arg.Type == types.Float32 {
			v = float64(types.Load[float32](arg.Raw))
		} else {
			v = types.Load[float64](arg.Raw)
		}
		if math.IsNaN(v) || math.IsInf(v, 0) {
			special += v
		} else {
			sum.Add(sum, new(big.Rat).SetFloat64(v))
		}
	}
	sum.Quo(sum, big.NewRat(divisor, 1))
	if to == types.Float32 {
		v, _ := sum.Float32()
		return types.ValueOf(to, v+float32(special))
	}
	v, _ := sum.Float64()
	return types.ValueOf(to, v+special)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestIntegerSumLeavesItsRangeAndComesBack(t *testing.T) {
	// No test can push the four billion rows that it takes.
	sums := &intSums[int32]{}
	sums.grow()
	sums.of[0] = intSum{count: 1 << 32, sum: int128{lo: math.MaxInt64}}
	to := batch.NewColumn(types.Int64)
	for _, change := range []string{"+ 1", "- 1"} {
		if err := sums.update(optest.Parse(t, []types.Type{types.Int32}, change), []int32{0}, []int32{0}); err != nil {
			t.Fatal(err)
		}
		if err := sums.result(0, to); (err != nil) != (change == "+ 1") {
			t.Errorf("after %s: %v", change, err)
		}
	}
	if got := batch.Values[int64](to); !slices.Equal(got, []int64{math.MaxInt64}) {
		t.Errorf("got %v", got)
	}
}
