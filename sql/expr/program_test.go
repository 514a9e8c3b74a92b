package expr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

func op(name string, args ...*Expr) *Expr { return must(Call(name, args...)) }

func untyped(s string) *Expr { return literal(types.Unknown, s) }

func convert(e *Expr, t types.Type) *Expr { return must(Cast(e, t, types.Modifier{}, Explicit)) }

// generator makes random expressions over columns of these types, one of each.
type generator struct{ *rand.Rand }

var generatedTypes = []types.Type{types.Bool, types.Int32, types.Text, types.Numeric}

func (g generator) text(t types.Type) string {
	if t == types.Bool {
		return []string{"t", "f", null}[g.IntN(3)]
	}
	if t == types.Text && g.IntN(4) == 0 {
		return "x"
	}
	return []string{"0", "1", "2", "-1", "2147483647", null}[g.IntN(6)]
}

func (g generator) expr(t types.Type, depth int) *Expr {
	sub := func(t types.Type) *Expr { return g.expr(t, depth-1) }
	other := generatedTypes[1+g.IntN(3)]
	switch choice := g.IntN(8); {
	case depth == 0 && choice < 2:
		return literal(t, g.text(t))
	case depth == 0 || choice == 0:
		return Column(slices.Index(generatedTypes, t), t)
	case choice == 1:
		return must(Case(sub(types.Bool), sub(t), sub(types.Bool), sub(t), sub(t)))
	case choice == 2:
		return must(Coalesce(sub(t), sub(t), sub(t)))
	case t != types.Bool && choice == 3:
		return convert(sub(other), t)
	case t == types.Text:
		return op([]string{"||", "nullif", "greatest", "btrim"}[choice-4], sub(t), sub(t))
	case t != types.Bool:
		return op([]string{"+", "/", "*", "least"}[choice-4], sub(t), sub(t))
	case choice == 3:
		return And(sub(t), sub(t), sub(t))
	case choice == 4:
		return Or(sub(t), sub(t), sub(t))
	case choice == 5:
		name, kind := "=", KindOr
		if g.IntN(2) == 0 {
			name, kind = "<>", KindAnd
		}
		probe, terms := sub(other), make([]*Expr, 2+g.IntN(10))
		for i := range terms {
			terms[i] = op(name, probe, literal(other, g.text(other)))
		}
		return connect(kind, terms)
	}
	return op([]string{"=", "<", ">=", "is distinct from"}[g.IntN(4)], sub(other), sub(other))
}

// interpret is the obvious twin of Program: one row, one node at a time.
func interpret(e *Expr, b *batch.Batch, row int, failed *bool) *Expr {
	arg := func(i int) *Expr { return interpret(e.Args[i], b, row, failed) }
	switch e.Kind {
	case KindColumn:
		return Const(b.Columns[e.Column].Value(row))
	case KindConst:
		return e
	case KindAnd, KindOr:
		result := connect(e.Kind, nil)
		for i := range e.Args {
			if v := arg(i); v.is(e.Kind == KindOr) {
				return v
			} else if v.isNull() {
				result = v
			}
		}
		return result
	case KindCase:
		for i := 0; i+1 < len(e.Args); i += 2 {
			if arg(i).is(true) {
				return arg(i + 1)
			}
		}
		return arg(len(e.Args) - 1)
	case KindCoalesce:
		for i := range e.Args {
			if v := arg(i); !v.isNull() {
				return v
			}
		}
		return literal(e.Type, null)
	}
	v, err := Constant(e.mapArgs(func(arg *Expr) *Expr { return interpret(arg, b, row, failed) }))
	if err != nil {
		*failed = true
		return literal(e.Type, null)
	}
	return Const(v)
}

func (g generator) batch(rows int) *batch.Batch {
	b := batch.New(generatedTypes)
	for i := range rows {
		b.Ops = append(b.Ops, batch.Insert)
		for _, c := range b.Columns {
			// A NULL keeps the bytes of a value, on which functions might fail.
			if c.AppendValue(*literal(c.Type(), g.text(c.Type())).Value); g.IntN(10) == 0 {
				c.SetNull(i)
			}
		}
	}
	return b
}

