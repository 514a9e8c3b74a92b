package query

import (
	"context"
	"errors"
	"time"

	"github.com/weirdb/weir/barrier/waits"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

const (
	// freeBytes is how much may pass through a query's sorts, joins and groupings
	// before it needs a place, so that small queries never queue behind large ones.
	freeBytes = 32 << 10
	// placeBytes is what a place stands for: full batches, iterators, and the writer of a
	// spill. The rows that a query keeps count as segments and caches, like a view's.
	placeBytes = 1 << 20
)

// Admission bounds how many large queries run at once. It is safe for concurrent use.
type Admission struct {
	budget *budget.Budget
	places *waits.Semaphore
}

// NewAdmission returns as many places as the Queries pool pays for.
func NewAdmission(b *budget.Budget, r *waits.Registry) *Admission {
	return &Admission{b, waits.NewSemaphore(r, "memory for a large query", int(max(b.Limit(budget.Queries)/placeBytes, 1)))}
}

// Applicant is one session's standing with an Admission.
type Applicant struct {
	*Admission
	Name string
	// held counts the places of its suspended portals.
	held int
}

// admit waits for a place. An applicant that has one does not wait for another, since
// it might wait for itself.
func (a *Applicant) admit(ctx context.Context, timeout time.Duration) (leave func(), err error) {
	if a.held > 0 {
		timeout = time.Nanosecond
	}
	release, err := a.places.Acquire(ctx, a.Name, timeout)
	switch _, expired := errors.AsType[*waits.TimeoutError](err); {
	case expired && a.held > 0:
		return nil, sqlerr.New(sqlerr.OutOfMemory, "out of memory for another large query on this connection").
			WithHint("Read or close its open portals first, or raise --memory.")
	case expired:
		return nil, sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout: %v", err)
	case err != nil:
		return nil, err
	}
	a.held++
	account := a.budget.Open(budget.Queries, a.Name)
	account.Set(placeBytes)
	return func() { account.Close(); a.held--; release() }, nil
}

// keepsRows reports whether the state of n grows with its input.
func keepsRows(n *plan.Node) bool {
	switch op := n.Op.(type) {
	case *plan.Aggregate:
		return len(op.Group) > 0
	case *plan.Scan, *plan.SourceScan, *plan.SystemScan, *plan.LastRound, *plan.Values, *plan.Project, *plan.Filter, *plan.DynamicFilter, *plan.Unnest, *plan.Union, *plan.Limit:
		return false
	}
	return true
}

// diagnoses reports whether a plan reads system views and no relation. Such a query
// needs no place, for it is how one finds out who holds them.
func diagnoses(root *plan.Node) bool {
	var system, stored bool
	root.Walk(func(n *plan.Node) {
		switch n.Op.(type) {
		case *plan.SystemScan:
			system = true
		case *plan.Scan, *plan.SourceScan:
			stored = true
		}
	})
	return system && !stored
}
