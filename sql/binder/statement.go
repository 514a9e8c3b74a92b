package binder

import (
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Statement is a pointer to one of the structs below: plain data that is ready to run.
type Statement interface{ statement() }

// Query returns the first len(Fields) columns of its plan.
type Query struct {
	Plan   *plan.Node
	Fields []types.Field
	// Sets are its calls of set_config, to be made first.
	Sets []Set
}

// Verb is a way to change a table, as the command tag names it.
type Verb string

// The verbs of a Write.
const (
	Insert Verb = "INSERT"
	Update Verb = "UPDATE"
	Delete Verb = "DELETE"
)

// Write changes a table by the rows of a query plan, which start with:
//
//	Insert  all columns of the new row, with NULL for a row id
//	Delete  all columns of the old row
//	Update  all columns of the old row, then all of the new
//
// Those of Returning come next, and further columns mean nothing. NOT NULL is left
// to the caller to check.
type Write struct {
	Verb      Verb
	Table     *catalog.Relation
	Plan      *plan.Node
	Returning []types.Field
}

// Width returns the number of columns that come before those of Returning.
func (w *Write) Width() int {
	if w.Verb == Update {
		return 2 * len(w.Table.Columns)
	}
	return len(w.Table.Columns)
}

// Fields returns the columns of a Query or of a Write's RETURNING, and otherwise nil.
func Fields(s Statement) []types.Field {
	switch s := s.(type) {
	case *Query:
		return s.Fields
	case *Write:
		return s.Returning
	}
	return nil
}

// Plan returns the plan that a statement runs at once, or nil.
func Plan(s Statement) *plan.Node {
	switch s := s.(type) {
	case *Query:
		return s.Plan
	case *Write:
		return s.Plan
	case *CreateFilled:
		return s.Rows
	case *Declare:
		return s.Query.Plan
	case *Copy:
		if s.In != nil {
			return s.In.Plan
		}
		return Plan(s.Out)
	}
	return nil
}

// Create adds a relation, which lacks only its ids and Connector.Start.
// Whether the name is free is left to the caller to check.
type Create struct {
	Relation    *catalog.Relation
	IfNotExists bool
	// Replaces, if set, is the view whose place it takes. Alter is set if the statement is an ALTER.
	Replaces *catalog.Relation
	Alter    bool
}

// Drop removes relations, each listed once. IF EXISTS may leave none.
// Dependants are left to the caller to find.
type Drop struct {
	Kind      catalog.Kind
	Relations []*catalog.Relation
	Cascade   bool
}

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
	// Written is for parser.WithOptions.
	Written []parser.Option
	// MaxBacklog is that of a sink, if it is among them.
	MaxBacklog int64
}

// Steer acts on the connector of a source or a table.
type Steer struct {
	Relation *catalog.Relation
	Action   parser.Steering
}

// Backup copies the last commit to a location, and returns a row that describes it.
type Backup struct{ To string }

// PauseBackups turns the backup schedule off, or with Resume on.
type PauseBackups struct{ Resume bool }

// Flush waits for a commit or, with Sources, for all that Kafka holds now. With Sinks it
// waits until that commit has been delivered.
type Flush struct{ Sources, Sinks bool }

// Set changes a setting. Names of settings are in lower case, and a list of
// values is joined by ", ". A Local one lasts until the transaction ends.
type Set struct {
	Name, Value string
	Local       bool
}

// Reset restores a setting's default, or every setting's if Name is empty.
type Reset struct {
	Name  string
	Local bool
}

// ShowSetting returns a setting, or every setting if Name is empty.
type ShowSetting struct{ Name string }

// ShowColumns lists a relation's columns.
type ShowColumns struct{ Relation *catalog.Relation }

// ShowCreate returns the statement that created a relation.
type ShowCreate struct{ Relation *catalog.Relation }

// Explain returns a plan as text.
type Explain struct{ Lines []string }

// Discard is DISCARD ALL.
type Discard struct{}

// Needless is a statement for PostgreSQL's upkeep, of which weir needs none.
type Needless struct{ Tag string }

// Deallocate forgets a prepared statement, or all of them if Name is empty.
type Deallocate struct{ Name string }

func (*Query) statement()        {}
func (*Write) statement()        {}
func (*Create) statement()       {}
func (*Drop) statement()         {}
func (*Resume) statement()       {}
func (*Revive) statement()       {}
func (*Pause) statement()        {}
func (*Reconnect) statement()    {}
func (*Steer) statement()        {}
func (*Backup) statement()       {}
func (*PauseBackups) statement() {}
func (*Flush) statement()        {}
func (*Set) statement()          {}
func (*Reset) statement()        {}
func (*ShowSetting) statement()  {}
func (*ShowColumns) statement()  {}
func (*ShowCreate) statement()   {}
func (*Explain) statement()      {}
func (*Discard) statement()      {}
func (*Needless) statement()     {}
func (*Deallocate) statement()   {}
