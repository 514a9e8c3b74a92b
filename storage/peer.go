package storage

import (
	"bytes"
	"context"

	"github.com/weirdb/weir/sql/plan"
)

// A read of another node's keys asks for firstPage bytes, and for twice as many each
// time that it goes on, up to largestPage. Most reads want one row, and some want all.
const (
	firstPage   = 4 << 10
	largestPage = 128 << 10
)

// Peer is another node's snapshot of the same epoch.
type Peer struct {
	Vnodes Vnodes
	// Read returns what Snapshot.Page does there.
	Read func(context.Context, Span) (page []byte, more bool, err error)
}

// Span asks for the keys of a table that begin with Prefix, from the first at or after From.
type Span struct {
	Table        plan.TableID
	Prefix, From Key
	// Bytes ends the page after the key that reaches it.
	Bytes int
}

// Page appends the keys of a span to dst, and reports whether there may be more.
func (s *Snapshot) Page(dst []byte, span Span) (page []byte, more bool, err error) {
	c, err := s.Scan(span.Table, nil)
	if err != nil {
		return nil, false, err
	}
	defer c.Close()
	for c.Seek(span.Prefix, span.From); !more && c.Next(); more = len(dst) >= span.Bytes {
		dst = appendChange(dst, c.Key(), c.Value(), false)
	}
	return dst, more, c.Err()
}

// peerLayer reads a table's keys from a peer, a page at a time.
type peerLayer struct {
	Peer
	ctx context.Context
	// within is the prefix of the cursor that reads the layer. Without it every seek
	// would have to ask every peer.
	within *Key

	span    Span
	rest    []byte
	more    bool
	at      change
	failure error
}

func (l *peerLayer) get(key Key) ([]byte, bool, bool) {
	found := bytes.Equal(l.start(key, key, 1), key)
	return l.at.value, false, found
}

func (l *peerLayer) seek(from Key, _ bool) Key { return l.start(*l.within, from, firstPage) }

func (l *peerLayer) start(prefix, from Key, size int) Key {
	l.span.Prefix, l.span.From = append(l.span.Prefix[:0], prefix...), append(l.span.From[:0], from...)
	l.span.Bytes, l.rest, l.failure = size, nil, nil
	l.more = len(prefix) == 0 || l.Vnodes.Has(prefix.Vnode())
	return l.next()
}

func (l *peerLayer) next() Key {
	if len(l.rest) == 0 && l.more {
		l.rest, l.more, l.failure = l.Read(l.ctx, l.span)
		l.span.Bytes = min(2*l.span.Bytes, largestPage)
	}
	if len(l.rest) == 0 || l.failure != nil {
		return nil
	}
	if l.at, l.rest, l.failure = cutChange(l.rest); l.failure == nil && len(l.rest) == 0 {
		l.span.From = append(append(l.span.From[:0], l.at.key...), 0) // the least key above it
	}
	return l.at.key
}

// measure is not called, for only a temporary shard lies over a snapshot.
func (l *peerLayer) measure(*ceilings, Vnodes) error { panic("storage: ceilings over a peer") }
func (l *peerLayer) value() ([]byte, bool)           { return l.at.value, false }
func (l *peerLayer) err() error                      { return l.failure }
func (l *peerLayer) close()                          {}
