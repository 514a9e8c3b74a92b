package join

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
)

const (
	leftTable plan.TableID = iota + 1
	rightTable
	waitingTable
	emittedTable
	leftIndex
	rightIndex
)

// declare reads a join. With bands, the condition orders both sides.
//
//	KIND [on=a,b:c,d] [nullsafe=first] [if=x<y,x+3>=y] [bands|nearest] [output=a,x]
func declare(t testing.TB, left, right *plan.Node, declaration string) *plan.Node {
	t.Helper()
	c := optest.ParseCommand(declaration)
	n := plan.NewJoin(plan.JoinKind(strings.ReplaceAll(c.Name, "-", " ")), left, right, nil)
	op := n.Op.(*plan.Join)
	op.State, op.Waiting, op.Emitted = [2]plan.TableID{leftTable, rightTable}, waitingTable, emittedTable
	op.Nearest = op.Kind.AsOf() || slices.Contains(c.Args, "nearest")
	n.Key = []int{0, len(left.Columns)}
	if _, given := c.Option("nullsafe"); given {
		op.NullSafe = []int{0}
	}
	if keys, given := c.Option("on"); given {
		l, r, _ := strings.Cut(keys, ":")
		op.Keys = [2][]int{optest.Columns(t, left, l), optest.Columns(t, right, r)}
	}
	if condition, given := c.Option("if"); given {
		both := plan.NewJoin(plan.InnerJoin, left, right, nil)
		for text := range strings.SplitSeq(condition, ",") {
			op.Condition = expr.And(op.Condition, comparison(t, both, text))
		}
	}
	for side := 0; side < 2 && slices.Contains(c.Args, "bands"); side++ {
		op.Bands[side] = bandOf(op.Condition, side, len(left.Columns))
	}
	if names, given := c.Option("output"); given {
		op.Output = optest.Columns(t, n, names)
		all := slices.Clone(n.Columns)
		n.Columns = nil
		for _, column := range op.Output {
			n.Columns = append(n.Columns, all[column])
		}
	}
	return n
}

var comparisonForm = regexp.MustCompile(`^(\w+)(?:([+*-])(\d+))?([<>]=?)(\w+)$`)

func comparison(t testing.TB, both *plan.Node, text string) *expr.Expr {
	t.Helper()
	parts := comparisonForm.FindStringSubmatch(text)
	columns := optest.Columns(t, both, parts[1]+","+parts[5])
	first := both.Ref(columns[0])
	if parts[2] != "" {
		var err error
		if first, err = expr.Call(parts[2], first, expr.Const(optest.Value(t, first.Type, parts[3]))); err != nil {
			t.Fatal(err)
		}
	}
	return expr.Test(parts[4], first, both.Ref(columns[1]))
}

// bandOf takes every conjunct to bound the same value, or else the second to bound the end of an interval.
func bandOf(condition *expr.Expr, side, width int) (band plan.Band) {
	for _, e := range expr.Conjuncts(condition) {
		q := bounds.Isolate(e, func(c int) bool { return (c >= width) == (side == 1) })[0]
		value, bound := q.Value.Shift(-side*width), q.Bound.Shift((side-1)*width)
		if band.Value != nil && !expr.Equal(band.Value, value) {
			band.Reach, band.Floor = value, bound
			continue
		}
		band.Value, band.Limits = value, append(band.Limits, plan.BandLimit{Operator: q.Operator, Bound: bound})
	}
	return band
}

func build(n *plan.Node) optest.Build {
	return func(env operators.Env) (operators.Operator, error) { return NewOperator(env, n, n.Op.(*plan.Join)) }
}

func TestTranscripts(t *testing.T) {
	optest.Transcripts(t, "testdata/*.txt", optest.Script{
		Operator: func(t *testing.T, inputs []*plan.Node, c optest.Command) optest.Build {
			return build(declare(t, inputs[0], inputs[1], strings.Join(c.Args, " ")))
		},
		Commands: map[string]func(*testing.T, *optest.Harness, optest.Command) []string{
			"backfill": func(_ *testing.T, h *optest.Harness, c optest.Command) []string {
				h.Owes = c.Args[0] == "begins"
				return nil
			},
			"end": func(t *testing.T, h *optest.Harness, c optest.Command) []string {
				h.Operator.(*Join).End(optest.Port(t, c.Args[0]))
				return nil
			},
		},
	})
}
