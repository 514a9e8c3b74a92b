package kafka

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage"
)

// The Progress table holds JSON, so the field names in this file are part of
// the store's format:
//
//	vnode | 'p' | partition uint32    progress
//	vnode | 't'                       incarnation
//
// An absent record has the value that the connector's Start implies.
const (
	progressTag    = 'p'
	incarnationTag = 't'
)

func vnodeOf(partition int32) storage.Vnode { return storage.Vnode(partition % storage.VnodeCount) }

func tagged(v storage.Vnode, tag byte) storage.Key { return append(storage.Key(nil).Start(v), tag) }

func progressKey(partition int32) storage.Key {
	return binary.BigEndian.AppendUint32(tagged(vnodeOf(partition), progressTag), uint32(partition))
}

// incarnation identifies the topic that the offsets belong to. Every vnode has
// a copy, since an actor without partitions must know it when it gains one.
type incarnation struct {
	ID         [16]byte
	Partitions int
	// Replaced is the ID before the last resume that accepted a new topic.
	Replaced [16]byte `json:",omitzero"`
}

// replacedBy reports whether a topic is another of the same name. Where brokers
// give no ids, the one sure sign is that it has lost partitions.
func (i incarnation) replacedBy(id [16]byte, partitions int) bool {
	if i.ID == [16]byte{} || id == [16]byte{} {
		return partitions < i.Partitions
	}
	return id != i.ID
}

// progress is the committed state of one partition.
type progress struct {
	// Start and Jumps are the history. The stretch before each jump is a leg,
	// and the head is on the leg after the last.
	Start int64
	Jumps []jump `json:",omitempty"`
	Head  place
	// Lagging has the readers that are not at the head.
	Lagging []*place `json:",omitempty"`
	// Skips are the ranges that only lagging readers went without.
	Skips []jump `json:",omitempty"`
	Stop  *stop  `json:",omitempty"`

	// Proven is set once the partition has given a good record, and Failures
	// counts the bad ones between the last of those and the head.
	Proven   bool    `json:",omitempty"`
	Failures int     `json:",omitempty"`
	Letters  letters `json:",omitzero"`

	timeline
}

// place is where a cursor stands in a partition's history.
type place struct {
	Leg    int `json:",omitempty"`
	Offset int64
	// Epoch is the leader epoch of the record before Offset, if that is known.
	Epoch int32
	// Time is the timestamp of the last record that was read, in ms since 1970.
	Time int64 `json:",omitempty"`
	// Mark is the watermark of the records that were read, if the source declares one.
	Mark operators.Watermark `json:",omitempty"`
	// Whole is the offset by which every record that compaction took from this
	// cursor has been made up for by a later one of the same key. Before it, the
	// rows may be a state that the topic never had.
	Whole int64 `json:",omitempty"`
	// Readers are those of a lagging cursor. The head has all the others.
	Readers []plan.TableID `json:",omitempty"`
	// Floor is the offset below which these readers take nothing, on any leg,
	// because retention had removed it. It is not yet known while Fresh is set.
	Floor int64 `json:",omitempty"`
	Fresh bool  `json:",omitempty"`

	feed *feed // nil unless the cursor is being read
	// replays is set in a cursor that looks for dead letters, and never joins the head.
	replays bool
	chase   chase
}

// jump is a move of the head that was not made by reading.
type jump struct {
	Kind     GapKind
	From, To int64
	// Until ends a replay of the leg before the jump. It is From, unless the
	// log has since lost the end of that leg.
	Until int64
	At    time.Time
}

func initialIncarnation(start catalog.Start) incarnation {
	return incarnation{ID: start.TopicID, Partitions: len(start.Offsets)}
}

func initialProgress(start catalog.Start, partition int32) progress {
	var offset int64
	if int(partition) < len(start.Offsets) {
		offset = start.Offsets[partition]
	}
	return progress{Start: offset, Head: place{Offset: offset, Epoch: client.NoEpoch}}
}

// generation numbers the legs so that no two records share a row id: it rises
// wherever an offset can come a second time.
func (p *progress) generation(leg int) (generation uint32) {
	for _, j := range p.Jumps[:leg] {
		if j.Kind != Skipped {
			generation++
		}
	}
	return generation
}

// origin returns the earliest place in the present topic's history.
func (p *progress) origin() place {
	for i, j := range slices.Backward(p.Jumps) {
		if j.Kind == NewTopic {
			return place{Leg: i + 1, Offset: j.To, Epoch: client.NoEpoch}
		}
	}
	return place{Offset: p.Start, Epoch: client.NoEpoch}
}

// legEnd returns the offset up to which a lagging cursor reads its leg.
func (p *progress) legEnd(at *place) int64 {
	if at.Leg < len(p.Jumps) {
		return p.Jumps[at.Leg].Until
	}
	return p.Head.Offset
}

// placeOf returns a reader's cursor.
func (p *progress) placeOf(reader plan.TableID) *place {
	for _, at := range p.Lagging {
		if slices.Contains(at.Readers, reader) {
			return at
		}
	}
	return &p.Head
}

// state is the part of a Progress table that has been read.
type state struct {
	topic      incarnation
	partitions map[int32]*progress
}

func newState(start catalog.Start) *state {
	return &state{topic: initialIncarnation(start), partitions: map[int32]*progress{}}
}

// add takes in one record of the table.
func (st *state) add(key storage.Key, value []byte) error {
	var into any
	switch parts := key.Parts(); {
	case len(parts) == 5 && parts[0] == progressTag:
		p := new(progress)
		st.partitions[int32(binary.BigEndian.Uint32(parts[1:]))], into = p, p
	case len(parts) == 1 && parts[0] == incarnationTag:
		into = &st.topic
	}
	if err := json.Unmarshal(value, into); err != nil {
		return sqlerr.New(sqlerr.DataCorrupted, "the stored offsets under key %x are damaged: %v", []byte(key), err)
	}
	return nil
}

func put(table *storage.Table, key storage.Key, record any) error {
	value, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return table.Put(key, value)
}

// committed returns the state of the whole source, with an entry for every
// partition of the topic: at least those known to the state, and atLeast.
func (c *Connector) committed(snapshot *storage.Snapshot, atLeast int) (*state, error) {
	start := c.relation.Connector.Start
	st := newState(start)
	if err := snapshot.Each(c.relation.Connector.Progress, st.add); err != nil {
		return nil, err
	}
	for p := range int32(max(st.topic.Partitions, atLeast)) {
		if st.partitions[p] == nil {
			st.partitions[p] = new(initialProgress(start, p))
		}
	}
	return st, nil
}
