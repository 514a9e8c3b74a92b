package join

import (
	"encoding/binary"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/keymap"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/codec"
	"github.com/weirdb/weir/storage/keysort"
)

// side is the stored rows of one input. A value is the row's used columns, after
// its degree if the side is outer; or a pack of rows, if the side has a packer.
type side struct {
	// outer is set if it matters to the output whether a row has a match.
	outer bool
	// unwanted is set once the other input has ended, and nothing will probe this.
	unwanted bool
	// The side's columns are offset to offset+width in a pair. The output and the
	// condition need those that used lists.
	offset, width int
	used          []int
	// tested lists the columns that decide what a row matches.
	tested []int

	hasher          *codec.Hasher
	joinKey, rowKey codec.Keys
	strict          codec.Keys // the part of joinKey in which NULL equals nothing
	rows            codec.Rows
	table           *storage.Table
	key             storage.Key

	// Each of these is nil unless the plan asks for it.
	measures *measures
	band     *band
	aging    *aging
	packer   *packer

	cache   cache
	marks   marks
	account *budget.Account
	asked   int // the cache's size when the budget was last asked
	missing []keysort.Entry
}

// A degree has a fixed size so that it can be changed in place.
const degreeSize = 8

func degree(value []byte) uint64       { return binary.LittleEndian.Uint64(value) }
func setDegree(value []byte, n uint64) { binary.LittleEndian.PutUint64(value, n) }

func newSide(env operators.Env, n *plan.Node, op *plan.Join, port, offset int, used []int) *side {
	input, keys := n.Inputs[port], op.Keys[port]
	s := &side{
		outer: op.Kind.Preserves(port) || op.Kind == plan.SemiJoin && port == 0, offset: offset, width: len(input.Columns),
		hasher: codec.NewHasher(keys), table: env.State.Table(op.State[port]),
	}
	conditional := op.Condition.Columns()
	for c := range s.width {
		if slices.Contains(used, offset+c) {
			s.used = append(s.used, c)
		}
		if slices.Contains(keys, c) || slices.Contains(conditional, offset+c) {
			s.tested = append(s.tested, c)
		}
	}
	var strict []int
	for k, c := range keys {
		if !slices.Contains(op.NullSafe, k) {
			strict = append(strict, c)
		}
	}
	of := input.Types()
	s.strict = codec.NewKeys(of, strict)
	s.joinKey, s.rowKey, s.rows = codec.NewKeys(of, n.StateOrder(keys)), codec.NewKeys(of, without(input.Key, keys)), codec.NewRows(codec.Fields(of, s.used))
	return s
}

func without(columns, others []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return slices.Contains(others, c) })
}

func (s *side) holds(pairColumn int) bool {
	return pairColumn >= s.offset && pairColumn < s.offset+s.width
}

func (s *side) encode(dst []byte, b *batch.Batch, row int) []byte {
	if s.outer {
		dst = binary.LittleEndian.AppendUint64(dst, 0)
	}
	return s.rows.Append(dst, b.Columns, row)
}

func (s *side) decode(value []byte, pairs *batch.Batch) error {
	if s.outer {
		if len(value) < degreeSize {
			return codec.ErrCorrupt
		}
		value = value[degreeSize:]
	}
	return s.rows.Decode(value, pairs.Columns[s.offset:])
}

// apply stores or removes a row of the input, whose encoded form is value.
func (s *side) apply(op batch.Op, group storage.Key, b *batch.Batch, row int, value []byte, matches uint64) error {
	if s.unwanted {
		return nil
	}
	if s.key = append(s.key[:0], group...); s.band != nil {
		s.key = s.band.appendPlace(s.key, s.measures, row)
	}
	s.key = s.rowKey.Append(s.key, b, row)
	time, kept := s.aging.timeOf(s.measures, row)
	switch {
	case !kept:
		return nil
	case s.packer != nil:
		s.hold(group, value, time)
		return nil
	case op.Retracts():
		if stored, err := s.aging.leave(s.key, time); !stored || err != nil {
			return err
		}
		return s.remove(group, s.key)
	case s.outer:
		setDegree(value, matches)
	}
	if err := s.aging.enter(s.key, len(group), time, false); err != nil {
		return err
	}
	return s.put(group, s.key, value)
}

// put stores a value under a key that is new.
func (s *side) put(group, key storage.Key, value []byte) error {
	s.cache.store(group, key, value, s.rowsIn(value))
	s.marks.store(group, key)
	return s.table.Put(key, value)
}

// remove deletes a row that is stored.
func (s *side) remove(group, key storage.Key) error {
	s.cache.remove(group, key)
	s.marks.remove(group)
	return s.table.Delete(key)
}

// groupOf reuses dst for the group of a row whose join key has the given hash. A
// row with a NULL that equals nothing, now or later, has none.
func (s *side) groupOf(dst storage.Key, b *batch.Batch, row int, hash uint64) (group storage.Key, ok bool) {
	if s.strict.HasNull(b, row) {
		return dst, false
	}
	return storage.Key(s.joinKey.Append(dst.Start(storage.VnodeOf(hash)), b, row)).EndGroup(), true
}

// readBytes is how much the cache may grow before the budget is asked.
const readBytes = 4 * batch.MaxBytes

// readFrom reads in key order the groups that are numbered from first on. If they
// are wide it leaves some unread, to be read when they are probed.
func (s *side) readFrom(first int) (err error) {
	limit := s.cache.used + readBytes
	s.missing = s.cache.ids.Sorted(s.missing, first)
	for i := 0; i < len(s.missing) && s.cache.used < limit && err == nil; i++ {
		err = s.read(int32(s.missing[i].Ref))
	}
	return err
}

// read makes an unread group held or large.
func (s *side) read(id int32) error {
	c := &s.cache
	group := c.ids.Key(id)
	if s.band != nil && s.marks.littered(group) {
		c.groups[id].state = large // a probe of the band passes by the tombstones
		return nil
	}
	c.groups[id].state = held
	return s.marks.scan(s.table, group, group, nil, func(key storage.Key, value []byte) (bool, error) {
		return c.insert(id, key, value, s.rowsIn(value)), nil
	})
}

// group returns the cache's entry for a group, held or large, or nil if the group
// is known to be empty. It is valid until the cache next changes.
func (s *side) group(key storage.Key) (*list, error) {
	c := &s.cache
	id, found := c.ids.Find(key)
	if !found && c.complete {
		return nil, nil
	}
	if found && c.groups[id].state != unread {
		return &c.groups[id], nil
	}
	if c.size()-s.asked > readBytes {
		s.chargeCache()
	}
	id = c.open(key)
	err := s.read(id)
	return &c.groups[id], err
}

// charge brings the budget up to date. If that is refused it drops the cache, and then,
// if it must, writes the rows that wait.
func (s *side) charge(env operators.Env) error {
	if s.chargeCache() || s.packer == nil {
		return nil
	}
	err := s.packAll(env, nil)
	*s.packer = packer{}
	s.chargeCache()
	return err
}

// chargeCache drops the cache if the budget says so, and reports whether the rest may stay.
func (s *side) chargeCache() bool {
	if s.cache.wasteful() {
		s.cache = s.cache.compacted()
	}
	rest := s.marks.size() + s.packer.size()
	kept := keymap.Keep(s.account, s.cache.size()+rest)
	if !kept {
		s.cache = cache{complete: s.cache.complete && s.cache.ids.Len() == 0}
		kept = keymap.Keep(s.account, rest)
	}
	s.asked = s.cache.size()
	return kept
}
