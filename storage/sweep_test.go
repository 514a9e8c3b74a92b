package storage

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/codec"
)

func openShard(t *testing.T, spillThreshold int) (*Store, *Shard) {
	store, err := Open("data", Options{Budget: budget.New(256 << 20), SpillThreshold: spillThreshold, FS: vfs.NewMem(), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	shard := store.NewShard("sweeps", AllVnodes)
	t.Cleanup(func() {
		if shard.Close(); store.Close() != nil {
			t.Error("the store did not close")
		}
	})
	return store, shard
}

func timeKey(time int64) Key { return codec.AppendInt(Key{}.Start(0), time) }

// A key may be in the arena, a spilled run, a sealed segment and the durable store at once.
func TestASweptKeyIsGoneFromEveryLayer(t *testing.T) {
	for _, threshold := range []int{0, 100} {
		store, shard := openShard(t, threshold)
		table, sweeper := shard.Table(1), shard.Sweeper(1)
		random, live := rand.New(rand.NewPCG(1, uint64(threshold))), map[int64]bool{}
		for e := barrier.Epoch(1); e < 100; e++ {
			limit := 5 * int64(e)
			for range random.IntN(30) {
				time := limit - 5 + random.Int64N(20)
				if live[time] = true; table.Put(timeKey(time), []byte{1}) != nil {
					t.Fatal("a write failed")
				}
			}
			if err := sweeper.Sweep(timeKey(limit).Parts(), func([]byte) error { return nil }); err != nil {
				t.Fatal(err)
			}
			shard.Seal(e)
			if _, err := store.Commit(e-1, nil); err != nil {
				t.Fatal(err)
			}
			for time := range limit + 20 {
				if _, found, err := table.Get(timeKey(time)); err != nil || found != (live[time] && time >= limit) {
					t.Fatalf("after a sweep to %d, key %d: found is %t, %v", limit, time, found, err)
				}
			}
		}
	}
}

func TestKeysSweptWithinTheirEpochAreNotCommitted(t *testing.T) {
	store, shard := openShard(t, 0)
	table, sweeper := shard.Table(1), shard.Sweeper(1)
	var want, got []byte
	for time := range int64(100) {
		if want = append(want, byte(time)); table.Put(timeKey(time), want[time:]) != nil {
			t.Fatal("a write failed")
		}
	}
	if err := sweeper.Sweep(timeKey(90).Parts(), func(value []byte) error { got = append(got, value...); return nil }); err != nil || !slices.Equal(got, want[:90]) {
		t.Fatalf("visited %v, %v", got, err)
	}
	shard.Seal(1)
	if committed, err := store.Commit(1, nil); err != nil || committed.Keys != 10+1 {
		t.Errorf("ten keys and a fence are left, and %d were committed: %v", committed.Keys, err)
	}
}
