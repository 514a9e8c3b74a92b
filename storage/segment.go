package storage

import (
	"sync/atomic"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage/budget"
)

// segment is one actor's changes to one table in one epoch. It is mutable until
// the barrier seals it, answers reads until the commit hands its keys to the
// durable store, and is freed when its last reader lets go.
type segment struct {
	store  *Store
	table  plan.TableID
	vnodes Vnodes
	epoch  barrier.Epoch // set by the seal
	refs   atomic.Int32

	arena   *arena
	runs    *runs // nil until the first spill
	spilled volume

	account *budget.Account
	charged int
}

// volume is an amount of writes.
type volume struct{ keys, bytes int }

func (v volume) plus(w volume) volume { return volume{v.keys + w.keys, v.bytes + w.bytes} }

func (a *arena) volume() volume { return volume{len(a.entries), a.logged} }

// volume may count a key that was written again after a spill twice.
func (s *segment) volume() volume { return s.spilled.plus(s.arena.volume()) }

// charge brings the budget up to date, and reports whether the arena may stay.
// Most writes fit what the arena has allocated, and cost no atomic operation.
func (s *segment) charge() bool {
	before := s.charged
	s.charged = s.arena.footprint()
	return s.charged == before || s.account.Keep(int64(s.charged))
}

// spill moves the arena to the scratch store as one sorted run. Readers of the
// old arena keep valid bytes, for its memory is not reused.
func (s *segment) spill() (err error) {
	if err = s.store.Room(); err == nil && s.runs == nil {
		s.runs, err = s.store.scratch.claim()
	}
	if err != nil {
		return err
	}
	s.arena.seal()
	run := part{prefix: s.runs.prefix, volume: s.arena.volume(), open: func(into *stack) error {
		into.layers = append(into.layers, &arenaLayer{arena: s.arena})
		return nil
	}}
	if err := s.runs.in.write([]part{run}); err != nil {
		return err
	}
	s.store.spilled.Add(int64(run.volume.bytes))
	s.spilled, s.arena = s.volume(), &arena{}
	s.charge()
	return nil
}

func (s *segment) acquire() *segment {
	if s.refs.Add(1) <= 1 {
		panic("storage: use of a released segment")
	}
	return s
}

func (s *segment) release() {
	switch refs := s.refs.Add(-1); {
	case refs < 0:
		panic("storage: segment released twice")
	case refs == 0:
		s.account.Close()
		s.arena = nil
		if s.runs != nil {
			s.store.scratch.discard(s.runs)
		}
	}
}
