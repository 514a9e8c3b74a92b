package join

import (
	"bytes"
	"encoding/binary"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/storage"
)

// review is how far a Flush has come in one group. It moves one way through the left rows,
// and so the other way through the right ones, and steps over no key or tombstone twice.
type review struct {
	group storage.Key
	// reached is the last left row that was read, and ended is set if none follows.
	reached storage.Key
	ended   bool
	// match is the first right row from sought on. Before the first search, sought is empty.
	sought storage.Key
	match  match
}

func (r *review) size() int {
	return cap(r.group) + cap(r.reached) + cap(r.sought) + cap(r.match.columns)
}

func (r *review) start(group storage.Key) {
	*r = review{group: append(r.group[:0], group...), reached: r.reached[:0], sought: r.sought[:0], match: match{unmatched, r.match.columns[:0]}}
}

// reviewAll corrects the matches of the left rows at every place that was noted.
func (a *AsOf) reviewAll(out operators.Output) error {
	r, places := &a.review, a.places.table.Scan(nil)
	for r.start(nil); places.Next(); {
		groupSize, _ := binary.Uvarint(places.Value())
		if group := places.Key()[:groupSize]; !bytes.Equal(group, r.group) {
			r.start(group)
		}
		if r.ended || bytes.Compare(places.Key(), r.reached) <= 0 {
			continue
		}
		if err := a.reviewFrom(places.Key(), out); err != nil {
			return err
		}
	}
	if err := places.Err(); err != nil {
		return err
	}
	return a.drain(out)
}

// reviewFrom stops at the first left row whose match stands. The rows that a changed right
// row gains or loses all had one match and all get another, and they begin at its place.
func (a *AsOf) reviewFrom(place storage.Key, out operators.Output) error {
	r, table := &a.review, a.sides[0].table
	cursor := table.ScanFrom(r.group, place)
	for cursor.Next() {
		r.reached = append(r.reached[:0], cursor.Key()...)
		row, err := decodeLeftRow(cursor.Value())
		if err == nil {
			err = a.findMatch(r.reached[:min(len(r.group)+row.timeSize, len(r.reached))])
		}
		if err != nil || row.match.state == r.match.state && bytes.Equal(row.match.columns, r.match.columns) {
			return err
		}
		if err := a.appendChange(row, r.match); err != nil {
			return err
		}
		row.match = r.match
		a.value = row.append(a.value[:0])
		if err := table.Put(r.reached, a.value); err != nil {
			return err
		}
		if err := a.drainFull(out); err != nil {
			return err
		}
	}
	r.ended = true
	return cursor.Err()
}

// findMatch moves the review's match on to that of the next left row, given its group and time.
func (a *AsOf) findMatch(left storage.Key) error {
	r := &a.review
	if a.place = a.across(a.place, left, len(r.group)); bytes.Equal(a.place, r.sought) {
		return a.env.Err()
	}
	cursor := a.sides[1].table.ScanFrom(r.group, a.place).Until(r.sought)
	if r.sought, a.place = a.place, r.sought; cursor.Next() {
		r.match = match{matched, append(r.match.columns[:0], cursor.Value()...)}
	}
	if err := cursor.Err(); err != nil {
		return err
	}
	return a.env.Err()
}

func (a *AsOf) appendChange(row leftRow, to match) error {
	before, after := batch.Delete, batch.Insert
	if a.shows(row.match) && a.shows(to) {
		before, after = batch.UpdateDelete, batch.UpdateInsert
	}
	if err := a.appendPair(before, row.columns, row.match); err != nil {
		return err
	}
	return a.appendPair(after, row.columns, to)
}
