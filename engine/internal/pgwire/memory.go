package pgwire

import (
	"sync"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

const (
	// memoryOwner is the name under which weir.memory shows all connections.
	memoryOwner = "connections"
	// ownBytes is what a connection may take whatever the others hold.
	ownBytes = 8 << 10
	// maxMessageBytes bounds a message however much memory there is.
	maxMessageBytes = 64 << 20
)

// memory is what all connections hold, in fifths of the Connections pool: one for
// chunks, which only make output faster, and three to share for messages, wide
// rows and prepared objects. The largest message is one fifth, since it exists as
// read, as decoded and as kept.
//
// Nobody waits for any of it, because a client that does not read could make that
// wait endless.
type memory struct {
	account      *budget.Account
	messageBytes int
	sharedBytes  int
	chunks       sync.Pool // of *chunk

	mu         sync.Mutex
	shared     int
	freeChunks int
}

// chunk is an output buffer, with room for a row that begins just short of chunkBytes.
type chunk [2 * chunkBytes]byte

func newMemory(b *budget.Budget) *memory {
	fifth := int(b.Limit(budget.Connections) / 5)
	return &memory{
		account:      b.Open(budget.Connections, memoryOwner),
		messageBytes: min(fifth, maxMessageBytes),
		sharedBytes:  3 * fifth,
		chunks:       sync.Pool{New: func() any { return new(chunk) }},
		freeChunks:   fifth / len(chunk{}),
	}
}

// borrowChunk returns nil if all are lent.
func (m *memory) borrowChunk() *chunk {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.freeChunks == 0 {
		return nil
	}
	m.freeChunks--
	m.account.Add(int64(len(chunk{})))
	return m.chunks.Get().(*chunk)
}

func (m *memory) returnChunk(c *chunk) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.freeChunks++
	m.account.Add(-int64(len(c)))
	m.chunks.Put(c)
}

// tab is what one connection has taken. It is safe for concurrent use.
type tab struct {
	*memory
	held int // guarded by memory.mu
}

// take records n more bytes for what, or refuses them.
func (t *tab) take(n int, what string) error {
	if t.add(n) {
		return nil
	}
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory for %s", what).
		WithDetail("It needs %d bytes. Connections share %d for large messages, wide rows and prepared statements.", n, t.sharedBytes).
		WithHint("Try again, release prepared statements with DEALLOCATE, or raise --memory.")
}

func (t *tab) give(n int) { t.add(-n) }

func (t *tab) add(n int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	more := max(t.held+n, ownBytes) - max(t.held, ownBytes)
	if t.shared+more > t.sharedBytes {
		return false
	}
	t.held, t.shared = t.held+n, t.shared+more
	t.account.Add(int64(n))
	return true
}
