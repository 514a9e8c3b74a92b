package kafka

import (
	"github.com/weirdb/weir/barrier"
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/storage"
)

// board is where the actors of a source tell each other of their watermarks. It lasts
// as long as they do, and is guarded by the Connector's lock.
type board struct {
	postings map[int32]posting
	// rounds are the epochs that some actors have ended, and ended the last that all have.
	rounds map[barrier.Epoch]round
	ended  barrier.Epoch
	// highest is at least any watermark that a reader had been given by then.
	highest operators.Watermark
	// vnodes are those of the actors.
	vnodes storage.Vnodes
	// In a cluster, a round is over only when all nodes have told of it. Until this one has, its
	// least is in untold. Seated is what highest began as.
	untold map[barrier.Epoch]operators.Watermark
	seated operators.Watermark
}

// posting is a partition's head at its actor's last barrier.
type posting struct {
	watermark operators.Watermark
	idle      bool
}

type round struct {
	actors int
	least  operators.Watermark
}

// seat takes in the committed partitions of an actor that is starting. The watermark
// that readers had before is at most the least of theirs.
func (b *board) seat(s *Source, first, spread bool) {
	if first {
		*b = board{postings: map[int32]posting{}, rounds: map[barrier.Epoch]round{}, highest: operators.Exhausted}
	}
	if b.vnodes |= s.vnodes; spread {
		b.untold = map[barrier.Epoch]operators.Watermark{}
	}
	for _, p := range s.partitions {
		if !p.Joining {
			b.highest = min(b.highest, p.watermark(&p.Head))
		}
	}
	b.seated = b.highest
}

func (b *board) post(partition int32, p posting) { b.postings[partition] = p }

// promised records the least watermark that one of so many actors has at the end of e.
func (b *board) promised(e barrier.Epoch, least operators.Watermark, actors int) {
	r, begun := b.rounds[e]
	if begun {
		least = min(least, r.least)
	}
	if r = (round{r.actors + 1, least}); r.actors < actors {
		b.rounds[e] = r
		return
	}
	if delete(b.rounds, e); b.untold != nil {
		b.untold[e] = least
		return
	}
	b.ended, b.highest = e, max(b.highest, least)
}

// lead returns the watermark that idle partitions follow: the least of the others', or
// the highest if all are idle, as it would be had that partition fallen silent last.
func (b *board) lead(partitions int) operators.Watermark {
	least, highest, allIdle := operators.Exhausted, operators.Watermark(0), true
	for id := range int32(partitions) {
		p := b.postings[id]
		if highest = max(highest, p.watermark); !p.idle {
			least, allIdle = min(least, p.watermark), false
		}
	}
	if allIdle {
		return highest
	}
	return least
}
