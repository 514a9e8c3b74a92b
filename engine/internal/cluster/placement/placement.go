// Package placement decides which node owns which vnodes. It is not part of weir's public API.
package placement

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/storage"
)

// Node is one that can own vnodes.
type Node struct {
	// Owns is what it has owned until now, and Holds what its disk has a usable copy of.
	Owns, Holds storage.Vnodes
	// Leaving is set if it should own nothing. It is given some only if all are leaving.
	Leaving bool
}

// Repair returns what each node is to own, having moved only the vnodes that none of them owns.
func Repair(nodes []Node) []storage.Vnodes {
	takers, shares, orphans := staying(nodes), make([]int, len(nodes)), storage.VnodeCount
	for i, n := range nodes {
		shares[i] = n.Owns.Count()
		orphans -= shares[i]
	}
	for range orphans {
		shares[slices.MinFunc(takers, func(a, b int) int { return cmp.Compare(shares[a], shares[b]) })]++
	}
	return move(nodes, shares)
}

// Balance returns what each node is to own for all to have equal shares, having moved the
// fewest vnodes that will do.
func Balance(nodes []Node) []storage.Vnodes {
	takers, shares := staying(nodes), make([]int, len(nodes))
	if nodes[takers[0]].Leaving {
		return Repair(nodes)
	}
	slices.SortStableFunc(takers, func(a, b int) int { return cmp.Compare(nodes[b].Owns.Count(), nodes[a].Owns.Count()) })
	for v := range storage.VnodeCount {
		shares[takers[v%len(takers)]]++
	}
	return move(nodes, shares)
}

func staying(nodes []Node) (takers []int) {
	for _, anyone := range []bool{false, true} {
		for i, n := range nodes {
			if !n.Leaving || anyone {
				takers = append(takers, i)
			}
		}
		if len(takers) > 0 {
			break
		}
	}
	return takers
}

// move brings each node to its share. One that lacks vnodes first gets those that it holds.
// The rest are dealt out from the lowest, so that each beginning of the range is spread as
// evenly as it can be: a topic's partitions lie in the first few.
func move(nodes []Node, shares []int) []storage.Vnodes {
	owns := make([]storage.Vnodes, len(nodes))
	for i, n := range nodes {
		owns[i] = n.Owns
	}
	surplus := func(i int) int { return owns[i].Count() - shares[i] }
	ownerOf := func(v storage.Vnode) int {
		return slices.IndexFunc(owns, func(s storage.Vnodes) bool { return s.Has(v) })
	}
	give := func(v storage.Vnode, from, to int) {
		if owns[to] |= 1 << v; from >= 0 {
			owns[from] &^= 1 << v
		}
	}
	for to, n := range nodes {
		for v := range n.Holds.All() {
			if from := ownerOf(v); surplus(to) < 0 && (from < 0 || surplus(from) > 0) {
				give(v, from, to)
			}
		}
	}
	for v := range storage.AllVnodes.All() {
		below := func(i int) int { return (owns[i] & (1<<v - 1)).Count() }
		from, to := ownerOf(v), -1
		for i := range nodes {
			if surplus(i) < 0 && (to < 0 || below(i) < below(to)) {
				to = i
			}
		}
		if to >= 0 && (from < 0 || surplus(from) > 0 && (below(from) > below(to) || below(from) >= shares[from])) {
			give(v, from, to)
		}
	}
	return owns
}
