package diagnosis

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// sampleTime is how long Analyze watches. It covers an epoch under a backlog.
const sampleTime = time.Second

// Analyze watches a running relation, and returns its plan with the work of each node, and then
// its verdict. It holds no snapshot meanwhile.
func Analyze(ctx context.Context, db *database.DB, user catalog.Subject, r *catalog.Relation) ([]string, error) {
	v := db.Pin()
	first := Across(ctx, db, v)
	for _, of := range append(inputs(v.Catalog, r), r) {
		first.Reading(of)
	}
	v.Release()
	began := time.Now()
	select {
	case <-time.After(sampleTime):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	v = db.Pin()
	defer v.Release()
	now := v.Catalog.Relation(r.ID)
	if now == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "%s has been dropped", r)
	}
	a := analysis{Survey: Across(ctx, db, v), before: first.readings, elapsed: time.Since(began)}
	summary, err := a.summary(user, now)
	return append(a.plan(now), summary...), err
}

// inputs returns the relations whose changes r takes directly.
func inputs(c *catalog.Catalog, r *catalog.Relation) []*catalog.Relation {
	found := c.Writers(r)
	for _, id := range r.Reads() {
		if input := c.Relation(id); input != nil {
			found = append(found, input)
		}
	}
	return found
}

// analysis compares a survey with earlier readings.
type analysis struct {
	*Survey
	before  map[plan.RelationID]dataflow.Reading
	elapsed time.Duration
}

// activity is that of one node, over its actors.
type activity struct {
	actors        int
	total, recent dataflow.Work
	// These are of one actor each, and recent.
	leastBusy, mostBusy, mostBlocked time.Duration
}

func (a analysis) activities(r *catalog.Relation) map[int]*activity {
	type place struct {
		actor string
		node  int
	}
	earlier := map[place]dataflow.Work{}
	for _, actor := range a.before[r.ID].Actors {
		for _, o := range actor.Operators {
			earlier[place{actor.Name, o.Node}] = o.Work
		}
	}
	byNode := map[int]*activity{}
	for _, actor := range a.Reading(r).Actors {
		for _, o := range actor.Operators {
			recent := o.Work.Minus(earlier[place{actor.Name, o.Node}])
			if min(recent.RowsIn, recent.RowsOut) < 0 || min(recent.Busy, recent.Blocked) < 0 {
				recent = o.Work // the actor has started again
			}
			if byNode[o.Node] == nil {
				byNode[o.Node] = &activity{leastBusy: recent.Busy}
			}
			n := byNode[o.Node]
			n.actors, n.total, n.recent = n.actors+1, n.total.Plus(o.Work), n.recent.Plus(recent)
			n.leastBusy, n.mostBusy, n.mostBlocked = min(n.leastBusy, recent.Busy), max(n.mostBusy, recent.Busy), max(n.mostBlocked, recent.Blocked)
		}
	}
	return byNode
}

func (a analysis) plan(r *catalog.Relation) (lines []string) {
	activities := a.activities(r)
	if r.Plan != nil {
		lines = r.Plan.Explain(a.v.Catalog.NameOf, false)
		at := 0
		r.Plan.Walk(func(n *plan.Node) {
			if work := activities[at]; work != nil {
				lines[at] += "  [" + a.describe(n, work) + "]"
			}
			at++
		})
	}
	if work := activities[dataflow.Connector]; work != nil {
		lines = append(lines, fmt.Sprintf("Connector  [%s]", a.times(work)))
	}
	return lines
}

func (a analysis) describe(n *plan.Node, work *activity) string {
	out := "out " + a.rows(work.total.RowsOut, work.recent.RowsOut)
	switch n.Op.(type) {
	case *plan.Exchange: // its time is that of the node which sends
		return out
	case *plan.Writes: // its rows are those of the exchange above
		return a.times(work)
	}
	return fmt.Sprintf("in %s; %s; %s", a.rows(work.total.RowsIn, work.recent.RowsIn), out, a.times(work))
}

func (a analysis) rows(total, recent int64) string {
	return fmt.Sprintf("%d, %.0f/s", total, float64(max(recent, 0))/a.elapsed.Seconds())
}

// times gives a range where the actors differ, which shows a skewed key.
func (a analysis) times(work *activity) string {
	share := func(d time.Duration) string { return percent(min(float64(d)/float64(a.elapsed), 1)) }
	busy := share(work.mostBusy)
	if least := share(work.leastBusy); least != busy {
		busy = strings.TrimSuffix(least, "%") + "-" + busy
	}
	return fmt.Sprintf("busy %s; blocked %s; actors %d", busy, share(work.mostBlocked), work.actors)
}

func (a analysis) summary(user catalog.Subject, r *catalog.Relation) (lines []string, err error) {
	for _, input := range inputs(a.v.Catalog, r) {
		reading := a.Reading(input)
		lines = append(lines, fmt.Sprintf("Input: %s  [out %s; busy %s; blocked %s, by this %s]", input,
			a.rows(reading.Work.RowsOut, reading.Work.RowsOut-a.before[input.ID].Work.RowsOut), percent(reading.Load.Busy), percent(reading.Load.Blocked), percent(reading.BlockedBy[r.ID])))
	}
	work, earlier := a.Reading(r).Work, a.before[r.ID].Work
	lines = append(lines, fmt.Sprintf("Rows: in %s; out %s", a.rows(work.RowsIn, work.RowsIn-earlier.RowsIn), a.rows(work.RowsOut, work.RowsOut-earlier.RowsOut)))
	standing, err := a.Standing(r)
	if err != nil {
		return nil, err
	}
	if lag := standing.Lag(); lag != kafka.Unknown {
		lines = append(lines, fmt.Sprintf("Lag: %d", lag))
	}
	if r.Delivery != nil {
		lines = append(lines, fmt.Sprintf("Backlog: %d", standing.Backlog.Changes))
	}
	if standing.Freshness != Unknown {
		lines = append(lines, fmt.Sprintf("Freshness: %v", rounded(standing.Freshness)))
	}
	verdict, err := a.Verdict(r)
	return append(lines, "Verdict: "+verdict.Tell(user)), err
}
