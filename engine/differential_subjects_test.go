//go:build integration

package engine_test

import (
	"fmt"
	"testing"

	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/tests/weirtest"
)

// mostRacing is how many statements the differential test runs at once.
const mostRacing = 3

// subject is a weir that the differential test holds against PostgreSQL.
type subject interface {
	fmt.Stringer
	// race runs a statement, beside those of the other lanes below mostRacing.
	race(lane int, sql string) error
	rows(sql string) []string
	// reshape restarts it with another parallelism: 1 and 3 change places.
	reshape()
}

// embedded is a subject in this process.
type embedded struct{ *server }

func embed(t *testing.T, options ...engine.Options) (subjects []subject) {
	for _, o := range options {
		subjects = append(subjects, embedded{serve(t, o)})
	}
	return subjects
}

func (e embedded) race(_ int, sql string) error { return e.db.Exec(e.t.Context(), sql) }

func (e embedded) reshape() {
	e.options.Parallelism = 4 - e.options.Parallelism
	e.restart()
}

func (e embedded) String() string {
	return fmt.Sprintf("at parallelism %d and spill threshold %d", e.options.Parallelism, e.options.SpillThreshold)
}

// processes is a cluster of `weir serve`, on etcd and S3. Each lane writes through a node
// of its own, and the nodes take the reads in turn.
type processes struct {
	t           *testing.T
	site        *weirtest.Site
	clients     [mostRacing]*client
	parallelism int
	reader      int
}

func threeProcesses(t *testing.T) subject {
	p := &processes{t: t, site: weirtest.NewSite(t), parallelism: 1}
	for range p.clients {
		p.site.Add("--lease", "30s") // a busy machine must not pass for a failure
	}
	p.start()
	return p
}

func (p *processes) start() {
	for _, n := range p.site.Nodes {
		n.Launch(append(n.Flags, "--parallelism", fmt.Sprint(p.parallelism))...)
	}
	for i, n := range p.site.Nodes {
		n.AwaitReady()
		p.clients[i] = dial(p.t, n.URL())
	}
	p.site.AwaitBalance()
}

func (p *processes) race(lane int, sql string) error { return p.clients[lane].try(sql).err }

func (p *processes) rows(sql string) []string {
	p.reader = (p.reader + 1) % len(p.clients)
	return p.clients[p.reader].rows(sql)
}

func (p *processes) reshape() {
	p.site.Stop()
	p.parallelism = 4 - p.parallelism
	p.start()
}

func (p *processes) String() string {
	return fmt.Sprintf("through node %s of three, at parallelism %d", p.site.Nodes[p.reader].Name, p.parallelism)
}
