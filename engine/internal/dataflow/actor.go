package dataflow

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
)

// actorBytes stands for what an actor cannot give back: its stack, and its lists of a batch's
// rows. It is charged to the caches, so that many views leave less for those.
const actorBytes = 32 << 10

const (
	// flushShare is how long an actor spends in each epoch on work that can
	// wait. It is what a backfill adds to the delay of the other views.
	flushShare = 50 * time.Millisecond
	// maxSample bounds the text kept of a failed expression, which may quote a value.
	maxSample = 1 << 10
)

// actor is a goroutine that runs one fragment of a plan for a set of vnodes. It
// alone knows the barrier protocol:
//
//	align the inputs, flush the operators, seal the tables, forward the barrier
//
// The seal comes before the forwarding, because a backfill downstream reads this
// actor's sealed segments as soon as the barrier reaches it.
type actor struct {
	name     string
	graph    *Graph
	relation *catalog.Relation
	shard    *storage.Shard
	inbox    *inbox
	// own holds actorBytes.
	own *budget.Account
	// now is the value of now() at the last barrier.
	now    int64
	epoch  barrier.Epoch // the one under way
	paused bool

	sealed    atomic.Uint64 // the last epoch
	processed *atomic.Int64
	meter     *meter
	// switched is set in the roots of a relation whose contents have just been replaced.
	switched *Switch

	// stages lists the operators, each before those that feed it.
	stages  []stage
	outputs []*output
	// exchanges are the promises that the fragment is given, and root the one that it makes.
	exchanges []*promise
	root      *promise

	// An actor without operators polls a source, or takes what is written to a table.
	source   operators.Source
	behind   atomic.Bool
	restless atomic.Bool
	entrance *entrance

	// failures counts this epoch's failed expressions. The fragments of a
	// relation share its table, each under a key of its own.
	failures     operators.Tally
	failureTable *storage.Table
	failureKey   storage.Key
}

type stage struct {
	operator operators.Operator
	out      operators.Output
	// backfill marks a scan, which is flushed only by barriers that list its relation.
	backfill bool
	// inputs has the watermarks of each input, if any has one.
	inputs  []operators.Watermarks
	promise *promise
	feeds   feeds
	dial    *dial
}

// flush ends an epoch, and then lets the inputs' watermarks pass.
func (s *stage) flush(e operators.Epoch, runs bool) error {
	if e.Watermarks, e.Owes = s.inputs, s.feeds.owes; runs {
		s.dial.flushing(s.inputs)
		if err := s.operator.Flush(e, s.out); err != nil {
			return err
		}
	}
	if s.promise != nil {
		if w, may := s.operator.(operators.Withholder); !may || !w.Withholds() {
			s.promise.advance(s.inputs)
		}
	}
	return nil
}

func (a *actor) env() operators.Env {
	return operators.Env{
		State: a.shard, Now: func() int64 { return max(a.now, a.graph.ticked.Load()) }, Epoch: func() barrier.Epoch { return a.epoch },
		Fail: a.fail, Interrupted: a.graph.ctx.Err,
	}
}

// Emit sends a batch of the fragment's root to every consumer.
func (a *actor) Emit(b *batch.Batch) error {
	a.processed.Add(int64(b.Len()))
	for _, o := range a.outputs {
		if err := o.Emit(b); err != nil {
			return err
		}
	}
	return nil
}

// fail counts an expression that failed. Its retraction fails again, and is not
// a second failure.
func (a *actor) fail(op batch.Op, err error) error {
	if op.Retracts() {
		return nil
	}
	if a.failures.Count++; a.failures.Note == "" {
		a.failures.Note = fmt.Sprintf("%.*s", maxSample, err)
	}
	return nil
}

