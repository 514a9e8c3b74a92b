package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/cluster/archive"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// A cut, for a base or a backup, is one call to each owner of vnodes:
//
//	term       ─▶     it flushes its memtable, while commits go on
//	           ◀─ {}
//	epoch      ─▶     commits wait, and it links the files of that epoch
//	           ◀─ their number and size
//	copy order ─▶     commits go on, and it copies the files
//	           ◀─ progress ... and its part
const cutMethod wire.Method[int64, cutReply] = "cut"

// copyOrder is for a base unless it has a location.
type copyOrder struct {
	ID string
	To *backup.Revealed
}

type cutReply struct {
	Files, Bytes, Done, Copied int64
	Part                       *backup.Part
}

// cut implements database.Cut.
type cut struct {
	calls   []*wire.Stream
	release context.CancelFunc
	run     database.BackupRun
}

// Checkpoint implements database.Crew.
func (l *leader) Checkpoint(ctx context.Context) (database.Cut, error) {
	if err := l.node.Await(ctx, "backup"); err != nil {
		return nil, err
	}
	c, err := l.cut(ctx)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (l *leader) cut(ctx context.Context) (_ *cut, err error) {
	s, c := l.shift.load(), &cut{}
	ctx, c.release = context.WithCancel(ctx)
	defer func() {
		if err != nil {
			c.Release()
		}
	}()
	// Once the files are linked, the end of the term no longer matters.
	defer context.AfterFunc(s.ctx, c.release)()
	err = c.open(ctx, s)
	if err == nil {
		err = c.link(ctx, s)
	}
	if err != nil && s.ctx.Err() != nil {
		err = wire.Retry("the nodes cannot take a checkpoint: %v", s.Err())
	}
	return c, err
}

func (c *cut) open(ctx context.Context, s *shift) error {
	for _, seat := range s.seats {
		if seat.Vnodes == 0 {
			continue
		}
		call, err := cutMethod.Open(ctx, s.leader.node.network, seat.Peer, s.term)
		if err != nil {
			return err
		}
		c.calls = append(c.calls, call)
	}
	return c.gather()
}

func (c *cut) link(ctx context.Context, s *shift) error {
	if err := send(ctx, s.deciding, struct{}{}); err != nil {
		return err
	}
	began := time.Now()
	defer func() {
		c.run.Stall = time.Since(began)
		<-s.deciding
	}()
	s.mu.Lock()
	epoch := s.epoch
	s.mu.Unlock()
	c.run.Epoch = int64(epoch)
	for _, call := range c.calls {
		if err := call.Send(epoch, nil); err != nil {
			return err
		}
	}
	return c.gather()
}

// gather takes a reply from each node.
func (c *cut) gather() error {
	for _, call := range c.calls {
		var r cutReply
		if _, err := call.Receive(&r); err != nil {
			return err
		}
		c.run.Files, c.run.Bytes = c.run.Files+r.Files, c.run.Bytes+r.Bytes
	}
	return nil
}

func (c *cut) Describe(run *database.BackupRun) {
	run.Epoch, run.Files, run.Bytes, run.Stall = c.run.Epoch, c.run.Files, c.run.Bytes, c.run.Stall
}

// Copy takes no permits, since the I/O is the nodes', each of which copies one file at a time.
func (c *cut) Copy(ctx context.Context, w *backup.Writer, to backup.Location, how backup.Source) ([]backup.Part, error) {
	return c.copy(ctx, w, copyOrder{w.ID, new(to.Reveal())}, how.Progress)
}

func (c *cut) copy(ctx context.Context, w *backup.Writer, o copyOrder, progress func(done, copied int64)) ([]backup.Part, error) {
	group, copying := errgroup.WithContext(ctx)
	defer context.AfterFunc(copying, c.release)()
	parts := make([]backup.Part, len(c.calls))
	var mu sync.Mutex
	var done, copied int64
	for i, call := range c.calls {
		group.Go(func() error {
			for last, err := (cutReply{}), call.Send(o, nil); ; {
				var r cutReply
				if err == nil {
					_, err = call.Receive(&r)
				}
				if err != nil {
					return err
				} else if r.Part != nil {
					parts[i] = *r.Part
					return nil
				}
				mu.Lock()
				done, copied, last = done+r.Done-last.Done, copied+r.Copied-last.Copied, r
				progress(done, copied)
				mu.Unlock()
			}
		})
	}
	if err := group.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	}
	return parts, w.CheckShared(parts)
}

