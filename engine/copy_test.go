package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirdb/weir/engine"
)

const copyTable = "CREATE TABLE t (id int NOT NULL, name varchar(12) DEFAULT 'unnamed', twice int GENERATED ALWAYS AS (id * 2) STORED)"

// copyCase is the data of a COPY into copyTable, and its rows or its error's code and context.
type copyCase struct{ options, data, want string }

// portableCopies hold for PostgreSQL too.
var portableCopies = []copyCase{
	{"", "", ""},
	{"", "1\ta\\tb\\\\\n2\t\\N\n3\t\n4\t\\\\N\n", "1|a\tb\\ 2|NULL 3|'' 4|\\N"},
	{"", "1\t\\101\\x42\\xz\\q\\7\n2\ta\\\nb\n\\.\n", "1|ABxzq\a 2|a\\nb"},
	{"DELIMITER '|' NULL 'none'", "1|a\\|b\r\n2|none\r\n", "1|a|b 2|NULL"},
	{"CSV HEADER", "id,name\r\n1,\"a,\"\"b\"\"\nc\"\r\n2,\r\n3,\"\"", `1|a,"b"\nc 2|NULL 3|''`},
	{"(FORMAT csv, HEADER match)", "\"id\",name\r1,a\r2,b\"c,\"d\r", "1|a 2|bc,d"},
	{`(FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\')`, `1;'a\';\\\b'`, `1|a';\\b`},
	{"(FORMAT csv, FORCE_NULL (name))", "1,\"\"\n", "1|NULL"},
	{"CSV FORCE NOT NULL name", "1,\n", "1|''"},
	{"(FORMAT csv, ENCODING 'WIN1252')", "1,\x80 caf\xe9\n", "1|€ café"},

	{"CSV", "1,a\nx,b\n", "22P02 COPY t, line 2, column id"},
	{"CSV", "1,much too long a name\n", "22001 COPY t, line 1, column name"},
	{"CSV", "1,a\n,b\n", "23502 COPY t, line 2, column id"},
	{"CSV", "1,a\n2\n", "22P04 COPY t, line 2"},
	{"CSV", "1,\"a\nb\"\n2,b,c\n", "22P04 COPY t, line 3"},
	{"CSV", "1,a\n2,\"b\n3,c\n", "22P04 COPY t, line 2"},
	{"CSV", "1,a\n2,b\rc\n", "22P04 COPY t, line 2"},
	{"CSV", "1,caf\xe9\n", "22021 COPY t, line 1, column name"},
	{"CSV", "1,a\n2000000000,b\n", "22003 COPY t, lines 1 to 2"},
	{"(FORMAT csv, HEADER match)", "name,id\n", "22P04 COPY t, line 1"},
	{"BINARY", "1,a\n2,b\n3,c\n4,d\n5,e\n", "22P04 COPY t, line 0"},
	{"BINARY", "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x04\x00", "22P04 COPY t, line 1, column id"},
	{"(FORMAT xml)", "", "22023"},
	{"(DELIMITER ';;')", "", "0A000"},
	{"(QUOTE '~')", "", "0A000"},
	{"(FORMAT csv, DELIMITER '\"')", "", "22023"},
	{"(FORMAT csv, FORCE_QUOTE *)", "", "0A000"},
	{"(FORMAT csv, FORCE_NULL (twice))", "", "42P10"},
	{"(FORMAT binary, NULL '')", "", "42601"},
	{"(HEADER, HEADER)", "", "42601"},
	{"(HEDER)", "", "42601"},
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text) // it takes any text
	return encoded
}

// ownCopies are what PostgreSQL treats otherwise.
var ownCopies = []copyCase{
	{"(FORMAT csv, HEADER match)", "\ufeffid,name\n1,é\r\n\n2,b\n\n", "1|é 2|b"},
	{"", utf16(unicode.LittleEndian, unicode.UseBOM, "1\té😀\r\n"), "1|é😀"},
	{"CSV", utf16(unicode.BigEndian, unicode.UseBOM, "1,é"), "1|é"},
	{"CSV ENCODING 'utf-16le'", utf16(unicode.LittleEndian, unicode.IgnoreBOM, "1,é\n"), "1|é"},
	{"CSV", "1,a\n\\.\n2,b\n", "22P04 COPY t, line 3"},
	{"CSV", "1,\"" + strings.Repeat("a", 40<<20), "54000 COPY t, line 1"},
	{"CSV", "1;a\n", "22P04 COPY t, line 1"},
	{"(ENCODING 'klingon')", "", "0A000"},
}

func (c *client) copyFrom(sql string, data io.Reader) error {
	_, err := c.conn.PgConn().CopyFrom(c.t.Context(), data, sql)
	return err
}

func (c *client) copyTo(sql string) string {
	c.t.Helper()
	var data bytes.Buffer
	if _, err := c.conn.PgConn().CopyTo(c.t.Context(), &data, sql); err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return data.String()
}

// load returns what came of a case, and leaves the table empty.
func (c *client) load(k copyCase, data io.Reader) string {
	c.exec("BEGIN")
	defer c.exec("ROLLBACK")
	if e, ok := errors.AsType[*pgconn.PgError](c.copyFrom("COPY t FROM STDIN "+k.options, data)); ok {
		return strings.TrimSpace(e.Code + " " + e.Where)
	}
	return strings.Join(c.rows("SELECT id, name FROM t WHERE twice = 2 * id ORDER BY id"), " ")
}

func TestCopyReadsEveryFormAndNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Memory: 256 << 20})
	s.exec(copyTable)
	for _, k := range append(ownCopies, portableCopies...) {
		readers := []io.Reader{strings.NewReader(k.data)}
		if len(k.data) < 1000 {
			readers = append(readers, iotest.OneByteReader(strings.NewReader(k.data)))
		}
		for _, data := range readers {
			if got := s.load(k, data); got != k.want {
				t.Errorf("%s of %.80q\n got %q\nwant %q", k.options, k.data, got, k.want)
			}
		}
	}
}

// awkward has values that each format must protect.
const awkward = `CREATE TABLE awkward (id int, s text, n numeric(5,2), at timestamptz, tags text[], raw bytea, j jsonb);
	SET TimeZone = 'Asia/Tokyo';
	INSERT INTO awkward SELECT i, s, i / 3.0, '2026-01-01 12:00', ARRAY[s, NULL], '\x005c0a', '{"a": "b\"c"}' FROM unnest(ARRAY[
		'', NULL, '\N', 'a,b;c', 'say "hi"', E'a\nb\r\nc', E'\t\b\f\013\\', ' é ', 'it''s', 'none']) WITH ORDINALITY u (s, i)`

var copyOptions = []string{
	"", "BINARY", "CSV HEADER", "(HEADER, DELIMITER ',', NULL 'nil')", "(FORMAT csv, ENCODING 'LATIN1')",
	`(FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\', NULL 'none')`,
}

func TestCopyReadsWhatItWrites(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec(awkward)
	want := s.rows("SELECT * FROM awkward")
	for _, options := range copyOptions {
		data := s.copyTo("COPY (DELETE FROM awkward RETURNING *) TO STDOUT " + options)
		if err := s.copyFrom("COPY awkward FROM STDIN "+options, strings.NewReader(data)); err != nil {
			t.Fatalf("%s: %v", options, err)
		}
		if d := difference(s.rows("SELECT * FROM awkward"), want); d != "" {
			t.Fatalf("%s:\n%s", options, d)
		}
	}
	s.exec("DELETE FROM awkward WHERE id > 1")
	if got := s.copyTo("COPY awkward (at, id, s) TO STDOUT CSV HEADER FORCE QUOTE id"); got != "at,id,s\n2026-01-01 12:00:00+09,\"1\",\"\"\n" {
		t.Errorf("got %q", got)
	}
	expectCode(t, "a euro in LATIN1", s.try("COPY (DELETE FROM awkward RETURNING '€') TO STDOUT (ENCODING 'LATIN1')").err, "22P05")
	s.expect("SELECT id FROM awkward", "1")

	if err := s.copyFrom("COPY awkward (id, n) FROM STDIN CSV HEADER", strings.NewReader("n,id\n1,2\n")); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(s.conn.PgConn().CustomData()[noticesKey]); got != `[WARNING field 1 of the header is "n", but goes to column "id"]` {
		t.Errorf("a header in another order gave %s", got)
	}
}

func TestCopyIsAllOrNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{Parallelism: 2, SpillThreshold: 64 << 10})
	s.exec(copyTable + "; CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(twice) FROM t")
	const rows = 20_000
	load := func(last any) (int64, error) {
		return s.conn.CopyFrom(t.Context(), pgx.Identifier{"t"}, []string{"name", "id"}, pgx.CopyFromSlice(rows, func(i int) ([]any, error) {
			if err, ok := last.(error); i < rows-1 {
				return []any{fmt.Sprint("row ", i), 1}, nil
			} else if ok {
				return nil, err
			}
			return []any{nil, last}, nil
		}))
	}
	_, err := load(nil)
	expectCode(t, "a NULL in the last row", err, "23502")
	_, err = load(errors.New("the file is unreadable"))
	expectCode(t, "a client that gives up", err, "57014")
	if n, err := load(1); n != rows || err != nil {
		t.Fatalf("copied %d rows, %v", n, err)
	}

	s.exec("BEGIN")
	if err := s.copyFrom("COPY t (id) FROM STDIN", strings.NewReader("7\n")); err != nil {
		t.Fatal(err)
	}
	s.expect("SELECT * FROM t WHERE id = 7", "7|unnamed|14")
	s.exec("ROLLBACK")

	// Each of these clients stops in the middle of a message.
	stall := func(c *client) {
		wire := c.conn.PgConn().Frontend()
		wire.Send(&pgproto3.Query{String: "COPY t FROM STDIN"})
		wire.Send(&pgproto3.CopyData{Data: []byte("1\ta\n")})
		if err := errors.Join(wire.Flush(), wire.SendUnbufferedEncodedCopyData([]byte("d\x00\x00\x00\x0c2\tb\n"))); err != nil {
			t.Fatal(err)
		}
	}
	gone := s.connect()
	stall(gone)
	if err := gone.conn.PgConn().Conn().Close(); err != nil {
		t.Fatal(err)
	}
	for setting, want := range map[string]string{"idle_in_transaction_session_timeout": "25P03", "statement_timeout": "57014"} {
		c := s.connect()
		c.execf("SET %s = 20", setting)
		stall(c)
		for got := ""; got != want; {
			m, err := c.conn.PgConn().Frontend().Receive()
			if e, ok := m.(*pgproto3.ErrorResponse); ok {
				got = e.Code
			} else if err != nil || got != "" {
				t.Fatalf("%s gave %q, %v", setting, got, err)
			}
		}
	}
	s.expectNothingHeld()
	s.restart()
	s.expect("SELECT * FROM total", fmt.Sprint(rows, "|", 2*rows))
}
