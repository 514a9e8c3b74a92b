package engine_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/weirdb/weir/engine"
)

// A write is staged with the columns that its table had when it was bound.
func TestWritesOutlastChangesOfColumns(t *testing.T) {
	withAndWithoutSpills(t, func(t *testing.T, s *server) {
		c := s.connect()
		c.exec("CREATE TABLE t (c0 text, n int); CREATE MATERIALIZED VIEW total AS SELECT count(*), sum(n) FROM t")
		written := 0
		stop := s.repeat(func(c *client) error {
			written++
			return c.try("INSERT INTO t (n) VALUES (1); UPDATE t SET n = 2 WHERE n = 1").err
		})
		for i := range 10 {
			c.execf("ALTER TABLE t ADD c%d text DEFAULT 'x', DROP c%d", i+1, i)
			c.exec("FLUSH")
		}
		stop()
		want := fmt.Sprintf("%d|%d", written, 2*written)
		c.expect("SELECT * FROM total", want)
		c.expect("SELECT count(*), sum(n) FROM t WHERE c10 = 'x'", want)
	})
}

func TestAUserNamedAsASystemSchemaCreatesInPublic(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec("CREATE USER weir SUPERUSER")
	c := s.as("weir")
	c.exec("CREATE TABLE t (n int)")
	c.expect("SELECT count(*) FROM public.t", "0")
}

func TestAClientBringsItsSearchPath(t *testing.T) {
	t.Parallel()
	s := serve(t, engine.Options{})
	s.exec(`CREATE SCHEMA "A b"; CREATE SCHEMA c`)
	c := dial(t, "postgres://root@"+s.address+"/dev?sslmode=disable&search_path="+url.PathEscape(`"A b",C`))
	c.exec("SET search_path = public; RESET search_path")
	c.expect("SELECT current_schemas(false)", `{"A b",c}`)
}
