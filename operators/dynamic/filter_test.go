package dynamic_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/dynamic"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

// The applied bounds are in table 1, and the indexes follow.
const (
	appliedTable plan.TableID = iota + 1
	firstIndex
)

func bigint(n int64) types.Value { return types.ValueOf(types.Int64, n) }

// build returns the filter for comparisons joined by "or" or "and", from the
// left. Each is a column, an operator, and $1, $2 or now±n, in microseconds.
func build(t testing.TB, inputs []*plan.Node, condition string) optest.Build {
	must := func(e *expr.Expr, err error) *expr.Expr {
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	operand := func(word string) *expr.Expr {
		if word[0] == '$' {
			i := int(word[1] - '0')
			return bounds.Operand(i, inputs[i].Columns[0].Type)
		}
		offset, _ := strconv.ParseInt(strings.TrimPrefix(word, "now"), 10, 64)
		seconds := must(expr.Call("extract", expr.Const(types.TextValue("epoch")), bounds.Operand(0, types.Timestamptz)))
		micros := must(expr.Cast(must(expr.Call("*", seconds, expr.Const(bigint(1e6)))), types.Int64, types.Modifier{}, expr.Explicit))
		return must(expr.Call("+", micros, expr.Const(bigint(offset))))
	}
	var predicate *expr.Expr
	for term := range slices.Chunk(strings.Fields("and "+condition), 4) {
		e := must(expr.Call(term[2], inputs[0].Ref(optest.Columns(t, inputs[0], term[1])[0]), operand(term[3])))
		predicate = map[string]func(...*expr.Expr) *expr.Expr{"and": expr.And, "or": expr.Or}[term[0]](predicate, e)
	}
	op, refusal := bounds.ForView(expr.Fold(predicate))
	if refusal != nil {
		t.Fatal(refusal.Reason)
	}
	op.Distribution, op.Applied = inputs[0].Key, appliedTable
	for i := range op.Bounds {
		op.Bounds[i].State = firstIndex + plan.TableID(i)
	}
	n := plan.NewDynamicFilter(inputs[0], op, inputs[1:])
	return func(env operators.Env) (operators.Operator, error) { return dynamic.New(env, n, op) }
}

func TestTranscripts(t *testing.T) {
	optest.Transcripts(t, "testdata/*.txt", optest.Script{Operator: func(t *testing.T, inputs []*plan.Node, c optest.Command) optest.Build {
		return build(t, inputs, strings.Join(c.Args, " "))
	}})
}

// holds is the naive twin of build's predicate. Without NOT, a NULL is as good as false.
func holds(condition string, row optest.Row, now int64, subqueries []types.Value) bool {
	result := true
	for term := range slices.Chunk(strings.Fields("and "+condition), 4) {
		offset, _ := strconv.ParseInt(strings.TrimPrefix(term[3], "now"), 10, 64)
		value, bound := row[1+term[1][0]-'a'], bigint(now+offset)
		if term[3][0] == '$' {
			bound = subqueries[term[3][1]-'1']
		}
		passes := false
		if !value.Null && !bound.Null {
			x, y := types.Load[int64](value.Raw), types.Load[int64](bound.Raw)
			passes = map[string]bool{"<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y, "=": x == y, "<>": x != y}[term[2]]
		}
		result = term[0] == "and" && result && passes || term[0] == "or" && (result || passes)
	}
	return result
}

func TestEqualsNaiveTwin(t *testing.T) {
	for seed, condition := range []string{
		"a > $1", "a <= $1", "a = $1", "a <> $1", "a >= $1 and a < $2", "a < $1 or b > $1 or b = $2",
		"a > now-10", "a <= now", "a = now+3", "a >= now-5 or b < now-20", "a > now-15 and a < now+5", "a > now or b > $1",
	} {
		t.Run(condition, func(t *testing.T) {
			optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
				churn(t, mode, rand.New(rand.NewPCG(uint64(seed), uint64(mode.SpillThreshold))), condition)
			})
		})
	}
}

