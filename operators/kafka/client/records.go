package client

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Records iterates over the committed records of a Fetched, leaving out those
// of aborted transactions, the markers that end transactions, and those before
// the offset that was asked for. It copies nothing but what it must inflate, and
// allocates nothing once its buffers have grown. The zero Records is empty.
type Records struct {
	// The current record. Key and Value are nil where the record has none, and
	// are valid until the next call of Next. Their spare capacity is what follows them.
	Offset     int64
	Timestamp  int64 // ms since 1970
	Key, Value []byte
	headers    []byte

	rest     []byte // the batches not yet opened
	end      int64
	aborted  []abortedTransaction // those that start in rest
	aborting map[int64]bool       // producers that are within an aborted transaction

	batch recordBatch // the open batch, or nil
	body  []byte      // its records not yet read
	left  int32       // and their number

	position      int64
	epoch         int32
	err           error
	inflater      inflater
	room, largest int
}

// BatchError reports a batch that cannot be read.
type BatchError struct {
	// Offset is the first that could not be read. Next is the one after the
	// batch or, if its header is what is damaged, Offset+1.
	Offset, Next int64
	Cause        error
}

func (e *BatchError) Error() string {
	return fmt.Sprintf("the record batch at offset %d cannot be read: %v", e.Offset, e.Cause)
}

func (e *BatchError) Unwrap() error { return e.Cause }

var errMalformedRecord = errors.New("a record in it is malformed")

// Reset starts on f and keeps the buffers. A batch that has more than room bytes
// of records, once inflated, ends the iteration with ErrTooLarge.
func (r *Records) Reset(f *Fetched, room int) {
	clear(r.aborting)
	*r = Records{
		rest: f.batches, end: f.End, aborted: f.aborted, aborting: r.aborting,
		position: f.Offset, epoch: NoEpoch, inflater: r.inflater, room: room,
	}
}

// Position returns the offset to go on from: just after the current record or,
// once Next has returned false, after all that was passed over as well.
func (r *Records) Position() int64 { return r.position }

// Epoch returns the leader epoch of the batch that Position was last moved by,
// or NoEpoch.
func (r *Records) Epoch() int32 { return r.epoch }

// Err returns the *BatchError that ended the iteration early, if one did.
func (r *Records) Err() error { return r.err }

// Largest returns the inflated size of the largest batch since Reset.
func (r *Records) Largest() int { return r.largest }

// Capacity returns the bytes that the buffers occupy.
func (r *Records) Capacity() int { return cap(r.inflater.out) }

// Next moves to the next record and reports whether there is one.
func (r *Records) Next() bool {
	for {
		for r.left > 0 {
			if !r.readRecord() {
				return r.fail(errMalformedRecord)
			}
			if r.Offset >= r.position {
				r.position, r.epoch = r.Offset+1, r.batch.leaderEpoch()
				return true
			}
		}
		if !r.nextBatch() {
			return false
		}
	}
}

func (r *Records) fail(cause error) bool {
	failure := &BatchError{Offset: r.position, Next: r.position + 1, Cause: cause}
	if r.batch != nil {
		failure.Next = max(failure.Next, r.batch.nextOffset())
	}
	r.err, r.rest, r.batch, r.body, r.left = failure, nil, nil, nil, 0
	return false
}

// nextBatch closes the open batch and opens the next. One that has nothing to
// give is opened with no records left.
func (r *Records) nextBatch() bool {
	if len(r.body) > 0 {
		return r.fail(errors.New("it has more records than it declares"))
	}
	if r.batch != nil && r.batch.nextOffset() > r.position {
		r.position, r.epoch = r.batch.nextOffset(), r.batch.leaderEpoch()
	}
	r.batch = nil
	b, err := cutBatch(r.rest)
	if err != nil {
		return r.fail(err)
	}
	if b == nil || b.baseOffset() >= r.end {
		return false
	}
	r.batch, r.rest = b, r.rest[len(b):]
	if !b.intact() {
		return r.fail(errors.New("its checksum does not match"))
	}
	for ; len(r.aborted) > 0 && r.aborted[0].FirstOffset < b.nextOffset(); r.aborted = r.aborted[1:] {
		if r.aborting == nil {
			r.aborting = map[int64]bool{}
		}
		r.aborting[r.aborted[0].ProducerID] = true
	}
	isMarker := b.attributes()&control != 0
	isAborted := b.attributes()&transactional != 0 && r.aborting[b.producer()]
	if b.count() == 0 || isMarker != isAborted || !isMarker && b.nextOffset() <= r.position {
		return true
	}
	if r.body, err = r.inflater.inflate(b.attributes()&codecMask, b.records(), r.room); err != nil {
		return r.fail(err)
	}
	r.largest = max(r.largest, len(r.body))
	if r.left = b.count(); r.left < 0 {
		return r.fail(errMalformedRecord)
	}
	if isMarker {
		// Its key is a version and a type, each an int16. Type 0 is an abort.
		if !r.readRecord() || len(r.Key) < 4 {
			return r.fail(errMalformedRecord)
		}
		if binary.BigEndian.Uint16(r.Key[2:]) == 0 {
			delete(r.aborting, b.producer())
		}
		r.body, r.left = nil, 0
	}
	return true
}

// readRecord takes a record off the open batch. All numbers are zigzag varints,
// and a length of -1 means none:
//
//	length | attributes byte | timestamp delta | offset delta |
//	key length | key | value length | value | headers
func (r *Records) readRecord() bool {
	record, rest, ok := cutBytes(r.body)
	if !ok || len(record) == 0 {
		return false
	}
	r.body = rest
	r.left--
	timeDelta, record := cutVarint(record[1:])
	offsetDelta, record := cutVarint(record)
	r.Key, record, _ = cutBytes(record)
	r.Value, r.headers, ok = cutBytes(record)

	r.Offset = r.batch.baseOffset() + offsetDelta
	r.Timestamp = r.batch.baseTimestamp() + timeDelta
	if r.batch.attributes()&logAppendTime != 0 {
		r.Timestamp = r.batch.maxTimestamp()
	}
	return ok && uint64(offsetDelta) < uint64(r.batch.nextOffset()-r.batch.baseOffset())
}

// Size returns the bytes of the current record's key, value and headers.
func (r *Records) Size() int { return len(r.Key) + len(r.Value) + len(r.headers) }

// Headers yields the name and the value of each of the current record's headers, as far as
// they can be read. A value may be nil.
func (r *Records) Headers(yield func(name, value []byte) bool) {
	for count, rest := cutVarint(r.headers); count > 0; count-- {
		name, after, _ := cutBytes(rest)
		value, after, ok := cutBytes(after)
		if rest = after; !ok || !yield(name, value) {
			return
		}
	}
}

// cutVarint returns a nil rest on failure, so that every later cut fails too.
func cutVarint(b []byte) (v int64, rest []byte) {
	if len(b) > 1 && b[0]&b[1] < 0x80 { // one byte or two, as nearly all are
		more := uint64(b[0] >> 7)
		u := uint64(b[0]&0x7f) | uint64(b[1])<<7&-more
		return int64(u>>1) ^ -int64(u&1), b[1+more:]
	}
	v, n := binary.Varint(b)
	if n <= 0 {
		return 0, nil
	}
	return v, b[n:]
}

func cutBytes(b []byte) (field, rest []byte, ok bool) {
	size, rest := cutVarint(b)
	switch {
	case rest == nil || size < -1 || size > int64(len(rest)):
		return nil, nil, false
	case size == -1:
		return nil, rest, true
	}
	return rest[:size], rest[size:], true
}
