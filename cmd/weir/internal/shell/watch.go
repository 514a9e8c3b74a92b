package shell

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// changeColumns is how many columns a subscription cursor adds: op, rw_timestamp and epoch.
const changeColumns = 3

// Watch prints the rows of a relation, whose name is written as in SQL, and then each
// change as it commits, until ctx ends.
func (s *Shell) Watch(ctx context.Context, name string) error {
	// The extended protocol takes one statement only, whatever the name holds.
	_, err := s.conn.ExecParams(ctx, "DECLARE watch SUBSCRIPTION CURSOR FOR "+name+" FULL", nil, nil, nil, nil).Close()
	var rows printer
	for wait := ""; err == nil; wait = " WITH (timeout = '1 minute')" {
		result := s.conn.ExecParams(ctx, "FETCH 10000 FROM watch"+wait, nil, nil, nil, nil)
		if fields := result.FieldDescriptions(); rows == nil && len(fields) > 0 {
			own := len(fields) - changeColumns
			var sign pgconn.FieldDescription
			if cmp.Or(s.Format, Table) != Table {
				sign.Name = "op"
			}
			rows = s.Format.printer(s.out, append([]pgconn.FieldDescription{fields[own+2], sign}, fields[:own]...))
		}
		for result.NextRow() {
			values := result.Values()
			own, sign := len(values)-changeColumns, "+"
			if strings.HasSuffix(string(values[own]), "Delete") {
				sign = "-"
			}
			rows.add(append([][]byte{values[own+2], []byte(sign)}, values[:own]...))
		}
		if _, err = result.Close(); err == nil {
			rows.printPage()
			err = s.out.Flush()
		}
	}
	if ctx.Err() != nil {
		return nil
	} else if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		failure.Position = 0 // it is in no text of the user's
		return s.fail(failure)
	}
	return err
}
