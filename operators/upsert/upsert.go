// Package upsert stores a table that has a primary key. It is not part of
// weir's public API.
package upsert

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/codec"
	"github.com/weirdb/weir/storage/keysort"
)

// Upsert folds the requests for each key, in their order, into at most one row:
//
//	rows[k] = rule(... rule(rule(none, first request), second request) ...)
//
// An insert is judged by the table's rule. An update sets a live row to exactly
// its new half, and a delete, of which only the key counts, removes it. What is
// retracted is always the stored row, and that makes the output exact.
//
// State, under one key: a row, or a tombstone, or neither. Tombstones have a
// table of their own, so that whatever reads the rows need not know of them.
//
//	rows        the columns | time of the last write, if keys expire
//	tombstones  time of the last write | version, as a key
//
// There is no map or cache of keys. The store's segments answer for recent ones,
// and memory holds a bounded number of requests, however many keys there are.
type Upsert struct {
	env        operators.Env
	rule       catalog.Upsert
	types      []types.Type
	layout     *operators.Layout
	rows       *storage.Table
	tombstones *storage.Table // nil unless the rule keeps them
	expiry     *expiry        // nil unless keys expire
	// eventTime is set if they expire by a watermark. No retraction is then emitted, and the time is part of the stream key.
	eventTime *catalog.EventTime
	combiner  *combiner // nil unless the relation combines writes, or follows
	follower  *follower // nil unless it follows another database
	// combines is set if every row goes through the combiner, not only those that lack values.
	combines bool
	versions codec.Keys
	// primary finds the NULL that a generated key can be. All else is checked earlier.
	primary codec.Keys
	nullKey error

	// gathered holds the requests that are still to be applied, and now is when they came.
	gathered *batch.Batch
	now      int64
	account  *budget.Account
	pushed   int // rows in this epoch
	// A request is a row of the batch in hand, which is its Ref. Row i has the key keys[ends[i]:ends[i+1]].
	requests []keysort.Entry
	keys     []byte
	ends     []int
	// old holds the stored row of the key in hand, if the rule reads its columns.
	old                        *batch.Batch
	value, version, oldVersion []byte
	changes                    *batch.Batch
}

// entry is what is stored under a key. Its bytes last until the next lookup.
type entry struct {
	live, tombstone bool
	row, version    []byte
	written         int64
}

// New returns the operator at the root of r's plan.
func New(env operators.Env, r *catalog.Relation) (*Upsert, error) {
	of := r.Types()
	order := make([]plan.SortKey, len(r.Upsert.Version))
	for i, c := range r.Upsert.Version {
		order[i] = plan.SortKey{Column: c, NullsFirst: true}
	}
	u := &Upsert{
		env: env, rule: r.Upsert, types: of,
		layout:   operators.NewLayout(r, codec.Leading(len(of))),
		rows:     env.State.Table(r.Rows),
		versions: codec.NewOrderedKeys(of, order),
		primary:  codec.NewKeys(of, r.Key),
		nullKey:  sqlerr.New(sqlerr.NotNullViolation, "a row of %q was dropped, because its primary key is null", r.Name),
		gathered: batch.New(of),
		account:  env.State.Account(budget.Caches),
		old:      batch.New(of),
		changes:  batch.New(of),
	}
	if u.rule.KeepsTombstones() {
		u.tombstones = env.State.Table(u.rule.Tombstones)
	}
	var err error
	if r.Forgets() {
		u.eventTime = r.EventTime
	}
	if u.rule.TTL > 0 || r.Forgets() {
		u.expiry, err = newExpiry(env.State, u.rule)
	}
	if u.rule.Follows && err == nil {
		u.follower, err = newFollower(env.State, r)
	}
	if u.combines = r.Combines(); (u.combines || u.rule.Follows) && err == nil {
		u.combiner, err = newCombiner(env, r)
	}
	return u, err
}

// After an epoch's first batch, requests are gathered up to these limits. One sorted pass
// over a large table opens every file and reads its filter, which would cost each batch
// more than its rows do.
const (
	gatherRows  = 64 * batch.MaxRows
	gatherBytes = 16 * batch.MaxBytes
	// requestBytes is about what sorting a request takes, besides its key.
	requestBytes = 32
)

// Push implements operators.Operator.
func (u *Upsert) Push(_ operators.Port, b *batch.Batch, out operators.Output) error {
	if u.expiry != nil {
		u.now = u.env.Now()
	}
	if u.pushed += b.Len(); u.pushed <= batch.MaxRows {
		return u.applyAll(b, out)
	}
	if u.gathered.AppendAll(b); u.charge() && u.gathered.Len() < gatherRows && u.gathered.Size() < gatherBytes {
		return nil
	}
	return u.applyGathered(out)
}