func TestProgramsAgreeWithAnInterpreter(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(5, 6))}
	for range 1000 {
		e := g.expr(generatedTypes[g.IntN(4)], 1+g.IntN(3))
		folded, failures := Fold(e), map[int]bool{}
		p := must(Compile(e, func(row int, _ error) error {
			failures[row] = true
			return nil
		}))
		for _, rows := range []int{g.IntN(3), 20, 9} {
			clear(failures)
			b := g.batch(rows)
			column, selected := must(p.Eval(b)), []int32{}
			if column.Len() != rows || column.Type() != e.Type {
				t.Fatalf("%s: %d rows of %s for %d", e, column.Len(), column.Type(), rows)
			}
			for row := range rows {
				// Folding may spare a failure, as in x AND false, but never adds one.
				var failed, foldedFailed bool
				want := interpret(e, b, row, &failed)
				interpret(folded, b, row, &foldedFailed)
				if got := Const(column.Value(row)); !Equal(got, want) || failures[row] != foldedFailed || foldedFailed && !failed || failed && !e.MayFail() {
					t.Fatalf("%s, row %d: got %s, failure %v; want %s, failure %v", e, row, got, failures[row], want, failed)
				}
				if want.is(true) {
					selected = append(selected, int32(row))
				}
			}
			if e.Type == types.Bool && !slices.Equal(must(p.Select(b, []int32{7})), selected) {
				t.Fatalf("%s did not select %v", e, selected)
			}
		}
	}
}

func TestFailureHandlerCanEndEvaluation(t *testing.T) {
	stop, calls := errors.New("stop"), 0
	p := must(Compile(op("/", untyped("6"), Column(0, types.Int32)), func(int, error) error {
		calls++
		return stop
	}))
	columns := []types.Type{types.Int32}
	if _, err := p.Eval(makeBatch(columns, []string{"0"}, []string{"0"})); !errors.Is(err, stop) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
	if got := show(must(p.Eval(makeBatch(columns, []string{"2"}))).Value(0)); got != "3" {
		t.Errorf("the next batch gave %s", got)
	}
}

func TestToCharDoesNotDependOnEarlierRows(t *testing.T) {
	r := rand.New(rand.NewPCG(15, 16))
	b := batch.New([]types.Type{types.Timestamp})
	for range 200 {
		step := []int64{1, 10, datetime.Millisecond, datetime.Second, datetime.Minute, datetime.Hour, datetime.Day}[r.IntN(7)]
		b.AppendValues(batch.Insert, types.ValueOf(types.Timestamp, step*r.Int64N(3)-r.Int64N(2)))
	}
	for name := range strings.FieldsSeq(timePatterns) {
		for i, got := range outcomes(op("to_char", Column(0, types.Timestamp), untyped(name)), b) {
			if want := outcome(Call("to_char", Const(b.Columns[0].Value(i)), untyped(name))); got != want {
				t.Fatalf("%s of %s: got %s, want %s", name, show(b.Columns[0].Value(i)), got, want)
			}
		}
	}
}

func TestFunctionsThatClaimToNeverFailDoNot(t *testing.T) {
	for _, f := range implemented() {
		if e := apply(t, f); !e.MayFail() {
			if _, err := must(Compile(e, nil)).Eval(makeBatch(typesOf(e.Args), combinations(f, e)...)); err != nil {
				t.Errorf("%s on %v: %v", e, f.Params, err)
			}
		}
	}
}

func allocations(e *Expr, b *batch.Batch) float64 {
	p := must(Compile(e, func(int, error) error { return nil }))
	return testing.AllocsPerRun(3, func() { must(p.Eval(b)) })
}

