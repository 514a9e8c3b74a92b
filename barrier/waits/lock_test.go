package waits

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestLockServesInOrderAndNamesItsHolders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := &Registry{}
		locks, releases := NewLocks[int](registry), map[string]func(){}
		impatient, giveUp := context.WithCancel(t.Context())
		acquire := func(ctx context.Context, owner string, mode Mode) {
			go func() {
				release, err := locks.Acquire(ctx, 1, Claim{Owner: owner, Object: "table t", Mode: mode})
				if releases[owner] = release; !errors.Is(err, ctx.Err()) {
					t.Errorf("%s: %v", owner, err)
				}
			}()
			synctest.Wait()
		}
		expect := func(want ...string) {
			t.Helper()
			synctest.Wait()
			var got []string
			for _, w := range registry.List() {
				got = append(got, fmt.Sprintf("%s waits for %s", w.Waiter, strings.Join(w.Holders(), ", ")))
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("got %q; want %q", got, want)
			}
		}
		acquire(t.Context(), "a", Shared)
		acquire(t.Context(), "b", Shared)
		expect()
		acquire(impatient, "c", Exclusive)
		acquire(t.Context(), "d", Exclusive)
		acquire(t.Context(), "e", Shared)
		expect("c waits for a, b", "d waits for a, b", "e waits for a, b")
		giveUp()
		expect("d waits for a, b", "e waits for a, b")
		releases["a"]()
		releases["b"]()
		expect("e waits for d")
		releases["d"]()
		expect()
		if releases["e"](); len(locks.queues) != 0 {
			t.Error("a free lock takes memory")
		}
	})
}
