// Package stmt has the statements that the binder returns: plain data that is ready to
// run. It is not part of weir's public API.
package stmt

import (
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// Statement is a pointer to one of this package's structs.
type Statement interface{ statement() }

// Query returns the first len(Fields) columns of its plan.
type Query struct {
	Plan   *plan.Node
	Fields []types.Field
	// Sets are its calls of set_config, to be made first.
	Sets []Set
	// Lookup, if set, gives the same rows as the plan, and holds for other parameters too.
	Lookup *Lookup
}

// Lookup reads some columns of the row of a relation whose key is given by parameters.
type Lookup struct {
	Relation *catalog.Relation
	Columns  []int
	// Params has, from 0, the parameter that each column of the key equals.
	Params []int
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

// Truncate is a Delete of all rows for each of some tables, in the order in which to lock them.
type Truncate struct{ Writes []*Write }

// Copy moves rows between the client and the database. One of In and Out is set.
type Copy struct {
	// In inserts the rows of its plan's SystemScan, which are the client's.
	In *Write
	// Out is a Query, or a Write with RETURNING.
	Out Statement
	// Columns are those of the data.
	Columns []catalog.Column
	// Options is by name, in lower case, and is left to the caller to check.
	Options map[string]string
	// Forced has the columns that each of the FORCE options names.
	Forced map[string][]int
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

func (*Query) statement()    {}
func (*Write) statement()    {}
func (*Truncate) statement() {}
func (*Copy) statement()     {}
