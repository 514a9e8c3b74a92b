package placement

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirdb/weir/storage"
)

func anyNodes(t *rapid.T) []Node {
	nodes := make([]Node, rapid.IntRange(1, 70).Draw(t, "nodes"))
	for i := range nodes {
		nodes[i] = Node{Holds: storage.Vnodes(rapid.Uint64().Draw(t, "holds")), Leaving: i > 0 && rapid.Bool().Draw(t, "leaving")}
	}
	for v := range storage.VnodeCount {
		if owner := rapid.IntRange(-1, len(nodes)-1).Draw(t, "owner"); owner >= 0 {
			nodes[owner].Owns |= 1 << v
		}
	}
	return nodes
}

func expectOneOwnerEach(t *rapid.T, owns []storage.Vnodes) {
	var covered storage.Vnodes
	for _, s := range owns {
		if covered&s != 0 {
			t.Fatalf("vnodes %b have two owners", covered&s)
		}
		covered |= s
	}
	if covered != storage.AllVnodes {
		t.Fatalf("vnodes %b have no owner", ^covered)
	}
}

func TestRepairMovesOnlyOrphans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := anyNodes(t)
		owns := Repair(nodes)
		expectOneOwnerEach(t, owns)
		for i, n := range nodes {
			if n.Owns&^owns[i] != 0 || n.Leaving && owns[i] != n.Owns {
				t.Fatalf("node %d, %+v, now owns %b", i, n, owns[i])
			}
		}
	})
}

func TestBalanceGivesEqualSharesAndNoNodeBothGivesAndTakes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := anyNodes(t)
		owns := Balance(nodes)
		expectOneOwnerEach(t, owns)
		var shares []int
		for i, n := range nodes {
			if n.Owns&^owns[i] != 0 && owns[i]&^n.Owns != 0 || n.Leaving && owns[i] != 0 {
				t.Fatalf("node %d, %+v, now owns %b", i, n, owns[i])
			}
			if nodes[i].Owns = owns[i]; !n.Leaving {
				shares = append(shares, owns[i].Count())
			}
		}
		if slices.Max(shares)-slices.Min(shares) > 1 {
			t.Fatalf("the shares are %v", shares)
		}
		if again := Balance(nodes); !slices.Equal(again, owns) {
			t.Fatalf("%b is balanced again as %b", owns, again)
		}
	})
}

func TestFirstPartitionsAreSpreadAsNodesJoin(t *testing.T) {
	var nodes []Node
	for count := 1; count <= 8; count++ {
		nodes = append(nodes, Node{})
		for i, owns := range Balance(nodes) {
			if nodes[i].Owns = owns; owns&(1<<(2*count)-1) == 0 {
				t.Errorf("of %d partitions on %d nodes, node %d reads none", 2*count, count, i)
			}
		}
	}
}

func TestNodeThatReturnsGetsWhatItsDiskHolds(t *testing.T) {
	first := Balance(make([]Node, 3))
	without := Repair([]Node{{Owns: first[0]}, {Owns: first[1]}})
	if again := Balance([]Node{{Owns: without[0]}, {Owns: without[1]}, {Holds: first[2]}}); !slices.Equal(again, first) {
		t.Errorf("%b has become %b", first, again)
	}
}
