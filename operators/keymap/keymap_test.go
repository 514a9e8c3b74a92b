package keymap

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/keysort"
)

func TestMapAgreesWithAGoMap(t *testing.T) {
	var m Map
	twin, random := map[string]int32{}, rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		key := []byte(strconv.Itoa(random.IntN(30_000))[1:]) // sometimes empty
		want, known := twin[string(key)]
		if id, found := m.Find(key); found != known || found && id != want {
			t.Fatalf("Find(%q) = %d, %t; want %d, %t", key, id, found, want, known)
		}
		if !known {
			want = int32(len(twin))
			twin[string(key)] = want
		}
		if id, added := m.Add(key); id != want || added == known || !bytes.Equal(m.Key(id), key) {
			t.Fatalf("Add(%q) = %d, %t; want %d, %t", key, id, added, want, !known)
		}
	}
	if m.Len() != len(twin) {
		t.Errorf("Len is %d, want %d", m.Len(), len(twin))
	}
}

func TestSortedListsTheLaterKeys(t *testing.T) {
	var m Map
	for _, key := range []string{"b", "d", "a", "c"} {
		m.Add([]byte(key))
	}
	var got []uint64
	for _, e := range m.Sorted(make([]keysort.Entry, 1), 1) {
		got = append(got, e.Ref)
	}
	if !slices.Equal(got, []uint64{2, 3, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestKeepLeavesRoomToGrow(t *testing.T) {
	b := budget.New(100 << 20)
	account, limit := b.Open(budget.Caches, "cache"), int(b.Limit(budget.Caches))
	if !Keep(account, limit/2) || Keep(account, limit*3/4) {
		t.Error("a cache may take half of the pool, and not three quarters")
	}
	if Keep(budget.New(1<<40).Open(budget.Caches, "cache"), 1<<31) {
		t.Error("a cache may outgrow its 32-bit offsets")
	}
}
