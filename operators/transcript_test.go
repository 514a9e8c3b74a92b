package operators_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

const table = 1

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// declare reads one of:
//
//	filter COLUMN
//	project EXPRESSION...   a column, or FUNCTION:COLUMN,...
//	union
//	sort ORDER...           a column, after - to descend and before ! for NULLS FIRST
//	limit OFFSET COUNT
//	values DIVISOR...       a row of 6 / DIVISOR for each
//	blackhole VISIBLE
func declare(t testing.TB, in *plan.Node, args ...string) optest.Build {
	return func(env operators.Env) (operators.Operator, error) {
		switch kind, args := args[0], args[1:]; kind {
		case "filter":
			return operators.NewFilter(env, in, &plan.Filter{Predicate: expression(t, in, args[0])})
		case "project":
			op := &plan.Project{}
			for _, arg := range args {
				op.Exprs = append(op.Exprs, expression(t, in, arg))
			}
			return operators.NewProject(env, op)
		case "union":
			return operators.Union{}, nil
		case "sort":
			op := &plan.Sort{Order: order(t, in, args)}
			return operators.NewSort(env, plan.Over(in, op), op), nil
		case "limit":
			return operators.NewLimit(in, &plan.Limit{Offset: int64(must(strconv.Atoi(args[0]))), Count: int64(must(strconv.Atoi(args[1])))}), nil
		case "values":
			op := &plan.Values{Emitted: table}
			for _, arg := range args {
				op.Rows = append(op.Rows, []*expr.Expr{must(expr.Call("/", expr.Const(optest.Int(6)), expr.Const(optest.Value(t, types.Int64, arg))))})
			}
			return operators.NewValues(env, &plan.Node{Columns: []types.Field{{Type: types.Int64}, {Type: types.RowID}}}, op), nil
		case "blackhole":
			return operators.NewBlackhole(env, &plan.Blackhole{Visible: must(strconv.Atoi(args[0])), Totals: table}), nil
		}
		return nil, fmt.Errorf("no operator %s", args[0])
	}
}

func expression(t testing.TB, in *plan.Node, text string) *expr.Expr {
	name, names, isCall := strings.Cut(text, ":")
	if !isCall {
		return in.Ref(optest.Columns(t, in, name)[0])
	}
	var args []*expr.Expr
	for _, c := range optest.Columns(t, in, names) {
		args = append(args, in.Ref(c))
	}
	return must(expr.Call(name, args...))
}

func order(t testing.TB, in *plan.Node, terms []string) (keys []plan.SortKey) {
	for _, term := range terms {
		column := optest.Columns(t, in, strings.Trim(term, "-!"))[0]
		keys = append(keys, plan.SortKey{Column: column, Descending: strings.HasPrefix(term, "-"), NullsFirst: strings.HasSuffix(term, "!")})
	}
	return keys
}

func tally(h *optest.Harness) operators.Tally {
	snapshot := h.Store.Snapshot()
	defer snapshot.Release()
	return must(operators.ReadTally(snapshot, table))
}

func TestTranscripts(t *testing.T) {
	optest.Transcripts(t, "testdata/*.txt", optest.Script{
		Operator: func(t *testing.T, inputs []*plan.Node, c optest.Command) optest.Build {
			return declare(t, append(inputs, nil)[0], c.Args...)
		},
		Commands: map[string]func(*testing.T, *optest.Harness, optest.Command) []string{
			"tally": func(_ *testing.T, h *optest.Harness, _ optest.Command) []string {
				total := tally(h)
				return []string{fmt.Sprintf("count %d, checksum %x", total.Count, uint64(total.Sum))}
			},
			"satisfied": func(_ *testing.T, h *optest.Harness, _ optest.Command) []string {
				return []string{fmt.Sprint("satisfied: ", h.Operator.(*operators.Limit).Satisfied())}
			},
		},
	})
}
