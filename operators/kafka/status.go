package kafka

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/storage"
)

// State is what a source is doing.
type State string

// The states.
const (
	Idle     State = "idle" // nothing reads it
	Running  State = "running"
	Retrying State = "retrying"
	Stopped  State = "stopped"
)

// Unknown stands for an end offset, or a lag, that no broker has given yet.
const Unknown = -1

// Status is a source as the system views show it.
type Status struct {
	Topic      string
	State      State
	Partitions []PartitionStatus
	// Lag is the sum of the partitions', or Unknown if any is.
	Lag                             int64
	DeadLetters, DeadLettersTrimmed int64
	// LastError is the reason for a stop, with the statement that resumes. Else
	// it is the last failure that was retried, even if a retry has succeeded.
	LastError string
	// Group is the consumer group, if there is one, and GroupError why it is not up to date.
	Group, GroupError string
	// Gaps are by partition, and then by age.
	Gaps []Gap
	// Late counts the records that were refused for their time.
	Late int64
	// Watermark is the least of the partitions', and HeldBy the first partition that has it.
	Watermark operators.Watermark
	HeldBy    int32
}

// PartitionStatus is the committed position of one partition.
type PartitionStatus struct {
	Partition  int32
	Generation uint32
	// NextOffset is the head's. Lag counts the offsets from the reader that is
	// furthest behind to EndOffset.
	NextOffset, EndOffset, Lag int64
	// Watermark is the head's. Idle is set while it follows the other partitions'.
	Watermark operators.Watermark
	Idle      bool
	Late      int64
	// Silent is for how long EndOffset has been known to be what it is.
	Silent time.Duration
}

// GapKind is a way in which a partition was not read straight through. It is stored.
type GapKind string

// The kinds.
const (
	Skipped  GapKind = "gap"       // the offsets from From up to To were not read
	Overlap  GapKind = "overlap"   // those from To up to From were read again
	NewTopic GapKind = "new topic" // From is in the old topic, and To in the new
)

// Gap is a move from one offset to another that was not made by reading.
type Gap struct {
	Partition  int32
	Kind       GapKind
	From, To   int64
	RecordedAt time.Time
}

// Offsets lists the next offsets as RESUME AT OFFSETS takes them: "0 = 100, 1 = 250".
func (s Status) Offsets() string {
	listed := make([]string, len(s.Partitions))
	for i, p := range s.Partitions {
		listed[i] = fmt.Sprintf("%d = %d", p.Partition, p.NextOffset)
	}
	return strings.Join(listed, ", ")
}

// Status joins the committed state to what the Sources last heard from the
// brokers. It asks no broker.
func (c *Connector) Status(snapshot *storage.Snapshot) (Status, error) {
	st, err := c.committed(snapshot, 0)
	if err != nil {
		return Status{}, err
	}
	status := Status{Topic: c.options.topic, State: Idle}
	if status.Group, err = c.groupStatus(); err != nil {
		status.GroupError = err.Error()
	}
	ends, silent := map[int32]int64{}, map[int32]time.Duration{}
	var postings map[int32]posting
	c.locked(func() {
		postings = maps.Clone(c.board.postings)
		for id, s := range c.sightings {
			last := s[len(s)-1]
			ends[id], silent[id] = last.end, last.at.Sub(last.first)
		}
		for _, a := range c.activities() {
			if a.reading && a.retrying {
				status.State = Retrying
			} else if a.reading && status.State == Idle {
				status.State = Running
			}
		}
		if c.lastError != nil {
			status.LastError = c.lastError.Error()
		}
	})
	if why := st.firstStop(); why != nil {
		failure := c.explain(why)
		status.State, status.LastError = Stopped, failure.Message+". "+failure.Hint
		if why.Cause == recreated || why.Cause == truncated {
			ends = nil // they are of another log than the offsets
		}
	}
	for _, id := range slices.Sorted(maps.Keys(st.partitions)) {
		p := st.partitions[id]
		status.DeadLetters += p.Letters.Count
		status.DeadLettersTrimmed += p.Letters.Trimmed
		status.Late += p.Late
		status.Gaps = append(status.Gaps, p.gaps(id)...)
		if int(id) >= st.topic.Partitions {
			continue // it belonged to an earlier topic
		}
		shown := p.status(id, ends)
		shown.Watermark, shown.Idle, shown.Late, shown.Silent = p.watermark(&p.Head), postings[id].idle, p.Late, silent[id]
		// An idle partition that has caught up with another does not hold it.
		if id == 0 || shown.Watermark < status.Watermark || shown.Watermark == status.Watermark && postings[status.HeldBy].idle && !shown.Idle {
			status.Watermark, status.HeldBy = shown.Watermark, id
		}
		status.Partitions = append(status.Partitions, shown)
		status.Lag = AddLag(status.Lag, shown.Lag)
	}
	return status, nil
}

func (p *progress) status(id int32, ends map[int32]int64) PartitionStatus {
	shown := PartitionStatus{Partition: id, Generation: p.generation(p.Head.Leg), NextOffset: p.Head.Offset, EndOffset: Unknown, Lag: Unknown}
	if end, ok := ends[id]; ok {
		shown.EndOffset = max(end, p.Head.Offset)
		shown.Lag = shown.EndOffset - p.Head.Offset
		for _, at := range p.Lagging {
			shown.Lag = max(shown.Lag, shown.EndOffset-at.Offset)
		}
	}
	return shown
}

func (p *progress) gaps(id int32) (gaps []Gap) {
	for _, j := range slices.Concat(p.Jumps, p.Skips) {
		gaps = append(gaps, Gap{Partition: id, Kind: j.Kind, From: j.From, To: j.To, RecordedAt: j.At})
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return a.RecordedAt.Compare(b.RecordedAt) })
	return gaps
}
