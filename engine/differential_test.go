//go:build integration

package engine_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/engine"
)

var (
	firstSeed    = flag.Uint64("seed", 1, "the first seed of the differential test")
	seedCount    = flag.Uint64("seeds", 4, "how many seeds the differential test runs")
	clusterSeeds = flag.Uint64("cluster-seeds", 1, "how many of them also run on three nodes")
	stepCount    = flag.Int("steps", 50, "the differential test's steps for each seed")
)

// TestViewsEqualPostgreSQL makes the same random writes in PostgreSQL and in weir under
// several options. After each step, every view must hold PostgreSQL's answer.
func TestViewsEqualPostgreSQL(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			weirs := embed(t, engine.Options{Parallelism: 1}, engine.Options{Parallelism: 1, SpillThreshold: tinySpill},
				engine.Options{Parallelism: 3}, engine.Options{Parallelism: 3, SpillThreshold: tinySpill})
			if seed-*firstSeed < *clusterSeeds {
				weirs = append(weirs, threeProcesses(t))
			}
			newDifferential(t, seed, workload{tables: differentialTables, views: differentialViews, steps: *stepCount}, weirs).run()
		})
	}
}

type namedQuery struct{ name, query string }

type workload struct {
	tables []randomTable
	views  []namedQuery
	steps  int
	// mostRows, if set, keeps the tables small. Otherwise one is flooded at times.
	mostRows int
	// spelt has PostgreSQL's words for the queries that it would not understand.
	spelt map[string]string
}

type differential struct {
	workload
	t     *testing.T
	rand  *rand.Rand
	pg    *client
	weirs []subject
	// createAt is the step at which each view is created, in ascending order, and
	// created counts those that have been.
	createAt []int
	created  int
	// flooded is the table that has thousands of rows for now, if any.
	flooded *randomTable
	history []string
}

func newDifferential(t *testing.T, seed uint64, w workload, weirs []subject) *differential {
	d := &differential{workload: w, t: t, rand: rand.New(rand.NewPCG(seed, 0)), pg: postgres(t), weirs: weirs}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the steps so far:\n%s", strings.Join(d.history, "\n"))
		}
	})
	for _, table := range d.tables {
		d.apply(table.create())
	}
	// Some views see their tables from the start, and the rest meet rows.
	for range d.views {
		d.createAt = append(d.createAt, max(0, d.rand.IntN(d.steps*2/3+1)-d.steps/6))
	}
	slices.Sort(d.createAt)
	return d
}

func (d *differential) run() {
	for step := range d.steps {
		d.step(step)
	}
}

func (d *differential) step(step int) {
	for ; d.created < len(d.views) && d.createAt[d.created] <= step; d.created++ {
		v := d.views[d.created]
		d.apply(twin{"CREATE MATERIALIZED VIEW " + v.name + " AS " + v.query, "CREATE VIEW " + v.name + " AS " + cmp.Or(d.spelt[v.query], v.query)})
	}
	if d.rand.IntN(12) == 0 {
		d.restart()
	}
	switch {
	case d.flooded == nil && d.mostRows == 0 && d.rand.IntN(25) == 0:
		d.flooded = &d.tables[d.rand.IntN(len(d.tables))]
		d.apply(d.flooded.flood(d.rand))
	case d.flooded != nil && d.rand.IntN(2) == 0:
		d.apply(d.flooded.ebb())
		d.flooded = nil
	case d.flooded != nil:
		d.apply(d.flooded.stir(d.rand))
	default:
		// Writes to different tables commute, so they may race, and share an epoch.
		var writes []twin
		for _, i := range d.rand.Perm(len(d.tables))[:1+d.rand.IntN(mostRacing)] {
			writes = append(writes, d.write(&d.tables[i]))
		}
		d.apply(writes...)
	}
	d.check()
}

func (d *differential) restart() {
	d.history = append(d.history, "restart")
	for _, s := range d.weirs {
		s.reshape()
	}
}

func (d *differential) write(table *randomTable) twin {
	switch rows := len(d.pg.rows("SELECT 1 FROM " + table.name)); {
	case d.mostRows > 0 && rows > d.mostRows:
		return same("DELETE FROM " + table.name + " WHERE " + table.condition(d.rand))
	case d.mostRows > 0 && rows == 0:
		return table.insert(d.mostRows/2, func(_, column int) string { return table.value(d.rand, column) })
	}
	return table.write(d.rand)
}

// apply runs statements at the same time.
func (d *differential) apply(statements ...twin) {
	results := make(chan error, len(statements)*len(d.weirs))
	for _, statement := range statements {
		d.history = append(d.history, fmt.Sprintf("%.2000s;", statement.weir))
		d.pg.exec(statement.postgres)
	}
	for _, s := range d.weirs {
		for lane, statement := range statements {
			go func() { results <- s.race(lane, statement.weir) }()
		}
	}
	for range cap(results) {
		if err := <-results; err != nil {
			d.t.Fatal(err)
		}
	}
}

// check compares every table and view, and one view's query run ad hoc.
func (d *differential) check() {
	var queries []string
	for _, table := range d.tables {
		queries = append(queries, "SELECT * FROM "+table.name)
	}
	for _, v := range d.views[:d.created] {
		queries = append(queries, "SELECT * FROM "+v.name)
	}
	if d.created > 0 {
		queries = append(queries, d.views[d.rand.IntN(d.created)].query)
	}
	for _, query := range queries {
		d.compare(query)
	}
}

func (d *differential) compare(query string) {
	want := d.pg.rows(cmp.Or(d.spelt[query], query))
	for _, s := range d.weirs {
		if diff := difference(s.rows(query), want); diff != "" {
			d.t.Fatalf("%s\n%v:\n%s", query, s, diff)
		}
	}
}
