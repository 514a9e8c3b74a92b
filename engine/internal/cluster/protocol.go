package cluster

import (
	"cmp"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/engine/internal/metadata"
	"github.com/weirdb/weir/engine/internal/telemetry"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// protocol is the version of all that nodes say to each other. Those of a cluster have the same.
const protocol = 1

// A term is one call from the leader to each node that has a seat in it:
//
//	assignment ─▶     the node ends its last term, and brings its vnodes to the last commit
//	           ◀─ ready
//	show       ─▶     it shows that commit to its sessions
//	inject     ─▶     a barrier enters its actors; they seal, and it uploads what they wrote
//	           ◀─ prepared
//	                  when all have, the leader commits the epoch in etcd
//	apply      ─▶     it writes the epoch to its own disk, and shows it
//
// and so on from inject. Any failure ends the term for all, and the next starts from the last commit.
const termMethod wire.Method[assignment, report] = "term"

type assignment struct {
	Term  int64
	Seats []ledger.Seat
	// Self is the node's seat. Expected has the vnodes that it may soon be given besides.
	Self     int
	Expected storage.Vnodes
}

// position counts what a term has shown. A snapshot is named by the one at which it was taken.
type position struct{ Term, Step int64 }

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.Term, q.Term), cmp.Compare(p.Step, q.Step))
}

// order is from the leader. One of its first fields is set.
type order struct {
	Show     *state    `json:",omitempty"`
	Inject   *step     `json:",omitempty"`
	Apply    *decision `json:",omitempty"`
	Tick     *int64    `json:",omitempty"`
	Throttle bool      `json:",omitempty"`
	// Keep comes with Show and Apply, and has the snapshots that some node may yet read.
	Keep holding `json:",omitzero"`
}

// state is a metadata.State. Its catalog is that of the last, unless it has an Edition.
type state struct {
	metadata.Record
	Edition *metadata.Edition `json:",omitempty"`
	// original reaches the leader's own worker, since the driver and the statements that it
	// serves know a relation by its address.
	original *catalog.Catalog
}

// step is a database.Step, with the relations of its change given by id.
type step struct {
	state
	Running   bool
	Writes    []offered                      `json:",omitempty"`
	Backfills []plan.RelationID              `json:",omitempty"`
	Delivered map[plan.TableID]barrier.Epoch `json:",omitempty"`
	Trace     telemetry.Parent               `json:",omitempty"`

	Create, CaughtUp, Steered, Switched plan.RelationID   `json:",omitempty"`
	Drop                                []plan.RelationID `json:",omitempty"`
	Steering                            kafka.Order       `json:",omitzero"`
	Columns                             []int             `json:",omitempty"`
	MustOnlyGrow                        bool              `json:",omitempty"`
}

// notes has what one node's connectors have to tell.
type notes map[plan.RelationID]kafka.Note

// decision says that the oldest open epoch has committed.
type decision struct {
	// Wrote is set if it changed anything, on any node.
	Wrote bool
	// Notes is by seat.
	Notes []notes
}

// report is from a node. One of its fields is set, besides Holds.
type report struct {
	Ready    bool               `json:",omitempty"`
	Prepared *prepared          `json:",omitempty"`
	Activity *dataflow.Activity `json:",omitempty"`
	Failed   *failure           `json:",omitempty"`
	Holds    holding            `json:",omitzero"`
}

type prepared struct {
	Epoch   barrier.Epoch
	Segment ledger.Segment
	Written storage.Committed
	Notes   notes `json:",omitempty"`
}

// failure names a relation if that is to blame.
type failure struct {
	Relation plan.RelationID
	Err      *sqlerr.Error
}

// holding is the snapshots from a position on, and some earlier ones.
type holding struct {
	From    position
	Earlier []position `json:",omitempty"`
}

// lineMethod is a dataflow.Line, whose frames follow the question.
const lineMethod wire.Method[lineOpening, struct{}] = "line"

type lineOpening struct{ Term int64 }
