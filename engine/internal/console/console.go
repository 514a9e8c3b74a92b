// Package console serves the web console: its files, and the two routes by which it runs SQL.
// It is not part of weir's public API, though the routes are.
//
// The server knows nothing of the pages. They read schema weir in a session of the request's
// user, so what a user may see or do is decided in one place, by SQL's privileges.
package console

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/weirdb/weir/engine/internal/pgwire"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Together these bound the memory of requests, which no pool of the budget covers.
const (
	maxRequestBytes = 256 << 10
	maxSessions     = 64
)

// Connect opens a session for the user of a request. The session passes its notices to notify.
type Connect func(ctx context.Context, notify func(sqlerr.Notice)) (pgwire.Session, error)

type console struct {
	connect Connect
	// sessions has an element for each request that is being answered.
	sessions chan struct{}
}

// Mount adds the console's routes. The caller must authenticate their requests.
func Mount(mux *http.ServeMux, connect Connect) error {
	c := &console{connect: connect, sessions: make(chan struct{}, maxSessions)}
	mux.Handle("POST /api/sql", route(c, runSQL))
	mux.Handle("POST /api/changes", route(c, followChanges))
	return mountFiles(mux)
}

// request is the body of a POST.
type request interface{ check() error }

// route decodes a request, and has it answered in a session of its own. A client cancels by
// hanging up. Once there is a session the status is 200, and an error is the answer's last line.
func route[R request](c *console, answer func(context.Context, pgwire.Session, R, *stream) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out := newStream(w)
		select {
		case c.sessions <- struct{}{}:
			defer func() { <-c.sessions }()
		default:
			out.refuse(http.StatusServiceUnavailable, sqlerr.New(sqlerr.TooManyConnections, "too many requests at once: the limit is %d", maxSessions).
				WithHint("Each running statement and each live view is one."))
			return
		}
		var body R
		if status, err := decode(w, r, &body); err != nil {
			out.refuse(status, err)
			return
		}
		if err := body.check(); err != nil {
			out.refuse(http.StatusBadRequest, err)
			return
		}
		session, err := c.connect(r.Context(), out.notice)
		if err != nil {
			out.refuse(http.StatusForbidden, err)
			return
		}
		defer session.Close()
		if err := answer(r.Context(), session, body, out); err != nil {
			out.fail(err)
		}
	}
}

// decode reads the whole body, for only then does the server notice a client that hangs up.
func decode(w http.ResponseWriter, r *http.Request, into any) (status int, _ error) {
	// A page of another origin cannot send this type without asking first.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return http.StatusUnsupportedMediaType, sqlerr.New(sqlerr.ProtocolViolation, "the request's Content-Type must be application/json")
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return http.StatusOK, nil
		} else if err == nil {
			err = errors.New("more follows the object")
		}
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, sqlerr.New(sqlerr.ProgramLimitExceeded, "the request is larger than %d KiB", maxRequestBytes>>10).
			WithHint("Send it with a PostgreSQL client.")
	}
	return http.StatusBadRequest, sqlerr.New(sqlerr.ProtocolViolation, "cannot read the request: %s", strings.TrimPrefix(err.Error(), "json: "))
}
