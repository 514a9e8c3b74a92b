package kafka

import (
	"bytes"
	"encoding/binary"
	"iter"
	"strings"
	"time"

	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

const (
	// MaxRawBytes is how much of a bad record is kept.
	MaxRawBytes = 8 << 10
	// maxReasonBytes cuts a reason that quotes the record at length.
	maxReasonBytes = 512
	// maxLetterBytes bounds a source's dead letters, whatever their number.
	maxLetterBytes = 64 << 20
	// leastHeldBytes is what an actor may hold back however much the others do.
	leastHeldBytes = 64 << 10
	// unprovenFailures is the run that stops a partition which has given
	// nothing else, for then the declaration is the likely fault.
	unprovenFailures = 10
)

// The DeadLetters table is ordered by age within each partition:
//
//	key    vnode | partition uint32 | generation uint32 | offset uint64
//	value  time, µs, varint | record's length uvarint | sized reason | raw bytes
const (
	letterKeySize = 16
	offsetBytes   = 8
)

// letters is the stored tally of a partition's dead letters.
type letters struct {
	Count, Bytes, Trimmed int64
	// Oldest is a key below which all are trimmed. A scan starts there, past
	// the tombstones.
	Oldest []byte `json:",omitempty"`
}

type letter struct {
	offset int64
	value  []byte
}

// run is consecutive bad records. They become dead letters once something shows
// that they are the exception: until then the head stays before the first, and
// a stop or a crash loses none of them.
type run struct {
	letters []letter
	bytes   int
	reason  string // the first one's
}

func letterPrefix(partition int32) storage.Key {
	return binary.BigEndian.AppendUint32(storage.Key(nil).Start(vnodeOf(partition)), uint32(partition))
}

func letterKey(p *partition, leg int, offset int64) storage.Key {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(letterPrefix(p.id), p.generation(leg)), uint64(offset))
}

// asText cuts a reason, which may quote any bytes, to what a letter can hold.
func asText(reason string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(reason[:min(len(reason), maxReasonBytes)], "\x00", "\uFFFD"), "\uFFFD")
}

func newLetter(id types.ID, record []byte, reason string) letter {
	raw := record[:min(len(record), MaxRawBytes)]
	value := make([]byte, 0, 3*binary.MaxVarintLen64+len(reason)+len(raw))
	value = binary.AppendVarint(value, time.Now().UnixMicro())
	value = binary.AppendUvarint(value, uint64(len(record)))
	return letter{int64(id.Sequence), append(codec.AppendSized(value, []byte(reason)), raw...)}
}

// hold adds a bad record to the partition's run, and stops the source if that
// makes the run too long.
func (s *Source) hold(p *partition, id types.ID, record []byte, refusal error) error {
	reason := asText(refusal.Error())
	l := newLetter(id, record, reason)
	if len(p.held.letters) == 0 {
		p.held.reason = reason
	}
	p.held.letters = append(p.held.letters, l)
	p.held.bytes += cap(l.value)
	switch limit := s.shared.options.maxFailures; {
	case limit == 0:
		return s.release(p)
	case p.Failures+len(p.held.letters) >= limit, len(p.held.letters) > 1 && s.holdsTooMuch():
		s.haltAtRun(p)
	}
	return nil
}

func (s *Source) holdsTooMuch() bool {
	in, own := s.shared.intake, s.heldBytes()
	others := int(in.Held.Load()) - s.held
	return own >= max(in.HeldBytes-others, leastHeldBytes)
}

func (s *Source) heldBytes() (total int) {
	for _, p := range s.partitions {
		total += p.held.bytes
	}
	return total
}

func (s *Source) haltAtRun(p *partition) {
	held := p.held.letters
	s.halt(p, stop{Cause: undecodable, From: held[0].offset, To: held[len(held)-1].offset + 1, Detail: p.held.reason})
}

// releaseAtEnd ends the wait of a run that nothing follows. Its records stay
// counted, so that a slow stream of bad records stops the source too.
func (s *Source) releaseAtEnd(p *partition) error {
	if held := len(p.held.letters); held > 0 && !p.Proven && p.Failures+held >= unprovenFailures {
		s.haltAtRun(p)
		return nil
	}
	return s.release(p)
}

