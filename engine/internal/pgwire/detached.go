package pgwire

import (
	"context"
	"io"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Detached is the Client of a session that has no connection. It takes the notices.
type Detached func(sqlerr.Notice)

func errDetached(command string) error {
	return sqlerr.Unsupported("%s without a connection", command).WithHint("Connect a PostgreSQL client to Serve.")
}

// Notice implements Client, as do the methods that follow.
func (d Detached) Notice(n sqlerr.Notice) { d(n) }

func (Detached) ProcessID() uint32              { return 0 }
func (Detached) ParameterStatus(string, string) {}
func (Detached) Portals() int                   { return 0 }
func (Detached) ClosePortals(int)               {}

func (Detached) Prepare(string, string, Statement, []types.Type, []types.Field) error {
	return errDetached("PREPARE")
}

func (Detached) Prepared(string) (Statement, []types.Type, error) {
	return nil, nil, errDetached("EXECUTE")
}

func (Detached) CopyIn(context.Context, bool, int) (io.ReadCloser, error) {
	return nil, errDetached("COPY")
}

func (Detached) CopyOut(bool, int) (io.WriteCloser, error) { return nil, errDetached("COPY") }

func (Detached) Deallocate(name string) error {
	if name == "" {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidSQLStatementName, "prepared statement %q does not exist", name)
}
