package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/engine/internal/dataflow"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
)

const (
	// grace is how long a change may wait beyond the barrier interval before something is to
	// blame. Under a backlog that is no more than the epochs that may be open at once.
	grace = barrier.MaxUncommitted * barrier.RelaxedInterval
	// unheard is how much longer a topic may go without news. A quiet one gives some every few seconds.
	unheard = 10 * time.Second
	// An actor is saturated if it is busy for this share of its time, and a source is
	// pressed if it is blocked for that one.
	saturated = 0.5
	pressed   = 0.25
)

// Cause is the kind of thing that holds a relation back.
type Cause string

// The causes.
const (
	Nothing     Cause = ""
	Suspension  Cause = "suspension"
	Pause       Cause = "pause"
	Destination Cause = "destination"
	Source      Cause = "source"
	Operator    Cause = "operator"
	Commit      Cause = "commit"
	Partition   Cause = "partition"
	Backfill    Cause = "backfill"
)

// Verdict is the answer to "why is this stale?".
type Verdict struct {
	Cause Cause
	text  string
	// failure is an error's message, which may quote a row of the relation about, or of any if that is nil.
	failure string
	about   *catalog.Relation
}

// Tell returns the verdict as a sentence, less what the user may not see.
func (v Verdict) Tell(user catalog.Subject) string {
	if v.failure != "" && (user.Superuser || v.about != nil && user.Reads(v.about)) {
		return v.text + ": " + v.failure
	}
	return v.text
}

func blame(cause Cause, format string, args ...any) Verdict {
	return Verdict{Cause: cause, text: fmt.Sprintf(format, args...)}
}

func (v Verdict) quoting(about *catalog.Relation, failure string) Verdict {
	v.about, v.failure = about, failure
	return v
}

// inquiry is what the tests of one relation share.
type inquiry struct {
	*Survey
	Standing
	relation *catalog.Relation
	// patience is the longest wait that is nobody's fault.
	patience time.Duration
	// err is the first failure to read the store.
	err error
}

// Verdict names the one thing to put right first. The tests run from what stops a relation to what
// slows it, and from cause to effect: a slow operator also makes partitions lag.
func (s *Survey) Verdict(r *catalog.Relation) (Verdict, error) {
	standing, err := s.Standing(r)
	if err != nil {
		return Verdict{}, err
	}
	q := &inquiry{Survey: s, Standing: standing, relation: r, patience: s.db.BarrierInterval() + grace}
	for _, test := range []func() Verdict{q.standstill, q.brokenDestination, q.brokenSource, q.overdueEpoch, q.lag, q.backfill, q.slowDestination, q.silence} {
		if v := test(); v.Cause != Nothing || q.err != nil {
			return v, q.err
		}
	}
	return Verdict{text: "up to date"}, nil
}

func (q *inquiry) status(source *catalog.Relation) kafka.Status {
	status, err := q.Status(source)
	if q.err == nil {
		q.err = err
	}
	return status
}

func (q *inquiry) standstill() Verdict {
	for _, r := range q.v.Catalog.Upstream(q.relation) {
		if r.Suspended != "" {
			return blame(Suspension, "%s is suspended", r).quoting(r, r.Suspended)
		}
	}
	if err := q.db.Failure(); err != nil {
		return blame(Commit, "nothing can commit").quoting(nil, err.Error())
	}
	if q.v.Paused {
		return blame(Pause, "the database is paused")
	}
	return Verdict{}
}

func (q *inquiry) destination() string {
	return fmt.Sprintf("the %s destination of %s", q.relation.Delivery.Connector, q.relation)
}

func (q *inquiry) brokenDestination() Verdict {
	switch b := q.Backlog; {
	case q.relation.Delivery == nil:
	case q.relation.Delivery.Held:
		return blame(Destination, "%s is left alone since the restore, until ALTER SINK ... TAKE OVER", q.destination())
	case b.Stopped:
		return blame(Destination, "delivery to %s has stopped, with a backlog of %d", q.destination(), b.Changes).quoting(q.relation, fmt.Sprint(b.Err))
	case b.Err != nil:
		return blame(Destination, "%s is failing, with a backlog of %d", q.destination(), b.Changes).quoting(q.relation, b.Err.Error())
	}
	return Verdict{}
}

func (q *inquiry) slowDestination() Verdict {
	switch {
	case q.Undelivered == Unknown:
		return blame(Destination, "%s has yet to take the rows that the sink began with, with a backlog of %d", q.destination(), q.Backlog.Changes)
	case q.Undelivered > q.patience:
		return blame(Destination, "%s has a backlog of %d, of which the oldest has waited %v", q.destination(), q.Backlog.Changes, rounded(q.Undelivered))
	}
	return Verdict{}
}

func (q *inquiry) brokenSource() Verdict {
	for _, r := range q.v.Catalog.Upstream(q.relation) {
		if r.Connector == nil {
			continue
		}
		switch status := q.status(r); {
		case status.State == kafka.Stopped:
			return blame(Source, "%s has stopped", r).quoting(r, status.LastError)
		case kafka.Paused(r) != nil:
			return blame(Source, "%s is paused", r)
		case status.State == kafka.Retrying:
			return blame(Source, "%s cannot read its topic", r).quoting(r, status.LastError)
		}
	}
	return Verdict{}
}

// overdueEpoch may blame any relation, since all commit together.
func (q *inquiry) overdueEpoch() Verdict {
	p := q.pending
	if p.Age <= grace {
		return Verdict{}
	}
	effect := fmt.Sprintf("epoch %d has waited %v to commit", p.Epoch, rounded(p.Age))
	if suspect := q.busiest(q.v.Catalog.All()); suspect.actor.Load.Busy >= saturated && p.Writing < barrier.RelaxedInterval {
		return suspect.verdict(effect)
	} else if p.Writing > 0 {
		return blame(Commit, "the store has been writing for %v, and %s", rounded(p.Writing), effect)
	}
	return blame(Commit, "%s, though no operator is busy: weir.waits shows for whom", effect)
}

