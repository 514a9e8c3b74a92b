package memory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/site"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const (
	dayRows      = 831_960
	payloadBytes = 382
	// There is an account for every rowsPerAccount rows, and one row that is young enough
	// to stay for every rowsPerSurvivor.
	rowsPerAccount  = 4
	rowsPerSurvivor = 100
	regions         = 50

	aDayLater = "--clock-offset=25h"
)

const expiryViews = `
CREATE MATERIALIZED VIEW recent AS SELECT * FROM events WHERE at > now() - interval '1 day';
CREATE MATERIALIZED VIEW located AS SELECT r.id, payload, region FROM recent r JOIN accounts a ON a.id = r.account;
CREATE MATERIALIZED VIEW totals AS SELECT account AS id, count(*) AS events, sum(id % 1000003) AS total FROM recent GROUP BY account`

const expiryState = `SELECT * FROM
	(SELECT count(*), ` + sumOfKeys + ` AS ids, sum(octet_length(payload)) AS bytes FROM recent) r,
	(SELECT count(*), ` + sumOfKeys + ` AS ids, sum(region) AS regions FROM located) l,
	(SELECT count(*), ` + sumOfKeys + ` AS ids, sum(events) AS events, sum(total) AS total FROM totals) t`

// expiry fills a view that keeps one day, and starts the server again a day later,
// so that all those rows leave it, a join and an aggregate in one epoch.
type expiry struct {
	rows int64
	// between, if set, comes after the load and before the late start.
	between func(context.Context, *run, day) error
	// mayHaveExpired is set if between can commit the expiry.
	mayHaveExpired bool
}

// day numbers the events: first those that expire, then those that stay.
type day struct{ expiring, end, accounts int64 }

func dayOf(rows int64) day {
	return day{expiring: rows, end: rows + 1 + rows/rowsPerSurvivor, accounts: 1 + rows/rowsPerAccount}
}

func (d day) before() []int64 { return d.state(0) }
func (d day) after() []int64  { return d.state(d.expiring) }

// state is the row of expiryState while the views hold the events from first on.
func (d day) state(first int64) []int64 {
	var ids, regionSum, accountIDs int64
	count := d.end - first
	for n := first; n < d.end; n++ {
		ids, regionSum = ids+addend(n), regionSum+n%d.accounts%regions
		if n-first < d.accounts {
			accountIDs += addend(n % d.accounts)
		}
	}
	return []int64{count, ids, count * payloadBytes, count, ids, regionSum, min(count, d.accounts), accountIDs, count, ids}
}

func (e expiry) run(ctx context.Context, r *run) error {
	d := dayOf(r.scaled(e.rows))
	err := d.load(ctx, r)
	if err == nil && e.between != nil {
		err = e.between(ctx, r, d)
	}
	if err != nil {
		return err
	}
	return r.serve(ctx, "expire", func(s *server.Server) error { return d.expire(ctx, r, s, e.mayHaveExpired) }, aDayLater)
}

func (d day) load(ctx context.Context, r *run) error {
	now := time.Now()
	old, young := now.Format(time.RFC3339), now.Add(12*time.Hour).Format(time.RFC3339)
	events, err := r.fill(ctx, topic.Partitions, d.end, func(dst []byte, n int64) []byte {
		at := old
		if n >= d.expiring {
			at = young
		}
		dst = fmt.Appendf(dst, `{"id":%d,"account":%d,"at":"%s","payload":"`, key(n), key(n%d.accounts), at)
		return append(appendNoise(dst, n, payloadBytes), `"}`...)
	})
	if err != nil {
		return err
	}
	accounts, err := r.fill(ctx, topic.Partitions, d.accounts, func(dst []byte, n int64) []byte {
		return fmt.Appendf(dst, `{"id":%d,"region":%d}`, key(n), n%regions)
	})
	if err != nil {
		return err
	}
	return r.serve(ctx, "load", func(s *server.Server) error {
		err := s.Exec(ctx, "CREATE TABLE accounts (id bigint PRIMARY KEY, region int)"+accounts.clauses+
			"CREATE TABLE events (id bigint PRIMARY KEY, account bigint, at timestamptz, payload text)"+events.clauses+expiryViews)
		if err != nil {
			return err
		}
		return expect(ctx, s, expiryState, d.before()...)
	})
}

func (d day) expire(ctx context.Context, r *run, s *server.Server, mayHaveExpired bool) error {
	states := [][]int64{d.before()}
	if mayHaveExpired {
		states = append(states, d.after())
	}
	switch state, err := expectOneOf(ctx, s, "FLUSH; "+expiryState, states...); {
	case err != nil:
		return err
	case state == 1:
		r.report("the expiry had committed before the kill")
		return nil
	}
	usage, err := s.Measure(ctx, "RESUME")
	if err != nil {
		return err
	}
	r.report("%d rows expired in %.1f s, %.1f CPU s", d.expiring, usage.Seconds, usage.CPUSeconds)
	spilled, err := s.Metric(ctx, spillMetric)
	if err == nil && spilled == 0 && d.expiring >= dayRows {
		err = errors.New("a whole day expired, and /metrics shows no spill")
	}
	// Each row is a key in each of two views at least.
	oneEpoch := fmt.Sprintf("SELECT count(*) FROM weir.epochs WHERE keys >= %d", 2*d.expiring)
	return errors.Join(err, expect(ctx, s, oneEpoch, 1), expect(ctx, s, expiryState, d.after()...))
}

// backUpAndRestore replaces the data directory with what a backup of it restores.
func backUpAndRestore(ctx context.Context, r *run, _ day) error {
	return r.withBackup(ctx, func(url string) error { return r.weir(ctx, "restore", "--from", url, "--data", r.dir) })
}

// withBackup lends use a backup, and removes the data directory first.
func (r *run) withBackup(ctx context.Context, use func(url string) error) error {
	backups, err := os.MkdirTemp("", "weir-bench-backups-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(backups)
	url := "file://" + backups
	err = r.serve(ctx, "backup", func(s *server.Server) error { return r.weir(ctx, "backup", "--addr", s.Listen, "--to", url) })
	if err = errors.Join(err, os.RemoveAll(r.dir)); err != nil {
		return err
	}
	return use(url)
}

func (r *run) weir(ctx context.Context, args ...string) error {
	if output, err := exec.CommandContext(ctx, r.Weir, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("weir %s: %w\n%s", args[0], err, output)
	}
	return nil
}

// expiryOnNodes restores the day into a cluster, each of whose nodes must stay within the budget.
func expiryOnNodes(ctx context.Context, r *run) error {
	d := dayOf(r.scaled(dayRows))
	if err := d.load(ctx, r); err != nil {
		return err
	}
	return r.withBackup(ctx, func(url string) error {
		return site.Restored(ctx, r.Weir, url, func(s *site.Site) error {
			err := d.expire(ctx, r, s.Nodes[0].Server, false)
			for _, n := range s.Nodes {
				err = errors.Join(err, r.account(ctx, n.Name, n.Server))
			}
			return err
		}, aDayLater, "--memory", fmt.Sprint(budget))
	})
}

// killMidway crashes the server once the expiry is well under way.
func killMidway(ctx context.Context, r *run, d day) error {
	return r.serve(ctx, "killed", func(s *server.Server) error {
		err := during(ctx, s, "RESUME", func() (bool, error) {
			rows, err := integer(ctx, s, processed)
			return rows >= d.expiring, err
		})
		if err != nil {
			return err
		}
		return errKill
	}, aDayLater)
}
