// Package pgwire serves a Backend over version 3.0 of the PostgreSQL protocol.
// It is not part of weir's public API.
//
// Each connection has one goroutine, which makes every call to its Session and
// to the Statements and Results that come from it.
package pgwire

import (
	"context"
	"io"
	"time"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// Backend is the database behind the protocol.
type Backend interface {
	// Connect opens a session, or refuses the client with an error. The settings
	// are the client's other start-up parameters, with those of "options"
	// (-c name=value) among them. Their names are in lower case. The database is
	// empty if the client named none.
	Connect(user, database string, settings map[string]string, client Client) (Session, error)
}

// Client is a session's way back to its connection. It may be called only on
// the connection's goroutine, from Connect onwards.
type Client interface {
	// ProcessID returns the number by which the client cancels its statements.
	ProcessID() uint32
	// Notice sends a notice ahead of the statement's outcome.
	Notice(sqlerr.Notice)
	// ParameterStatus reports the value of a setting that drivers track, such as
	// server_version.
	ParameterStatus(name, value string)
	// Deallocate forgets a prepared statement, and fails if there is none of that
	// name. The empty name stands for all of them.
	Deallocate(name string) error
	// Prepare keeps a statement under a name, as a Parse message does. Its parameters
	// and its fields are as Describe gives them, and it must hold no more than its text, sql.
	Prepare(name, sql string, s Statement, params []types.Type, fields []types.Field) error
	// Prepared returns the statement of a name, and the types of its parameters.
	Prepared(name string) (Statement, []types.Type, error)
	// Portals counts those that have been bound so far.
	Portals() int
	// ClosePortals closes all that were bound after the first n, even one that is running.
	ClosePortals(n int)
	// CopyIn asks for the data of a COPY, from within Execute. Reads fail once ctx has
	// ended. The reader must be closed before Execute returns, read to its end or not.
	CopyIn(ctx context.Context, binary bool, columns int) (io.ReadCloser, error)
	// CopyOut announces the data of a COPY, from within Execute. Each Write is one row,
	// and Close says that there was no error.
	CopyOut(binary bool, columns int) (io.WriteCloser, error)
}

// Status is a session's place in a transaction, as ReadyForQuery reports it.
type Status byte

// The values of Status.
const (
	Idle          Status = 'I'
	InTransaction Status = 'T'
	Failed        Status = 'E'
)

// ErrFailed refuses a statement in a transaction that has failed.
var ErrFailed = sqlerr.New(sqlerr.InFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")

// Session is the state of one connection.
type Session interface {
	// Parse splits sql into its statements, of which there may be none. The
	// offset of any error that they return later counts from the start of sql.
	Parse(sql string) ([]Statement, error)
	// Zone returns the time zone in which the client reads and writes text.
	Zone() datetime.Zone
	// Status says whether a transaction is open. If so, it is for the session to close the portals.
	Status() Status
	// Fail hears of each error that the client is sent, wherever it arose.
	Fail()
	// StatementTimeout, if not 0, bounds the work for one statement, or for one Parse or Execute message.
	StatementTimeout() time.Duration
	// Patience, if not 0, is how long the client may now keep a read or a write waiting.
	Patience() time.Duration
	// Cursor returns the columns of a cursor that SQL has declared, or nil.
	Cursor(name string) []types.Field
	// Close is called last, after every Result has been closed.
	Close()
}

// Statement is a parsed statement. It may be run any number of times.
type Statement interface {
	// Describe returns the types of the parameters and the columns of the result,
	// which are nil if the statement returns no rows. The declared types are the
	// client's: there may be too few of them, and some may be Unknown.
	Describe(ctx context.Context, declared []types.Type) (params []types.Type, fields []types.Field, err error)
	// Execute starts the statement. Each parameter has the type that the client
	// declared, else the one that Describe returned, else text. A simple query has
	// no parameters, and is not described first. The context lives until the Result
	// is closed. It ends sooner if the client cancels the statement or hangs up,
	// and when the server stops. If the columns are no longer those that Describe returned,
	// it fails with ErrResultChanged rather than have an effect, since drivers try again.
	Execute(ctx context.Context, params []types.Value) (Result, error)
	// Shed says that the statement, the only one of its text, is being kept for later. From then on
	// it must hold no more than that text, which is what the connection is charged for.
	Shed()
}

// Committed is the Result of a write that has taken effect before its rows are sent. It is
// too late to cancel it, and an error in sending them must not pass for its failure.
type Committed struct{ Result }

// Result is the outcome of a statement. A session can have several open at once,
// when its client fetches rows a few at a time.
type Result interface {
	// Fields returns the columns, or nil if the statement returns no rows.
	Fields() []types.Field
	// Next returns more rows, or nil at the end. The batch is lent until the next
	// call, and its columns beyond Fields are not sent.
	Next() (*batch.Batch, error)
	// Tag returns the command tag, such as "INSERT 0 3", however many rows have
	// been read. The number of rows sent is added to a bare "SELECT".
	Tag() string
	// Close is called exactly once, whether or not the rows were all read.
	Close()
}
