package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// SameOption reports whether two names are spellings of one option.
func SameOption(a, b string) bool {
	_, list := readOptions(nil)
	return a == b || list.Option(a) != "" && list.Option(a) == list.Option(b)
}

// CheckChange refuses the options that cannot be given new values.
func CheckChange(changes map[string]string) error {
	for name := range changes {
		for _, fixed := range []string{optionConnector, optionMode, optionTimestamp} {
			if SameOption(name, fixed) {
				return option.Invalid("option %q cannot be changed", fixed).WithHint("RESUME AT moves a source to other offsets.")
			}
		}
	}
	return nil
}

// Redials reports whether a change of options is one to the topic or to how it is reached.
func Redials(old, changed *catalog.Relation) bool {
	reaching := option.Read("", nil)
	client.ReadOptions(reaching)
	for name, value := range changed.Connector.Options {
		if was, given := old.Connector.Options[name]; reaching.Option(name) != "" && (!given || was != value) {
			return true
		}
	}
	return false
}

// Declares reports whether the connector was opened with r's options.
func (c *Connector) Declares(r *catalog.Relation) bool { return c.relation.ConnectsLike(r) }

// Compare checks that the brokers have the topic, and returns notices if it may not be
// the one that the stored offsets belong to.
func (c *Connector) Compare(ctx context.Context, snapshot *storage.Snapshot) ([]sqlerr.Notice, error) {
	topic, _, err := c.survey(ctx)
	if err != nil {
		return nil, err
	}
	st, err := c.committed(snapshot, 0)
	if err != nil {
		return nil, err
	}
	var notices []sqlerr.Notice
	notify := func(hint, format string, args ...any) {
		notices = append(notices, sqlerr.Notice{Warning: true, Message: c.errorf("", format, args...).Message, Hint: hint})
	}
	resume := fmt.Sprintf("%s AT OFFSETS (...) or AT TIMESTAMP '...'", c.resumeStatement())
	switch {
	case st.topic.replacedBy(topic.ID, len(topic.Partitions)):
		notify("The source reads nothing until it is told where to go on: "+resume, "topic %q is not the one that the stored offsets belong to", c.options.topic)
		if slices.ContainsFunc(slices.Collect(maps.Values(st.partitions)), func(p *progress) bool { return len(p.Lagging) > 0 }) {
			notify("Drop it, and create it again.", "a view is still catching up, and will lack what it has not yet read from the old topic")
		}
	case topic.ID == [16]byte{} || st.topic.ID == [16]byte{}:
		notify("If its offsets differ: "+resume, "the brokers give no topic ids, so topic %q is taken for the one that was read before", c.options.topic)
	}
	return notices, nil
}

// Outlook returns how many offsets the reader that is furthest behind has yet to read,
// or the error with which the source would stop.
func (c *Connector) Outlook(ctx context.Context, snapshot *storage.Snapshot) (backlog int64, err error) {
	topic, offsets, err := c.survey(ctx, client.Earliest, client.Latest)
	if err != nil {
		return 0, err
	}
	earliest, end := offsets[0], offsets[1]
	st, err := c.committed(snapshot, len(end))
	if err != nil {
		return 0, err
	}
	if why := st.firstStop(); why != nil {
		return 0, c.explain(why)
	} else if st.topic.replacedBy(topic.ID, len(end)) {
		return 0, c.explain(&stop{Cause: recreated})
	}
	var stops []*stop
	for id := range int32(len(end)) {
		p := st.partitions[id]
		next := p.Head.Offset
		for _, at := range p.Lagging {
			if !at.Fresh {
				next = min(next, at.Offset)
			}
		}
		if backlog += end[id] - next; next < earliest[id] {
			stops = append(stops, &stop{Cause: expired, Partition: id, From: next, To: earliest[id]})
		} else if end[id] < p.Head.Offset {
			stops = append(stops, &stop{Cause: truncated, Partition: id, From: end[id], To: p.Head.Offset})
		}
	}
	if len(stops) == 0 {
		return backlog, nil
	}
	first := c.explain(stops[0])
	if len(stops) > 1 {
		first.Message += fmt.Sprintf(", and %d of the other partitions lack offsets too", len(stops)-1)
	}
	return 0, first
}
