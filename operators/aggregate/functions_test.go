package aggregate

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

// The input of the tests of all functions, and the values of its columns.
const wideInput = "id:int8 g:text keep:bool i:int4 n:numeric y:float8 x:float8 s:text d:text p:float8"

var wideChoices = [][]string{
	{"a", "b"}, {"t", "f"}, {"-2147483648", "-1", "0", "5", "6", "12"}, {"-2.50", "0", "0.001", "7", "1e30"},
	{"-3", "0.1", "1", "1e15", "1000000000000001"}, {"-0.7", "0", "0.2", "2", "1e20"}, {"", "a", "ab", "b", "c", "é"}, {",", "--"},
}

// families has calls of every function. They read p only as the fraction.
var families = []string{
	"count(*) sum(i) avg(i) min(s) max(s) bool_and(keep) every(keep) bool_or(keep) bit_and(i) bit_or(i)/keep bit_xor(i)",
	"var_pop(n) var_samp(n) variance(x) stddev_pop(x) stddev_samp(y) stddev(y)/keep sum(n) sum(x)",
	"covar_pop(y,x) covar_samp(y,x) corr(y,x) regr_count(y,x) regr_avgx(y,x) regr_avgy(y,x) regr_sxx(y,x) regr_syy(y,x) regr_sxy(y,x) regr_slope(y,x) regr_intercept(y,x) regr_r2(y,x)",
	"any_value(s) first_value(s;i,-x) last_value(s;-i) arg_min(s,i) arg_max(s,i;x)/keep",
	"array_agg(s) array_agg(i;-s,x)/keep string_agg(s,d;i) jsonb_agg(i;s) jsonb_object_agg(id,i) jsonb_object_agg(p,i;-s) json_agg(i;-s) json_object_agg(id,i)",
	"count(!s) approx_count_distinct(!i) sum(!n)/keep bit_xor(!i) regr_slope(!y,x) array_agg(!s;-s) string_agg(!s,d)",
	"count(!i)/keep sum(!i) count(!i) array_agg(!i;-i)/keep mode(i;i)/keep count(!n) sum(!n)/keep",
	"percentile_cont(x,p;x) percentile_disc(s,p;-s) approx_percentile(y,p;y)/keep mode(s;s) mode(i;-i)/keep",
}

func TestFamiliesCoverTheTable(t *testing.T) {
	for _, f := range aggregates.All() {
		if !strings.Contains(" "+strings.Join(families, " "), " "+f.Name+"(") {
			t.Errorf("no test calls %s", f.Name)
		}
	}
}

// wideStream draws rows whose fraction goes with their group.
func wideStream(t *testing.T, random *rand.Rand, in *plan.Node, grouped bool) *optest.Stream {
	return optest.NewStream(random, in, func() optest.Row {
		row, fraction := draw(t, random, in, wideChoices), 0.5
		if grouped {
			fraction = map[string]float64{"a": 0.3, "b": 1}[row[0].String()]
		}
		return append(row, types.ValueOf(types.Float64, fraction))
	})
}

func TestEveryFamilyAgreesWithItsTwin(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for i, calls := range families {
			for j, shape := range []struct{ input, group string }{{"", "by=g"}, {"", ""}, {"append-only", "by=g"}} {
				t.Run(fmt.Sprint(i, shape), func(t *testing.T) {
					in, random := optest.Input(t, wideInput+" "+shape.input), rand.New(rand.NewPCG(uint64(i), uint64(j)))
					follow(t, mode, random, declare(t, in, shape.group+" "+calls), 16, wideStream(t, random, in, shape.group != ""))
				})
			}
		}
	})
}

func TestQueryEmitsEachGroupOnce(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for _, group := range []string{"", "by=g", "by=g,i,s"} {
			in, random := optest.Input(t, wideInput+" append-only"), rand.New(rand.NewPCG(1, 2))
			n, stream := declare(t, in, group+" "+strings.Join(families, " ")), wideStream(t, random, in, group != "")
			n.Op.(*plan.Aggregate).Once = true
			h := optest.Start(t, mode, build(n))
			for range 4 {
				h.Push(0, stream.Next(20))
			}
			h.Barrier()
			h.Expect(twin(t, n, stream.Rows))
			if changes, stored := len(h.Log()), h.Keys(groupsTable); changes != len(h.Rows) || mode == optest.Warm && stored > 0 {
				t.Errorf("%s: %d rows took %d changes and %d keys", group, len(h.Rows), changes, stored)
			}
		}
	})
}