// usualArguments replaces first samples on which a function fails.
var usualArguments = map[string]string{
	"like_escape": "|,", "similar_to_escape": "|,", "trim_array": "|1", "get_byte": "|1", "set_byte": "|1", "get_bit": "|1", "set_bit": "|1|1",
	"asin": "0.5", "acos": "0.5", "asind": "0.5", "acosd": "0.5", "atanh": "0.5", "int8recv": "abcdefgh", "regexp_instr": "||||1",
	"decode": "6162", "encrypt": "|0123456789abcdef", "decrypt": "0123456789abcdef|0123456789abcdef|aes/pad:none", "array_fill": "|{3}",
}

func TestFunctionsDoNotAllocate(t *testing.T) {
	for _, f := range implemented() {
		if f.Result == types.Numeric && slices.Contains(strings.Fields("sqrt exp ln log log10 power pow ^ factorial"), f.Name) {
			continue // these use math/big
		}
		e := apply(t, f)
		row := make([]string, len(e.Args))
		for i := range row {
			row[i] = samples(f, i)[0]
		}
		if (e.Kind == KindCast || e.Name == "date") && f.Params[0].IsText() {
			row[0], _, _ = strings.Cut(edges[e.Type], "|")
		} else if e.Name == "extract" || e.Name == "date_part" {
			row[0] = "epoch"
		} else if e.Kind == KindCast && f.Params[0].Leaf() == types.Text {
			row[0] = "{1,2}"
		}
		for i, s := range strings.Split(usualArguments[e.Name], "|") {
			if s != "" && i < len(row) {
				row[i] = s
			}
		}
		if e.Name == "inet_aton" {
			continue // package netip reads only strings
		}
		if n := allocations(e, makeBatch(typesOf(e.Args), row, row, row)); n != 0 {
			t.Errorf("%s on %v: %v allocations", e, f.Params, n)
		}
	}
}

// commonShapes returns a batch and expressions of the kinds that views run most.
func commonShapes() (*batch.Batch, map[string]*Expr) {
	r := rand.New(rand.NewPCG(7, 8))
	rows := make([][]string, batch.MaxRows)
	for i := range rows {
		rows[i] = []string{strconv.Itoa(r.IntN(2000000)), []string{"OR", "ID", "CA", "WA", "AZ"}[r.IntN(5)], fmt.Sprintf("2024-05-06 07:08:09.%03d", r.IntN(1000))}
	}
	price, state, at := Column(0, types.Int64), Column(1, types.Text), Column(2, types.Timestamp)
	cheap := op("<", price, untyped("1000000"))
	return makeBatch([]types.Type{price.Type, state.Type, at.Type}, rows...), map[string]*Expr{
		"compare":    cheap,
		"text":       op("=", state, untyped("OR")),
		"and":        And(op(">=", price, untyped("10000")), cheap),
		"in":         Or(op("=", state, untyped("OR")), op("=", state, untyped("ID")), op("=", state, untyped("CA"))),
		"add":        op("+", price, price),
		"modulo":     op("=", op("%", price, untyped("123")), untyped("0")),
		"multiply":   op("*", literal(types.Numeric, "0.908"), price),
		"case":       must(Case(cheap, price, untyped("0"))),
		"textCase":   must(Coalesce(must(Case(cheap, state)), untyped("other"))),
		"to_char":    op("to_char", at, untyped("YYYY-MM-DD")),
		"to_char_us": op("to_char", at, untyped("YYYY-MM-DD HH24:MI:SS.US")),
		"failing":    op("/", price, untyped("0")),
	}
}

func TestCommonShapesDoNotAllocate(t *testing.T) {
	b, shapes := commonShapes()
	for name, e := range shapes {
		if n := allocations(e, b); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	input, shapes := commonShapes()
	for name, e := range shapes {
		b.Run(name, func(b *testing.B) {
			p := must(Compile(e, func(int, error) error { return nil }))
			for b.Loop() {
				must(p.Eval(input))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*input.Len()), "ns/row")
		})
	}
}

func filler(size int) *Expr { return op("repeat", untyped("a"), untyped(strconv.Itoa(size))) }

