package pgwire

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/sql/sqlerr"
)

// ErrResultChanged refuses a prepared statement whose columns are no longer the
// ones that the client was told. Drivers match on PostgreSQL's wording.
var ErrResultChanged = sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type").
	WithHint("A relation has changed since the statement was prepared. Prepare it again.")

var (
	errTimeout   = sqlerr.New(sqlerr.QueryCanceled, "canceling statement due to statement timeout")
	errAbandoned = sqlerr.New(sqlerr.IdleInTransactionTimeout, "terminating connection due to idle-in-transaction timeout").
			WithHint("The transaction was rolled back. The setting idle_in_transaction_session_timeout gives the limit.")
)

func violation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, format, args...)
}

func (c *conn) errorResponse(severity string, err error) *pgproto3.ErrorResponse {
	e := sqlerr.From(err)
	response := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(e.Code),
		Message: wireString(e.Message), Detail: wireString(e.Detail), Hint: wireString(e.Hint), Where: wireString(e.Context),
	}
	if e.Offset > 0 && c.sql != "" {
		response.Position = int32(utf8.RuneCountInString(c.sql[:min(e.Offset-1, len(c.sql))]) + 1)
	}
	if errors.Is(err, ErrResultChanged) {
		// This is the sign on which JDBC and asyncpg prepare again by themselves.
		response.Routine = "RevalidateCachedQuery"
	}
	return response
}

// Notice implements Client. It writes at once, since a notice often explains
// why a statement is about to take long.
func (c *conn) Notice(notice sqlerr.Notice) {
	severity, code := "NOTICE", "00000"
	if notice.Warning {
		severity, code = "WARNING", "01000"
	}
	c.send(&pgproto3.NoticeResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: code,
		Message: wireString(notice.Message), Hint: wireString(notice.Hint),
	})
	c.flush()
}

// ParameterStatus implements Client.
func (c *conn) ParameterStatus(name, value string) {
	c.send(&pgproto3.ParameterStatus{Name: name, Value: wireString(value)})
}

// wireString makes text that may quote any bytes safe to send: a NUL would end
// the field, and drivers fail on invalid UTF-8.
func wireString(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", `\0`), "\uFFFD")
}
