package avro

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/weirdb/weir/operators/format/fill"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// partBytes is roughly what a step or a read occupies, with its part of the schema.
const partBytes = 512

// Decoder reads the records of one writer's schema.
type Decoder struct {
	cursor
	scratch fill.Scratch
	marker  []byte
	// programs has one entry or, if the schema is a union, one for each branch.
	programs []program
	branches bool
	parts    int
}

// program reads one type of record, or refuses it.
type program struct {
	steps   []step
	refusal error
	// misfit and absent are what Check reports.
	misfit error
	absent []string
}

// step reads one of the writer's fields, or fills a column that has none.
type step struct {
	shortCut
	// column is -1 for a field that is skipped.
	column   int
	declared *catalog.Column
	// member has no node if the writer lacks the field, and then no read if it has no default.
	member
}

// shortCut says how a column takes its usual values without a call. It is never a rule:
// it gives what the step's read would, or declines.
type shortCut struct {
	form form
	// If the field is optional, its first byte is one of these two.
	optional, nullable bool
	null, present      byte
	width              int
	// A number from least to most is stored times factor. A text has at most most bytes.
	least, most, factor int64
}

type form uint8

const (
	noForm form = iota
	varintForm
	textForm
	copiedForm
)

// NewDecoder compiles a writer's schema for some columns. declared is the schema that they
// were declared against, or nil. If exact is set, a record of another type is refused.
func NewDecoder(writer, declared *Schema, columns []catalog.Column, exact bool) *Decoder {
	d, k := &Decoder{marker: writer.marker}, &compiler{done: map[task]compiled{}}
	var r *node
	if declared != nil {
		r = declared.root
	}
	roots := []*node{writer.root}
	if d.branches = writer.root.kind == union; d.branches {
		roots = writer.root.branches
	}
	for _, w := range roots {
		d.programs = append(d.programs, k.program(w, r, columns, exact))
	}
	d.parts = k.parts
	return d
}

func (k *compiler) program(w, root *node, columns []catalog.Column, exact bool) (p program) {
	r := counterpart(w, root)
	foreign := root != nil && (r == nil || !r.answersTo(w))
	switch {
	case w.kind == null:
		return program{refusal: errNull}
	case exact && foreign:
		return program{refusal: sqlerr.New(sqlerr.DatatypeMismatch, "the record is a %s, not a %s", w, root)}
	case w.kind != record && len(columns) != 1:
		return program{refusal: sqlerr.New(sqlerr.DatatypeMismatch, "the schema is %s, which cannot fill %d columns", w, len(columns))}
	case w.kind != record:
		k.addStep(&p, member{name: columns[0].Name, node: w}, r, 0, &columns[0])
		return p
	}
	res := resolve(w, r, fill.FieldsOf(columns))
	if (foreign || root == nil) && len(res.absent) == len(columns) && len(columns) > 0 {
		return program{refusal: sqlerr.New(sqlerr.DatatypeMismatch, "%s has none of the columns", w)}
	}
	for j, f := range w.fields {
		if m, i := (member{name: f.parsed.Name, node: f.node}), res.target[j]; i < 0 {
			p.steps = append(p.steps, step{column: -1, member: m})
		} else {
			k.addStep(&p, m, res.declared[i].node, i, &columns[i])
		}
	}
	for _, i := range res.absent {
		s := step{column: i, declared: &columns[i], member: member{name: columns[i].Name}}
		if !fill.HasDefault(s.declared) {
			s.read, p.absent = k.fallback(res.declared[i], s.declared.Type), append(p.absent, s.name)
		}
		p.steps = append(p.steps, s)
	}
	k.parts += len(p.steps)
	return p
}

func (k *compiler) addStep(p *program, m member, r *node, i int, declared *catalog.Column) {
	var err error
	if m.read, err = k.compile(m.node, r, declared.Type); err != nil {
		p.misfit = cmp.Or(p.misfit, fill.InField(m.name, err))
	}
	p.steps = append(p.steps, step{shortCut: shortCutFor(m.node, r, declared), column: i, declared: declared, member: m})
}

func shortCutFor(w, r *node, c *catalog.Column) shortCut {
	cut := shortCut{width: c.Type.Width(), nullable: !c.NotNull, factor: 1}
	if w.kind == union {
		i := slices.IndexFunc(w.branches, func(b *node) bool { return b.kind == null })
		if len(w.branches) != 2 || i < 0 {
			return shortCut{}
		}
		cut.optional, cut.null, cut.present, w = true, byte(2*i), byte(2-2*i), w.branches[1-i]
	}
	if w.kind >= array || w.kind == null || c.Modifier.Set && c.Type != types.Text {
		return cut
	}
	switch s := meaning(w, counterpart(w, r), c.Type); {
	case fill.IsInteger(s.typ) && fill.IsInteger(c.Type):
		cut.form, cut.most = varintForm, math.MaxInt64>>(64-8*min(cut.width, s.typ.Width()))
		cut.least = -cut.most
	case s.unit >= fill.Micros && (c.Type == types.Timestamp || c.Type == types.Timestamptz):
		cut.form, cut.factor = varintForm, int64(s.unit/fill.Micros)
		cut.least, cut.most = datetime.MinTimestamp/cut.factor, datetime.MaxTimestamp/cut.factor
	case w.kind == text && s.typ == types.Text && c.Type == types.Text:
		if cut.form, cut.most = textForm, math.MaxInt32; c.Modifier.Set {
			cut.most = int64(c.Modifier.Size)
		}
	case (w.kind == float || w.kind == double) && s.typ == c.Type:
		cut.form = copiedForm
	}
	return cut
}

