package dataflow_test

import (
	"slices"
	"testing"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
)

// Tables a and b are as large as each other, and their rows are at the times 0, 1, 2 and
// so on. Column hot has one value. Column k has one in half of a's rows, which is that of a
// single row of b, and is otherwise unique. So no change below has a large output.
func TestReadsFollowTheChange(t *testing.T) {
	const near = "b.t BETWEEN a.t - 1 AND a.t + 1"
	queries := []string{
		"SELECT a.id FROM a JOIN b ON " + near,
		"SELECT id FROM a WHERE t > (SELECT max(t) - 10 FROM b)",
		"SELECT a.id FROM a LEFT JOIN b ON a.t BETWEEN b.t AND b.id + b.k % 3",
		"SELECT a.id FROM a JOIN b ON a.hot = b.hot AND a.t <= b.id + 2 AND b.t <= a.id + 2",
		"SELECT a.id FROM a JOIN b ON a.k IS NOT DISTINCT FROM b.k",
		"SELECT a.id FROM a LEFT JOIN LATERAL (SELECT id FROM b WHERE b.k = a.k ORDER BY t LIMIT 1) b ON true",
		"SELECT id FROM a WHERE k NOT IN (SELECT k FROM b)",
	}
	for _, condition := range []string{"a.k = b.k", "a.hot = b.hot AND " + near} {
		for _, kind := range []string{"INNER", "LEFT", "RIGHT", "FULL"} {
			queries = append(queries, "SELECT a.id FROM a "+kind+" JOIN b ON "+condition)
		}
		queries = append(queries, "SELECT a.id FROM a LEFT JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON "+condition)
	}
	for _, condition := range []string{"a.k = b.k", "a.hot = b.hot AND " + near, "a.hot = b.hot AND b.t > a.t", "a.hot = b.hot AND b.t <> a.t"} {
		for _, test := range []string{"EXISTS", "NOT EXISTS"} {
			queries = append(queries, "SELECT id FROM a WHERE "+test+" (SELECT FROM b WHERE "+condition+")")
		}
	}
	for _, kind := range []string{"INNER", "LEFT"} {
		queries = append(queries, "SELECT a.id, b.id AS last FROM a ASOF "+kind+" JOIN b ON a.hot = b.hot AND a.t >= b.t")
	}
	for _, operation := range []string{"UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"} {
		queries = append(queries, "SELECT k FROM a "+operation+" SELECT k FROM b")
	}
	for _, query := range queries {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			root := planOf(t, query)
			optest.ExpectFlatReads(t, func(rows int) int64 { return readsOfChanges(t, root, rows/2) })
		})
	}
}

func readsOfChanges(t *testing.T, root *plan.Node, rows int) (reads int64) {
	tables := []func(i int) optest.Row{
		func(i int) optest.Row {
			return optest.Row{optest.Int(i), optest.Int(i % 2 * i), optest.Int(0), optest.Int(i)}
		},
		func(i int) optest.Row { return optest.Row{optest.Int(i), optest.Int(i), optest.Int(0), optest.Int(i)} },
	}
	h := optest.Start(t, optest.Mode{Memory: 1 << 30}, func(env operators.Env) (operators.Operator, error) {
		p := &pipeline{env: env}
		return p, p.add(root, operators.OutputFunc(func(b *batch.Batch) error { return p.out.Emit(b) }))
	})
	h.Meter()
	for in, row := range slices.Backward(tables) {
		h.PushRange(operators.Port(in), batch.Insert, 0, rows, row)
		h.Barrier()
	}
	h.Recover()
	h.Barrier()
	for in, row := range tables {
		for _, i := range []int{1, 2, rows / 2, rows/2 + 1, rows - 1} {
			for _, op := range []batch.Op{batch.Delete, batch.Insert} {
				reads += h.Reads(func() {
					h.PushRange(operators.Port(in), op, i, i+1, row)
					h.Barrier()
				})
			}
		}
	}
	return reads
}

// planOf returns the plan of a view, below its root. The tables are relations 1 and 2.
func planOf(t *testing.T, query string) *plan.Node {
	const columns = " (id bigint PRIMARY KEY, k bigint, hot bigint, t bigint);"
	statements, err := parser.Parse("CREATE TABLE a" + columns + "CREATE TABLE b" + columns + "CREATE MATERIALIZED VIEW v AS " + query)
	if err != nil {
		t.Fatal(err)
	}
	var r *catalog.Relation
	c, last := catalog.New(), uint32(len(statements))
	for i, s := range statements {
		bound, err := binder.Bind(s, binder.Context{Catalog: c})
		if err != nil {
			t.Fatal(err)
		}
		r = bound.(*stmt.Create).Relation
		r.Number(func() uint32 { last++; return last })
		r.ID = plan.RelationID(i + 1)
		c = c.With(r)
	}
	return r.Plan.Inputs[0]
}

// pipeline runs the operators of a plan as one, with a port for each table.
type pipeline struct {
	env    operators.Env
	scans  [2][]operators.Output
	stages []pipe // each before those that feed it
	out    operators.Output
}

type pipe struct {
	operators.Operator
	out operators.Output
}

func (p *pipeline) add(n *plan.Node, out operators.Output) error {
	switch op := n.Op.(type) {
	case *plan.Exchange:
		return p.add(n.Inputs[0], out)
	case *plan.Scan:
		p.scans[op.Relation-1] = append(p.scans[op.Relation-1], operators.OutputFunc(func(b *batch.Batch) error {
			return out.Emit(new(batch.Batch).Select(b, op.Columns))
		}))
		return nil
	}
	operator, err := dataflow.NewOperator(p.env, n, nil)
	if err == nil {
		p.stages = append(p.stages, pipe{operator, out})
	}
	for port := 0; port < len(n.Inputs) && err == nil; port++ {
		err = p.add(n.Inputs[port], operators.OutputFunc(func(b *batch.Batch) error { return operator.Push(operators.Port(port), b, out) }))
	}
	return err
}

func (p *pipeline) Push(in operators.Port, b *batch.Batch, out operators.Output) error {
	p.out = out
	for _, scan := range p.scans[in] {
		if err := scan.Emit(b); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) Flush(e operators.Epoch, out operators.Output) error {
	p.out = out
	for _, s := range slices.Backward(p.stages) {
		if err := s.Flush(e, s.out); err != nil {
			return err
		}
	}
	return nil
}

func (p *pipeline) Close() {
	for _, s := range p.stages {
		s.Close()
	}
}
