package window

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

var seeds = flag.Int("seeds", 60, "how many random windows to compare with the twin")

// twin computes a window over one partition by asking of every pair of rows
// whether the one is in the frame of the other.
type twin struct {
	order  []plan.SortKey
	rows   []optest.Row
	groups []int
}

func expected(op *plan.Window, rows []optest.Row) optest.Multiset {
	want := optest.Multiset{}
	for _, partition := range optest.Partitions(rows, op.Partition, op.Order) {
		w := twin{op.Order, partition, make([]int, len(partition))}
		for i := 1; i < len(partition); i++ {
			w.groups[i] = w.groups[i-1] + cmp.Compare(optest.Compare(partition[i], partition[i-1], op.Order), 0)
		}
		for i, row := range partition {
			for _, call := range op.Calls {
				row = append(slices.Clip(row), w.value(call, i))
			}
			want.Add(row)
		}
	}
	return want
}

func (w twin) value(call plan.WindowCall, i int) types.Value {
	n := len(w.rows)
	before, _ := slices.BinarySearch(w.groups, w.groups[i])
	through, _ := slices.BinarySearch(w.groups, w.groups[i]+1)
	switch call.Name {
	case plan.RowNumber:
		return optest.Int(i + 1)
	case plan.Rank:
		return optest.Int(before + 1)
	case plan.DenseRank:
		return optest.Int(w.groups[i] + 1)
	case plan.PercentRank:
		return types.ValueOf(types.Float64, float64(before)/float64(max(n-1, 1)))
	case plan.CumeDist:
		return types.ValueOf(types.Float64, float64(through)/float64(n))
	case plan.Ntile:
		dealt := make([]int, n)
		for j := range dealt {
			dealt[j] = j%int(call.Buckets) + 1
		}
		slices.Sort(dealt)
		return optest.Int(dealt[i])
	}
	var values []types.Value
	for j, row := range w.rows {
		if v := row[call.Args[0]]; w.sees(call.Frame, i, j) && (!v.Null || call.Nth != 0 && !call.IgnoreNulls) {
			values = append(values, v)
		}
	}
	if call.Nth < 0 {
		slices.Reverse(values)
	}
	switch nth := int(max(call.Nth, -call.Nth)); {
	case nth > 0 && nth <= len(values):
		return values[nth-1]
	case len(call.Args) > 1:
		return w.rows[i][call.Args[1]]
	case call.Name == "count":
		return optest.Int(len(values))
	case nth > 0 || len(values) == 0:
		return types.Null(types.Int64)
	}
	return aggregated(call.Name, values)
}

func aggregated(name string, values []types.Value) types.Value {
	sum, most := 0.0, 0.0
	for _, v := range values {
		sum, most = sum+types.Load[float64](v.Raw), max(most, types.Load[float64](v.Raw))
	}
	return types.ValueOf(types.Float64, map[string]float64{"sum": sum, "max": most, "avg": sum / float64(len(values))}[name])
}

func (w twin) sees(f plan.Frame, i, j int) bool {
	peers := w.groups[i] == w.groups[j]
	if f.Exclude == plan.ExcludeCurrent && i == j || f.Exclude == plan.ExcludeGroup && peers || f.Exclude == plan.ExcludeTies && peers && i != j {
		return false
	}
	return (f.Start.Unbounded || w.side(f.Unit, f.Start, i, j) >= 0) && (f.End.Unbounded || w.side(f.Unit, f.End, i, j) <= 0)
}