// lag blames a partition only if the dataflow would have taken its records.
func (q *inquiry) lag() Verdict {
	source, behind := q.Topics.Lagging, q.Topics.Laggard
	if behind.Waited <= q.patience {
		return Verdict{}
	}
	effect := fmt.Sprintf("partition %d of %s has a lag of %d, unread for %v", behind.Partition, source, behind.Lag, rounded(behind.Waited))
	r := q.Reading(source)
	switch throttled := r.BlockedBy[dataflow.Commits]; {
	case r.Load.Blocked-throttled >= pressed || r.Load.Busy >= saturated:
		return q.busiest(append(q.v.Catalog.Dependants(source), source)).verdict(effect)
	case throttled >= pressed:
		if suspect := q.busiest(q.v.Catalog.All()); suspect.actor.Load.Busy >= saturated && q.writing() < saturated {
			return suspect.verdict(effect)
		}
		return blame(Commit, "sources wait for epochs to commit, the store is writing %s of the time, and %s", percent(q.writing()), effect)
	}
	if limit := kafka.Limit(source); limit != "" {
		effect += ": " + limit
	}
	return Verdict{Cause: Partition, text: effect}
}

// writing returns the share of the recent past that commits have taken.
func (s *Survey) writing() float64 {
	spent := s.pending.Writing
	for _, e := range slices.Backward(s.epochs) {
		left := dataflow.Recent - time.Since(e.Durable)
		if left <= 0 {
			break
		}
		spent += min(e.Durable.Sub(e.Sealed), left)
	}
	return min(float64(spent)/float64(dataflow.Recent), 1)
}

func (q *inquiry) backfill() Verdict {
	if !q.relation.Creating {
		return Verdict{}
	}
	rows, _, err := operators.BackfillProgress(q.v.Snapshot, q.relation.Plan)
	q.err = err
	return blame(Backfill, "it is catching up with its inputs, and has backfilled %d rows", rows)
}

// silence finds a topic of which there is no news, or else a partition whose silence keeps
// windows from closing.
func (q *inquiry) silence() Verdict {
	if t := q.Topics; t.Source != nil && (t.Lag == kafka.Unknown || t.Lag == 0 && q.db.Now().Sub(t.Through) > q.patience+unheard) {
		return blame(Source, "%s has no news from its brokers", t.Source)
	}
	for _, holder := range q.v.Catalog.Upstream(q.relation) {
		if !holdsRows(holder) {
			continue
		}
		for _, r := range q.v.Catalog.Upstream(holder) {
			if r.Connector == nil || r.EventTime == nil {
				continue
			}
			if v := q.silentPartition(r); v.Cause != Nothing {
				return v
			}
		}
	}
	return Verdict{}
}

func holdsRows(r *catalog.Relation) (holds bool) {
	if r.Plan != nil {
		r.Plan.Walk(func(n *plan.Node) {
			switch op := n.Op.(type) {
			case *plan.Hold:
				holds = true
			case *plan.Aggregate:
				holds = holds || op.Until != nil
			}
		})
	}
	return holds
}

func (q *inquiry) silentPartition(source *catalog.Relation) Verdict {
	status := q.status(source)
	if !slices.ContainsFunc(status.Partitions, func(p kafka.PartitionStatus) bool { return p.Watermark > status.Watermark }) {
		return Verdict{}
	}
	for _, p := range status.Partitions {
		if p.Watermark == status.Watermark && p.Lag == 0 && !p.Idle && p.Silent > q.patience {
			return blame(Partition, "partition %d of %s has been silent for %v, and holds back the watermark that closes windows: the option watermark.idle.timeout lets it follow the others",
				p.Partition, source, rounded(p.Silent))
		}
	}
	return Verdict{}
}

// suspect is the busiest operator of an actor.
type suspect struct {
	relation *catalog.Relation
	actor    dataflow.ActorReading
	operator dataflow.OperatorReading
}

// busiest looks among the actors of some relations, of which there is at least one. Those upstream of a
// slow actor are blocked, and those downstream idle.
func (s *Survey) busiest(relations []*catalog.Relation) suspect {
	found := suspect{relation: relations[0], operator: dataflow.OperatorReading{Node: dataflow.Connector}}
	for _, r := range relations {
		for _, a := range s.Reading(r).Actors {
			if a.Load.Busy > found.actor.Load.Busy {
				found = suspect{relation: r, actor: a}
			}
		}
	}
	for _, o := range found.actor.Operators {
		if o.Load.Busy > found.operator.Load.Busy {
			found.operator = o
		}
	}
	return found
}

// verdict leaves out the operator's expressions, since it is also told to readers of other relations.
func (s suspect) verdict(effect string) Verdict {
	what := fmt.Sprintf("decoding for %s", s.relation)
	if node := s.operator.Node; node != dataflow.Connector {
		what = fmt.Sprintf("operator %s, line %d of the plan of %s,", OperatorName(s.relation, node), node+1, s.relation)
	}
	return blame(Operator, "%s is busy %s of the time on actor %s, and %s", what, percent(s.operator.Load.Busy), s.actor.Name, effect)
}

// OperatorName names the node of an OperatorReading.
func OperatorName(r *catalog.Relation, node int) string {
	name, at := "Connector", 0
	if r.Plan != nil {
		r.Plan.Walk(func(n *plan.Node) {
			if at == node {
				name = n.Name()
			}
			at++
		})
	}
	return name
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func rounded(d time.Duration) time.Duration {
	if d < time.Minute {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}
