package avro

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/types"
)

// resolution pairs the fields of a writer's record with the columns of a row or a struct.
type resolution struct {
	// target has a column for each of the writer's fields, or -1.
	target []int
	// declared has, for each column, its field in the declaration's schema, if it has one.
	declared []field
	// absent lists the columns that the writer lacks.
	absent []int
}

func resolve(w, r *node, columns []types.Field) resolution {
	res := resolution{target: slices.Repeat([]int{-1}, len(w.fields)), declared: make([]field, len(columns))}
	wanted, known := fill.NamesOf(columns), r.fieldNames()
	for i, j := range fill.Pair(wanted, known) {
		if j >= 0 {
			wanted[i], res.declared[i] = known[j], r.fields[j]
		}
	}
	for i, j := range fill.Pair(wanted, w.fieldNames()) {
		if j >= 0 {
			res.target[j] = i
		} else {
			res.absent = append(res.absent, i)
		}
	}
	return res
}

// fallback returns a read that gives a field's default, or nil if it has none.
func (k *compiler) fallback(f field, t types.Type) read {
	if f.node == nil || !f.parsed.HasDefault || f.parsed.Default == nil {
		return nil
	}
	var value []byte
	var null bool
	encoded, err := f.encodedDefault()
	if err == nil {
		var c cursor
		c.reset(encoded)
		read, _ := k.compile(f.node, f.node, t)
		value, null = read(&c, nil)
		err = c.err
	}
	k.parts += len(value) / partBytes
	return func(c *cursor, dst []byte) ([]byte, bool) { return c.keep(append(dst, value...), err), null }
}

// member is one field of a struct as it is read. Without a read it is skipped.
type member struct {
	name string
	node *node
	read read
}

// record reads the writer's fields and then the defaults, and moves them if that is not
// the struct's order.
func (k *compiler) record(w, r *node, t types.Type) (_ read, misfit error) {
	res := resolve(w, r, t.Fields())
	var members []member
	var order []int // of the struct's fields, as they are read
	for j, f := range w.fields {
		m := member{name: f.parsed.Name, node: f.node}
		if i := res.target[j]; i >= 0 {
			var err error
			if m.read, err = k.compile(f.node, res.declared[i].node, t.Part(i)); err != nil {
				misfit = cmp.Or(misfit, fill.InField(m.name, err))
			}
			order = append(order, i)
		}
		members = append(members, m)
	}
	for _, i := range res.absent {
		m := member{name: t.Fields()[i].Name, read: k.fallback(res.declared[i], t.Part(i))}
		if m.read == nil {
			m.read, _ = k.compile(&node{kind: null}, nil, t.Part(i))
		}
		members, order = append(members, m), append(order, i)
	}
	k.parts += len(members)
	var turns []int // when each field is read, unless they are in order
	if !slices.IsSorted(order) {
		turns = make([]int, len(order))
		for turn, i := range order {
			turns[i] = turn
		}
	}
	return func(c *cursor, dst []byte) ([]byte, bool) {
		c.enter()
		dst = c.appendStruct(dst, members, turns)
		c.leave()
		return dst, false
	}, misfit
}

func (c *cursor) appendStruct(dst []byte, members []member, turns []int) []byte {
	base := len(c.ends)
	c.ends = append(c.ends, len(dst))
	for i := range members {
		m := &members[i]
		if m.read == nil {
			c.spend(1)
			c.skip(m.node)
		} else {
			dst = m.read.element(c, dst)
			c.ends = append(c.ends, len(dst))
		}
		if !c.fits(dst) {
			c.within("field %q", m.name)
			return dst
		}
	}
	ends, end := c.ends[base:], len(dst)
	if c.ends = c.ends[:base]; turns == nil {
		return dst
	}
	for _, turn := range turns {
		dst = append(dst, dst[ends[turn]:ends[turn+1]]...)
	}
	return append(dst[:ends[0]], dst[end:]...)
}
