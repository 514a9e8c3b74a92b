package shell

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	pg "github.com/pganalyze/pg_query_go/v6"
)

// exec runs a statement, of which a COPY needs more than its text to be sent.
func (s *Shell) exec(ctx context.Context, sql string) error {
	switch copyDirection(sql) {
	case pg.Token_TO:
		_, err := s.conn.CopyTo(ctx, s.out, sql)
		return err
	case pg.Token_FROM:
		if s.data == nil {
			return &pgconn.PgError{Severity: "ERROR", Message: "the prompt takes no data for COPY",
				Hint: "Run weir sql -c 'COPY ... FROM STDIN' < FILE."}
		}
		tag, err := s.conn.CopyFrom(ctx, s.data(), sql)
		if err == nil {
			s.printTag(tag)
		}
		return err
	}
	return s.print(s.conn.Exec(ctx, sql))
}

// copyDirection returns the FROM or the TO of a COPY through the client, and otherwise 0.
func copyDirection(sql string) pg.Token {
	if !strings.EqualFold(sql[:min(len(sql), len("copy"))], "copy") {
		return 0
	}
	scanned, _ := pg.Scan(sql) // an error is for the server to report
	var direction pg.Token
	depth := 0
	for _, t := range scanned.GetTokens() {
		switch t.Token {
		case pg.Token_ASCII_40:
			depth++
		case pg.Token_ASCII_41:
			depth--
		case pg.Token_FROM, pg.Token_TO:
			direction = t.Token
		case pg.Token_STDIN, pg.Token_STDOUT:
			if depth == 0 && direction != 0 {
				return direction
			}
		}
		if depth > 0 {
			direction = 0
		}
	}
	return 0
}

// inlineData reads the lines of a script that follow a COPY, up to one that is \. alone.
type inlineData struct {
	script *splitter
	rest   string
	ended  bool
}

func (d *inlineData) Read(p []byte) (n int, err error) {
	for n < len(p) && !d.ended {
		if d.rest == "" {
			d.rest, err = d.script.readLine(true)
			if err != nil && !errors.Is(err, io.EOF) {
				return n, err
			}
			d.script.line++
			d.ended = err != nil || strings.TrimRight(d.rest, "\r\n") == `\.`
			continue
		}
		copied := copy(p[n:], d.rest)
		n, d.rest = n+copied, d.rest[copied:]
	}
	if d.ended {
		return n, io.EOF
	}
	return n, nil
}
