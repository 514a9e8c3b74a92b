package pgsink

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/operators/format/delimited"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	stage = "pg_temp.weir_changes"
	// fleetingSQL finds table $1, or a partition of it, if its rows would not outlast a crash.
	fleetingSQL = `SELECT oid = $1::regclass, oid::regclass, CASE relpersistence WHEN 'u' THEN 'unlogged' ELSE 'temporary' END
		FROM pg_class WHERE relpersistence <> 'p' AND oid IN (SELECT $1::regclass UNION SELECT relid FROM pg_partition_tree($1::regclass) WHERE isleaf)
		ORDER BY oid LIMIT 1`
	// shapeSQL gives a text that changes with the columns of table $1, and with whether it is fleeting.
	shapeSQL = `SELECT md5(string_agg(concat_ws(' ', attname, atttypid, atttypmod), ',' ORDER BY attnum)) || EXISTS (` + fleetingSQL + `)
		FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0`
	// columnsSQL looks through domains, and through an array to its elements.
	columnsSQL = `WITH RECURSIVE layer (attnum, type, is_array, depth) AS (
			SELECT attnum, atttypid, false, 0 FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
			UNION ALL
			SELECT attnum, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, is_array OR typtype <> 'd', depth + 1
			FROM layer JOIN pg_type t ON t.oid = type WHERE typtype = 'd' OR typcategory = 'A' AND typelem <> 0)
		SELECT DISTINCT ON (attnum) attname, format_type(atttypid, atttypmod), typname, typcategory, is_array, attgenerated <> '',
			attnotnull AND NOT atthasdef AND attidentity = '' AND (SELECT typdefault IS NULL FROM pg_type WHERE oid = atttypid)
		FROM layer JOIN pg_attribute USING (attnum) JOIN pg_type t ON t.oid = type WHERE attrelid = $1::regclass ORDER BY attnum, depth DESC`
)

// table is the target, and how changes become its rows.
//
// Without a key they are copied straight into it. With one they are copied into a temporary
// table, with their order and whether they are deletes, and the last change of each key is
// applied at the commit. So a transaction locks the target's rows only at its end.
type table struct {
	// name is quoted and qualified.
	schema, name string
	columns      []catalog.Column
	key          []int

	// The rest is learnt for each connection.
	shape    string
	printers []printer
	value    []byte
}

func newTable(r *catalog.Relation, schema, name string) *table {
	t := &table{schema: schema, name: quote(schema) + "." + quote(name), columns: r.Visible()}
	if r.Delivery.Format == catalog.FormatUpsert {
		t.key = r.Delivery.Key
	}
	return t
}

// list joins a text for each of some columns, in which %[1]s is the column's name.
func (t *table) list(columns []int, format, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(format, quote(t.columns[c].Name))
	}
	return strings.Join(parts, separator)
}

func (t *table) others() (columns []int) {
	for c := range t.columns {
		if !slices.Contains(t.key, c) {
			columns = append(columns, c)
		}
	}
	return columns
}

func (t *table) names() string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = quote(c.Name)
	}
	return strings.Join(names, ", ")
}

// definition returns the columns of a table that suits the sink.
func (t *table) definition() string {
	var parts []string
	for _, c := range t.columns {
		parts = append(parts, quote(c.Name)+" "+declaration(c))
	}
	if t.key != nil {
		parts = append(parts, "PRIMARY KEY ("+t.list(t.key, "%s", ", ")+")")
	}
	return strings.Join(parts, ", ")
}

