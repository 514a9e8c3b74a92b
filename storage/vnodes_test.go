package storage

import (
	"context"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
)

const (
	evenVnodes Vnodes       = 0x5555555555555555
	movedTable plan.TableID = 3
)

// contents returns the keys of a table from a key on, in the order of a scan, each with its value.
func contents(t *testing.T, s *Snapshot, prefix, from Key) (all []string) {
	t.Helper()
	c, err := s.Scan(movedTable, nil)
	must(t, err)
	defer c.Close()
	for c.Seek(prefix, from); c.Next(); {
		all = append(all, string(c.Key())+"="+string(c.Value()))
	}
	must(t, c.Err())
	return all
}

func expectSame(t *testing.T, got, want *Snapshot) {
	t.Helper()
	defer got.Release()
	defer want.Release()
	if got, want := contents(t, got, nil, nil), contents(t, want, nil, nil); !slices.Equal(got, want) || len(want) == 0 {
		t.Fatalf("got %d keys, which are not the %d that are wanted", len(got), len(want))
	}
}

// churn seals an epoch of random writes and deletes.
func churn(t *testing.T, s *Store, e barrier.Epoch) {
	r, shard := rand.New(rand.NewPCG(uint64(e), 0)), s.NewShard("churn", AllVnodes)
	defer shard.Close()
	table := shard.Table(movedTable)
	for range 2000 {
		if key := scattered(r.IntN(3000)); r.IntN(4) == 0 {
			must(t, table.Delete(key))
		} else {
			must(t, table.Put(key, slices.Repeat([]byte{byte(e)}, r.IntN(200))))
		}
	}
	shard.Seal(e)
}

func TestABaseAndExportedEpochsRebuildAnyVnodes(t *testing.T) {
	from, to := open(t, t.TempDir()), open(t, t.TempDir())
	churn(t, to, 9) // what it had before must not show through
	_, err := to.Commit(9, nil)
	must(t, err)
	odd := to.SnapshotOf(^evenVnodes)

	churn(t, from, 1)
	_, err = from.Commit(1, nil)
	must(t, err)
	base, err := from.Checkpoint(t.Context())
	must(t, err)
	defer base.Release()
	must(t, to.Import(evenVnodes, func(write FileWriter) error {
		for _, f := range base.Files {
			must(t, write(f.Name, func(w io.Writer) error {
				return base.ReadFile(f, func(r *io.SectionReader) error { _, err := io.Copy(w, r); return err })
			}))
		}
		return nil
	}))

	replayed := to.NewShard("replay", evenVnodes)
	for e := barrier.Epoch(2); e < 5; e++ {
		churn(t, from, e)
		must(t, from.Export(e, nil, 10<<10, func(chunk []byte) error { return replayed.Replay(chunk, evenVnodes) }))
		_, err = from.Commit(e, nil)
		must(t, err)
	}
	must(t, replayed.Commit(nil))
	expectSame(t, to.SnapshotOf(evenVnodes), from.SnapshotOf(evenVnodes))

	must(t, to.Erase(evenVnodes))
	expectSame(t, to.Snapshot(), odd)
}

func TestATruncatedChunkIsRefused(t *testing.T) {
	shard := open(t, t.TempDir()).NewShard("replay", AllVnodes)
	defer shard.Close()
	chunk := appendChange(nil, append(tablePrefix(movedTable), scattered(1)...), []byte("value"), false)
	for end := 1; end < len(chunk); end++ {
		if shard.Replay(chunk[:end], AllVnodes) == nil {
			t.Errorf("%d of %d bytes were taken for a change", end, len(chunk))
		}
	}
}

func TestASnapshotOfSeveralNodesReadsLikeOne(t *testing.T) {
	s := open(t, t.TempDir())
	churn(t, s, 1)
	_, err := s.Commit(1, nil)
	must(t, err)
	asked := map[Vnodes]int{}
	var peers []Peer
	for _, vnodes := range []Vnodes{^evenVnodes & 0xffff, ^evenVnodes &^ 0xffff} {
		part := s.SnapshotOf(vnodes)
		defer part.Release()
		peers = append(peers, Peer{vnodes, func(_ context.Context, span Span) ([]byte, bool, error) {
			asked[vnodes]++
			return part.Page(nil, span)
		}})
	}
	own, one := s.SnapshotOf(evenVnodes), s.Snapshot()
	defer own.Release()
	defer one.Release()
	whole := own.Join(t.Context(), peers, func() {})
	expectSame(t, whole.Acquire(), one.Acquire())
	defer whole.Release()

	for i := range 300 {
		key := scattered(i)
		clear(asked)
		got, found, err := whole.Get(movedTable, key)
		want, there, _ := one.Get(movedTable, key)
		if must(t, err); found != there || found && string(got) != string(want) {
			t.Fatalf("key %x: got %q, %v; want %q, %v", key, got, found, want, there)
		}
		if !slices.Equal(contents(t, whole, key[:1], key), contents(t, one, key[:1], key)) {
			t.Fatalf("the rest of the vnode from key %x differs", key)
		}
		if owners := slices.Collect(maps.Keys(asked)); len(owners) > 1 || len(owners) == 1 && !owners[0].Has(key.Vnode()) {
			t.Fatalf("for vnode %d, those of %b were asked", key.Vnode(), owners)
		}
	}
}
