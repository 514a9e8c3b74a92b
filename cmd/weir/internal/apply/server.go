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
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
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
	details  map[definition.ID]details
	comments map[subject]string
}

// details is what an object's definition does not say.
type details struct {
	// target is its kind and its name, as DROP and ALTER take them.
	target string
	// owner is empty if it is the user. grants is SQL.
	owner, grants string
}

// rights returns the statements that give a new object the owner and the grants of the old.
func (d details) rights() string {
	if d.owner == "" {
		return d.grants
	}
	return strings.TrimPrefix(d.grants+"; ALTER "+d.target+" OWNER TO "+parser.Quote(d.owner), "; ")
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

// exec runs one or more statements.
func exec(ctx context.Context, conn *pgconn.PgConn, sql string) error {
	_, err := conn.Exec(ctx, sql).ReadAll()
	return fromServer(sql, err)
}

// fromServer returns an error as the engine made it.
func fromServer(sql string, err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	own := &sqlerr.Error{Code: sqlerr.Code(e.Code), Message: e.Message, Detail: e.Detail}
	own.Hint = strings.Replace(e.Hint, "SET allow_history_loss = on", "add --allow-history-loss", 1) // a file can have no SET
	if runes := []rune(sql); e.Position > 0 && int(e.Position) <= len(runes) {
		own.Offset = len(string(runes[:e.Position-1])) + 1
	}
	return own
}

func readState(ctx context.Context, conn *pgconn.PgConn) (*state, error) {
	rows, err := query(ctx, conn, "SELECT schema, name, arguments, definition, nullif(owner, current_user::text), grants FROM weir.definitions")
	if err != nil {
		return nil, fmt.Errorf("cannot read the server's definitions: %w", err)
	}
	s := &state{details: map[definition.ID]details{}, comments: map[subject]string{}}
	var objects []*definition.Object
	for _, row := range rows {
		name := catalog.Name{Schema: row[0], Relation: row[1]}
		o, err := define(name, row[3])
		if err == nil && o.Kind == catalog.FunctionKind { // whose text has the schema only if it was written
			o.ID.Name = name
			o, err = define(name, "CREATE FUNCTION "+o.Quoted()+o.Body())
		}
		if err != nil {
			return nil, err
		}
		target := keyword(o.Kind) + " " + o.Quoted()
		if o.Kind == catalog.FunctionKind {
			target += "(" + row[2] + ")"
		}
		objects, s.details[o.ID] = append(objects, o), details{target, row[4], row[5]}
	}
	if s.Set, err = definition.NewSet(objects); err != nil {
		return nil, err
	}
	rows, err = query(ctx, conn, "SELECT schema, name, column_name, comment, kind FROM weir.comments")
	for _, row := range rows {
		if row[4] == string(catalog.SchemaKind) {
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
	return maps.Equal(s.comments, other.comments) && maps.Equal(s.details, other.details) &&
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
