package aggregate

import (
	"regexp"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// The groups are in table 1, and the rows of call i in tables firstValues+i and firstSeen+i.
const groupsTable, firstValues, firstSeen = 1, 2, 100

var callSyntax = regexp.MustCompile(`^(\w+)\((!?)(?:\*|([\w,]+))(?:;([\w,-]+))?\)(?:/(\w+))?$`)

// declare reads an aggregate, where ! stands for DISTINCT, a semicolon for ORDER BY,
// a minus for DESC and a slash for FILTER:
//
//	by=a,b count(*) sum(!v)/keep array_agg(v;a,-b)
func declare(t testing.TB, in *plan.Node, declaration string) *plan.Node {
	t.Helper()
	op := &plan.Aggregate{State: groupsTable}
	var results []types.Type
	for word := range strings.FieldsSeq(declaration) {
		if names, found := strings.CutPrefix(word, "by="); found {
			op.Group = optest.Columns(t, in, names)
			continue
		}
		parts, i := callSyntax.FindStringSubmatch(word), plan.TableID(len(op.Calls))
		call := plan.AggregateCall{Name: parts[1], Distinct: parts[2] != "", Filter: -1, Values: firstValues + i, Seen: firstSeen + i}
		if parts[3] != "" {
			call.Args = optest.Columns(t, in, parts[3])
		}
		for term := range strings.FieldsSeq(strings.ReplaceAll(parts[4], ",", " ")) {
			name, descending := strings.CutPrefix(term, "-")
			call.Order = append(call.Order, plan.SortKey{Column: optest.Columns(t, in, name)[0], Descending: descending, NullsFirst: descending})
		}
		if parts[5] != "" {
			call.Filter = optest.Columns(t, in, parts[5])[0]
		}
		var args []*expr.Expr
		for _, c := range call.Args {
			args = append(args, in.Ref(c))
		}
		_, result, err := call.Function().Resolve(args...)
		if err != nil {
			t.Fatal(err)
		}
		op.Calls, results = append(op.Calls, call), append(results, result)
	}
	return plan.NewAggregate(in, op, results)
}

func build(n *plan.Node) optest.Build {
	return func(env operators.Env) (operators.Operator, error) {
		return NewOperator(env, n, n.Op.(*plan.Aggregate))
	}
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
