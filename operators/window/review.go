package window

import "bytes"

// A change can alter the values of any number of rows, and usually alters few. To
// find them without visiting the rest, a review goes by stretches: runs of rows
// that nothing has touched, which are next to each other as they were before. If
// two rows of a stretch have their old memos, each call can tell whether those
// between them must have too. A witness is whatever a call puts in the memo, besides
// its value, to make that so: the count and the sum behind an average, say.

// shortStretch is a length up to which computing every row is cheaper than proof.
const shortStretch = 8

// stretch is the rows in [from, to), of a partition of so many.
type stretch struct{ from, to, rows int }

// surrounds reports whether the gap before a position is where it was: between two
// rows of the stretch, or between one and an end of the partition.
func (s stretch) surrounds(gap int) bool {
	return (s.from < gap || s.from == 0) && (gap < s.to || s.to == s.rows)
}

// review refreshes the touched rows, and those others whose memos may be wrong.
func (w *Window) review() error {
	for at, _ := w.settled(); at < w.Len(); at++ {
		if !w.At(at).Marks.Has(touched) {
			s := stretch{at, w.Next(touched, at), w.Len()}
			if err := w.reviewStretch(s); err != nil || s.to == s.rows {
				return err
			}
			at = s.to
		}
		w.Mark(at, touched, false)
		if _, err := w.refresh(at); err != nil {
			return err
		}
	}
	return nil
}

func (w *Window) reviewStretch(s stretch) error {
	for at := s.from; at < s.to; at++ {
		same, err := w.refresh(at)
		if err == nil && same && s.to-at > shortStretch && w.steady(s, at, at+1) {
			at, err = w.skip(s, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// skip returns a position up to which all memos are right, as that at from is. What
// differs is mostly next to a change, so it tries the far end of the stretch, then
// ever further back from there, and then ever nearer to from. Peers mostly fail
// together, so it passes the rest of them too.
func (w *Window) skip(s stretch, from int) (int, error) {
	last := s.to - 1
	for to := last; to > from+1; {
		if w.steady(s, from, to) {
			if err := w.compute(to); err != nil || bytes.Equal(w.At(to).Memo, w.memo) {
				return to, err
			}
		}
		next := max(2*to-last-1, (from+to)/2)
		if w.hasPeers {
			if peers, _ := w.peersOf(to); peers.from > from {
				next = min(next, peers.from-1)
			}
		}
		to = next
	}
	return from, nil
}

func (w *Window) steady(s stretch, low, high int) bool {
	for _, c := range w.calls {
		if !c.steady(s, low, high) {
			return false
		}
	}
	return true
}
