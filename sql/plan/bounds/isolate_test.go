package bounds_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/bounds"
	"github.com/weirdb/weir/sql/types"
)

// conjunct binds a condition on columns a and b, which are 0 and 1, in a time zone.
func conjunct(t *testing.T, of types.Type, condition, zone string) (found *expr.Expr) {
	t.Helper()
	statements, err := parser.Parse(fmt.Sprintf("SELECT %s FROM (VALUES (NULL::%s, NULL::%[2]s), (NULL, NULL)) t (a, b) ORDER BY a, b", condition, of))
	if err != nil {
		t.Fatal(err)
	}
	bound, err := binder.Bind(statements[0], binder.Context{Catalog: catalog.New()})
	if err != nil {
		t.Fatal(err)
	}
	bound.(*stmt.Query).Plan.Walk(func(n *plan.Node) {
		if op, ok := n.Op.(*plan.Project); ok && bounds.IsInequality(op.Exprs[0]) {
			found = op.Exprs[0]
		}
	})
	found.Walk(func(e *expr.Expr) {
		if e.Kind == expr.KindCall && e.Type == types.Timestamptz {
			e.Zone = zone
		}
	})
	return found
}

func TestWhatIsIsolatedHoldsWhereTheConjunctDoes(t *testing.T) {
	times := []string{
		"-infinity", "infinity", "2024-01-29 12:00", "2024-01-31", "2024-02-28 23:00", "2024-02-29", "2024-03-01", "2024-03-09 07:30",
		"2024-03-10 06:45", "2024-03-10 07:30", "2024-03-31", "2024-04-30", "2023-01-31", "2023-02-28", "2024-11-02 05:30", "2024-11-03 06:00",
	}
	shifts := []string{"a + interval '1 month' ? b", "a - interval '1 month 1 day' ? b", "a + interval '1 day' ? b - interval '-1 month'", "a - b ? interval '1 month'"}
	for _, c := range []struct {
		of         types.Type
		zone       string
		values     []string
		conditions []string
	}{
		{types.Int32, "", []string{"-2147483648", "-3", "-1", "0", "1", "2", "4", "2147483647"}, []string{
			"a + 1 ? b", "2 - a ? b + 1", "a - b ? 2", "1 + a + b ? 3", "a + 1 ? b + 1::int8", "abs(a - b) <= 2", "3 > abs(b - a)",
		}},
		{types.Numeric, "", []string{"-Infinity", "-1.5", "0", "0.50", "1", "Infinity", "NaN"}, []string{"a + 0.5 ? b", "a - 1.5 ? b - 1"}},
		{types.Float64, "", []string{"-Infinity", "-0.1", "1e-20", "0", "0.1", "0.2", "0.30000000000000004", "0.3", "1e308", "Infinity", "NaN"}, []string{
			"a + 0.1 ? b", "a - 0.1 ? b", "a + 1e17 ? b + 1e17",
		}},
		{types.Date, "", times, append([]string{"a + 1 ? b", "a - b ? 29"}, shifts[:3]...)},
		{types.Timestamp, "", times, shifts},
		{types.Timestamptz, "America/New_York", times, shifts},
	} {
		var values []*expr.Expr
		for _, text := range c.values {
			raw, err := c.of.ParseText(nil, []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			values = append(values, expr.Const(types.Value{Type: c.of, Raw: raw}))
		}
		for _, form := range c.conditions {
			for _, operator := range []string{"<", "<=", ">", ">="} {
				condition := strings.Replace(form, "?", operator, 1)
				for side := range 2 {
					checkIsolated(t, fmt.Sprint(c.of, " ", condition), conjunct(t, c.of, condition, c.zone), side, values)
				}
			}
		}
	}
}

func checkIsolated(t *testing.T, name string, e *expr.Expr, side int, values []*expr.Expr) {
	found := bounds.Isolate(e, func(c int) bool { return c == side })
	if len(found) == 0 {
		t.Errorf("%s: nothing is isolated for column %d", name, side)
	}
	for _, q := range found {
		if v := q.Value; v.Kind != expr.KindColumn && (v.Kind != expr.KindCast || v.Args[0].Kind != expr.KindColumn) {
			t.Errorf("%s: %s is not solved for its column", name, v.Format([]string{"a", "b"}))
		}
		implied := expr.Test(q.Operator, q.Value, q.Bound)
		for _, a := range values {
			for _, b := range values {
				holds := func(e *expr.Expr) (bool, error) {
					v, err := expr.Constant(e.Substitute(func(c int, _ types.Type) *expr.Expr { return []*expr.Expr{a, b}[c] }))
					return err == nil && !v.Null && types.Load[bool](v.Raw), err
				}
				if matches, _ := holds(e); !matches {
					continue
				}
				if ok, err := holds(implied); !ok && err == nil {
					t.Errorf("%s holds for %s and %s, and %s does not", name, a.Value, b.Value, implied.Format([]string{"a", "b"}))
				}
			}
		}
	}
}
