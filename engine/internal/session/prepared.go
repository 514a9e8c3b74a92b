package session

import (
	"context"
	"strings"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// A tree takes up to hundreds of times the memory of its text, and drivers prepare hundreds of
// statements on each connection. So a prepared statement owns only its text. Its tree is in a
// cache that all sessions share, since they mostly prepare the same texts, and is parsed again
// if it has been evicted.

// text is all that it takes to make a statement's tree again.
type text struct {
	sql string
	// within is set if sql is a PREPARE, and the statement is the one in it.
	within bool
}

// Shed implements pgwire.Statement.
func (s statement) Shed() {
	s.keepTree(s.parsed)
	s.parsed = nil
}

func (s statement) keepTree(parsed *parser.Statement) {
	s.trees.put(s.text, parsed, len(s.text.sql)+parsed.Size())
}

func (s statement) tree() (*parser.Statement, error) {
	if s.parsed != nil {
		return s.parsed, nil
	}
	if parsed := s.trees.get(s.text); parsed != nil {
		return parsed, nil
	}
	statements, err := parser.Parse(s.text.sql)
	if err != nil {
		return nil, err
	}
	parsed := statements[0]
	if s.text.within {
		parsed = parsed.Prepared()
	}
	s.keepTree(parsed)
	return parsed, nil
}

// prepare runs a PREPARE, and keeps nothing of the statements that were sent with it.
func (s *session) prepare(ctx context.Context, b *stmt.Prepare) error {
	prepared := s.newStatement(text{sql: strings.Clone(b.Statement.Text), within: true}, b.Statement)
	params, fields, err := prepared.Describe(ctx, b.Params)
	if err != nil {
		return err
	}
	prepared.parsed = nil // and is not for the cache, since its positions are in the whole that was sent
	return s.client.Prepare(b.Name, prepared.text.sql, prepared, params, fields)
}

// prepared returns what an EXECUTE names.
func (s *session) prepared(name string) (*parser.Statement, []types.Type, error) {
	found, params, err := s.client.Prepared(name)
	if err != nil {
		return nil, nil, err
	}
	own, ok := found.(statement)
	if !ok {
		return nil, nil, sqlerr.Unsupported("EXECUTE of an empty statement")
	}
	parsed, err := own.tree()
	return parsed, params, err
}
