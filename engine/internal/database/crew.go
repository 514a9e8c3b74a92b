package database

import (
	"context"

	"github.com/weirdb/weir/engine/internal/backup"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/storage"
)

// Crew is the nodes that run the driver's epochs: this one alone, or those of a cluster.
type Crew interface {
	// Begin returns once every node has the last commit, which is the given one.
	Begin(ctx context.Context, committed metadata.State) (Shift, error)
	// Checkpoint holds the files of one committed epoch on every node.
	Checkpoint(ctx context.Context) (Cut, error)
	// Writer names the database at the destinations of its sinks.
	Writer() string
}

// Step is an epoch as a Crew sees it.
type Step struct {
	Before, After metadata.State
	Barrier       *dataflow.Barrier
	// Running is set if a graph takes part. It is the same for all steps of a Shift.
	Running bool
}

// Edits reports whether the step changes the catalog or a mode.
func (s Step) Edits() bool {
	return s.After.Catalog != s.Before.Catalog || s.After.Modes != s.Before.Modes
}

// Shift is one run of the dataflow, from a commit until the first failure or Stop. The driver
// calls its methods, except that the committer calls those from Sealed to Commit, for one step
// after the other.
type Shift interface {
	// Inject ends an epoch, and the first starts the graph. It never waits.
	Inject(Step) error
	// Tick moves now() on, in the graph and in what is visible, while no epoch is open.
	Tick(now int64)
	// Throttle stops the sources until the next barrier.
	Throttle()
	Activity() dataflow.Activity

	// Sealed is closed once the step can commit, and Unsealed names who is holding that up.
	Sealed(Step) <-chan struct{}
	Unsealed(Step) []string
	// Writes reports whether a sealed step has changed anything.
	Writes(Step) bool
	// Commit makes a sealed step durable, and then visible. An error means that it is
	// neither, unless it is an Unseen or an Undecided.
	Commit(Step) (storage.Committed, error)

	// Failed is closed at the first failure. Err then says what that was.
	Failed() <-chan struct{}
	Err() error
	// Stop ends the actors, and lets a Commit that is under way finish.
	Stop()
	// Close follows that, and discards all that came after the last commit.
	Close(committed metadata.State)
}

// Unseen is the failure of a step that is durable, and will be visible in the next Shift.
type Unseen struct{ Err error }

func (u Unseen) Error() string { return u.Err.Error() }
func (u Unseen) Unwrap() error { return u.Err }

// Undecided is the failure of a step that may have committed. The Crew ends the tenure.
type Undecided struct{ Err error }

func (u Undecided) Error() string { return u.Err.Error() }
func (u Undecided) Unwrap() error { return u.Err }

// Cut is a checkpoint on every node. It must be released.
type Cut interface {
	// Describe fills in the Epoch, the Files, the Bytes and the Stall.
	Describe(*BackupRun)
	// Copy stores each node's part. It goes by the Step and the Progress of how.
	Copy(ctx context.Context, w *backup.Writer, to backup.Location, how backup.Source) ([]backup.Part, error)
	Release()
}
