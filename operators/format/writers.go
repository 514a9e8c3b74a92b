package format

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/storage/budget"
)

const (
	// maxWriterBytes bounds the parsed schemas of one connector, beside the newest.
	maxWriterBytes = 8 << 20
	// A parsed schema takes about parsedFactor times its text, and an entry entryBytes more.
	parsedFactor, entryBytes = 12, 512
	// refusalLife is how long an id that cannot be used is not asked for again.
	refusalLife = 2 * time.Second
	// A replica of the registry may not have a new schema yet, so "not found" is asked again, after
	// pauses that double from firstDoubt to lastDoubt. If it stands, the topic has wrong ids, and
	// for trustLife it is believed at once, lest each of them hold the partition up.
	firstDoubt, lastDoubt = 100 * time.Millisecond, 1600 * time.Millisecond
	trustLife             = time.Minute
)

// writers holds the schemas that records have named. A decoder never waits for the registry:
// it returns a Pending, which its caller resolves on another goroutine.
type writers struct {
	format  *Format
	client  *registry.Client
	account *budget.Account
	// turn admits one request at a time, since all partitions come to a new schema together.
	turn *semaphore.Weighted
	// missed is when a "not found" last stood. It belongs to the holder of turn.
	missed time.Time

	mu    sync.Mutex
	known map[int32]*writer
	order []int32 // from the oldest
	bytes int
}

// writer is a schema, or the reason why records that name it are refused.
type writer struct {
	schema  *schema
	refusal error
	// expires is set at a refusal's first use, so that it has one.
	expires time.Time
	bytes   int
}

func newWriters(f *Format, account *budget.Account) *writers {
	return &writers{format: f, client: registry.New(f.registry), account: account, turn: semaphore.NewWeighted(1), known: map[int32]*writer{}}
}

// Pending is the answer for a record whose schema must be fetched first. It is no refusal.
type Pending struct {
	writers *writers
	id      int32
}

func (p *Pending) Error() string { return fmt.Sprintf("schema %d has not been fetched", p.id) }

// Resolve asks the registry. Once it has succeeded, the record can be decoded or refused.
// A failure says nothing about the record, and is worth another try.
func (p *Pending) Resolve(ctx context.Context) error {
	ws := p.writers
	if err := ws.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer ws.turn.Release(1)
	if ws.has(p.id) {
		return nil
	}
	s, err := ws.fetch(ctx, p.id)
	if err != nil && !registry.NotFound(err) && !errors.Is(err, registry.ErrTooLarge) {
		return err
	}
	w := &writer{bytes: entryBytes}
	if err == nil {
		err = ws.format.checkType(s)
	}
	if err == nil {
		w.schema, err = ws.format.parse(ctx, s.Files, "")
		w.bytes += parsedFactor * s.Files.Size()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	w.refusal = err
	ws.put(p.id, w)
	return nil
}

func (ws *writers) fetch(ctx context.Context, id int32) (registry.Schema, error) {
	s, err := ws.client.ByID(ctx, id)
	if time.Since(ws.missed) < trustLife {
		return s, err
	}
	for pause := firstDoubt; registry.NotFound(err) && pause <= lastDoubt; pause *= 2 {
		select {
		case <-time.After(pause):
			s, err = ws.client.ByID(ctx, id)
		case <-ctx.Done():
			return s, context.Cause(ctx)
		}
	}
	if registry.NotFound(err) {
		ws.missed = time.Now()
	}
	return s, err
}

func (ws *writers) put(id int32, w *writer) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.remove(id)
	for ws.bytes > maxWriterBytes {
		ws.remove(ws.order[0])
	}
	ws.known[id], ws.order, ws.bytes = w, append(ws.order, id), ws.bytes+w.bytes
	ws.account.Set(int64(ws.bytes))
}

func (ws *writers) remove(id int32) {
	if w := ws.known[id]; w != nil {
		delete(ws.known, id)
		ws.order, ws.bytes = slices.DeleteFunc(ws.order, func(other int32) bool { return other == id }), ws.bytes-w.bytes
	}
}

// current reports whether an entry, which may be nil, can be used.
func (w *writer) current() bool {
	return w != nil && (w.expires.IsZero() || time.Now().Before(w.expires))
}

func (ws *writers) has(id int32) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.known[id].current()
}

func (ws *writers) get(id int32) (*schema, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.known[id]
	if !w.current() {
		return nil, &Pending{ws, id}
	}
	if w.refusal != nil && w.expires.IsZero() {
		w.expires = time.Now().Add(refusalLife)
	}
	return w.schema, w.refusal
}
