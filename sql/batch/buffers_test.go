package batch

import (
	"math/rand/v2"
	"testing"
)

func TestBuffersCarryABatchWholeOrAreRefused(t *testing.T) {
	r, received := rand.New(rand.NewPCG(7, 8)), New(layouts)
	for range 200 {
		sent, twins := &Batch{Ops: make([]Op, r.IntN(40))}, make([]twin, len(layouts))
		for i, of := range layouts {
			c, want := randomColumn(r, of, sent.Len())
			sent.Columns, twins[i] = append(sent.Columns, c), want
		}
		buffers := sent.AppendBuffers(nil)
		if New(layouts).SetBuffers(buffers[:r.IntN(len(buffers))]) == nil || New(layouts[1:]).SetBuffers(buffers) == nil {
			t.Fatal("buffers that are cut short, or of other columns, were taken")
		}
		if err := received.SetBuffers(buffers); err != nil || received.Len() != sent.Len() {
			t.Fatalf("got %d of %d rows: %v", received.Len(), sent.Len(), err)
		}
		for i, c := range received.Columns {
			checkColumn(t, c, twins[i])
		}
	}
}
