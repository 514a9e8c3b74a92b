//go:build integration

package pgwire

import (
	"net"
	"os"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

func TestTranscriptsHoldForPostgreSQL(t *testing.T) {
	url := os.Getenv("WEIR_TEST_POSTGRES")
	if url == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not set")
	}
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	for name, transcript := range transcripts {
		t.Run(name, func(t *testing.T) {
			w := dialWire(t, net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))))
			w.expect("AuthenticationOk | ready", hello(pgproto3.ProtocolVersion30, "user", config.User, "database", config.Database, "client_encoding", "UTF8"))
			w.expect(transcript.want, transcript.send...)
		})
	}
}
