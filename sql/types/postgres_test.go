//go:build integration

package types

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/sql/sqlerr"
)

type postgres struct {
	t    *testing.T
	conn *pgconn.PgConn
}

func connect(t *testing.T) postgres {
	url := os.Getenv("WEIR_TEST_POSTGRES")
	if url == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not set")
	}
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	config.RuntimeParams["TimeZone"] = "UTC"
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(t.Context()) })
	return postgres{t, conn}
}

// ask returns a query's one value, as text (format 0) or binary (1), or its error.
func (p postgres) ask(sql string, format int16, typ Type, texts ...string) string {
	var values [][]byte
	var oids []uint32
	for _, text := range texts {
		values, oids = append(values, []byte(text)), append(oids, typ.OID())
	}
	result := p.conn.ExecParams(p.t.Context(), sql, values, oids, nil, []int16{format}).Read()
	if refusal := (*pgconn.PgError)(nil); errors.As(result.Err, &refusal) {
		return refusal.Code + " " + refusal.Message
	} else if result.Err != nil {
		p.t.Fatal(result.Err)
	}
	return string(result.Rows[0][0])
}

func outcome(t Type, raw []byte, err error) string {
	if err != nil {
		return string(sqlerr.From(err).Code) + " " + err.Error()
	}
	return string(t.AppendText(nil, raw))
}

func TestValuesMatchPostgres(t *testing.T) {
	for typ, texts := range samples {
		t.Run(typ.String(), func(t *testing.T) {
			pg := connect(t)
			previous := ""
			var previousRaw []byte
			for _, text := range slices.Concat(texts, randomTexts(typ, 1000)) {
				check := func(what, got, want string) {
					if got != want {
						t.Errorf("%s of %q: got %q, want %q", what, text, got, want)
					}
				}
				raw, err := typ.ParseText([]byte{}, []byte(text))
				check("text", outcome(typ, raw, err), pg.ask("select $1", 0, typ, text))
				if err != nil {
					continue
				}
				wire := pg.ask("select $1", 1, typ, text)
				if sent := string(typ.AppendBinary(nil, raw)); typ == Numeric && strings.HasSuffix(text, "Infinity") {
					check("binary output", sent[:6], wire[:6]) // the scale that follows means nothing
				} else {
					check("binary output", sent, wire)
				}
				if back, err := typ.ParseBinary(nil, []byte(wire)); err != nil || !bytes.Equal(back, raw) {
					t.Errorf("binary input of %q: got %x, %v, want %x", text, back, err, raw)
				}
				if m, ok := modifiers[typ]; ok {
					fitted, err := typ.Fit(nil, raw, m, true)
					check(typ.Format(m), outcome(typ, fitted, err), pg.ask("select $1::"+typ.Format(m), 0, typ, text))
				}
				if previousRaw != nil {
					check("order with "+previous, fmt.Sprint(typ.Compare(raw, previousRaw)),
						pg.ask("select ($1 > $2)::int - ($1 < $2)::int", 0, typ, text, previous))
				}
				previous, previousRaw = text, raw
			}
		})
	}
}
