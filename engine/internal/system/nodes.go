package system

import (
	"strconv"
	"strings"

	"github.com/weirdb/weir/engine/internal/database"
	"github.com/weirdb/weir/storage"
)

// Scope says whose memory a view describes, in a cluster.
type Scope int

// The scopes.
const (
	// Anywhere is for what every node knows.
	Anywhere Scope = iota
	// Leader is for what only the leader does.
	Leader
	// EveryNode is for a view that has rows of each. Its last column names the node.
	EveryNode
)

var scopes = map[string]Scope{"views": Leader, "sinks": Leader, "epochs": Leader, "backups": Leader, "memory": EveryNode, "waits": EveryNode, "operators": EveryNode}

// ScopeOf returns that of a view.
func ScopeOf(name string) Scope { return scopes[name] }

// Diagnostic reports whether a view reads nothing that is stored, and so can be read whatever
// state the cluster is in.
func Diagnostic(name string) bool { return name == "nodes" || scopes[name] == EveryNode }

// node returns Cluster.Self, or nothing if there is no cluster.
func (s *scan) node() (name string, birth int64) {
	if c := s.db.Cluster(); c != nil {
		return c.Self()
	}
	return "", 0
}

// nodes has one row for a server that is in no cluster.
func nodes(s *scan) error {
	all := []database.NodeStatus{{State: "ready", Leader: true, Vnodes: storage.AllVnodes, Epoch: int64(s.Epoch)}}
	if c := s.db.Cluster(); c != nil {
		all = c.Nodes(s.ctx)
	} else if err := s.db.Failure(); err != nil {
		all[0].State, all[0].Detail = "recovering", err.Error()
	}
	for _, n := range all {
		var listed []string
		for v := range n.Vnodes.All() {
			listed = append(listed, strconv.Itoa(int(v)))
		}
		s.add(n.Name, n.State, n.Incarnation, n.Address, n.Leader, int32(len(listed)), strings.Join(listed, ","), n.Epoch, n.Fetched, n.ToFetch, n.Detail)
	}
	return nil
}