// side compares row j with an edge of the frame of row i.
func (w twin) side(unit plan.FrameUnit, e plan.FrameEdge, i, j int) int {
	offset := 0
	if e.Offset != nil && e.Offset.Type == types.Int64 {
		offset = int(types.Load[int64](e.Offset.Raw))
	} else if e.Offset != nil {
		offset = int(types.Load[types.Span](e.Offset.Raw).Months)
	}
	if e.Preceding {
		offset = -offset
	}
	switch {
	case unit == plan.RowsFrame:
		return j - i - offset
	case unit == plan.GroupsFrame || offset == 0:
		return w.groups[j] - w.groups[i] - offset
	}
	edge := slices.Clone(w.rows[i])
	if w.order[0].Descending {
		offset = -offset
	}
	if v := &edge[w.order[0].Column]; !v.Null && v.Type == types.Int64 {
		*v = optest.Int(int(types.Load[int64](v.Raw)) + offset)
	} else if !v.Null {
		moved, _ := datetime.Add(types.Load[int64](v.Raw), types.Span{Months: int32(offset)})
		*v = types.ValueOf(v.Type, moved)
	}
	return optest.Compare(w.rows[j], edge, w.order)
}

// randomWindow mostly has one call, since any other could keep its rows from being skipped.
func randomWindow(random *rand.Rand) string {
	one := func(choices string) string { words := strings.Fields(choices); return words[random.IntN(len(words))] }
	order := one("o -o o -o t -t")
	text := one("per=p per= per=") + " by=" + order
	for range 1 + random.IntN(5)/4*2 {
		if random.IntN(6) == 0 {
			text += " " + one("row_number() rank() dense_rank() percent_rank() cume_dist() ntile()@3 ntile()@70")
			continue
		}
		unit, edges := one("rows range groups"), "* * * * . . -1 -4 1 4 0"
		if unit == "range" && strings.HasSuffix(order, "t") {
			edges = "* * . -1mon 1mon"
		}
		text += fmt.Sprintf(" %s:%s,%s,%s,%s", one("sum(v) avg(v) max(v) max(v) count(v) pick(v)@1 pick(v)@-1! pick(v,u)@3! pick(v)@-3 pick(v)@-2!"),
			unit, one(edges), one(edges), one("no no no no no current group ties"))
	}
	return text
}

func TestAgreesWithItsTwin(t *testing.T) {
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		declaration := randomWindow(random)
		t.Run(declaration, func(t *testing.T) {
			n := declare(t, optest.Input(t, "id:int8 p:int8 o:int8 t:timestamp v:float8 u:float8 padding:text"), declaration)
			spread, nulls, padding := 3+random.IntN(60), random.IntN(10), strings.Repeat("x", random.IntN(2)*600)
			stream := optest.NewStream(random, n.Inputs[0], func() optest.Row {
				// Times are around the ends of months, and wide rows make deep trees.
				day := datetime.Days(2025, 1+random.IntN(4), 26) + random.Int64N(7)
				row := optest.Row{
					optest.Int(random.IntN(2)), optest.Int(random.IntN(spread)), types.ValueOf(types.Timestamp, day*datetime.Day+random.Int64N(3)),
					types.ValueOf(types.Float64, float64(random.IntN(3)*random.IntN(9))), types.ValueOf(types.Float64, float64(random.IntN(9))), types.TextValue(padding),
				}
				if c := random.IntN(40); c < 3 {
					row[c] = types.Null(row[c].Type)
				}
				if random.IntN(10) < nulls {
					row[3] = types.Null(types.Float64)
				}
				return row
			})
			h := optest.Start(t, []optest.Mode{optest.Warm, optest.Warm, optest.Cold}[seed%3], build(n))
			check := func() optest.Multiset { return expected(n.Op.(*plan.Window), stream.Rows) }
			h.Push(0, stream.Next(400))
			h.Barrier()
			h.Churn(random, 3, []*optest.Stream{stream}, check)
			for range 12 { // few changes leave long stretches
				h.Push(0, stream.Next(1+random.IntN(2)))
				h.Barrier()
				h.Expect(check())
			}
			h.Push(0, stream.Clear())
			h.Barrier()
			if h.Expect(optest.Multiset{}); h.Keys(stateTable) > 0 {
				t.Errorf("an empty input leaves %d pages", h.Keys(stateTable))
			}
		})
	}
}
