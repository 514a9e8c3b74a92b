package console

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// fetchChanges gives up after a while, so that a proxy sees a quiet stream move.
const fetchChanges = "FETCH 4096 FROM changes WITH (timeout = '10s')"

// changesRequest names a table, a materialized view or a subscription. The names are not SQL.
type changesRequest struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
	// Full asks for the present rows first.
	Full bool `json:"full"`
}

func (r changesRequest) check() error {
	if r.Name == "" || strings.Contains(r.Schema+r.Name, "\x00") {
		return sqlerr.New(sqlerr.InvalidName, "the request must have the name of a relation")
	}
	return nil
}

// followChanges sends the columns of a subscription cursor, and then its rows until the client
// hangs up. A fetch that finds none sends an empty line.
func followChanges(ctx context.Context, session pgwire.Session, r changesRequest, out *stream) error {
	declare := fmt.Sprintf("DECLARE changes SUBSCRIPTION CURSOR FOR %s.%s", parser.Quote(cmp.Or(r.Schema, "public")), parser.Quote(r.Name))
	if r.Full {
		declare += " FULL"
	}
	statements, err := session.Parse(declare + "; " + fetchChanges)
	if err != nil {
		return err
	}
	declared, err := statements[0].Execute(ctx, nil)
	if err != nil {
		return err
	}
	declared.Close()
	out.columns(session.Cursor("changes"))
	for err == nil {
		err = cmp.Or(sendChanges(ctx, session, statements[1], out), context.Cause(ctx), out.err)
	}
	return err
}

func sendChanges(ctx context.Context, session pgwire.Session, fetch pgwire.Statement, out *stream) error {
	result, err := fetch.Execute(ctx, nil)
	if err != nil {
		return err
	}
	defer result.Close()
	sent, _, err := sendRows(session, result, math.MaxInt, math.MaxInt, out)
	if sent == 0 && err == nil {
		out.write([]byte("\n"), true)
	}
	return err
}
