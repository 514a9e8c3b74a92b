package ledger

import (
	"context"
	"slices"
	"strings"

	etcd "go.etcd.io/etcd/client/v3"
)

// Roster is the members at one moment. It is never changed.
type Roster struct {
	// Members are in the order of their names.
	Members []Member
	// Leader is an incarnation, or 0.
	Leader  int64
	Drained []string
}

// Member finds an incarnation.
func (r Roster) Member(incarnation int64) (Member, bool) {
	if i := slices.IndexFunc(r.Members, func(m Member) bool { return m.Incarnation == incarnation }); i >= 0 {
		return r.Members[i], true
	}
	return Member{}, false
}

// Roster reads the members, and returns the revision that it saw.
func (l *Ledger) Roster(ctx context.Context) (roster Roster, revision int64, err error) {
	r, err := l.do(ctx, l.get(liveKeys, etcd.WithPrefix()))
	if err != nil {
		return roster, 0, err
	}
	for _, kv := range r.Responses[0].GetResponseRange().Kvs {
		switch key := string(kv.Key[len(l.prefix):]); {
		case key == leaderKey:
			err = unmarshal(kv.Key, kv.Value, &roster.Leader)
		case strings.HasPrefix(key, drainedKeys):
			roster.Drained = append(roster.Drained, key[len(drainedKeys):])
		case strings.HasPrefix(key, nodeKeys):
			var m Member
			err = unmarshal(kv.Key, kv.Value, &m)
			m.Incarnation = kv.CreateRevision
			roster.Members = append(roster.Members, m)
		}
		if err != nil {
			return roster, 0, err
		}
	}
	return roster, r.Header.Revision, nil
}

// Follow passes on the roster whenever it may have changed, until ctx ends. A watch says
// only when to read it again, so one that is lost or has been compacted away does no harm.
func (l *Ledger) Follow(ctx context.Context, take func(Roster)) {
	for ctx.Err() == nil {
		roster, revision, err := l.Roster(ctx)
		if err != nil {
			pause(ctx, retryPause)
			continue
		}
		take(roster)
		watching, cancel := context.WithTimeout(etcd.WithRequireLeader(ctx), l.Lease)
		if change := <-l.client.Watch(watching, l.prefix+liveKeys, etcd.WithPrefix(), etcd.WithRev(revision+1)); len(change.Events) == 0 {
			pause(watching, retryPause)
		}
		cancel()
	}
}

// SetDrained records whether the node of a name is to have no vnodes, in all its incarnations.
func (l *Ledger) SetDrained(ctx context.Context, name string, drained bool) error {
	op := etcd.OpDelete(l.prefix + drainedKeys + name)
	if drained {
		op = l.put(drainedKeys+name, true)
	}
	_, err := l.do(ctx, op)
	return err
}
