package join

import (
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

const leftTable, rightTable = 1, 2

// declare reads a join, whose condition is that one column is less than another:
//
//	KIND [on=a,b:c,d] [nullsafe=first] [if=x<y] [output=a,x]
func declare(t testing.TB, left, right *plan.Node, declaration string) *plan.Node {
	t.Helper()
	c := optest.ParseCommand(declaration)
	n := plan.NewJoin(plan.JoinKind(c.Name), left, right, nil)
	op := n.Op.(*plan.Join)
	op.State = [2]plan.TableID{leftTable, rightTable}
	if _, given := c.Option("nullsafe"); given {
		op.NullSafe = []int{0}
	}
	if keys, given := c.Option("on"); given {
		l, r, _ := strings.Cut(keys, ":")
		op.Keys = [2][]int{optest.Columns(t, left, l), optest.Columns(t, right, r)}
	}
	if condition, given := c.Option("if"); given {
		both := plan.NewJoin(plan.InnerJoin, left, right, nil)
		compared := optest.Columns(t, both, strings.Replace(condition, "<", ",", 1))
		var err error
		if op.Condition, err = expr.Call("<", both.Ref(compared[0]), both.Ref(compared[1])); err != nil {
			t.Fatal(err)
		}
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

func build(n *plan.Node) optest.Build {
	return func(env operators.Env) (operators.Operator, error) { return New(env, n, n.Op.(*plan.Join)) }
}

func TestTranscripts(t *testing.T) {
	optest.Transcripts(t, "testdata/*.txt", optest.Script{
		Operator: func(t *testing.T, inputs []*plan.Node, c optest.Command) optest.Build {
			return build(declare(t, inputs[0], inputs[1], strings.Join(c.Args, " ")))
		},
		Commands: map[string]func(*testing.T, *optest.Harness, optest.Command) []string{
			"end": func(t *testing.T, h *optest.Harness, c optest.Command) []string {
				h.Operator.(*Join).End(optest.Port(t, c.Args[0]))
				return nil
			},
		},
	})
}
