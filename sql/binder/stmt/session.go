package stmt

import (
	"time"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
)

// TransactionVerb is a step in a transaction, as the command tag names it.
type TransactionVerb string

// The verbs of a Transaction.
const (
	Begin     TransactionVerb = "BEGIN"
	Start     TransactionVerb = "START TRANSACTION"
	Commit    TransactionVerb = "COMMIT"
	Rollback  TransactionVerb = "ROLLBACK"
	Savepoint TransactionVerb = "SAVEPOINT"
	Release   TransactionVerb = "RELEASE"
	SetModes  TransactionVerb = "SET"
)

// Transaction is a statement that begins, marks, configures or ends one.
type Transaction struct {
	Verb TransactionVerb
	// Savepoint is set for SAVEPOINT, RELEASE and ROLLBACK TO.
	Savepoint string
	// Modes are the settings that ISOLATION LEVEL, READ ONLY and DEFERRABLE stand for.
	Modes []Set
	Chain bool
}

// Declare opens a cursor. With Hold it outlasts its transaction.
type Declare struct {
	Name  string
	Hold  bool
	Query *Query
}

// Fetch advances a cursor by Count rows or, if Absolute, to that row, counted from 1.
type Fetch struct {
	Name     string
	Count    int64
	Absolute bool
	// Last asks for the row that is reached and not for those on the way, and Move for none.
	Last, Move bool
	// Timeout is how long a subscription cursor that has no row waits for one.
	Timeout time.Duration
}

// CloseCursor closes a cursor, or all of them if Name is empty.
type CloseCursor struct{ Name string }

// Prepare names a statement. Its parameters are as declared, and may be too few.
type Prepare struct {
	Name      string
	Statement *parser.Statement
	Params    []types.Type
}

// Deallocate forgets a prepared statement, or all of them if Name is empty.
type Deallocate struct{ Name string }

// Subscribe opens a cursor on a subscription, unless it has to Create that first. Then it
// must be bound again.
type Subscribe struct {
	Create *Create

	Cursor       string
	Subscription *catalog.Relation
	Fields       []types.Field
	Since        parser.Since
	At           int64
	// Rows is the plan of the present rows, for parser.SinceFull.
	Rows *plan.Node
}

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

// Discard is DISCARD ALL.
type Discard struct{}

func (*Transaction) statement() {}
func (*Declare) statement()     {}
func (*Fetch) statement()       {}
func (*CloseCursor) statement() {}
func (*Prepare) statement()     {}
func (*Deallocate) statement()  {}
func (*Subscribe) statement()   {}
func (*Set) statement()         {}
func (*Reset) statement()       {}
func (*Discard) statement()     {}
