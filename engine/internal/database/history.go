package database

import (
	"slices"
	"sync"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/storage"
)

// keptEpochs is how many commits Epochs remembers.
const keptEpochs = 1000

// EpochSummary describes an epoch that wrote something.
type EpochSummary struct {
	Epoch barrier.Epoch
	// The barrier entered the graph at Ended. Its commit ran from Sealed to Durable.
	Ended, Sealed, Durable time.Time
	storage.Committed
}

// history is what the driver has done lately and is doing now, for people.
type history struct {
	mu      sync.Mutex
	epochs  []EpochSummary
	failure error
}

func (h *history) add(e EpochSummary) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.epochs = append(h.epochs[max(0, len(h.epochs)+1-keptEpochs):], e)
}

func (h *history) setFailure(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failure = err
}

// Failure returns why nothing can commit at present, or nil.
func (db *DB) Failure() error {
	if err := db.Store.Trouble(); err != nil {
		return err
	}
	db.history.mu.Lock()
	defer db.history.mu.Unlock()
	return db.history.failure
}

// holdup says what the next commit waits for.
func (db *DB) holdup() []string {
	if err := db.Failure(); err != nil {
		return []string{"recovery from: " + err.Error()}
	}
	return []string{committerName}
}

// Epochs returns the latest commits of this process, the oldest first.
func (db *DB) Epochs() []EpochSummary {
	db.history.mu.Lock()
	defer db.history.mu.Unlock()
	return slices.Clone(db.history.epochs)
}