// charge reports whether the budget has room for the buffers.
func (u *Upsert) charge() bool {
	return u.account.Keep(int64(u.gathered.Capacity() + cap(u.keys) + max(cap(u.requests), u.gathered.Len())*requestBytes))
}

// shrink gives up the buffers, which must hold no request.
func (u *Upsert) shrink() {
	u.gathered, u.requests, u.keys, u.ends, u.value = batch.New(u.types), nil, nil, nil, nil
	u.old, u.changes = batch.New(u.types), batch.New(u.types)
	u.account.Set(0)
}

func (u *Upsert) applyGathered(out operators.Output) error {
	err := u.applyAll(u.gathered, out)
	if u.gathered.Reset(); !u.charge() {
		u.shrink()
	}
	return err
}

func (u *Upsert) applyAll(b *batch.Batch, out operators.Output) error {
	u.layout.Prepare(b)
	for from := 0; from < b.Len(); {
		to := u.follower.nextTruncate(b, from)
		err := u.applyRows(b, from, to, out)
		if err == nil && to < b.Len() {
			err = u.truncate(u.follower.changeOf(b, to), out)
		}
		if from = to + 1; err != nil {
			return err
		}
	}
	return operators.Drain(u.changes, out)
}

func (u *Upsert) applyRows(b *batch.Batch, from, to int, out operators.Output) error {
	if err := u.sort(b, from, to); err != nil {
		return err
	}
	for _, r := range u.requests {
		if err := u.apply(u.keyOf(r.Ref), b, int(r.Ref)); err != nil {
			return err
		}
		if err := operators.DrainFull(u.changes, out); err != nil {
			return err
		}
	}
	return nil
}

// sort lists some of b's requests by key, so that the lookups move one way through the
// store's files. Those of one key keep their order.
func (u *Upsert) sort(b *batch.Batch, from, to int) error {
	u.requests, u.keys, u.ends = u.requests[:0], u.keys[:0], slices.Grow(u.ends[:0], to+1)[:to+1]
	u.ends[from] = 0
	for row := from; row < to; row++ {
		switch op := b.Ops[row]; {
		case op == batch.UpdateDelete: // the other half replaces the row
		case u.primary.HasNull(b, row):
			if err := u.env.Fail(op, u.nullKey); err != nil {
				return err
			}
		default:
			key := u.layout.KeyOf(b, row)
			u.keys, u.requests = append(u.keys, key...), append(u.requests, keysort.New(key, uint64(row)))
		}
		u.ends[row+1] = len(u.keys)
	}
	keysort.Sort(u.requests, u.keyOf)
	return nil
}

func (u *Upsert) keyOf(row uint64) []byte { return u.keys[u.ends[row]:u.ends[row+1]] }

// apply carries out one request.
func (u *Upsert) apply(key storage.Key, b *batch.Batch, row int) error {
	change := u.follower.changeOf(b, row)
	if change != nil && u.follower.truncated.Overtakes(change) {
		return nil
	}
	old, err := u.lookUp(key, u.combines || change.Partial())
	if err != nil {
		return err
	}
	if b.Ops[row] == batch.Delete {
		return u.remove(key, old)
	}
	if u.eventTime != nil {
		u.now = operators.WatermarkOf(b.Columns[u.eventTime.Column], row).Int()
	}
	u.version = u.versions.Append(u.version[:0], b, row)
	exact := b.Ops[row] == batch.UpdateInsert && old.live
	switch {
	case !exact && u.loses(old):
		return nil
	case u.marked(b, row):
		return u.bury(key, old)
	case change.Partial() || !exact && u.combines && (old.live || u.combiner.hasSets):
		if !old.live && change.Partial() {
			if kept, err := u.unfilled(change); !kept || err != nil {
				return err
			}
		}
		if !old.live {
			u.old.Reset()
			u.old.Ops = append(u.old.Ops, batch.Insert)
			for _, c := range u.old.Columns {
				c.AppendNull()
			}
		}
		if b, err = u.combiner.combine(u.old, b, row, change); err != nil {
			return err
		}
		row = 0
	}
	return u.put(key, old, b, row)
}

// lookUp leaves a live row in old, if the rule reads it or it is to be combined.
func (u *Upsert) lookUp(key storage.Key, combined bool) (e entry, err error) {
	e.row, e.live, err = u.rows.Get(key)
	switch {
	case err != nil:
		return e, err
	case !e.live:
		return u.lookUpTombstone(key)
	case len(u.rule.Version) > 0 || combined:
		u.old.Reset()
		if err := u.layout.Rows.DecodeRow(batch.Insert, e.row, u.old); err != nil {
			return e, err
		}
		u.oldVersion = u.versions.Append(u.oldVersion[:0], u.old, 0)
		e.version = u.oldVersion
	}
	if u.expiry != nil {
		e.written, err = u.expiry.readStamp(e.row)
	}
	return e, err
}

