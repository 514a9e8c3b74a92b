package outbox_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/optest"
	"github.com/weirdb/weir/operators/outbox"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

// box is an outbox under test, with a reader that adds up what it reads.
type box struct {
	*optest.Harness
	t        *testing.T
	root     *plan.Node
	op       *plan.Outbox
	creating bool
	reader   *outbox.Reader
}

func open(t *testing.T, mode optest.Mode, input *plan.Node, op plan.Outbox, creating bool) *box {
	op.Pages, op.Written, op.Trimmed, op.Distribution = 1, 2, 3, op.Key
	b := &box{t: t, op: &op, root: plan.Over(input, &op), creating: creating}
	b.Harness = optest.Start(t, mode, func(env operators.Env) (operators.Operator, error) {
		return outbox.New(env, b.root, b.op, b.creating), nil
	})
	b.seek(outbox.Position{})
	return b
}

func (b *box) inSnapshot(use func(*storage.Snapshot) error) {
	b.t.Helper()
	snapshot := b.Store.Snapshot()
	defer snapshot.Release()
	if err := use(snapshot); err != nil {
		b.t.Fatal(err)
	}
}

func (b *box) seek(at outbox.Position) {
	b.t.Helper()
	b.inSnapshot(func(s *storage.Snapshot) (err error) {
		b.reader, err = outbox.NewReader(s, b.root, at)
		return err
	})
}

func (b *box) read() (found bool) {
	b.t.Helper()
	b.inSnapshot(func(s *storage.Snapshot) (err error) {
		found, err = b.reader.Read(s)
		return err
	})
	return found
}

func (b *box) expect(want ...string) {
	b.t.Helper()
	var got []string
	for b.Barrier(); b.read(); {
		got = slices.AppendSeq(got, optest.Lines(b.reader.Chunk.Batch))
	}
	if !slices.Equal(got, want) {
		b.t.Errorf("got %q, want %q", got, want)
	}
}

func (b *box) totals() (totals outbox.Totals) {
	b.inSnapshot(func(s *storage.Snapshot) (err error) {
		totals, err = outbox.ReadTotals(s, b.op)
		return err
	})
	return totals
}

func (b *box) catchUp() {
	b.CaughtUp = true
	b.Barrier()
	b.CaughtUp, b.creating = false, false
}

func (b *box) push(lines ...string) { b.Push(0, optest.Parse(b.t, b.root.Types(), lines...)) }

// The twin is the input itself: after each whole epoch, what has been read adds up to what
// the input was when that epoch ended, with no key changed twice on the way.
func TestWhatIsReadAddsUpToTheInput(t *testing.T) {
	optest.EachMode(t, func(t *testing.T, mode optest.Mode) {
		for seed := range uint64(6) {
			random := rand.New(rand.NewPCG(seed, 0))
			input := optest.Input(t, "id:int8 v:text")
			b := open(t, mode, input, plan.Outbox{Visible: 2, Key: []int{0}, Net: true}, true)
			stream := optest.NewStream(random, input, func() optest.Row {
				return optest.Row{types.TextValue(fmt.Sprintf("%0*d", 1+2000*random.IntN(2), random.IntN(2)))}
			})
			truth, sum, changed := map[barrier.Epoch]optest.Multiset{}, optest.Multiset{}, map[string]bool{}
			for step := range 25 {
				committed := slices.Clone(stream.Rows)
				if b.Push(0, stream.Next(1+random.IntN(500))); random.IntN(8) == 0 {
					b.Recover()
					stream.Rows = committed
				}
				rows, epoch := optest.Multiset{}, b.Epoch().ID
				for _, row := range stream.Rows {
					rows.Add(row)
				}
				if step == 3 {
					b.catchUp()
					epoch = outbox.SnapshotEpoch
				} else {
					b.Barrier()
				}
				truth[epoch] = rows
				for reads := random.IntN(6); !b.creating && (reads > 0 || step == 24) && b.read(); reads-- {
					chunk := b.reader.Chunk
					if err := sum.Apply(chunk.Batch); err != nil {
						t.Fatalf("seed %d: %v", seed, err)
					}
					for row, op := range chunk.Ops {
						if id := chunk.Columns[0].Value(row).String(); op != batch.UpdateDelete && changed[id] {
							t.Fatalf("seed %d: key %s changes twice in epoch %d", seed, id, chunk.Epoch)
						} else if op != batch.UpdateDelete {
							changed[id] = true
						}
					}
					if b.reader.Changes == 0 {
						if clear(changed); !maps.Equal(sum, truth[chunk.Epoch]) {
							t.Fatalf("seed %d, after epoch %d: %s", seed, chunk.Epoch, sum.Diff(truth[chunk.Epoch]))
						}
					}
					if passed := b.reader.Passed; random.IntN(3) == 0 {
						if b.seek(b.reader.Position); b.reader.Passed != passed {
							t.Fatalf("seed %d: a new reader has passed %d changes, and the old one %d", seed, b.reader.Passed, passed)
						}
					}
				}
				b.Delivered = map[plan.TableID]barrier.Epoch{b.op.Pages: b.reader.Epoch}
			}
			b.Barrier()
			if n := b.totals(); n.Written != b.reader.Passed || n.Trimmed != n.Written || n.TrimmedBytes != n.WrittenBytes {
				t.Errorf("seed %d: %+v, after %d changes were read", seed, n, b.reader.Passed)
			}
		}
	})
}

