package watchdog

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirdb/weir/barrier/waits"
)

// chainLog passes on the level and the chain of each line.
type chainLog struct {
	slog.Handler
	lines chan string
}

func (chainLog) Enabled(context.Context, slog.Level) bool { return true }

func (l chainLog) Handle(_ context.Context, r slog.Record) error {
	for a := range r.Attrs {
		if a.Key == "chain" {
			l.lines <- r.Level.String() + " " + a.Value.String()
		}
	}
	return nil
}

func TestWatchdogLogsEachStalledChainOnceAndNamesACycle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry, log := &waits.Registry{}, chainLog{slog.DiscardHandler, make(chan string, 100)}
		go Run(t.Context(), registry, slog.New(log))
		begin := func(waiter, kind, object, holder string) *waits.Wait {
			time.Sleep(time.Millisecond)
			return registry.Begin(waits.Wait{Waiter: waiter, Kind: kind, Object: object, Holders: waits.Fixed(holder)})
		}
		expectAfter := func(d time.Duration, want ...string) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			var got []string
			for len(log.lines) > 0 {
				got = append(got, <-log.lines)
			}
			if !slices.Equal(got, want) {
				t.Errorf("got %q\nwant %q", got, want)
			}
		}

		brief := begin("session 1", "permit", "maintenance", "session 2")
		expectAfter(stallAfter / 2)
		registry.End(brief)
		expectAfter(stallAfter)

		begin("v/2/0", "backpressure", "exchange", "v/1/0")
		begin("committer", "seal", "epoch 7", "v/2/0")
		begin("session 1", "commit", "the next epoch", "committer")
		expectAfter(2*stallAfter, "WARN session 1 (commit: the next epoch) → committer (seal: epoch 7) → v/2/0 (backpressure: exchange) → v/1/0")
		expectAfter(10 * stallAfter)

		begin("refresh", "permit", "maintenance", "reload")
		begin("reload", "exclusive lock", "table a", "refresh")
		expectAfter(2*stallAfter, "ERROR refresh (permit: maintenance) → reload (exclusive lock: table a) → refresh")
	})
}
