package storage

import "testing"

func TestFiltersAreShunnedOnlyWhileTheyKeepBeingRead(t *testing.T) {
	const filter = 1 << 20
	f := &filterUse{tolerance: 64 << 20}
	for i := range 10_000 {
		if f.note(0); i%100 == 0 {
			f.note(filter)
		}
		if !f.wanted() {
			t.Fatalf("they are shunned after %d seeks, of which one in a hundred read one", i)
		}
	}
	for range 5 {
		f.note(filter)
	}
	without := 0
	for !f.wanted() {
		without++
	}
	if without != shunnedSeeks {
		t.Errorf("%d seeks went without them", without)
	}
}
