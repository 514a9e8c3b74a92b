package stmt

import (
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// Rebuild computes relations anew from the plans that they have, one after another.
type Rebuild struct {
	Tag       string
	Relations []*catalog.Relation
}

// Cancel ends the rebuilds of a relation.
type Cancel struct{ Relation *catalog.Relation }

// Wait waits for the relations that are being built.
type Wait struct{}

// Resume restarts the connector of a source or a table.
type Resume struct {
	Relation *catalog.Relation
	Mode     parser.ResumeMode
	// Timestamp is in µs since 1970 UTC, for parser.ResumeAtTimestamp.
	Timestamp int64
	// Offsets is by partition, for parser.ResumeAtOffsets.
	Offsets map[int32]int64
}

// Revive runs a suspended relation again.
type Revive struct{ Relation *catalog.Relation }

// Pause stops the sources, the sinks and the clock, or with Resume starts them.
type Pause struct{ Resume bool }

// Reconnect gives new values to some options of a connector or a sink.
type Reconnect struct {
	Relation    *catalog.Relation
	Options     map[string]string
	Credentials map[string]catalog.Credential
	// Written is for ddl.WithOptions.
	Written []parser.Option
	// MaxBacklog is that of a sink, if it is among them.
	MaxBacklog int64
}

// Steer acts on the connector of a source or a table.
type Steer struct {
	Relation *catalog.Relation
	Action   parser.Steering
}

// TakeOver lets a sink write to its destination, whoever has done so last.
type TakeOver struct{ Sink *catalog.Relation }

// Backup copies the last commit to a location, and returns a row that describes it.
type Backup struct{ To string }

// Drain moves the vnodes off a node, or with Resume lets it have some again.
type Drain struct {
	Node   string
	Resume bool
}

// PauseBackups turns the backup schedule off, or with Resume on.
type PauseBackups struct{ Resume bool }

// Flush waits for a commit or, with Sources, for all that Kafka holds now. With Sinks it
// waits until that commit has been delivered.
type Flush struct{ Sources, Sinks bool }

// Needless is a statement for PostgreSQL's upkeep, of which weir needs none.
type Needless struct{ Tag string }

func (*Rebuild) statement()      {}
func (*Cancel) statement()       {}
func (*Wait) statement()         {}
func (*Resume) statement()       {}
func (*Revive) statement()       {}
func (*Pause) statement()        {}
func (*Reconnect) statement()    {}
func (*Steer) statement()        {}
func (*TakeOver) statement()     {}
func (*Backup) statement()       {}
func (*PauseBackups) statement() {}
func (*Drain) statement()        {}
func (*Flush) statement()        {}
func (*Needless) statement()     {}
