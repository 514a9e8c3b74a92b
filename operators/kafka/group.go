package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/storage"
)

// groupRenewal is how often offsets that have not moved are committed again, since Kafka
// forgets those of a group without members.
const groupRenewal = time.Hour

// group is what has been told to the source's consumer group. That is for other people's
// tools to show the lag: weir joins no group, and never reads the offsets back.
type group struct {
	mu      sync.Mutex
	name    string
	offsets map[int32]int64
	told    time.Time
	failure error
}

// groupStatus returns the name of the consumer group, or "" if there is none, and the failure
// of the last commit to it.
func (c *Connector) groupStatus() (name string, failure error) {
	if !c.options.announces {
		return "", nil
	}
	c.group.mu.Lock()
	defer c.group.mu.Unlock()
	return cmp.Or(c.options.group, c.options.groupPrefix+"-"+c.name()), c.group.failure
}

// Announcement returns a call that commits a snapshot's offsets to the consumer group, or
// nil if there is no news. The call does not need the snapshot.
func (c *Connector) Announcement(snapshot *storage.Snapshot) func(context.Context) {
	name, last := c.groupStatus()
	if name == "" {
		return nil
	}
	// A state that cannot be read is the actors' to report.
	status, err := c.Status(snapshot)
	if err != nil || status.State == Idle {
		return nil
	}
	offsets := map[int32]int64{}
	for _, p := range status.Partitions {
		offsets[p.Partition] = p.NextOffset
	}
	g := &c.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if last == nil && g.name == name && maps.Equal(g.offsets, offsets) && time.Since(g.told) < groupRenewal {
		return nil
	}
	return func(ctx context.Context) {
		err := c.client.CommitOffsets(ctx, name, c.options.topic, offsets)
		if errors.Is(err, client.ErrClosed) { // the source has been dropped meanwhile
			return
		} else if err != nil {
			err = fmt.Errorf("cannot commit to consumer group %q: %w", name, err)
		}
		if err != nil && last == nil && ctx.Err() == nil && status.State == Running {
			c.logger.Warn("a source's progress does not reach its consumer group", "source", c.name(), "error", err)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		g.name, g.offsets, g.told, g.failure = name, offsets, time.Now(), err
	}
}