func churn(t *testing.T, mode optest.Mode, random *rand.Rand, condition string) {
	inputs := []*plan.Node{optest.Input(t, "id:int8 a:int8 b:int8 note:text"), optest.Input(t, "v:int8 key="), optest.Input(t, "v:int8 key=")}
	h := optest.Start(t, mode, build(t, inputs, condition))
	// Values stay near the clock, which crosses from one byte of key to two.
	h.Now = 150
	near := func() types.Value {
		if random.IntN(8) == 0 {
			return types.Null(types.Int64)
		}
		return bigint(h.Now - 30 + random.Int64N(50))
	}
	rows := optest.NewStream(random, inputs[0], func() optest.Row {
		return optest.Row{near(), near(), types.TextValue(strings.Repeat("x", random.IntN(90)))}
	})
	subqueries, present := []types.Value{types.Null(types.Int64), types.Null(types.Int64)}, make([]bool, 2)
	for range 120 {
		for range random.IntN(4) {
			if random.IntN(3) > 0 {
				h.Push(0, rows.Next(1+random.IntN(12)))
				continue
			}
			i, changes := random.IntN(2), batch.New([]types.Type{types.Int64})
			old, had := subqueries[i], present[i]
			subqueries[i] = types.Null(types.Int64)
			if present[i] = random.IntN(6) > 0; present[i] { // ahead of the old row's retraction
				subqueries[i] = near()
				changes.AppendValues(batch.Insert, subqueries[i])
			}
			if had {
				changes.AppendValues(batch.Delete, old)
			}
			h.Push(operators.Port(1+i), changes)
		}
		h.Now += random.Int64N(5)
		h.Barrier()
		want := optest.Multiset{}
		for _, row := range rows.Rows {
			if holds(condition, row, h.Now, subqueries) {
				want.Add(row)
			}
		}
		if h.Expect(want); random.IntN(8) == 0 {
			h.Recover()
		}
	}
	if strings.Contains(condition, "$") {
		h.Push(0, rows.Clear())
	}
	h.Now += 100
	h.Barrier()
	for i := range plan.TableID(3) {
		if n := h.Keys(firstIndex + i); n > 0 {
			t.Errorf("index %d still has %d rows", i, n)
		}
	}
}

func TestEpochsThatCrossNoRowWriteNothing(t *testing.T) {
	in := optest.Input(t, "id:int8 a:int8")
	h := optest.Start(t, optest.Warm, build(t, []*plan.Node{in}, "a > now"))
	records := func() (all []string) {
		snapshot := h.Store.Snapshot()
		defer snapshot.Release()
		if err := snapshot.Each(appliedTable, func(key storage.Key, value []byte) error {
			all = append(all, string(key)+string(value))
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		return all
	}
	h.Push(0, optest.Parse(t, in.Types(), "+ 1 100", "+ 2 200"))
	h.Barrier()
	before := records()
	for h.Now = 1; h.Now < 100; h.Now += 7 {
		h.Barrier()
	}
	if !slices.Equal(records(), before) {
		t.Error("the applied bounds were written")
	}
	if h.Barrier(); slices.Equal(records(), before) {
		t.Error("the applied bounds were not written when a row expired")
	}
}

func TestLargeExpiryStreamsInBatches(t *testing.T) {
	const rows = 100 * batch.MaxRows
	in := optest.Input(t, "id:int8 a:int8 note:text")
	h := optest.Start(t, optest.Warm, build(t, []*plan.Node{in}, "a > now"))
	var net, largest int64
	h.Output = operators.OutputFunc(func(b *batch.Batch) error {
		for _, op := range b.Ops {
			net += op.Sign()
		}
		largest = max(largest, int64(b.Len()))
		return nil
	})
	b := batch.New(in.Types())
	for id := range int64(rows) {
		if b.AppendValues(batch.Insert, bigint(id), bigint(1+id*7919%rows), types.TextValue("payload")); b.Full() {
			h.Push(0, b)
			b.Reset()
		}
	}
	// The rows stay out of Pebble, which under the invariants tag may copy each key that it reads.
	if net != rows {
		t.Fatalf("%d rows passed", net)
	}
	h.Now = rows + 1
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := h.Operator.Flush(h.Epoch(), h.Output); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	h.Barrier()
	if allocations := after.Mallocs - before.Mallocs; net != 0 || largest > batch.MaxRows || h.Keys(firstIndex) != 0 || allocations > rows/20 {
		t.Errorf("%d rows pass and %d are stored, after batches of up to %d and %d allocations", net, h.Keys(firstIndex), largest, allocations)
	}
}
