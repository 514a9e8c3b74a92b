package ledger

import (
	"context"
	"fmt"

	etcd "go.etcd.io/etcd/client/v3"

	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// logPage is how many entries are read at once.
const logPage = 500

// Head is the point at which the cluster commits.
type Head struct {
	// Term rises with each new placement, leader or recovery.
	Term  int64
	Epoch barrier.Epoch
	// Now is the value of now() in that epoch.
	Now int64
}

// Entry is an epoch that has committed, and has changed something.
type Entry struct {
	Epoch    barrier.Epoch
	Term     int64
	Segments []Segment
	Dropped  []plan.TableID `json:",omitempty"`
}

// Segment is one node's changes in an epoch, which lie in the store as so many objects.
type Segment struct {
	Incarnation int64
	Vnodes      storage.Vnodes `json:",string"`
	Objects     int
	Bytes       int64
}

// Base is a backup in the store, from which the log goes on.
type Base struct {
	// ID is empty until there is one, and all vnodes are then empty at epoch 0.
	ID    string
	Epoch barrier.Epoch
	// Trimmed is the epoch through which entries have been removed. It is at most Epoch.
	Trimmed barrier.Epoch
}

// History is all that it takes to build any vnode, as of one moment.
type History struct {
	Base
	// Log has every entry above Trimmed.
	Log []Entry
}

func logKey(e barrier.Epoch) string { return fmt.Sprintf("%s%020d", logKeys, e) }

// History reads the base and the log.
func (l *Ledger) History(ctx context.Context) (h History, err error) {
	r, err := l.do(ctx, l.get(baseKey))
	if err != nil {
		return h, err
	}
	if _, err := decode(r, 0, &h.Base); err != nil {
		return h, err
	}
	within := []etcd.OpOption{etcd.WithRange(etcd.GetPrefixRangeEnd(l.prefix + logKeys)), etcd.WithRev(r.Header.Revision), etcd.WithLimit(logPage)}
	for last, more := h.Trimmed, true; more; {
		if r, err = l.do(ctx, l.get(logKey(last+1), within...)); err != nil {
			return h, err
		}
		page := r.Responses[0].GetResponseRange()
		for _, kv := range page.Kvs {
			var e Entry
			if err := unmarshal(kv.Key, kv.Value, &e); err != nil {
				return h, err
			}
			h.Log, last = append(h.Log, e), e.Epoch
		}
		more = page.More
	}
	return h, nil
}