// release writes the partition's run as dead letters.
func (s *Source) release(p *partition) error {
	if len(p.held.letters) == 0 {
		return nil
	}
	for _, l := range p.held.letters {
		if err := s.keep(p, l); err != nil {
			return err
		}
	}
	p.Failures += len(p.held.letters)
	p.held = run{}
	return nil
}

// keep writes a dead letter of the head's leg.
func (s *Source) keep(p *partition, l letter) error {
	p.Letters.Count++
	p.Letters.Bytes += int64(len(l.value))
	return s.letters.Put(letterKey(p, p.Head.Leg, l.offset), l.value)
}

// removeLetter deletes a dead letter, unless it has been trimmed.
func (s *Source) removeLetter(p *partition, key storage.Key) error {
	stored, found, err := s.letters.Get(key)
	if !found {
		return err
	}
	p.Letters.Count--
	p.Letters.Bytes -= int64(len(stored))
	return s.letters.Delete(key)
}

// amendLetter gives a dead letter another reason, unless it has been trimmed.
func (s *Source) amendLetter(p *partition, key storage.Key, reason string) error {
	stored, found, err := s.letters.Get(key)
	if !found {
		return err
	}
	in := codec.NewReader(stored)
	value := binary.AppendUvarint(binary.AppendVarint(nil, in.Int()), in.Uint())
	in.Sized()
	value = append(codec.AppendSized(value, []byte(asText(reason))), in.Rest()...)
	p.Letters.Bytes += int64(len(value) - len(stored))
	return s.letters.Put(key, value)
}

// trimLetters removes a partition's oldest dead letters beyond its equal share
// of the source's bounds. Shares need no agreement between actors, and one bad
// partition cannot push out another's evidence.
func (s *Source) trimLetters(p *partition) error {
	tally, shares := &p.Letters, int64(s.incarnation.Partitions)
	over := func() bool {
		return tally.Count > 1 && (tally.Count*shares > int64(s.shared.options.maxLetters) || tally.Bytes*shares > maxLetterBytes)
	}
	if !over() {
		return nil
	}
	prefix := letterPrefix(p.id)
	from := prefix
	if tally.Oldest != nil {
		from = tally.Oldest
	}
	oldest := s.letters.ScanFrom(prefix, from)
	for over() && oldest.Next() {
		tally.Count--
		tally.Bytes -= int64(len(oldest.Value()))
		tally.Trimmed++
		tally.Oldest = append(tally.Oldest[:0], oldest.Key()...)
		if err := s.letters.Delete(tally.Oldest); err != nil {
			return err
		}
	}
	p.dirty = true
	return oldest.Err()
}

// DeadLetter is a record that could not be decoded, or was refused for its time.
type DeadLetter struct {
	Partition  int32
	Generation uint32
	Offset     int64
	Reason     string
	RecordedAt time.Time
	// Raw is the first MaxRawBytes of the record's value, which had Length.
	Raw    []byte
	Length int64
}

// DeadLetters yields the committed dead letters, each partition's from the
// oldest. An error is the last thing yielded.
func (c *Connector) DeadLetters(snapshot *storage.Snapshot) iter.Seq2[DeadLetter, error] {
	return func(yield func(DeadLetter, error) bool) {
		stored, err := snapshot.Scan(c.relation.Connector.DeadLetters, nil)
		if err != nil {
			yield(DeadLetter{}, err)
			return
		}
		defer stored.Close()
		for stored.Next() {
			if l, err := decodeLetter(stored.Key().Parts(), stored.Value()); !yield(l, err) || err != nil {
				return
			}
		}
		if err := stored.Err(); err != nil {
			yield(DeadLetter{}, err)
		}
	}
}

func decodeLetter(key, value []byte) (DeadLetter, error) {
	if len(key) != letterKeySize {
		return DeadLetter{}, codec.ErrCorrupt
	}
	r := codec.NewReader(value)
	l := DeadLetter{
		Partition:  int32(binary.BigEndian.Uint32(key)),
		Generation: binary.BigEndian.Uint32(key[4:]),
		Offset:     int64(binary.BigEndian.Uint64(key[8:])),
		RecordedAt: time.UnixMicro(r.Int()).UTC(),
		Length:     int64(r.Uint()),
		Reason:     string(r.Sized()),
		Raw:        bytes.Clone(r.Rest()),
	}
	return l, r.Err()
}
