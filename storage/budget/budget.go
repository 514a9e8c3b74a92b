// Package budget divides the process's memory among its consumers.
// It is not part of weir's public API.
//
// The dataflow never waits for memory. A consumer that is refused frees its own: a segment
// spills, a cache evicts, a reader fetches less. Each pool has a fixed share,
// so that caches, which grow to fill whatever they may, never starve writers.
package budget

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// Pool is a class of consumers that share one limit.
type Pool int

// The pools.
const (
	Store       Pool = iota // Pebble's block cache and memtables, outside Go's heap
	Segments                // changes that are not yet committed
	Caches                  // operators' copies of committed state
	Flight                  // batches in exchanges, and fetched records
	Queries                 // the working memory of large queries
	Connections             // messages, prepared statements and output
	pools
)

// shares gives each pool's percentage of the total. The rest is for the code,
// stacks, compactions, and the garbage that the collector has yet to find.
var shares = [pools]int64{Store: 16, Segments: 15, Caches: 14, Flight: 8, Queries: 3, Connections: 6}

func (p Pool) String() string {
	return [...]string{"store", "segments", "caches", "flight", "queries", "connections"}[p]
}

// Pools lists them all.
func Pools() []Pool { return []Pool{Store, Segments, Caches, Flight, Queries, Connections} }

// Budget is the memory of one process. It is safe for concurrent use.
type Budget struct {
	total int64
	cold  atomic.Bool
	used  [pools]atomic.Int64
	open  [pools]atomic.Int64 // accounts

	mu       sync.Mutex
	accounts map[*Account]struct{}
}

// New returns a budget of total bytes.
func New(total int64) *Budget {
	return &Budget{total: total, accounts: map[*Account]struct{}{}}
}

// KeepNoCaches makes Keep refuse every cache, so that tests take the paths of a
// state far larger than memory.
func (b *Budget) KeepNoCaches() { b.cold.Store(true) }

// executable is what the pages of the program and its libraries take. The kernel may map
// them all, whether or not their code ever runs.
const executable = 70 << 20

// Limit returns a pool's share in bytes. The pools that fill whatever they are given
// share only what the executable leaves, which matters in a small budget.
func (b *Budget) Limit(p Pool) int64 {
	total := b.total
	if p <= Caches && total >= leastTotal {
		total -= executable
	}
	return total / 100 * shares[p]
}

// Total returns the bytes that the whole process may take.
func (b *Budget) Total() int64 { return b.total }

// Used returns the bytes that a pool's accounts hold.
func (b *Budget) Used(p Pool) int64 { return b.used[p].Load() }

// HeapLimit returns the soft limit for Go's runtime: the total, less the pages of
// the executable and the pool that the runtime cannot see. That counts twice, for
// blocks of many sizes and lifetimes leave gaps in C's heap.
func (b *Budget) HeapLimit() int64 { return b.total - 2*b.Limit(Store) - executable }

// Rows are copied whole, by every operator and exchange on their way and into Pebble's
// blocks, so that one is in memory some thirty times. These bound a row as a share of
// the total, which counts as at least leastTotal.
const (
	leastTotal = 256 << 20
	// A stored row has room for two written ones: a key and its value, or a joined pair.
	writtenShare = 128
	storedShare  = 56
)

// MaxWrittenRow returns the most bytes that a statement may write as one row.
func (b *Budget) MaxWrittenRow() int { return int(max(b.total, leastTotal) / writtenShare) }

// MaxStoredRow returns the most bytes that a key and its value may take in any state.
func (b *Budget) MaxStoredRow() int { return int(max(b.total, leastTotal) / storedShare) }

// Open starts an account for one consumer. The owner is what operators see in
// weir.memory, usually a relation's name.
func (b *Budget) Open(p Pool, owner string) *Account {
	a := &Account{budget: b, pool: p, owner: owner}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accounts[a] = struct{}{}
	b.open[p].Add(1)
	return a
}

// Usage is what one owner holds in one pool.
type Usage struct {
	Pool  Pool
	Owner string
	Bytes int64
}

// Usage lists the open accounts, summed by pool and owner.
func (b *Budget) Usage() []Usage {
	sums := map[Usage]int64{}
	b.mu.Lock()
	for a := range b.accounts {
		a.mu.Lock()
		sums[Usage{Pool: a.pool, Owner: a.owner}] += a.held
		a.mu.Unlock()
	}
	b.mu.Unlock()
	list := make([]Usage, 0, len(sums))
	for u, bytes := range sums {
		u.Bytes = bytes
		list = append(list, u)
	}
	slices.SortFunc(list, func(a, b Usage) int { return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Owner, b.Owner)) })
	return list
}

// Account is what one consumer holds. It is safe for concurrent use.
type Account struct {
	budget *Budget
	pool   Pool
	owner  string

	mu     sync.Mutex
	held   int64
	closed bool
}

// Add records n more bytes, or fewer if n is negative, and reports whether the
// pool is within its limit. The bytes are recorded either way, because they
// exist: on false the consumer must free what it can.
func (a *Account) Add(n int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.add(n)
}

func (a *Account) add(n int64) bool {
	if a.closed {
		n = 0
	}
	a.held += n
	return a.budget.used[a.pool].Add(n) <= a.budget.Limit(a.pool)
}

// Set is Add for a consumer that knows its size rather than the change in it.
func (a *Account) Set(n int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.add(n - a.held)
}

// Keep is Set for a consumer that can free its memory, and reports whether it may
// keep what it has. In a full pool that is so only for one well under an even
// share, so a consumer that is blocked with much in hand does not bring the
// others to a crawl, and a pool is overdrawn by about a quarter at most.
func (a *Account) Keep(n int64) bool {
	b := a.budget
	room := a.Set(n) || n <= b.Limit(a.pool)/(4*max(b.open[a.pool].Load(), 1))
	return room && (a.pool != Caches || !b.cold.Load())
}

// Close returns all that the account holds. Later changes are ignored, so the
// two ends of an exchange may share an account and stop in either order.
func (a *Account) Close() {
	a.mu.Lock()
	a.add(-a.held)
	a.closed = true
	a.mu.Unlock()
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	if _, open := a.budget.accounts[a]; open {
		delete(a.budget.accounts, a)
		a.budget.open[a.pool].Add(-1)
	}
}
