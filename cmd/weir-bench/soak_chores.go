package main

import (
	"context"
	"fmt"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/server"
)

// chore is something that a client of the soak does again and again, each time on a new connection.
type chore struct {
	name       string
	pause      time.Duration
	statements []string
	// If parting is set, the client then sends it, slowly reads so many bytes of the answer, and vanishes.
	parting string
	bytes   int

	done int
}

const slowReadPause = 20 * time.Millisecond

// prepareChores adds a view that keeps a minute of orders, and returns the chores. It gives the
// view sales a temporal join, since its own keeps every order.
func prepareChores(ctx context.Context, s *server.Server, topic string) ([]*chore, error) {
	broker, err := server.Kafka()
	if err != nil {
		return nil, err
	}
	source := func(name string) string {
		return fmt.Sprintf(`CREATE SOURCE %s (id bigint, customer bigint, amount bigint, note text, at AS proctime()) WITH (
			connector = 'kafka', properties.bootstrap.server = '%s', topic = '%s', scan.startup.mode = 'latest') FORMAT PLAIN ENCODE JSON`, name, broker, topic)
	}
	chores := []*chore{
		{name: "Views, an index and a sink come and go", pause: time.Second, statements: []string{
			"CREATE MATERIALIZED VIEW spenders AS SELECT customer, region, total FROM spent JOIN customers ON id = customer",
			"CREATE INDEX by_total ON spenders (total)",
			"CREATE SINK top AS SELECT * FROM spenders ORDER BY total DESC LIMIT 10 WITH (connector = 'blackhole')",
			"CREATE SUBSCRIPTION spending FROM spenders WITH (retention = '1 minute')",
			"REFRESH MATERIALIZED VIEW spenders",
			"DROP MATERIALIZED VIEW spenders CASCADE",
		}},
		{name: "A source comes and goes", pause: time.Second, statements: []string{
			source("passing"), "CREATE MATERIALIZED VIEW passed AS SELECT customer, count(*) FROM passing GROUP BY customer",
			"FLUSH SOURCES", "DROP SOURCE passing CASCADE",
		}},
		{name: "A slow reader vanishes", pause: time.Second, parting: "SELECT *, repeat(note, 4) FROM recent, generate_series(1, 20)", bytes: 256 << 10},
		{name: "A client vanishes during its query", pause: 2 * time.Second, parting: "SELECT * FROM recent ORDER BY amount"},
		{name: "A client vanishes in a transaction", pause: time.Second, statements: []string{"BEGIN", "UPDATE customers SET region = -1 WHERE id < 500"}, parting: "SELECT 1"},
		{name: "A client vanishes in a COPY", pause: time.Second, parting: "COPY customers FROM STDIN", bytes: 1},
		{name: "A subscriber vanishes", pause: 2 * time.Second, statements: []string{"DECLARE c SUBSCRIPTION CURSOR FOR spent"}, parting: "FETCH 10 FROM c WITH (timeout = '1 hour')", bytes: 1},
		{name: "Rows are written and deleted", pause: time.Second, statements: []string{
			"INSERT INTO customers SELECT i, 0 FROM generate_series(-1000, -1) AS i", "DELETE FROM customers WHERE id < 0",
		}},
	}
	return chores, s.Exec(ctx, source("arrivals")+`;
		DROP MATERIALIZED VIEW sales;
		CREATE MATERIALIZED VIEW sales AS SELECT region, count(*) AS order_count
			FROM orders JOIN customers FOR SYSTEM_TIME AS OF PROCTIME() AS c ON c.id = customer GROUP BY region;
		CREATE MATERIALIZED VIEW recent AS SELECT * FROM arrivals WHERE at > now() - interval '1 minute';
		CREATE MATERIALIZED VIEW spent AS SELECT customer, sum(amount) AS total FROM recent GROUP BY customer`)
}

func (c *chore) repeat(ctx context.Context, s *server.Server, until time.Time) error {
	for {
		select {
		case <-time.After(c.pause):
		case <-ctx.Done():
			return ctx.Err()
		}
		if time.Until(until) < c.pause { // a subscriber needs orders still to come
			return nil
		}
		if err := c.once(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		c.done++
	}
}

func (c *chore) once(ctx context.Context, s *server.Server) error {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	conn, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, sql := range c.statements {
		if err := conn.Exec(ctx, sql); err != nil {
			return err
		}
	}
	if c.parting == "" {
		return nil
	}
	return conn.Vanish(ctx, c.parting, c.bytes, slowReadPause)
}
