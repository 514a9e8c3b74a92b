package waits

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestJobsThatAskInAnyOrderAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const jobs, steps, permits = 200, 3, 2
		gate := NewGate[int](&Registry{}, permits)
		var working atomic.Int32
		var all sync.WaitGroup
		for job := range uint64(jobs) {
			random := rand.New(rand.NewPCG(job, 0))
			all.Go(func() {
				pass, err := gate.Enter(t.Context(), Entry[int]{Locks: map[int]string{random.IntN(8): "", random.IntN(8): "", random.IntN(8): ""}})
				for step := 0; step < steps && err == nil; step++ {
					err = pass.Do(t.Context(), func() error {
						defer working.Add(-1)
						if working.Add(1) > permits {
							return errors.New("too many jobs hold a permit")
						}
						time.Sleep(time.Second)
						return nil
					})
				}
				if err != nil {
					t.Error(err)
				}
				pass.Leave()
			})
		}
		all.Wait()
		got := gate.Permits() // whether any job queues for one depends on the order in which they get their locks
		if want := (Usage{Released: jobs * steps, HoldTime: jobs * steps * time.Second, QueueTime: got.QueueTime}); got != want {
			t.Errorf("got %+v; want %+v", got, want)
		}
	})
}

func TestTimeoutNamesTheHolderAndEvictionEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, locks := NewGate[int](&Registry{}, 1), map[int]string{1: "view a", 2: "view b"}
		ctx, cancel := context.WithCancel(t.Context())
		pass, _ := gate.Enter(ctx, Entry[int]{Owner: "refresh", Locks: map[int]string{2: "view b"}, Evicted: func(string) { cancel() }})
		context.AfterFunc(ctx, pass.Leave)

		_, err := gate.Enter(t.Context(), Entry[int]{Owner: "swap", Locks: locks, Timeout: time.Second})
		if want := "no exclusive lock on view b within 1s: held by refresh"; err == nil || err.Error() != want {
			t.Errorf("got %v; want %s", err, want)
		}
		if _, err := gate.Enter(t.Context(), Entry[int]{Owner: "drop", Locks: locks, Timeout: time.Second, Evict: true}); err != nil {
			t.Error(err)
		}
	})
}

func TestChainEndsAtWhoeverIsNotWaitingOrNamesTheCycle(t *testing.T) {
	wait := func(waiter string, holders ...string) Wait {
		return Wait{Waiter: waiter, Kind: "lock", Object: "x", Holders: Fixed(holders...)}
	}
	list := []Wait{wait("a", "idle", "b"), wait("b", "busy"), wait("c", "a", "d"), wait("d", "e"), wait("e", "d")}
	if c := Follow(list, list[0]); c.Cycle || c.String() != "a (lock: x) → b (lock: x) → busy" {
		t.Errorf("got %s, cycle %v", c, c.Cycle)
	}
	if c := Follow(list, list[2]); !c.Cycle || c.String() != "c (lock: x) → d (lock: x) → e (lock: x) → d" {
		t.Errorf("got %s, cycle %v", c, c.Cycle)
	}
}

func TestTheTimeInTheQueueForPermitsIsSummed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate[int](&Registry{}, 1)
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() {
				pass, err := gate.Enter(t.Context(), Entry[int]{})
				if err == nil {
					defer pass.Leave()
					err = pass.Do(t.Context(), func() error { time.Sleep(time.Second); return nil })
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if got := gate.Permits().QueueTime; got != 3*time.Second {
			t.Errorf("the second and the third have waited %v in all", got)
		}
	})
}
