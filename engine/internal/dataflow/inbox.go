package dataflow

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage/budget"
)

// edgeCredit is how many bytes may be on their way along one edge: enough that
// neither end waits on the other for a batch or two, few enough that a barrier
// is not queued behind much.
const edgeCredit = 1 << 20

// unlimited is the credit for a batch whose sender, on another node, has kept the count.
const unlimited = math.MaxInt

// parcel is a batch that an edge owns. It goes back to the sender for reuse, so
// a busy edge allocates nothing.
type parcel struct {
	*batch.Batch
	charged int
	// sent is its size in a frame, if it came in one.
	sent int
}

func (p *parcel) chargeTo(account *budget.Account) bool {
	grown := p.Capacity() - p.charged
	p.charged += grown
	return account.Add(int64(grown))
}

// message is a parcel or a barrier.
type message struct {
	parcel  *parcel
	barrier *Barrier
	// watermarks and owes come with a barrier, and are the sender's.
	watermarks operators.Watermarks
	owes       bool
}

// edge carries messages from one actor to one input of another, in order. Data
// needs credit, except on an empty edge, which admits a batch of any size.
// Barriers need none, so a sender can always pass one to all its edges.
type edge struct {
	to     *inbox
	sender string
	// input is where the receiver puts the edge's batches.
	input operators.Output
	// credited wakes the sender.
	credited chan struct{}
	stall    stall
	// watermarks and owes came with the last barrier that the receiver took.
	watermarks operators.Watermarks
	owes       bool
	// sink is set if the edge brings a sink's rows to a table, and since is then the epoch of its first barrier.
	sink  plan.RelationID
	since barrier.Epoch
	// afar is set if the sender is on another node, and filled once that has sent data in the epoch.
	afar   *afar
	filled bool

	// These are guarded by to.mu.
	queue  []message
	inUse  int // bytes queued, or in the receiver's hands
	spares []*parcel
}

