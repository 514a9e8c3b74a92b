package join

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
)

// probe joins one batch of one side with the other side.
//
// Pairs are collected so that the condition runs on many at once. An inner join
// collects across the batch. An outer join settles after each row, because that
// row's degree, and the degrees that it changes, must be known before the next.
type probe struct {
	*Join
	own, other *side
	input      *batch.Batch
	to         operators.Output
	// matches counts the pairs that have passed since the row began.
	matches uint64
	// rowBytes is about the size of the row in hand.
	rowBytes int
	// steady is set during an update that leaves the other side's degrees as they are.
	steady bool
}

// prefetch reads the groups that the batch will probe and the cache lacks.
func (p *probe) prefetch(hashes []uint64) error {
	c := &p.other.cache
	if c.complete {
		return nil
	}
	known := c.ids.Len()
	for row, hash := range hashes {
		var ok bool
		if p.key, ok = p.own.groupOf(p.key, p.input, row, hash); ok {
			c.open(p.key)
		}
	}
	return p.other.readFrom(known)
}

func (p *probe) change(row int, hash uint64) error {
	own, op := p.own, p.input.Ops[row].Alone()
	p.matches = 0
	var ok bool
	if p.key, ok = own.groupOf(p.key, p.input, row, hash); ok {
		if p.rowBytes = 0; own.unwanted {
			for _, c := range own.used {
				p.rowBytes += len(p.input.Columns[c].Raw(row))
			}
		} else {
			p.value = own.encode(p.value[:0], p.input, row)
			p.rowBytes = len(p.value)
		}
		if moot := p.steady && !p.kind.Pairs() && !own.outer; !moot {
			if err := p.collect(row); err != nil {
				return err
			}
		}
		if own.outer || p.other.outer {
			if err := p.settle(); err != nil {
				return err
			}
		}
		if err := own.apply(op, p.key, p.input, row, p.value, p.matches); err != nil {
			return err
		}
	}
	if !own.outer || (p.matches > 0) != (p.kind == plan.SemiJoin) {
		return nil
	}
	p.appendAlone(op, own, p.input.Columns, row)
	return operators.DrainFull(p.out, p.to)
}

// collect pairs a row with each stored row of the other side under its key.
func (p *probe) collect(row int) error {
	if err := p.collectRecent(row); err != nil {
		return err
	}
	other := p.other
	g, err := other.group(p.key)
	if g == nil || err != nil {
		return err
	}
	if g.state == held {
		for at := g.first; at != none && err == nil; at = other.cache.items[at].next {
			key, value := other.cache.item(at)
			err = p.addStored(row, key, value, value, nil)
		}
		return err
	}
	if other.band != nil {
		return p.collectRange(row)
	}
	rows, size := 0, 0
	err = other.marks.scan(other.table, p.key, p.key, nil, func(key storage.Key, value []byte) (bool, error) {
		rows, size = rows+int(other.rowsIn(value)), size+len(key)+len(value)
		return true, p.addStored(row, key, value, nil, nil)
	})
	// A group that has shrunk is cached again, but not one that hovers at a limit.
	if rows <= largeGroupRows/2 && size <= largeGroupBytes/2 {
		g.state = unread
	}
	return err
}

func (p *probe) add(row int, key storage.Key, value, cached []byte) error {
	p.pairs.Ops = append(p.pairs.Ops, p.input.Ops[row].Alone())
	p.probes = append(p.probes, int32(row))
	if err := p.other.decode(value, p.pairs); err != nil {
		return err
	}
	if p.other.outer {
		start := len(p.stash)
		p.stash = append(append(p.stash, key...), value...)
		p.candidates = append(p.candidates, candidate{start, start + len(key), len(p.stash), cached})
	}
	if p.pairBytes += len(value) + p.rowBytes; len(p.probes) < batch.MaxRows && p.pairBytes < batch.MaxBytes {
		return nil
	}
	if err := p.env.Err(); err != nil {
		return err
	}
	return p.settle()
}

// settle tests the collected pairs and emits those that pass.
func (p *probe) settle() (err error) {
	if len(p.probes) == 0 {
		return nil
	}
	for _, c := range p.own.used {
		p.pairs.Columns[p.own.offset+c].AppendRows(p.input.Columns[c], p.probes)
	}
	if p.condition != nil {
		if p.passed, err = p.condition.Select(p.pairs, p.passed); err != nil {
			return err
		}
	} else {
		p.passed = p.passed[:0]
		for i := range p.probes {
			p.passed = append(p.passed, int32(i))
		}
	}
	p.matches += uint64(len(p.passed))
	p.view.Select(p.pairs, p.output)
	if p.other.outer && !p.steady {
		err = p.emitWithDegrees()
	} else if p.kind.Pairs() {
		err = p.emitPassed()
	}
	p.pairs.Reset()
	clear(p.candidates) // or they would pin an evicted cache
	p.probes, p.candidates, p.stash, p.pairBytes = p.probes[:0], p.candidates[:0], p.stash[:0], 0
	return err
}

func (p *probe) emitPassed() error {
	if p.out.Len()+len(p.passed) > batch.MaxRows {
		if err := operators.Drain(p.out, p.to); err != nil {
			return err
		}
	}
	p.out.AppendRows(&p.view, p.passed)
	return operators.DrainFull(p.out, p.to)
}

// emitWithDegrees also retracts the padded row of a stored row that gains its
// first match, and restores that of one which loses its last. A semi join does
// the opposite.
func (p *probe) emitWithDegrees() error {
	first, last := batch.Delete, batch.Insert
	if p.kind == plan.SemiJoin {
		first, last = last, first
	}
	stored := p.pairs.Columns[p.other.offset:]
	for _, i := range p.passed {
		c, op := p.candidates[i], p.pairs.Ops[i]
		value := p.stash[c.split:c.end]
		before := degree(value)
		after := before + uint64(op.Sign())
		if before == 0 {
			p.appendAlone(first, p.other, stored, int(i))
		}
		if p.kind.Pairs() {
			p.out.AppendRow(op, &p.view, int(i))
		}
		if after == 0 {
			p.appendAlone(last, p.other, stored, int(i))
		}
		if setDegree(value, after); c.cached != nil {
			setDegree(c.cached, after)
		}
		if err := p.other.table.Put(p.stash[c.start:c.split], value); err != nil {
			return err
		}
		if err := operators.DrainFull(p.out, p.to); err != nil {
			return err
		}
	}
	return nil
}

// appendAlone appends a row of one side, with NULLs for the other.
func (p *probe) appendAlone(op batch.Op, s *side, columns []*batch.Column, row int) {
	p.out.Ops = append(p.out.Ops, op)
	for i, c := range p.output {
		if s.holds(c) {
			p.out.Columns[i].AppendRow(columns[c-s.offset], row)
		} else {
			p.out.Columns[i].AppendNull()
		}
	}
}