func (c *cut) Release() { c.release() }

func (n *Node) serveCut(term int64, call *wire.Stream) error {
	ctx, w := call.Context(), n.worker.load()
	if w == nil || w.Term != term {
		return wire.Retry("node %q is in another term", n.config.Node)
	}
	var epoch barrier.Epoch
	if err := errors.Join(n.db.Store.Flush(ctx), call.Send(cutReply{}, nil)); err != nil {
		return err
	} else if _, err := call.Receive(&epoch); err != nil {
		return err
	}
	checkpoint, err := w.checkpoint(ctx, epoch)
	if err != nil {
		return err
	}
	defer checkpoint.Release()
	checkpoint.ReleaseSnapshot()
	var o copyOrder
	if err := call.Send(cutReply{Files: int64(len(checkpoint.Files)), Bytes: checkpoint.Size()}, nil); err != nil {
		return err
	} else if _, err := call.Receive(&o); err != nil {
		return err
	}
	part, err := n.copyPart(ctx, o, backup.Source{Checkpoint: checkpoint, Vnodes: w.vnodes, Progress: func(done, copied int64) {
		_ = call.Send(cutReply{Done: done, Copied: copied}, nil) // if the leader is gone, ctx ends
	}})
	if err != nil {
		return err
	}
	return call.Send(cutReply{Part: &part}, nil)
}

// checkpoint first writes down which epoch it is of. The stamps and the record may be of an
// earlier one, in which this node last had something to write.
func (w *worker) checkpoint(ctx context.Context, e barrier.Epoch) (*storage.Checkpoint, error) {
	n := w.node
	if _, err := n.shown.await(ctx, func(s shown) bool { return s.Term > w.Term || s.Term == w.Term && s.Epoch >= e }); err != nil {
		return nil, err
	}
	w.applying.Lock()
	defer w.applying.Unlock()
	at := n.shown.load()
	if w.ctx.Err() != nil || at.Epoch != e {
		return nil, wire.Retry("node %q has gone on from epoch %d", n.config.Node, e)
	}
	shard := n.db.Store.NewShard("stamps", w.vnodes)
	defer shard.Close()
	err := archive.Stamp(shard, w.vnodes, e)
	if err == nil && w.vnodes.Has(0) {
		err = metadata.StoreRecord(shard, at.Record)
	}
	if err == nil {
		err = shard.Commit(nil)
	}
	if err != nil {
		return nil, err
	}
	return n.db.Store.Checkpoint(ctx)
}

// hashes is what one kind of copy remembers of the node's files. A copy that a deposed leader
// has ordered may still be using it.
type hashes struct {
	mu    sync.Mutex
	known backup.Hashes
}

func (n *Node) copyPart(ctx context.Context, o copyOrder, from backup.Source) (_ backup.Part, err error) {
	repository, h := n.archive.Bases, &n.baseHashes
	if o.To != nil {
		if repository, err = o.To.Location().Create(ctx); err != nil {
			return backup.Part{}, err
		}
		defer repository.Close()
		h = &n.backupHashes
	}
	memory := n.db.Budget.Open(budget.Queries, "backup")
	defer memory.Close()
	memory.Set(backup.WriteMemory)
	w, err := repository.Join(ctx, o.ID)
	if err != nil {
		return backup.Part{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.known == nil {
		h.known = backup.Hashes{}
	}
	from.Hashes, from.Step = h.known, backup.Unhindered
	return w.Copy(ctx, from)
}