func TestAKeyThatPassesBetweenRowsIsOneChange(t *testing.T) {
	input := optest.Input(t, "k:int8 v:text id:int8")
	input.Key = []int{2}
	b := open(t, optest.Warm, input, plan.Outbox{Visible: 2, Key: []int{0}, Net: true}, false)
	b.push("+ 1 a 10", "+ 2 b 20", "+ 3 c 30", "- 3 c 30")
	b.expect("+ 1 a", "+ 2 b")
	b.push("+ 1 z 5", "- 1 a 10", "+ 2 b 21", "- 2 b 20")
	b.expect("U- 1 a", "U+ 1 z")
	b.push("U- 1 z 5", "U+ 4 z 5")
	b.expect("- 1 z", "+ 4 z")
}

func TestInsertsOnly(t *testing.T) {
	b := open(t, optest.Warm, optest.Input(t, "id:int8 v:text"), plan.Outbox{Visible: 2, Key: []int{0}, Net: true, InsertsOnly: true}, false)
	b.push("+ 1 a", "+ 2 b")
	b.expect("+ 1 a", "+ 2 b")
	b.push("U- 1 a", "U+ 1 c", "- 2 b")
	b.expect("+ 1 c")
}

func TestChangesOnly(t *testing.T) {
	b := open(t, optest.Warm, optest.Input(t, "id:int8 v:text"), plan.Outbox{Visible: 2, Key: []int{0}, Net: true, ChangesOnly: true}, true)
	b.push("+ 1 a", "+ 2 b")
	b.catchUp()
	b.push("- 1 a")
	b.expect("- 1 a")
}

func numbered(from, to int) *batch.Batch {
	return optest.Batch(batch.Insert, from, to, func(i int) optest.Row { return optest.Row{optest.Int(i)} })
}

func TestASnapshotIsTrimmedOverManyEpochs(t *testing.T) {
	const rows = 20 * batch.MaxRows
	b := open(t, optest.Warm, optest.Input(t, "id:int8"), plan.Outbox{Visible: 1, Key: []int{0}, Net: true}, true)
	b.Push(0, numbered(0, rows))
	b.catchUp()
	b.Overdue, b.Delivered = true, map[plan.TableID]barrier.Epoch{b.op.Pages: 1}
	epochs := 0
	for ; b.totals().Trimmed < rows && epochs < 100; epochs++ {
		b.Barrier()
	}
	if epochs < 20 || epochs > 22 || b.Keys(b.op.Pages) > storage.VnodeCount {
		t.Errorf("after %d epochs, %d keys are left", epochs, b.Keys(b.op.Pages))
	}
}

func TestPushAllocatesNothingPerRow(t *testing.T) {
	for _, net := range []bool{false, true} {
		b := open(t, optest.Warm, optest.Input(t, "id:int8"), plan.Outbox{Visible: 1, Key: []int{0}, Net: net}, false)
		b.ExpectNoAllocationPerRow(0, numbered(0, batch.MaxRows))
	}
}
