package cluster

import (
	"context"
	"errors"
	"slices"

	"github.com/weirdb/weir/engine/internal/cluster/ledger"
	"github.com/weirdb/weir/engine/internal/cluster/wire"
	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
)

const errandMethod = "errand"

type errand struct {
	database.Errand
	Offered *offered `json:",omitempty"`
}

// Host is the sessions of a node.
type Host interface {
	// Run carries out an errand of another node's session.
	Run(context.Context, database.Errand, database.Replies) (tag string, err error)
	// Sweep drops the temporary tables of all processes but those of some births. It is for the leader.
	Sweep(ctx context.Context, births []int64)
	// Tidy has the leader drop those of this node's sessions that ended while it could not be asked.
	Tidy(context.Context)
}

func (n *Node) tidy() {
	for rest(n.ctx, surveyInterval, nil) {
		n.host.Tidy(n.ctx)
	}
}

// Delegate implements database.Cluster.
func (n *Node) Delegate(ctx context.Context, node string, e database.Errand, to database.Replies) (string, error) {
	peer, err := n.leaderPeer()
	if node != "" {
		peer, err = n.named(node)
	}
	if err != nil {
		return "", err
	}
	if node != "" {
		if err := n.ping(ctx, peer); err != nil {
			return "", err
		}
	}
	call, err := dial[errand](ctx, n, peer, errandMethod)
	if err != nil {
		return "", err
	}
	defer call.Close()
	if e.View != "" { // it has no outcome to wait for
		defer context.AfterFunc(ctx, call.Close)()
	}
	sent, rows := errand{Errand: e}, batch.New(to.Types)
	if e.Contents != nil {
		o, withdraw := n.offer(e.Contents)
		defer withdraw()
		sent.Offered = &o
	}
	tag, err := call.ask(ctx, sent, func(r reply, body []byte) error {
		if r.Notice != nil {
			to.Notice(*r.Notice)
			return nil
		} else if err := rows.SetBuffers(body); err != nil {
			return err
		}
		return to.Rows(rows)
	})
	if err != nil && e.View == "" && (errors.As(err, new(lostCall)) || sqlerr.From(err).Code == sqlerr.AdminShutdown) {
		return tag, errUnknown(err)
	}
	return tag, err
}

func (n *Node) named(name string) (wire.Peer, error) {
	members := n.roster.load().Members
	if i := slices.IndexFunc(members, func(m ledger.Member) bool { return m.Name == name }); i >= 0 {
		return members[i].Peer, nil
	}
	return wire.Peer{}, sqlerr.New(sqlerr.UndefinedObject, "node %q is not in the cluster", name).WithHint("weir.nodes lists those that are.")
}

func (n *Node) serveErrand(call *wire.Stream) error {
	return answer(n, call, func(ctx context.Context, e errand) (string, bool, error) {
		if l := n.leader.Load(); e.View == "" && (l == nil || !l.open.Load()) {
			return "", true, wire.Retry("the statement has had no effect, because the leader is changing")
		}
		if e.Offered != nil {
			e.Contents = farWrite{n, *e.Offered}
		}
		tag, err := n.host.Run(ctx, e.Errand, database.Replies{
			Notice: func(notice sqlerr.Notice) { _ = call.Send(reply{Notice: &notice}, nil) }, // if the caller is gone, ctx ends
			Rows:   func(b *batch.Batch) error { return call.Send(reply{}, b.AppendBuffers(nil)) },
		})
		return tag, true, err
	})
}
