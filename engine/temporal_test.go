package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirdb/weir/engine"
)

const movingTables = `
	CREATE TABLE events (id int PRIMARY KEY, owner int, at timestamptz, seen timestamp, day date, n int);
	CREATE TABLE owners (id int PRIMARY KEY, name text, threshold int)`

// movingQueries are filtered by bounds that move with the clock or with the tables.
var movingQueries = []string{
	"SELECT id FROM events WHERE at > now() - interval '1 day'",
	"SELECT id FROM events WHERE at BETWEEN now() - interval '2 days' AND now() + interval '3 hours' AND n > 2",
	"SELECT id FROM events WHERE at NOT BETWEEN now() - interval '1 day' AND now()",
	"SELECT id FROM events WHERE seen >= now() - interval '1 month'",
	"SELECT id FROM events WHERE seen < now() - interval '1 month' OR at = date_trunc('hour', now()) OR n = 0",
	"SELECT id FROM events WHERE seen + interval '1 month' > now()",
	"SELECT id FROM events WHERE now() - seen < interval '1 month' AND at - now() <= interval '5 hours'",
	"SELECT id FROM events WHERE extract(epoch FROM now() - at) <= 7200 OR now()::date - day > 1",
	"SELECT id FROM events WHERE CASE WHEN n > 5 THEN day >= now()::date ELSE (at < now()) IS NOT TRUE END",
	"SELECT name, count(*), sum(n) FROM events e JOIN owners o ON o.id = e.owner AND at > now() - interval '1 day' GROUP BY name",
	"SELECT o.id, e.id AS event FROM owners o LEFT JOIN events e ON o.id = e.owner AND at > now()",
	"SELECT o.id, e.id AS event FROM events e RIGHT JOIN owners o ON o.id = e.owner AND n > (SELECT avg(n) FROM events)",
	"SELECT o.id, e.id AS event FROM owners o FULL JOIN events e ON o.id = e.owner WHERE at > now() OR at IS NULL",
	"SELECT day, count(*) FROM events GROUP BY day HAVING day >= now()::date - 1 AND max(at) > now()",
	"SELECT count(*) FROM (SELECT at FROM events UNION ALL SELECT seen + interval '30 days' FROM events) u WHERE at > now()",
	"SELECT id FROM events WHERE n > (SELECT avg(n) FROM events)",
	"SELECT id FROM events WHERE n BETWEEN (SELECT min(threshold) FROM owners) AND (SELECT threshold FROM owners WHERE id = 1) + 2",
	"SELECT id FROM events WHERE n = (SELECT max(n) FROM events WHERE at > now()) OR (SELECT count(*) < 3 FROM owners)",
	"SELECT id FROM events WHERE n <> coalesce((SELECT threshold FROM owners WHERE id = 2), (SELECT 3))",
	"SELECT id FROM owners WHERE name < (SELECT max(name) FROM owners)",
	"WITH totals AS (SELECT owner, sum(n) AS n FROM events GROUP BY owner) SELECT * FROM totals WHERE n >= (SELECT max(n) FROM totals) / 2",
	"SELECT e.id FROM events e JOIN owners o ON o.id = e.owner WHERE n + threshold > (SELECT max(n) FROM events) AND at < now()",
}

func TestMovingViewsEqualTheirQueries(t *testing.T) {
	t.Parallel()
	followMovingViews(t, 1, nil)
}

// followMovingViews makes random writes while the clock crosses the end of March,
// when a month ago goes back and forth, and restarts at other parallelisms. Each
// view must hold what its query gives in reference, or in weir if that is nil.
func followMovingViews(t *testing.T, seed uint64, reference *client) {
	random := rand.New(rand.NewPCG(seed, 0))
	var clock atomic.Int64
	clock.Store(time.Date(2026, 3, 27, 0, 0, 0, 0, time.UTC).Unix())
	now := func() time.Time { return time.Unix(clock.Load(), 0).UTC() }
	s := serve(t, engine.Options{Parallelism: 3, Clock: now})
	write := func(sql string) {
		if s.exec(sql); reference != nil {
			reference.exec(sql)
		}
	}
	orNull := func(value any) string {
		if random.IntN(10) == 0 {
			return "NULL"
		}
		return fmt.Sprintf("'%v'", value)
	}
	near := func(days int) string {
		return orNull(now().AddDate(0, 0, days).Add(time.Duration(random.IntN(96)-48) * time.Hour).Format(time.DateTime))
	}
	write(movingTables)
	for step := range 30 {
		if random.IntN(4) > 0 {
			first, rows := random.IntN(60), make([]string, 10)
			for i := range rows {
				rows[i] = fmt.Sprintf("(%d, %d, %s, %s, %s, %s)", first+i, random.IntN(5), near(0), near(-30), near(0), orNull(random.IntN(10)))
			}
			write(fmt.Sprintf("DELETE FROM events WHERE id BETWEEN %d AND %d", first, first+11))
			write("INSERT INTO events VALUES " + strings.Join(rows, ", "))
		}
		if id := random.IntN(8); id < 4 {
			write(fmt.Sprint("DELETE FROM owners WHERE id = ", id))
			if random.IntN(4) > 0 {
				write(fmt.Sprintf("INSERT INTO owners VALUES (%d, %s, %s)", id, orNull(random.IntN(9)), orNull(random.IntN(10))))
			}
		}
		if step == 2 {
			for i, query := range movingQueries {
				s.execf("CREATE MATERIALIZED VIEW v%d AS %s", i, query)
			}
		}
		if step%6 == 5 {
			s.options.Parallelism, s.options.SpillThreshold = 1+random.IntN(4), int64(random.IntN(2))*tinySpill
			s.restart()
		}
		clock.Add(random.Int64N(11) * 3600)
		s.exec("FLUSH")
		for i := 0; step >= 2 && i < len(movingQueries); i++ {
			var want []string
			if reference == nil {
				want = s.rows(movingQueries[i])
			} else {
				want = reference.rows(strings.ReplaceAll(movingQueries[i], "now()", "('"+now().Format(time.RFC3339)+"'::timestamptz)"))
			}
			if diff := difference(s.rows(fmt.Sprint("SELECT * FROM v", i)), want); diff != "" {
				t.Fatalf("%s\nat step %d, %s:\n%s", movingQueries[i], step, now(), diff)
			}
		}
	}
}