// run returns nil once the actor's relation has been dropped.
func (a *actor) run(ctx context.Context) (err error) {
	var last *Barrier
	defer func() {
		if cause := recover(); cause != nil {
			a.graph.Logger.Error("an actor panicked", "actor", a.name, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
		a.close()
		if err == nil {
			last.acknowledge() // only now, so that DROP returns with the memory free
		}
	}()
	if s := a.switched; s != nil && len(a.outputs) > 0 {
		if err := a.emitDifference(s); err != nil {
			return err
		}
	}
	for ctx.Err() == nil {
		switch e, m := a.inbox.take(); {
		case m.parcel != nil:
			err = cmp.Or(e.input.Emit(m.parcel.Batch), e.done(m.parcel))
		case m.barrier != nil:
			if err = a.endEpoch(m.barrier); err != nil || m.barrier.Drops(a.relation.ID) {
				last = m.barrier
				return err
			}
			m.barrier.acknowledge()
		default:
			err = a.idle(ctx)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// emitDifference brings the readers from a relation's old rows to its new ones.
func (a *actor) emitDifference(s *Switch) error {
	return operators.EmitDifference(a.env(), s.Old, a.relation, s.Columns, operators.OutputFunc(func(b *batch.Batch) error {
		if s.MustOnlyGrow && slices.ContainsFunc(b.Ops, batch.Op.Retracts) {
			return sqlerr.New(sqlerr.InvalidTableDefinition, "its dependants rely on its being append-only, and the new contents lack or change some of its rows").
				WithHint("Create the new view and its dependants under other names, and then use ALTER ... SWAP WITH.")
		}
		return a.Emit(b)
	}))
}

// idle waits for a message, or polls the source if that is ready first.
func (a *actor) idle(ctx context.Context) error {
	var ready <-chan struct{}
	if a.source != nil && !a.paused && !a.graph.throttled.Load() {
		ready = a.source.Ready()
	} else if a.source != nil && !a.paused {
		defer stall{a.meter, Commits}.begin()()
	}
	isReady, err := a.inbox.wait(ctx, ready)
	if isReady {
		err = a.meter.poll(a.source)
		a.behind.Store(a.source.Behind())
		a.restless.Store(a.source.Restless())
	}
	return err
}

func (a *actor) endEpoch(b *Barrier) error {
	a.beginBarrier(b)
	defer a.endBarrier(b)
	a.now, a.epoch = b.Now, b.Epoch
	if err := a.flush(b); err != nil {
		return err
	}
	a.paused, a.epoch = b.Paused, b.Epoch+1
	a.shard.Seal(b.Epoch)
	a.sealed.Store(uint64(b.Epoch))
	// A new consumer's first message is this barrier. A dropped one's last is.
	a.outputs = append(a.outputs, b.attach[a]...)
	owes := feed{a.stages, a.inbox.edges}.owes()
	for _, o := range a.outputs {
		if err := o.forward(message{barrier: b, watermarks: a.watermarksFor(o), owes: owes}); err != nil {
			return err
		}
	}
	a.outputs = slices.DeleteFunc(a.outputs, func(o *output) bool { return b.Drops(o.consumer) })
	return nil
}

func (a *actor) flush(b *Barrier) error {
	if a.source != nil {
		return a.flushSource(b)
	}
	if a.entrance != nil {
		if len(b.Change.Drop) > 0 {
			a.inbox.dismiss(b)
		}
		if err := a.entrance.flush(a.graph.ctx, b); err != nil {
			return err
		}
	}
	deadline := a.meter.arrived.Add(flushShare)
	epoch := operators.Epoch{
		ID: b.Epoch, Now: b.Now, Overdue: func() bool { return time.Now().After(deadline) },
		CaughtUp: b.Change.CaughtUp == a.relation.ID, Delivered: b.Delivered,
	}
	for _, p := range a.exchanges {
		p.advance(nil)
	}
	for _, s := range slices.Backward(a.stages) {
		if err := s.flush(epoch, !s.backfill || slices.Contains(b.Backfills, a.relation.ID)); err != nil {
			return err
		}
	}
	if a.failures.Count == 0 {
		return nil
	}
	a.failures.Noted = b.Epoch
	return a.failures.Save(a.failureTable, a.failureKey)
}

// flushSource changes the source's readers ahead of its flush, so that their
// offsets commit in the same epoch as their entries in the catalog.
func (a *actor) flushSource(b *Barrier) error {
	for _, o := range b.attach[a] {
		if err := a.source.Attach(o.reader.Reader, o.reader.Columns, true, o); err != nil {
			return err
		}
	}
	for _, o := range a.outputs {
		if b.Drops(o.consumer) {
			if err := a.source.Detach(o.reader.Reader); err != nil {
				return err
			}
		}
	}
	if c := b.Change.Source; c != nil && c.Relation == a.relation.ID {
		if err := a.source.Apply(c.Change); err != nil {
			return err
		}
	}
	err := a.source.Flush(b.Epoch)
	a.behind.Store(a.source.Behind() && !b.Paused)
	a.restless.Store(a.source.Restless() && !b.Paused)
	return err
}

func (a *actor) close() {
	for _, s := range a.stages {
		s.operator.Close()
	}
	if a.source != nil {
		a.source.Close()
	}
	if a.entrance != nil {
		a.entrance.close()
	}
	a.meter.retire()
	a.shard.Close()
	a.own.Close()
	a.inbox.account.Close()
}
