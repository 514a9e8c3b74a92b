package topn

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

const headTable, tailTable = 1, 2

// declare reads a TopN:
//
//	per=a,b by=c,-d count=3 offset=1 ties=with|dense keep=first numbered=name
func declare(t testing.TB, in *plan.Node, declaration string) *plan.Node {
	t.Helper()
	c := optest.ParseCommand("operator " + declaration)
	option := func(name string) string { value, _ := c.Option(name); return value }
	number := func(name string) int64 {
		n, err := strconv.ParseInt(cmp.Or(option(name), "0"), 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	n := plan.Over(in, &plan.TopN{
		Partition: optest.Columns(t, in, option("per")), Order: optest.Order(t, in, option("by")),
		Count: number("count"), Offset: number("offset"), KeepFirst: option("keep") == "first",
		Ties:  map[string]plan.Ties{"with": plan.WithTies, "dense": plan.DenseTies}[option("ties")],
		State: headTable, Tail: tailTable, Numbered: option("numbered") != "",
	})
	if name := option("numbered"); name != "" {
		n.Columns = append(n.Columns, types.Field{Name: name, Type: types.Int64})
	}
	return n
}

func build(n *plan.Node) optest.Build {
	return func(env operators.Env) (operators.Operator, error) { return New(env, n, n.Op.(*plan.TopN)), nil }
}

func start(t testing.TB, mode optest.Mode, input, declaration string) *optest.Harness {
	t.Helper()
	return optest.Start(t, mode, build(declare(t, optest.Input(t, input), declaration)))
}

func TestTranscripts(t *testing.T) {
	optest.Transcripts(t, "testdata/*.txt", optest.Script{Operator: func(t *testing.T, inputs []*plan.Node, c optest.Command) optest.Build {
		return build(declare(t, inputs[0], strings.Join(c.Args, " ")))
	}})
}

func twin(op *plan.TopN, rows []optest.Row) optest.Multiset {
	want := optest.Multiset{}
	for _, partition := range optest.Partitions(rows, op.Partition, op.Order) {
		var rank, dense int64
		for i, row := range partition {
			if i == 0 || optest.Compare(partition[i-1], row, op.Order) != 0 {
				rank, dense = int64(i+1), dense+1
			}
			place := map[plan.Ties]int64{plan.NoTies: int64(i + 1), plan.WithTies: rank, plan.DenseTies: dense}[op.Ties]
			if op.Numbered {
				row = append(slices.Clone(row), optest.Int(i+1))
			}
			if int64(i) >= op.Offset && (op.Count < 0 || op.Count > 0 && place <= op.Offset+op.Count) {
				want.Add(row)
			}
		}
	}
	return want
}

func TestAgreesWithItsTwin(t *testing.T) {
	declarations := []string{
		"by=v count=1", "per=p by=-v count=1", "per=p by=v,s count=3 offset=2", "by=s count=40", "count=5", "by=v count=0 ties=with",
		"by=-s count=-1 offset=30", "per=p by=v count=2 ties=with", "by=v count=20 offset=9 ties=with", "by=-v count=3 ties=dense",
		"per=p by=v count=4 numbered=n", "by=s count=30 numbered=n",
	}
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for seed, declaration := range declarations {
			for _, kind := range []string{"", " append-only"} {
				t.Run(declaration+kind, func(t *testing.T) {
					random := rand.New(rand.NewPCG(uint64(seed), 0))
					n := declare(t, optest.Input(t, "id:int8 p:int8 v:int8 s:text"+kind), declaration)
					stream := optest.NewStream(random, n.Inputs[0], func() optest.Row {
						// Long keys make pages of few rows, and so deep trees.
						row := optest.Row{optest.Int(random.IntN(3)), optest.Int(random.IntN(12)), types.TextValue(strings.Repeat("x", 700) + strconv.Itoa(random.IntN(50)))}
						if c := random.IntN(20); c < len(row) {
							row[c] = types.Null(row[c].Type)
						}
						return row
					})
					h := optest.Start(t, mode, build(n))
					h.Push(0, stream.Next(400))
					h.Barrier()
					h.Churn(random, 20, []*optest.Stream{stream}, func() optest.Multiset { return twin(n.Op.(*plan.TopN), stream.Rows) })
					if kind != "" {
						return
					}
					h.Push(0, stream.Clear())
					h.Barrier()
					if h.Expect(optest.Multiset{}); h.Keys(headTable)+h.Keys(tailTable) > 0 {
						t.Errorf("an empty input leaves %d pages and %d rows", h.Keys(headTable), h.Keys(tailTable))
					}
				})
			}
		}
	})
}
