package aggregate

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// phases is an Aggregate behind two local phases, which share the rows by their key.
type phases struct {
	locals [2]*Partial
	final  *Aggregate
	// crossed counts the rows that have reached the final phase.
	crossed int
}

// buildPhases builds n in two phases.
func buildPhases(n *plan.Node) optest.Build {
	op, in := n.Op.(*plan.Aggregate), n.Inputs[0]
	op.Partial = true
	local := &plan.PartialAggregate{Columns: plan.Range(len(in.Columns)), Group: op.Group, Calls: op.Calls}
	below, above := plan.Over(in, local), *n
	below.Columns = append(below.Columns, types.Field{Type: types.Bytea})
	above.Inputs = []*plan.Node{below}
	return func(env operators.Env) (operators.Operator, error) {
		p := &phases{final: must(New(env, &above, op))}
		for i := range p.locals {
			p.locals[i] = must(NewPartial(env, below, local))
			p.locals[i].alone = false
		}
		return p, nil
	}
}

func (p *phases) exchange(out operators.Output) operators.OutputFunc {
	return func(b *batch.Batch) error {
		p.crossed += b.Len()
		return p.final.Push(0, b, out)
	}
}

func (p *phases) Push(_ operators.Port, b *batch.Batch, out operators.Output) (err error) {
	var rows [2][]int32
	for row, id := range batch.Values[int64](b.Columns[0]) {
		rows[id%2] = append(rows[id%2], int32(row))
	}
	for i, local := range p.locals {
		part := b.Part(0, 0)
		if part.AppendRows(b, rows[i]); part.Len() > 0 && err == nil {
			err = local.Push(0, part, p.exchange(out))
		}
	}
	return err
}

func (p *phases) Flush(e operators.Epoch, out operators.Output) error {
	return cmp.Or(p.locals[0].Flush(e, p.exchange(out)), p.locals[1].Flush(e, p.exchange(out)), p.final.Flush(e, out))
}

func (p *phases) Close() {
	p.locals[0].Close()
	p.locals[1].Close()
	p.final.Close()
}

func TestTwoPhasesAgreeWithTheirTwin(t *testing.T) {
	mergeable := strings.Join(families[:4], " ")
	invertible := strings.Replace(strings.Join(families[:3], " "), "min(s) max(s)", "", 1)
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for _, group := range []string{"", "by=g"} {
			for input, calls := range map[string]string{"": invertible, "append-only": mergeable} {
				in, random := optest.Input(t, wideInput+" "+input), rand.New(rand.NewPCG(5, 6))
				n, stream := declare(t, in, group+" "+calls), wideStream(t, random, in, false)
				h, changes := optest.Start(t, mode, buildPhases(n)), 0
				for range 3 {
					for range 2 {
						b := stream.Next(100)
						changes += b.Len()
						h.Push(0, b)
					}
					h.Barrier()
					h.Expect(twin(t, n, stream.Rows))
				}
				if crossed := h.Operator.(*phases).crossed; crossed >= changes {
					t.Errorf("%q %q: %d of %d changes were sent", group, input, crossed, changes)
				}
			}
		}
	})
}

func TestOnlyHotGroupsAreCombined(t *testing.T) {
	const rows = 100_000
	for name, c := range map[string]struct {
		group       func(i int) int
		least, most int
	}{
		"all different":      {func(i int) int { return i }, rows, rows},
		"one hot among them": {func(i int) int { return i * (i / 2 % 2) }, rows / 2, rows/2 + 50},
		"more hot than fit":  {func(i int) int { return i / 40 }, 0, rows * 9 / 10},
	} {
		h := optest.Start(t, optest.Warm, buildPhases(declare(t, optest.Input(t, "id:int8 g:int8"), "by=g count(*)")))
		m, groups := h.Meter(), map[int]bool{}
		h.PushRange(0, batch.Insert, 0, rows, func(i int) optest.Row {
			groups[c.group(i)] = true
			return ints(i, c.group(i))
		})
		h.Barrier()
		if crossed := h.Operator.(*phases).crossed; crossed < c.least || crossed > c.most || m.Net != len(groups) {
			t.Errorf("%s: %d rows were sent for %d groups of %d", name, crossed, m.Net, len(groups))
		}
	}
}
