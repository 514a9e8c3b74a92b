// Package watchdog logs the chain behind any wait that lasts. It is not part of weir's
// public API.
package watchdog

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/weirdb/weir/barrier/waits"
)

// stallAfter is the age from which a wait is worth a line in the log.
const stallAfter = 30 * time.Second

// Run logs, once, what each long wait comes down to, until ctx ends. A wait that
// is a link in a chain already logged is not logged again.
func Run(ctx context.Context, registry *waits.Registry, logger *slog.Logger) {
	type identity struct {
		waiter string
		since  time.Time
	}
	logged := map[identity]bool{}
	ticker := time.NewTicker(stallAfter / 6)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		list, still := registry.List(), map[identity]bool{}
		var chains []waits.Chain
		for _, w := range list {
			if id := (identity{w.Waiter, w.Since}); logged[id] {
				still[id] = true
			} else if time.Since(w.Since) >= stallAfter {
				chains = append(chains, waits.Follow(list, w))
			}
		}
		slices.SortStableFunc(chains, func(a, b waits.Chain) int { return len(b.Waits) - len(a.Waits) })
		for _, c := range chains {
			head := c.Waits[0]
			if still[identity{head.Waiter, head.Since}] {
				continue
			}
			for _, w := range c.Waits {
				still[identity{w.Waiter, w.Since}] = true
			}
			if age := time.Since(head.Since).Round(time.Second); c.Cycle {
				logger.Error("a cycle of waits cannot end by itself", "age", age, "chain", c.String())
			} else {
				logger.Warn("a wait is taking long", "age", age, "chain", c.String())
			}
		}
		logged = still
	}
}
