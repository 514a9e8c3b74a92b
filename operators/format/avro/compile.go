package avro

import (
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/types"
)

// read appends the raw bytes of the next value, or reports that it is null.
type read func(c *cursor, dst []byte) (_ []byte, null bool)

// compiler makes a read for a writer's type w and a SQL type t. r is the type in that
// place of the declaration's schema, or nil.
//
// A pair that does not fit compiles to a read that fails, since no record may ever take
// that branch or have an element in that array. The misfit is returned beside it.
type compiler struct {
	done map[task]compiled
	// parts counts what has been made, as a measure of its memory.
	parts int
}

type task struct {
	w, r *node
	t    types.Type
}

type compiled struct {
	read   read
	misfit error
}

func (k *compiler) compile(w, r *node, t types.Type) (read, error) {
	made, ok := k.done[task{w, r, t}]
	if !ok {
		made.read, made.misfit = k.choose(w, r, t)
		k.done[task{w, r, t}] = made
		k.parts++
	}
	return made.read, made.misfit
}

func (k *compiler) choose(w, r *node, t types.Type) (read, error) {
	if w.kind == union {
		return k.union(w, r, t)
	}
	return k.branch(w, r, t, len(r.choices()) > 1)
}

// union fits if some branch other than null does.
func (k *compiler) union(w, r *node, t types.Type) (_ read, misfit error) {
	reads, fits := make([]read, len(w.branches)), false
	several := len(w.choices()) > 1 || len(r.choices()) > 1
	for i, b := range w.branches {
		var err error
		if reads[i], err = k.branch(b, r, t, several); err != nil {
			misfit = err
		} else if b.kind != null {
			fits = true
		}
	}
	if k.parts += len(reads); fits {
		misfit = nil
	}
	return func(c *cursor, dst []byte) ([]byte, bool) {
		if i := c.index(len(reads), "branch"); i >= 0 {
			return reads[i](c, dst)
		}
		return dst, false
	}, misfit
}

// promotions lists what each kind can be read as, besides itself.
var promotions = map[kind][]kind{
	integer: {long, float, double}, long: {float, double}, float: {double}, text: {byteString}, byteString: {text},
}

// counterpart returns the choice of r that reads w, which is no union, or nil.
func counterpart(w, r *node) *node {
	choices := r.choices()
	for _, matches := range []func(*node) bool{
		func(b *node) bool { return b.kind == w.kind && b.answersTo(w) },
		func(b *node) bool { return slices.Contains(promotions[w.kind], b.kind) },
		func(b *node) bool { return b.kind == w.kind && len(choices) == 1 },
	} {
		if i := slices.IndexFunc(choices, matches); i >= 0 {
			return choices[i]
		}
	}
	return nil
}

// branch compiles a type that is no union. If it is one of several, t may be a struct
// with a field for each.
func (k *compiler) branch(w, r *node, t types.Type, several bool) (read, error) {
	if r = counterpart(w, r); several && t.IsStruct() && w.kind != null {
		names := w.names
		if r != nil {
			names = slices.Concat(r.names, names)
		}
		if i := fill.Pair([]fill.Names{names}, fill.NamesOf(t.Fields()))[0]; i >= 0 {
			return k.tagged(w, r, t, i)
		}
	}
	switch {
	case w.kind == null:
		return func(_ *cursor, dst []byte) ([]byte, bool) { return dst, true }, nil
	case w.meant.read != nil && (w.kind != record || !t.IsStruct()):
		return compileScalar(w, r, t)
	case t == types.JSONB || t == types.Text:
		return converted(func(c *cursor, dst []byte) []byte { return c.appendJSON(dst, w) }, types.JSONB, t), nil
	case w.kind == array && t.IsArray():
		return k.array(w, r, t)
	case w.kind == dictionary && t.IsMap():
		return k.dictionary(w, r, t)
	case w.kind == record && t.IsStruct():
		return k.record(w, r, t)
	}
	return mismatch(w, t)
}

func mismatch(w *node, t types.Type) (read, error) {
	err := fill.Mismatch("Avro's "+w.String(), t)
	return func(c *cursor, dst []byte) ([]byte, bool) { return c.keep(dst, err), false }, err
}

// meaning returns the way to read a scalar for type t. A writer without a logical type
// takes the declaration's, which may have been added to the schema since.
func meaning(w, r *node, t types.Type) scalar {
	meant := w.meant
	if w.logical == "" && w.kind != record && r != nil && r.kind == w.kind && r.size == w.size && r.logical != "" {
		meant = r.meant
	}
	if w.kind != record && (t == w.plain.typ || fill.Convert(meant.typ, t) == nil) {
		return w.plain
	}
	return meant
}

func compileScalar(w, r *node, t types.Type) (read, error) {
	s := meaning(w, r, t)
	if fill.Convert(s.typ, t) == nil {
		return mismatch(w, t)
	}
	return converted(s.read, s.typ, t), nil
}

func converted(inner func(*cursor, []byte) []byte, from, to types.Type) read {
	if from == to {
		return func(c *cursor, dst []byte) ([]byte, bool) { return inner(c, dst), false }
	}
	convert := fill.Convert(from, to)
	return func(c *cursor, dst []byte) ([]byte, bool) {
		start := len(dst)
		if dst = inner(c, dst); c.err != nil {
			return dst, false
		}
		return c.keep(convert.Apply(dst, start)), false
	}
}

// element adds the next value to the list with which dst ends.
func (r read) element(c *cursor, dst []byte) []byte {
	out, null := r(c, dst)
	if null || c.err != nil {
		return types.AppendElement(dst, types.Element{Null: true})
	}
	return types.FinishElement(out, len(dst))
}

// tagged reads a branch into field i of a struct whose others are NULL.
func (k *compiler) tagged(w, r *node, t types.Type, i int) (read, error) {
	value, misfit := k.compile(w, r, t.Part(i))
	nulls := make([]byte, len(t.Fields()))
	return func(c *cursor, dst []byte) ([]byte, bool) {
		return append(value.element(c, append(dst, nulls[:i]...)), nulls[i+1:]...), false
	}, misfit
}

func itemOf(r *node) *node {
	if r == nil {
		return nil
	}
	return r.item
}

func (k *compiler) array(w, r *node, t types.Type) (read, error) {
	item, misfit := k.compile(w.item, itemOf(r), t.Elem())
	return func(c *cursor, dst []byte) ([]byte, bool) {
		c.enter()
		for n, left := 1, int64(0); c.more(&left); n++ {
			if dst = item.element(c, dst); !c.fits(dst) {
				c.within("element %d", n)
			}
		}
		c.leave()
		return dst, false
	}, misfit
}

// dictionary keeps the last of the values of a key that is repeated.
func (k *compiler) dictionary(w, r *node, t types.Type) (read, error) {
	key := converted(readText, types.Text, t.Key())
	value, misfit := k.compile(w.item, itemOf(r), t.Value())
	return func(c *cursor, dst []byte) ([]byte, bool) {
		from := len(dst)
		c.enter()
		for left := int64(0); c.more(&left); {
			name := cursor{data: c.data, at: c.at}
			if dst = value.element(c, key.element(c, dst)); !c.fits(dst) {
				c.within("key %.64q", name.sized())
			}
		}
		if c.leave(); c.err == nil {
			dst, _ = t.FinishMap(dst, from)
		}
		return dst, false
	}, misfit
}
