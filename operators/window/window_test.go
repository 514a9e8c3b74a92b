package window

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

const stateTable = 1

var callSyntax = regexp.MustCompile(`^(\w+)\(([\w,]*)\)(?:@(-?\d+)(!)?)?(?::(\w+),([^,]+),([^,]+)(?:,(\w+))?)?$`)

// declare reads a Window. After a call, @ gives Nth or the buckets, ! ignores NULLs,
// and a colon starts the frame, in which * is unbounded and . is the current row:
//
//	per=a by=b,-c rank() ntile()@4 pick(v,otherwise)@-2!:rows,*,-1 sum(v):range,-5,.,ties
func declare(t testing.TB, in *plan.Node, declaration string) *plan.Node {
	t.Helper()
	c := optest.ParseCommand("operator " + declaration)
	per, _ := c.Option("per")
	by, _ := c.Option("by")
	op := &plan.Window{Partition: optest.Columns(t, in, per), Order: optest.Order(t, in, by), State: stateTable}
	var results []types.Type
	for _, word := range c.Args {
		parts := callSyntax.FindStringSubmatch(word)
		if strings.Contains(word, "=") {
			continue
		}
		call := plan.WindowCall{AggregateCall: plan.AggregateCall{Name: parts[1], Args: optest.Columns(t, in, parts[2]), Filter: -1}, IgnoreNulls: parts[4] != ""}
		n, _ := strconv.ParseInt(parts[3], 10, 64)
		if parts[5] == "" {
			call.Buckets = n
		} else {
			call.Nth, call.Frame = n, plan.Frame{
				Unit: plan.FrameUnit(strings.ToUpper(parts[5])), Start: declareEdge(t, parts[6]), End: declareEdge(t, parts[7]),
				Exclude: map[string]plan.Exclusion{"current": plan.ExcludeCurrent, "group": plan.ExcludeGroup, "ties": plan.ExcludeTies}[parts[8]],
			}
		}
		op.Calls, results = append(op.Calls, call), append(results, resultType(t, in, call))
	}
	return plan.NewWindow(in, op, results)
}

func declareEdge(t testing.TB, text string) plan.FrameEdge {
	if text == "*" || text == "." {
		return plan.FrameEdge{Unbounded: text == "*"}
	}
	size, preceding := strings.CutPrefix(text, "-")
	typ := types.Int64
	if strings.HasSuffix(size, "mon") {
		typ = types.Interval
	}
	offset := optest.Value(t, typ, size)
	return plan.FrameEdge{Offset: &offset, Preceding: preceding}
}

func resultType(t testing.TB, in *plan.Node, call plan.WindowCall) types.Type {
	switch {
	case call.Nth != 0:
		return in.Columns[call.Args[0]].Type
	case call.Name == plan.Ntile:
		return types.Int32
	case call.Name == plan.PercentRank || call.Name == plan.CumeDist:
		return types.Float64
	case call.Frame.Unit == "":
		return types.Int64
	}
	var args []*expr.Expr
	for _, c := range call.Args {
		args = append(args, in.Ref(c))
	}
	_, result, err := call.Function().Resolve(args...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func build(n *plan.Node) optest.Build {
	return func(env operators.Env) (operators.Operator, error) { return New(env, n, n.Op.(*plan.Window)) }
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
