package database

import (
	"context"

	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
)

// Cluster is what the sessions of a node need of the others. They read for themselves, and
// leave to the leader all that takes a lock or changes something.
type Cluster interface {
	// Self returns the node's name, and a number that no other process of the cluster has had.
	Self() (name string, birth int64)
	// Confirm returns nil once the latest Version has all that had committed when it was called.
	// It soon fails if that cannot be had. Await goes on trying for as long as there is hope.
	Confirm(ctx context.Context) error
	Await(ctx context.Context, waiter string) error
	// Arbiter returns the leader's, for one transaction.
	Arbiter() Arbiter
	// Delegate has a node run an errand: the one of a name, or the leader if that is empty.
	Delegate(ctx context.Context, node string, e Errand, to Replies) (tag string, err error)
	// Nodes describes the members, by name.
	Nodes(ctx context.Context) []NodeStatus
	// Readings sums those of the nodes that answer.
	Readings(ctx context.Context) map[plan.RelationID]dataflow.Reading
	// Names lists them as last known, and asks nobody.
	Names() []string
	// SetDrained says whether a node is to own nothing, and waits until its vnodes have moved.
	SetDrained(ctx context.Context, waiter, node string, drained bool) error
}

// ErrNotLeading ends what a node was doing as the leader, and refuses more.
var ErrNotLeading = sqlerr.New(sqlerr.AdminShutdown, "the leader is changing")

// Errand is a part of a session's work that is done on another node. It has SQL, a View to scan,
// or the temporary schema to Sweep.
type Errand struct {
	// Session, User, Temporary and Settings are the session's.
	Session, User, Temporary string
	Settings                 map[string]string

	SQL    string        `json:",omitempty"`
	Params []types.Value `json:",omitempty"`
	View   string        `json:",omitempty"`
	Sweep  bool          `json:",omitempty"`
	// Contents are the rows of a CREATE TABLE AS, which the session has read itself.
	Contents dataflow.Staged `json:"-"`
}

// Replies takes what an errand has to say before it ends. Rows is lent batches of the given Types.
type Replies struct {
	Notice func(sqlerr.Notice)
	Types  []types.Type
	Rows   func(*batch.Batch) error
}

// NodeStatus is a row of weir.nodes.
type NodeStatus struct {
	Name, Address, State string
	Incarnation          int64
	Leader               bool
	Vnodes               storage.Vnodes
	// Epoch is the last that the node shows.
	Epoch int64
	// Fetched counts the bytes of ToFetch that it has, while it gets vnodes from the store.
	Fetched, ToFetch int64
	Detail           string
}

// Register makes the database a member of a cluster. It follows OpenMember.
func (db *DB) Register(c Cluster) { db.cluster = c }

// Cluster returns nil for a server that is in none.
func (db *DB) Cluster() Cluster { return db.cluster }
