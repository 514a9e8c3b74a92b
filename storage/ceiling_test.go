package storage

import (
	"math/rand/v2"
	"testing"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/storage/codec"
)

// Keys mostly rise. Ceilings are first found while each kind of layer has some.
func TestCeilingsHideNoKey(t *testing.T) {
	for _, threshold := range []int{0, 500} {
		store, shard := openShard(t, threshold)
		table, random := shard.Table(1), rand.New(rand.NewPCG(2, uint64(threshold)))
		live := map[int64]bool{}
		group := func(n int64) Key { return Key(codec.AppendInt(Key{}.Start(Vnode(n%3*31+1)), n)).EndGroup() }
		for e := barrier.Epoch(1); e < 12; e++ {
			for i := range 100 * int(e) {
				n := 200*int64(e) + random.Int64N(500)
				if i%3 == 0 {
					var err error
					if live[n] = random.IntN(4) > 0; live[n] {
						err = table.Put(group(n), nil)
					} else {
						err = table.Delete(group(n))
					}
					if err != nil {
						t.Fatal(err)
					}
				}
				_, found, err := table.Get(group(n))
				if scanned := table.Scan(group(n)).Next(); err != nil || found != live[n] || scanned != live[n] {
					t.Fatalf("key %d in epoch %d: found is %t and scanned %t, %v", n, e, found, scanned, err)
				}
			}
			shard.Seal(e)
			if _, err := store.Commit(e-1, nil); err != nil {
				t.Fatal(err)
			}
		}
		if depth, err := table.depth(&table.points, group(1<<20)); err != nil || table.ceilings == nil || depth != 0 {
			t.Errorf("a key above all others is looked for in %d layers: %v", depth, err)
		}
	}
}
