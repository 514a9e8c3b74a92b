package archive

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// replayBytes is how much of the log one step writes. An interrupted rebuild keeps its steps.
const replayBytes = 128 << 20

// Rebuild is the work of bringing some vnodes of a node's disk to the end of a history.
type Rebuild struct {
	Store   *storage.Store
	Memory  *budget.Budget
	History ledger.History
	// Vnodes have no actors on the node meanwhile.
	Vnodes storage.Vnodes
	// Progress hears how many bytes have been fetched.
	Progress backup.Progress
}

type rebuild struct {
	Rebuild
	*Archive
	stamps      Stamps
	done, total int64
}

// object is one that the log names, and the vnodes that lack it.
type object struct {
	key    string
	vnodes storage.Vnodes
	// size is its share of its segment's bytes.
	size int64
}

// Rebuild takes a vnode from the base only if the log no longer reaches back to the disk's copy.
func (a *Archive) Rebuild(ctx context.Context, work Rebuild) (err error) {
	r := &rebuild{Rebuild: work, Archive: a}
	if r.stamps, err = ReadStamps(r.Store); err != nil {
		return err
	}
	var base *backup.Manifest
	lacking := r.Vnodes &^ r.stamps.Since(r.History.Trimmed)
	for v := range lacking.All() {
		r.stamps.Held, r.stamps.Through[v] = r.stamps.Held|1<<v, r.History.Epoch
	}
	if lacking != 0 && r.History.ID != "" {
		if base, err = a.Bases.Manifest(ctx, r.History.ID); err != nil {
			return err
		}
		r.total = base.SizeOf(lacking)
	}
	for _, e := range r.History.Log {
		for _, o := range r.objectsOf(e) {
			r.total += o.size
		}
	}
	if base != nil {
		err = a.Bases.Import(ctx, base, r.Store, lacking, func(done, _ int64) { r.Progress(done, r.total) })
		r.done = base.SizeOf(lacking)
	} else if lacking != 0 {
		shard := r.Store.NewShard("recovery", lacking)
		err = cmp.Or(Stamp(shard, lacking, 0), shard.Commit(nil))
	}
	for log := r.History.Log; len(log) > 0 && err == nil; {
		log, err = r.step(ctx, log)
	}
	return err
}

func (r *rebuild) behind(e barrier.Epoch) storage.Vnodes { return r.Vnodes &^ r.stamps.Since(e) }

func (r *rebuild) objectsOf(e ledger.Entry) (objects []object) {
	for _, s := range e.Segments {
		vnodes := s.Vnodes & r.behind(e.Epoch)
		for n := 0; n < s.Objects && vnodes != 0; n++ {
			objects = append(objects, object{objectKey(e, s, n), vnodes, s.Bytes / int64(s.Objects)})
		}
	}
	return objects
}

// step commits the first entries of a log together, and returns the rest.
func (r *rebuild) step(ctx context.Context, log []ledger.Entry) (rest []ledger.Entry, err error) {
	var objects []object
	var dropped []plan.TableID
	var through barrier.Epoch
	for size := int64(0); len(log) > 0 && size < replayBytes; log = log[1:] {
		for _, o := range r.objectsOf(log[0]) {
			objects, size = append(objects, o), size+o.size
		}
		if through = log[0].Epoch; r.behind(through) != 0 {
			dropped = append(dropped, log[0].Dropped...)
		}
	}
	shard := r.Store.NewShard("recovery", r.Vnodes)
	defer shard.Close()
	var chunk []byte
	err = r.fetchInOrder(ctx, objects, func(o object, content []byte) (err error) {
		if chunk, err = r.open(chunk[:cap(chunk)], content, o.key); err != nil {
			return err
		}
		r.done += o.size
		r.Progress(r.done, r.total)
		return shard.Replay(chunk, o.vnodes)
	})
	if err == nil {
		err = Stamp(shard, r.behind(through), through)
	}
	if err != nil {
		return nil, err
	}
	return log, shard.Commit(dropped)
}

// fetchInOrder reads ahead, since most objects are small and the store is far.
func (r *rebuild) fetchInOrder(ctx context.Context, objects []object, take func(object, []byte) error) error {
	ahead := r.Memory.Limit(budget.Flight) / 2
	account, room := r.Memory.Open(budget.Flight, "recovery"), semaphore.NewWeighted(ahead)
	defer account.Close()
	weight := func(o object) int64 { return min(max(o.size, ahead/requests+1), ahead) }
	arrivals := make(chan chan []byte, requests)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for _, o := range objects {
			if room.Acquire(ctx, weight(o)) != nil {
				return context.Cause(ctx)
			}
			arrival := make(chan []byte, 1)
			arrivals <- arrival // it has as much room as the semaphore
			group.Go(func() error {
				content, err := r.get(ctx, o.key)
				if account.Add(int64(len(content))); err == nil {
					arrival <- content
				}
				return err
			})
		}
		return nil
	})
	group.Go(func() error {
		for _, o := range objects {
			content, err := receive(ctx, arrivals)
			if err == nil {
				err = take(o, content)
			}
			if err != nil {
				return err
			}
			account.Add(-int64(len(content)))
			room.Release(weight(o))
		}
		return nil
	})
	return group.Wait()
}

func receive(ctx context.Context, arrivals <-chan chan []byte) ([]byte, error) {
	select {
	case arrival := <-arrivals:
		select {
		case content := <-arrival:
			return content, nil
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}