func sizes(n ...int) *batch.Batch {
	b := batch.New([]types.Type{types.Int32})
	for _, size := range n {
		b.AppendValues(batch.Insert, types.ValueOf(types.Int32, int32(size)))
	}
	return b
}

func TestHugeValuesAreRefusedBeforeTheyAreBuilt(t *testing.T) {
	large, chain := filler(1<<20), filler(1<<20)
	for range 200 {
		chain = op("||", chain, Column(0, types.Int32))
	}
	many := slices.Repeat([]*Expr{large}, 20)
	zeros := literal(types.ArrayOf(types.Numeric), "{"+strings.Repeat("0e-16000,", 20_000)+"0}")
	letters := op("string_to_array", filler(2000), literal(types.Text, null))
	for name, e := range map[string]*Expr{
		"repeat":          filler(1e9),
		"replace":         op("replace", large, untyped("a"), large),
		"join":            op("||", filler(9<<20), filler(9<<20)),
		"chain":           chain,
		"separator":       op("concat_ws", append([]*Expr{large}, slices.Repeat([]*Expr{untyped("")}, 1000)...)...),
		"array":           op(Array, many...),
		"array_replace":   op("array_replace", letters, untyped("a"), large),
		"array_to_string": op("array_to_string", letters, large),
		"printing":        op("concat", zeros, Column(0, types.Int32)),
	} {
		var before, after runtime.MemStats
		p := must(Compile(e, nil))
		runtime.ReadMemStats(&before)
		_, err := p.Eval(sizes(1))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, fn.ErrValueSize) && !errors.Is(err, fn.ErrRowSize) || allocated > 3*fn.MaxRowBytes {
			t.Errorf("%s: %v, after allocating %d MiB", name, err, allocated>>20)
		}
	}
}

func TestLargeRowsAreSplitAndFailOnce(t *testing.T) {
	value := op("repeat", untyped("a"), Column(0, types.Int32))
	var failed []int
	p := must(Compile(op(">", op("octet_length", must(Coalesce(value, value))), untyped("1")), func(row int, _ error) error {
		failed = append(failed, row)
		return nil
	}))
	b := sizes(1e9, 2, 5<<20, 1, fn.MaxValueBytes, fn.MaxValueBytes+1, 5<<20)
	if _, err := p.Eval(b); !errors.Is(err, ErrSplit) || failed != nil {
		t.Errorf("Eval: %v, with failures in %v", err, failed)
	}
	if rows := must(p.Select(b, nil)); !slices.Equal(rows, []int32{1, 2, 4, 6}) || !slices.Equal(failed, []int{0, 5}) {
		t.Errorf("selected %v, with failures in %v", rows, failed)
	}
	if p.Capacity() > fn.MaxBatchBytes {
		t.Errorf("the program keeps %d bytes", p.Capacity())
	}
}

func TestConstantsCountTowardsLimits(t *testing.T) {
	if Fold(filler(1 << 20)).isConst() {
		t.Error("a megabyte was folded into the plan")
	}
	p := must(Compile(Const(types.TextValue(strings.Repeat("a", 1<<20))), nil))
	if _, err := p.Eval(&batch.Batch{Ops: make([]batch.Op, batch.MaxRows)}); !errors.Is(err, ErrSplit) {
		t.Errorf("a gigabyte of constants: %v", err)
	}
}

func TestLongArraysAreTakenInBatches(t *testing.T) {
	ints := types.ArrayOf(types.Int32)
	for _, n := range []int{batch.MaxRows - 1, batch.MaxRows, 2*batch.MaxRows + 1} {
		array := "{" + strings.Repeat("1,", n-1) + "2}"
		b := makeBatch([]types.Type{ints}, []string{array})
		cast := outcomes(convert(Column(0, ints), types.ArrayOf(types.Text)), b)[0]
		found := outcomes(must(Quantified(KindAny, "=", untyped("2"), Column(0, ints))), b)[0]
		if cast != array || found != "t" {
			t.Errorf("%d elements: cast to %d bytes, last one found: %s", n, len(cast), found)
		}
	}
}
