// Package sqlerr defines the errors and notices that reach a SQL client.
// It is not part of weir's public API.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
)

// Error says what failed and on what, under PostgreSQL's SQLSTATE.
type Error struct {
	Code    Code
	Message string
	Detail  string
	// Hint says what to do about it.
	Hint string
	// Context says where in the data it happened.
	Context string
	// Offset is the place in the statement's text, in bytes counted from 1.
	// Zero means no place. The wire protocol turns it into characters.
	Offset int
}

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported reports a feature that weir lacks, by name.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, format+" is not supported", args...)
}

func (e *Error) Error() string { return e.Message }

// WithHint returns a copy of e with a hint.
func (e Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return &e
}

// WithDetail returns a copy of e with a detail.
func (e Error) WithDetail(format string, args ...any) *Error {
	e.Detail = fmt.Sprintf(format, args...)
	return &e
}

// WithContext returns a copy of e with a context.
func (e Error) WithContext(format string, args ...any) *Error {
	e.Context = fmt.Sprintf(format, args...)
	return &e
}

// At returns a copy of e placed at a byte position counted from 0, as parsers
// report it. A negative position, or a place already set, changes nothing.
func (e Error) At(position int) *Error {
	if e.Offset == 0 && position >= 0 {
		e.Offset = position + 1
	}
	return &e
}

// From gives any error a SQLSTATE. It keeps the context that wrapping added to
// the message. An error of unknown origin is an internal one.
func From(err error) *Error {
	var known *Error
	switch {
	case errors.As(err, &known):
		e := *known
		e.Message = err.Error()
		return &e
	case errors.Is(err, context.Canceled):
		return New(QueryCanceled, "canceling statement due to user request")
	case errors.Is(err, context.DeadlineExceeded):
		return New(QueryCanceled, "canceling statement due to timeout")
	}
	return New(InternalError, "%v", err)
}

// Notice is a message that accompanies a statement without failing it.
type Notice struct {
	Warning bool
	Message string
	Hint    string
}