// inbox is the receiving end of all an actor's edges.
type inbox struct {
	owner    string
	registry *waits.Registry
	account  *budget.Account
	// arrived wakes the receiver.
	arrived chan struct{}

	mu    sync.Mutex
	edges []*edge
	// invited holds the edges that are not read until their first barrier has come on another.
	invited []*edge
	aligner *barrier.Aligner
	turn    int // the edge to try first, so that none starves
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// connect adds an edge. All are added before the first message.
func (in *inbox) connect(sender string, input operators.Output) *edge {
	e := &edge{to: in, sender: sender, input: input, credited: make(chan struct{}, 1)}
	in.edges = append(in.edges, e)
	in.aligner = barrier.NewAligner(len(in.edges))
	return e
}

// invite adds an edge from a sink to an inbox that may be in use. The actor could still be
// aligning earlier barriers, which the edge will never bring.
func (in *inbox) invite(sender string, input operators.Output, sink plan.RelationID, since barrier.Epoch) *edge {
	in.mu.Lock()
	defer in.mu.Unlock()
	e := &edge{to: in, sender: sender, input: input, credited: make(chan struct{}, 1), sink: sink, since: since}
	in.invited = append(in.invited, e)
	return e
}

// admit starts to read the edges whose first barrier is that of epoch e.
func (in *inbox) admit(e barrier.Epoch) {
	for len(in.invited) > 0 && in.invited[0].since <= e {
		in.edges, in.invited = append(in.edges, in.invited[0]), in.invited[1:]
		in.aligner.Add()
		signal(in.arrived) // they may have messages
	}
}

// dismiss removes the edges from the sinks that an aligned barrier drops, which was their last message.
func (in *inbox) dismiss(b *Barrier) {
	for _, e := range in.edges {
		if b.Drops(e.sink) {
			e.shrink()
		}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.edges = slices.DeleteFunc(in.edges, func(e *edge) bool { return b.Drops(e.sink) })
	in.aligner, in.turn = barrier.NewAligner(len(in.edges)), 0
}

// take returns the next batch, or a barrier once it has come on every edge. It
// returns neither if there is nothing to do yet.
func (in *inbox) take() (*edge, message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for range in.edges {
		at := in.turn
		in.turn = (at + 1) % len(in.edges)
		e := in.edges[at]
		if len(e.queue) == 0 || !in.aligner.Open(at) {
			continue
		}
		m := e.queue[0]
		last := copy(e.queue, e.queue[1:])
		e.queue[last], e.queue = message{}, e.queue[:last]
		if m.barrier != nil {
			e.watermarks, e.owes = m.watermarks, m.owes
			in.admit(m.barrier.Epoch)
		}
		if m.parcel != nil || in.aligner.Arrive(at, m.barrier.Epoch) {
			return e, m
		}
	}
	return nil, message{}
}

// laggards names the senders whose barriers others are waiting for.
func (in *inbox) laggards() (senders []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for at, e := range in.edges {
		if in.aligner.Waiting() && in.aligner.Open(at) {
			senders = append(senders, e.sender)
		}
	}
	return senders
}

// wait blocks until a message may have come, or ready receives.
func (in *inbox) wait(ctx context.Context, ready <-chan struct{}) (isReady bool, err error) {
	if in.aligner.Waiting() {
		defer in.registry.End(in.registry.Begin(waits.Wait{Waiter: in.owner, Kind: "alignment", Object: "barrier", Holders: in.laggards}))
	}
	select {
	case <-in.arrived:
		return false, nil
	case <-ready:
		return true, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (e *edge) charge(p *parcel) bool { return p.chargeTo(e.to.account) }

// send queues p once there is credit. When memory is short there is credit for
// one batch only.
func (e *edge) send(ctx context.Context, p *parcel) error {
	in, credit := e.to, edgeCredit
	if !e.charge(p) {
		credit = 0
	}
	if e.offer(p, credit) {
		return nil
	}
	return awaitCredit(ctx, in.registry, waits.Wait{Waiter: e.sender, Holders: waits.Fixed(in.owner)}, e.stall, e.credited, func() bool { return e.offer(p, credit) })
}

// awaitCredit shows a wait as backpressure, until admitted says that it is over.
func awaitCredit(ctx context.Context, registry *waits.Registry, w waits.Wait, s stall, credited <-chan struct{}, admitted func() bool) error {
	w.Kind, w.Object = "backpressure", "exchange"
	defer registry.End(registry.Begin(w))
	defer s.begin()()
	for !admitted() {
		select {
		case <-credited:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (e *edge) offer(p *parcel, credit int) bool {
	e.to.mu.Lock()
	defer e.to.mu.Unlock()
	if e.inUse > 0 && e.inUse+p.charged > credit {
		return false
	}
	e.inUse += p.charged
	e.queue = append(e.queue, message{parcel: p})
	signal(e.to.arrived)
	return true
}

func (e *edge) sendBarrier(m message) error {
	e.to.mu.Lock()
	defer e.to.mu.Unlock()
	e.queue = append(e.queue, m)
	signal(e.to.arrived)
	return nil
}

// done returns a parcel that the receiver has finished with, and its credit.
func (e *edge) done(p *parcel) error {
	p.Reset()
	e.to.mu.Lock()
	e.inUse -= p.charged
	sent, roomy := p.sent, e.to.account.Add(0)
	if roomy && p.charged <= edgeCredit {
		e.spares = append(e.spares, p)
	} else {
		e.to.account.Add(-int64(p.charged))
	}
	e.to.mu.Unlock()
	if e.afar != nil {
		return frame{edge: e.afar.id, kind: creditFrame, flag: roomy, number: uint64(sent)}.send(e.afar.line, nil)
	}
	signal(e.credited)
	return nil
}

func (e *edge) spare() *parcel {
	e.to.mu.Lock()
	defer e.to.mu.Unlock()
	last := len(e.spares) - 1
	if last < 0 {
		return nil
	}
	p := e.spares[last]
	e.spares[last], e.spares = nil, e.spares[:last]
	return p
}

func (e *edge) shrink() {
	for p := e.spare(); p != nil; p = e.spare() {
		e.to.account.Add(-int64(p.charged))
	}
}