func TestFoldAgreesWithItsTwin(t *testing.T) {
	in, random := optest.Input(t, wideInput+" append-only"), rand.New(rand.NewPCG(3, 4))
	stream := wideStream(t, random, in, false)
	b, n := stream.Next(30), declare(t, in, strings.Join(families, " "))
	for i, call := range n.Op.(*plan.Aggregate).Calls {
		fold, err := NewFold(in.Types(), call)
		if state := call.Function().State; (err != nil) != (call.Distinct || state >= aggregates.List && len(call.Order) > 0) {
			t.Errorf("%s: %v", n.Columns[i].Name, err)
		}
		if err != nil {
			continue
		}
		check := func(err error, rows []optest.Row) {
			got := batch.NewColumn(n.Columns[i].Type)
			if err := cmp.Or(err, fold.Result(got)); err != nil {
				t.Fatal(err)
			}
			if want := evaluate(t, call, rows, got.Type()); got.Value(0).String() != want.String() {
				t.Errorf("%s of %d rows: got %s, want %s", n.Columns[i].Name, len(rows), got.Value(0), want)
			}
		}
		for row := 20; row < 30; row++ {
			check(fold.Add(b, row), stream.Rows[20:row+1])
		}
		later := fold.Save(nil)
		fold.Reset()
		for row := range 20 {
			check(fold.Add(b, row), stream.Rows[:row+1])
		}
		check(fold.Merge(later), stream.Rows)
		for row := 0; row < 30 && fold.Invertible(); row++ {
			check(fold.Remove(b, row), stream.Rows[row+1:])
		}
	}
}

// evaluate computes a call from the rows of a group, whose first column is their key.
func evaluate(t *testing.T, call plan.AggregateCall, rows []optest.Row, to types.Type) types.Value {
	rows = taken(call, rows)
	column := func(arg int) (values []types.Value) {
		for _, row := range rows {
			values = append(values, row[append(slices.Clone(call.Args), 0)[arg]])
		}
		return values
	}
	values, state := column(0), call.Function().State
	switch {
	case state == aggregates.Count:
		return optest.Int(len(rows))
	case len(rows) == 0:
		return types.Null(to)
	case state == aggregates.Bits:
		return twinBits(call.Name, values)
	case state == aggregates.Moments:
		return twinMoments(t, call.Name, values, column(len(call.Args)-1))
	case state == aggregates.List:
		return twinList(t, call.Name, values, column(len(call.Args)-1), to)
	case state == aggregates.Rank:
		p, count := types.Load[float64](column(1)[0].Raw), float64(len(values))
		if call.Name != "percentile_cont" {
			return values[max(int(math.Ceil(p*count)), 1)-1]
		}
		at := p * (count - 1)
		low, high := types.Load[float64](values[int(at)].Raw), types.Load[float64](values[int(math.Ceil(at))].Raw)
		return types.ValueOf(to, low+float64((at-math.Floor(at))*(high-low)))
	case state == aggregates.Frequency:
		counts := map[string]int{}
		for _, v := range values {
			counts[v.String()]++
		}
		return slices.MaxFunc(values, func(a, b types.Value) int { return counts[a.String()] - counts[b.String()] })
	case call.Name == "last_value":
		return values[len(values)-1]
	case state == aggregates.Leader:
		return values[0]
	}
	return compute(t, call.Name, values, to)
}

// taken returns the rows that a call takes, in its order.
func taken(call plan.AggregateCall, rows []optest.Row) (kept []optest.Row) {
	required, seen := call.Args[:min(len(call.Args), call.Function().Required())], map[string]bool{}
	for _, row := range rows {
		var args optest.Row
		for _, c := range call.Args {
			args = append(args, row[c])
		}
		if !slices.ContainsFunc(required, func(c int) bool { return row[c].Null }) &&
			(call.Filter < 0 || row[call.Filter].String() == "t") && (!call.Distinct || !seen[args.String()]) {
			kept, seen[args.String()] = append(kept, row), true
		}
	}
	order := slices.Clone(call.Order)
	if strings.HasPrefix(call.Name, "arg_") {
		order = slices.Insert(order, 0, plan.SortKey{Column: call.Args[1], Descending: call.Name == "arg_max"})
	}
	for i := 0; call.Distinct && i < len(call.Args); i++ {
		order = append(order, plan.SortKey{Column: call.Args[i]})
	}
	order = append(order, plan.SortKey{})
	slices.SortFunc(kept, func(a, b optest.Row) int {
		for _, k := range order {
			x, y := a[k.Column], b[k.Column]
			if k.Descending {
				x, y = y, x
			}
			if c := x.Type.CompareElements(types.Element{Raw: x.Raw, Null: x.Null}, types.Element{Raw: y.Raw, Null: y.Null}); c != 0 {
				return c
			}
		}
		return 0
	})
	return kept
}

