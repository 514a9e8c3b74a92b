// Package apply makes a server match files of definitions. It is not part of weir's public API.
//
// It reads the server's definitions, compares each with the file's, and plans the steps. The
// plan is rehearsed in a sandbox that holds the server's definitions and no rows. So the engine
// itself says which changes it can make in place, and this package repeats none of its rules.
package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// subject is what a comment is about. A schema has no Relation, and only a column a column.
type subject struct {
	catalog.Name
	column string
}

// state is what a server holds.
type state struct {
	*definition.Set
	// arguments has each function's, as DROP needs them.
	arguments map[definition.ID]string
	comments  map[subject]string
}

// query returns rows as text, in which NULL is empty.
func query(ctx context.Context, conn *pgconn.PgConn, sql string, args ...string) (rows [][]string, _ error) {
	params := make([][]byte, len(args))
	for i, arg := range args {
		params[i] = append([]byte{}, arg...)
	}
	result := conn.ExecParams(ctx, sql, params, nil, nil, nil).Read()
	for _, values := range result.Rows {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
		}
		rows = append(rows, row)
	}
	return rows, fromServer(sql, result.Err)
}

// fromServer returns an error as the engine made it.
func fromServer(sql string, err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	own := &sqlerr.Error{Code: sqlerr.Code(e.Code), Message: e.Message, Detail: e.Detail, Hint: e.Hint}
	if runes := []rune(sql); e.Position > 0 && int(e.Position) <= len(runes) {
		own.Offset = len(string(runes[:e.Position-1])) + 1
	}
	return own
}

func readState(ctx context.Context, conn *pgconn.PgConn) (*state, error) {
	rows, err := query(ctx, conn, "SELECT schema, name, arguments, definition FROM weir.definitions")
	if err != nil {
		return nil, fmt.Errorf("cannot read the server's definitions: %w", err)
	}
	s := &state{arguments: map[definition.ID]string{}, comments: map[subject]string{}}
	var objects []*definition.Object
	for _, row := range rows {
		name := catalog.Name{Schema: row[0], Relation: row[1]}
		o, err := define(name, row[3])
		if err == nil && o.Kind == definition.Function { // whose text has the schema only if it was written
			o.ID.Name = name
			o, err = define(name, "CREATE FUNCTION "+o.Quoted()+o.Body())
		}
		if err != nil {
			return nil, err
		}
		objects, s.arguments[o.ID] = append(objects, o), row[2]
	}
	if s.Set, err = definition.NewSet(objects); err != nil {
		return nil, err
	}
	rows, err = query(ctx, conn, "SELECT schema, name, column_name, comment, kind FROM weir.comments")
	for _, row := range rows {
		if row[4] == string(definition.Schema) {
			row[1] = ""
		}
		s.comments[subject{catalog.Name{Schema: row[0], Relation: row[1]}, row[2]}] = row[3]
	}
	return s, err
}

func define(name catalog.Name, sql string) (*definition.Object, error) {
	statements, err := definition.Parse("the server's "+name.String(), 1, sql)
	if err != nil {
		return nil, fmt.Errorf("%w: use the version of weir that the server runs", err)
	}
	if len(statements) == 1 {
		if o := definition.Define(statements[0]); o != nil {
			return o, nil
		}
	}
	return nil, fmt.Errorf("the server's definition of %s is of an unknown form: use the version of weir that it runs", name)
}

func (s *state) equal(other *state) bool {
	return maps.Equal(s.comments, other.comments) &&
		slices.EqualFunc(s.Objects, other.Objects, func(a, b *definition.Object) bool { return a.Text == b.Text })
}

// hasCredential asks whether the server has that value for an option, or for a secret if the
// option is empty. It never shows its own.
func hasCredential(ctx context.Context, conn *pgconn.PgConn, o *definition.Object, option, value string) (bool, error) {
	rows, err := query(ctx, conn, "SELECT weir_credential_is($1::text, $2::text, $3::text, $4::text)", o.ID.Schema, o.ID.Relation, option, value)
	if err != nil {
		return false, o.Errorf("cannot compare the credential of %s: %w", o, err)
	}
	return rows[0][0] == "t", nil
}