func (u *Upsert) lookUpTombstone(key storage.Key) (entry, error) {
	if u.tombstones == nil {
		return entry{}, nil
	}
	stored, found, err := u.tombstones.Get(key)
	if !found || err != nil {
		return entry{}, err
	}
	in := codec.NewReader(stored)
	written := in.Int()
	return entry{tombstone: true, written: written, version: in.Rest()}, in.Err()
}

// loses reports whether the request in hand leaves the key as it is.
func (u *Upsert) loses(old entry) bool {
	return old.live && u.rule.OnConflict == catalog.Ignore || bytes.Compare(u.version, old.version) < 0
}

// marked reports whether a row asks for its key's deletion.
func (u *Upsert) marked(b *batch.Batch, row int) bool {
	if u.rule.Deleted == nil {
		return false
	}
	c := b.Columns[*u.rule.Deleted]
	return !c.IsNull(row) && batch.Values[bool](c)[row]
}

// put makes a row of b the key's row.
func (u *Upsert) put(key storage.Key, old entry, b *batch.Batch, row int) error {
	u.value = u.layout.Rows.Append(u.value[:0], b.Columns, row)
	var err error
	switch {
	case !old.live:
		u.changes.AppendRow(batch.Insert, b, row)
	case u.eventTime != nil && old.written != u.now:
		err = u.layout.Rows.DecodeRow(batch.Delete, old.row, u.changes)
		u.changes.AppendRow(batch.Insert, b, row)
	case !bytes.HasPrefix(old.row, u.value):
		err = u.layout.Rows.DecodeRow(batch.UpdateDelete, old.row, u.changes)
		u.changes.AppendRow(batch.UpdateInsert, b, row)
	case u.expiry == nil:
		return nil // the same row again, and no time to renew
	}
	if old.tombstone {
		err = u.tombstones.Delete(key)
	}
	if err != nil {
		return err
	}
	if u.expiry != nil {
		u.value = u.expiry.appendStamp(u.value, u.now)
		if err := u.expiry.renew(key, old, u.now); err != nil {
			return err
		}
	}
	return u.rows.Put(key, u.value)
}

// remove forgets a live row. It leaves a tombstone alone, since producers of
// change streams follow a row that is marked deleted with an empty record.
func (u *Upsert) remove(key storage.Key, old entry) error {
	if !old.live {
		return nil
	}
	if err := u.retract(key, old.row); err != nil || u.expiry == nil {
		return err
	}
	return u.expiry.forget(key, old.written)
}

// bury deletes a key, and remembers the version in hand if there is one.
func (u *Upsert) bury(key storage.Key, old entry) error {
	if u.tombstones == nil {
		return u.remove(key, old)
	}
	if old.live {
		if err := u.retract(key, old.row); err != nil {
			return err
		}
	}
	var now int64
	if u.expiry != nil {
		now = u.now
		if err := u.expiry.renew(key, old, now); err != nil {
			return err
		}
	}
	u.value = append(binary.AppendVarint(u.value[:0], now), u.version...)
	return u.tombstones.Put(key, u.value)
}

func (u *Upsert) retract(key storage.Key, stored []byte) error {
	if err := u.layout.Rows.DecodeRow(batch.Delete, stored, u.changes); err != nil {
		return err
	}
	return u.rows.Delete(key)
}

// Flush implements operators.Operator. It applies the last requests, and retracts the
// keys whose time is up.
func (u *Upsert) Flush(e operators.Epoch, out operators.Output) error {
	if u.gathered.Len() > 0 {
		if err := u.applyGathered(out); err != nil {
			return err
		}
	}
	if u.pushed == 0 && u.requests != nil {
		u.shrink() // an idle table holds nothing
	}
	u.pushed = 0
	if u.expiry == nil {
		return nil
	}
	now := e.Now
	if u.eventTime != nil {
		passed := e.Watermarks[0].Of(u.eventTime.Column)
		if passed == 0 {
			return nil
		}
		now = passed.Int() - 1
	}
	err := u.expiry.sweep(now, func(key storage.Key) error {
		if err := u.expire(key); err != nil {
			return err
		}
		return operators.DrainFull(u.changes, out)
	})
	if err != nil {
		return err
	}
	return operators.Drain(u.changes, out)
}

func (u *Upsert) expire(key storage.Key) error {
	stored, live, err := u.rows.Get(key)
	switch err = cmp.Or(err, u.env.Err()); { // many keys go without an Emit, which would notice
	case err != nil:
		return err
	case live && u.eventTime != nil:
		return u.rows.Delete(key)
	case live:
		return u.retract(key, stored)
	case u.tombstones == nil:
		return codec.ErrCorrupt
	}
	return u.tombstones.Delete(key)
}

// Close implements operators.Operator.
func (u *Upsert) Close() { u.account.Close() }
