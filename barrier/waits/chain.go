package waits

import (
	"fmt"
	"slices"
	"strings"
)

// Chain is a series of waits, each for the waiter of the next.
type Chain struct {
	Waits []Wait
	// End is whom the last one waits for: somebody who is not waiting, or in a
	// cycle one of the waiters.
	End   string
	Cycle bool
}

// Follow returns the chain that starts at one of the listed waits. Where a wait has
// several holders it prefers one that leads into a cycle, and then the longest chain.
func Follow(list []Wait, from Wait) Chain {
	byWaiter := map[string][]Wait{}
	for _, w := range list {
		byWaiter[w.Waiter] = append(byWaiter[w.Waiter], w)
	}
	explored := map[string]bool{}
	var follow func(path []Wait) Chain
	follow = func(path []Wait) Chain {
		longest := Chain{Waits: path}
		for i, holder := range path[len(path)-1].Holders() {
			if slices.ContainsFunc(path, func(w Wait) bool { return w.Waiter == holder }) {
				return Chain{Waits: path, End: holder, Cycle: true}
			}
			if i == 0 {
				longest.End = holder
			}
			if explored[holder] {
				continue
			}
			explored[holder] = true
			for _, next := range byWaiter[holder] {
				if c := follow(append(slices.Clip(path), next)); c.Cycle {
					return c
				} else if len(c.Waits) > len(longest.Waits) {
					longest = c
				}
			}
		}
		return longest
	}
	return follow([]Wait{from})
}

// DeadlockError ends a wait that was part of a cycle.
type DeadlockError struct{ Chain Chain }

func (e *DeadlockError) Error() string { return "deadlock: " + e.Chain.String() }

// breakCycle ends w with a DeadlockError if it leads, by way of others, back to its waiter.
func (r *Registry) breakCycle(w *Wait) error {
	r.breaking.Lock()
	defer r.breaking.Unlock()
	c := Follow(r.List(), *w)
	if !c.Cycle || c.End != w.Waiter || len(c.Waits) == 1 {
		return nil
	}
	r.End(w)
	return &DeadlockError{c}
}

func (c Chain) String() string {
	var text strings.Builder
	for _, w := range c.Waits {
		fmt.Fprintf(&text, "%s (%s: %s) → ", w.Waiter, w.Kind, w.Object)
	}
	return text.String() + c.End
}