// inspect checks that the table can take the sink's rows, and readies the connection for them.
func (t *table) inspect(ctx context.Context, conn *pgconn.PgConn) error {
	rows, err := run(ctx, conn, sql("SELECT relkind IN ('r', 'p') FROM pg_class WHERE oid = to_regclass($1)", t.name))
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return sqlerr.New(sqlerr.UndefinedTable, "it does not exist").WithHint("Create it, or set %s = true.", optionCreate)
	case rows[0][0] != "t":
		return sqlerr.New(sqlerr.WrongObjectType, "it is not a table")
	}
	// The shape is taken first, so that any later change is noticed.
	if rows, err = run(ctx, conn, sql(shapeSQL, t.name)); err != nil {
		return err
	}
	t.shape = rows[0][0]
	if err := t.checkDurable(ctx, conn); err != nil {
		return err
	}
	if rows, err = run(ctx, conn, sql(columnsSQL, t.name)); err != nil {
		return err
	}
	var found []column
	for _, r := range rows {
		found = append(found, column{name: r[0], declared: r[1], base: r[2], category: r[3], array: r[4] == "t", generated: r[5] == "t", needed: r[6] == "t"})
	}
	if t.printers, err = match(t.columns, found); err != nil || t.key == nil {
		return err
	}
	_, err = run(ctx, conn, sql("CREATE TEMPORARY TABLE "+stage+" ON COMMIT DELETE ROWS AS SELECT "+t.names()+
		`, 0::bigint AS "weir order", false AS "weir delete" FROM `+t.name+" WITH NO DATA"))
	return err
}

// checkDurable refuses a table that can lose its rows while the progress, which says that it has them, survives.
func (t *table) checkDurable(ctx context.Context, conn *pgconn.PgConn) error {
	rows, err := run(ctx, conn, sql(fleetingSQL, t.name))
	if err != nil || len(rows) == 0 {
		return err
	}
	subject, name, kind := "it", rows[0][1], rows[0][2]
	if rows[0][0] != "t" {
		subject = "its partition " + name
	}
	refusal := sqlerr.New(sqlerr.WrongObjectType, "%s is %s, so a crash of PostgreSQL would lose rows that count as delivered", subject, kind)
	if kind == "unlogged" {
		return refusal.WithHint("Run ALTER TABLE %s SET LOGGED in PostgreSQL.", name)
	}
	return refusal.WithHint("Use a permanent table.")
}

func (t *table) copySQL() string {
	if t.key != nil {
		return "COPY " + stage + " FROM STDIN"
	}
	return "COPY " + t.name + " (" + t.names() + ") FROM STDIN"
}

// apply returns the statements that bring what is staged into the table.
func (t *table) apply(deletes, upserts bool) (statements []statement) {
	if t.key == nil {
		return nil
	}
	key := t.list(t.key, "%s", ", ")
	last := "(SELECT DISTINCT ON (" + key + ") * FROM " + stage + " ORDER BY " + key + `, "weir order" DESC) s`
	if deletes {
		statements = append(statements, sql("DELETE FROM "+t.name+" t USING "+last+` WHERE s."weir delete" AND `+t.list(t.key, "t.%[1]s = s.%[1]s", " AND ")))
	}
	action := "NOTHING"
	if others := t.others(); len(others) > 0 {
		action = "UPDATE SET " + t.list(others, "%[1]s = excluded.%[1]s", ", ")
	}
	if upserts {
		statements = append(statements, sql("INSERT INTO "+t.name+" AS t ("+t.names()+") OVERRIDING SYSTEM VALUE SELECT "+t.names()+" FROM "+last+
			` WHERE NOT "weir delete" ON CONFLICT (`+key+") DO "+action))
	}
	return statements
}

// appendLine appends a change in COPY's text format, which leaves it to the server to convert each value.
func (t *table) appendLine(dst []byte, b *batch.Batch, row int, order int64) (_ []byte, err error) {
	for i, text := range t.printers {
		c := b.Columns[i]
		if !c.IsNull(row) {
			if t.value, err = text(t.value[:0], c.Raw(row)); err != nil {
				return dst, err
			}
			dst = append(delimited.Text.Append(dst, t.value, false), '\t')
		} else if slices.Contains(t.key, i) { // a unique index would let it in again and again
			return dst, sqlerr.New(sqlerr.NotNullViolation, "a row has NULL in column %q of its key", t.columns[i].Name)
		} else {
			dst = append(append(dst, delimited.Text.Null...), '\t')
		}
	}
	if t.key == nil {
		return append(dst[:len(dst)-1], '\n'), nil
	}
	return append(strconv.AppendBool(append(strconv.AppendInt(dst, order, 10), '\t'), b.Ops[row] == batch.Delete), '\n'), nil
}