// Check returns the columns that have neither a field in the writer's schema nor a DEFAULT,
// or why that schema does not fit the columns.
func (d *Decoder) Check() (absent []string, err error) {
	for _, p := range d.programs {
		if err = cmp.Or(p.refusal, p.misfit); err == nil {
			return p.absent, nil
		}
	}
	return nil, err
}

// Decode implements format.Decoder.
func (d *Decoder) Decode(record []byte, into []*batch.Column) error {
	if record == nil {
		return fill.ErrTombstone
	}
	d.reset(bytes.TrimPrefix(record, d.marker))
	err := d.decode(into)
	d.data = nil
	if err != nil && bytes.HasPrefix(record, []byte("Obj\x01")) {
		return malformed("the record is an Avro container file, not one value")
	}
	return err
}

func (d *Decoder) decode(into []*batch.Column) error {
	i := 0
	if d.branches {
		if i = d.index(len(d.programs), "branch"); i < 0 {
			return d.err
		}
	}
	p := &d.programs[i]
	if p.refusal != nil {
		return p.refusal
	}
	done, err := d.run(p.steps, into)
	if err == nil {
		err = d.checkEnd()
	}
	if err != nil {
		for _, s := range p.steps[:done] {
			if s.column >= 0 {
				fill.Retract(into[s.column])
			}
		}
	}
	return err
}

// run returns the number of steps that succeeded.
func (d *Decoder) run(steps []step, into []*batch.Column) (int, error) {
	data := d.data
	for i := range steps {
		s, at := &steps[i], d.at
		form := s.form
		if s.optional {
			switch at++; {
			case at > len(data):
				form = noForm
			case data[at-1] == s.null && s.nullable:
				if c := into[s.column]; c != nil {
					fill.AppendNull(c, s.width)
				}
				d.at = at
				continue
			case data[at-1] != s.present:
				form = noForm
			}
		}
		switch form {
		case varintForm:
			u, size := binary.Uvarint(data[at:])
			if n := zigzag(u); size > 0 && s.least <= n && n <= s.most {
				if c := into[s.column]; c != nil {
					c.Finish(fill.Fixed(c.Buffer(), uint64(n*s.factor), s.width))
				}
				d.at = at + size
				continue
			}
		case textForm:
			u, size := binary.Uvarint(data[at:])
			at += size
			if n := zigzag(u); size > 0 && uint64(n) <= uint64(min(s.most, int64(len(data)-at))) && fill.IsASCII(data[at:at+int(n)]) {
				if d.at = at + int(n); into[s.column] != nil {
					into[s.column].AppendRaw(data[at:d.at])
				}
				continue
			}
		case copiedForm:
			if at+s.width <= len(data) {
				if d.at = at + s.width; into[s.column] != nil {
					into[s.column].AppendRaw(data[at:d.at])
				}
				continue
			}
		}
		if err := d.step(s, into); err != nil {
			return i, err
		}
	}
	return len(steps), nil
}

func (d *Decoder) step(s *step, into []*batch.Column) error {
	if s.column < 0 {
		if d.skip(s.node); d.err != nil {
			return fill.InField(s.name, d.err)
		}
		return nil
	}
	c := into[s.column]
	if s.read == nil {
		return fill.Absent(s.declared, c)
	}
	buffer := d.scratch.Buffer(c)
	d.room.Open(buffer)
	out, null := s.read(&d.cursor, buffer)
	if d.err == nil && !d.room.Close(out) {
		d.err = fill.ErrSize
	}
	switch {
	case d.err != nil:
		return fill.InField(s.name, d.err)
	case null:
		return fill.Null(s.declared, c)
	}
	return d.scratch.Finish(s.declared, c, out, len(buffer))
}

// Size estimates the bytes that the compiled schema occupies.
func (d *Decoder) Size() int { return d.parts * partBytes }

// Capacity implements format.Decoder.
func (d *Decoder) Capacity() int { return d.scratch.Capacity() + 8*cap(d.ends) }

// Release implements format.Decoder.
func (d *Decoder) Release() { d.scratch, d.cursor = fill.Scratch{}, cursor{} }