func twinBits(name string, values []types.Value) types.Value {
	result := slices.Clone(values[0].Raw)
	for _, v := range values[1:] {
		for i, b := range v.Raw {
			switch name {
			case "bit_xor":
				result[i] ^= b
			case "bit_or", "bool_or":
				result[i] |= b
			default:
				result[i] &= b
			}
		}
	}
	return types.Value{Type: values[0].Type, Raw: result}
}

func twinList(t *testing.T, name string, firsts, seconds []types.Value, to types.Type) types.Value {
	var raw []byte
	var items []string
	json := func(v types.Value) string { return strings.ToLower(v.String()) } // of integers
	for i, v := range firsts {
		switch name {
		case "array_agg":
			raw = types.AppendElement(raw, types.Element{Raw: v.Raw, Null: v.Null})
		case "string_agg":
			if i > 0 {
				raw = append(raw, seconds[i].Raw...)
			}
			raw = append(raw, v.Raw...)
		case "jsonb_agg", "json_agg":
			items = append(items, json(v))
		default:
			items = append(items, fmt.Sprintf("%q:%s", v, json(seconds[i])))
		}
	}
	if brackets := map[string]string{"jsonb_agg": "[%s]", "json_agg": "[%s]", "jsonb_object_agg": "{%s}", "json_object_agg": "{%s}"}[name]; brackets != "" {
		return optest.Value(t, to, fmt.Sprintf(brackets, strings.Join(items, ",")))
	}
	return types.Value{Type: to, Raw: raw}
}

// twinMoments takes the means first and then the deviations, in rational numbers.
func twinMoments(t *testing.T, name string, ys, xs []types.Value) types.Value {
	rational := func(v types.Value) *big.Rat {
		if v.Type == types.Float64 {
			return new(big.Rat).SetFloat64(types.Load[float64](v.Raw))
		}
		r, _ := new(big.Rat).SetString(v.String())
		return r
	}
	times := func(a, b *big.Rat) *big.Rat { return new(big.Rat).Mul(a, b) }
	minus := func(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }
	one, n := big.NewRat(1, 1), big.NewRat(int64(len(xs)), 1)
	var my, mx, syy, sxx, sxy big.Rat
	for i := range xs {
		my.Add(&my, new(big.Rat).Quo(rational(ys[i]), n))
		mx.Add(&mx, new(big.Rat).Quo(rational(xs[i]), n))
	}
	for i := range xs {
		dy, dx := minus(rational(ys[i]), &my), minus(rational(xs[i]), &mx)
		syy.Add(&syy, times(dy, dy))
		sxx.Add(&sxx, times(dx, dx))
		sxy.Add(&sxy, times(dx, dy))
	}
	population, sample, fit := [2]*big.Rat{&sxx, n}, [2]*big.Rat{&sxx, minus(n, one)}, [2]*big.Rat{times(&sxy, &sxy), times(&sxx, &syy)}
	ratio := map[string][2]*big.Rat{
		"var_pop": population, "stddev_pop": population, "var_samp": sample, "variance": sample, "stddev_samp": sample, "stddev": sample,
		"covar_pop": {&sxy, n}, "covar_samp": {&sxy, minus(n, one)}, "corr": fit, "regr_r2": fit,
		"regr_avgx": {&mx, one}, "regr_avgy": {&my, one}, "regr_sxx": {&sxx, one}, "regr_syy": {&syy, one}, "regr_sxy": {&sxy, one},
		"regr_slope": {&sxy, &sxx}, "regr_intercept": {minus(times(&my, &sxx), times(&mx, &sxy)), &sxx},
	}[name]
	if name == "regr_r2" && syy.Sign() == 0 {
		ratio = [2]*big.Rat{&sxx, &sxx}
	}
	if ratio[1].Sign() == 0 {
		return types.Null(xs[0].Type)
	}
	exact := new(big.Rat).Quo(ratio[0], ratio[1])
	if xs[0].Type == types.Numeric {
		return twinNumericVariance(t, exact, xs, times(n, ratio[1]))
	}
	v, _ := exact.Float64()
	if name == "corr" || strings.HasPrefix(name, "stddev") {
		v = math.Copysign(math.Sqrt(v), float64(sxy.Sign()))
	}
	return types.ValueOf(types.Float64, v)
}

// twinNumericVariance gives a variance the digits of a division whose dividend has twice the scale of the values.
func twinNumericVariance(t *testing.T, exact *big.Rat, values []types.Value, divisor *big.Rat) types.Value {
	if exact.Sign() == 0 {
		return optest.Value(t, types.Numeric, "0")
	}
	scale := 0
	for _, v := range values {
		scale = max(scale, decimal.Unpack(v.Raw).Scale())
	}
	dividend := must(decimal.Parse([]byte(new(big.Rat).Mul(exact, divisor).FloatString(2 * scale))))
	return optest.Value(t, types.Numeric, must(dividend.Div(decimal.FromInt64(divisor.Num().Int64()))).String())
}
