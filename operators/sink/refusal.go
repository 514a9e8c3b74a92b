package sink

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// A row is shown with so many characters of each value, until it has about so many bytes.
	shownValue = 64
	shownRow   = 1000
	wayOut     = "Nothing after it is sent. Make the destination take the row; or correct the row and run ALTER SINK ... RESYNC; " +
		"or create the sink again with a query that converts the value or leaves the row out"
)

// Refusal says that a destination, or its format, does not take one of the rows. Unlike an
// outage it will not pass by itself, and correcting the row upstream only queues another
// change behind it.
type Refusal struct {
	Cause error
	// Tried is when the attempt began that met it.
	Tried time.Time
}

func (r *Refusal) Error() string { return fmt.Sprintf("%v. %s", r.Cause, wayOut) }
func (r *Refusal) Unwrap() error { return r.Cause }

// refusing returns an error of Write or Commit as a Refusal, if its SQLSTATE blames the data.
func refusing(err error, tried time.Time) error {
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		const dataException, constraintViolation = "22", "23"
		code := string(known.Code)
		if strings.HasPrefix(code, dataException) || strings.HasPrefix(code, constraintViolation) || known.Code == sqlerr.ProgramLimitExceeded {
			return &Refusal{Cause: err, Tried: tried}
		}
	}
	return err
}

// InRow adds to an error of encoding the row that it is about, so that a person can find that.
func InRow(err error, columns []catalog.Column, b *batch.Batch, row int) error {
	var shown []byte
	for i, c := range columns {
		if i > 0 {
			shown = append(shown, ", "...)
		}
		if len(shown) > shownRow {
			shown = append(shown, "..."...)
			break
		}
		text := "NULL"
		if value := b.Columns[i].Element(row); !value.Null {
			whole := c.Type.AppendText(nil, value.Raw)
			if text = fmt.Sprintf("%.*s", shownValue, whole); len(text) < len(whole) {
				text += "..."
			}
		}
		shown = fmt.Appendf(shown, "%s = %s", c.Name, text)
	}
	return sqlerr.New(sqlerr.DataException, "%v, in the row (%s)", err, shown)
}
