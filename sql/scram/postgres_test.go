//go:build integration

package scram

import (
	"context"
	"crypto/rand"
	"os"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestPasswordsMatchTheVerifiersOfPostgreSQL(t *testing.T) {
	url := os.Getenv("WEIR_TEST_POSTGRES")
	if url == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not set: run through `make integration` or `scripts/servers run`")
	}
	conn, err := pgconn.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(context.Background()) }()
	role := "scram_" + rand.Text()
	for password := range passwords {
		results, err := conn.Exec(t.Context(), `BEGIN; SET LOCAL password_encryption = 'scram-sha-256'; CREATE ROLE "`+role+`" PASSWORD '`+password+`';
			SELECT rolpassword FROM pg_authid WHERE rolname = '`+role+`'; ROLLBACK`).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if v, ok := Parse(string(results[3].Rows[0][0])); !ok || !v.Matches(password) {
			t.Errorf("PostgreSQL does not prepare %+q to %+q", password, prepare(password))
		}
	}
}
