package window

import (
	"slices"

	"github.com/weirdb/weir/operators/ordered"
	"github.com/weirdb/weir/sql/plan"
)

// pick takes a value from the nth row of a frame: see plan.WindowCall.
type pick struct {
	*frame
	args    []int
	nth     int
	fromEnd bool
	// mark is on the rows that count.
	mark ordered.Mark
}

func newPick(f *frame, spec plan.WindowCall) *pick {
	p := &pick{frame: f, args: spec.Args, nth: int(max(spec.Nth, -spec.Nth)), fromEnd: spec.Nth < 0, mark: ordered.Every}
	if spec.IgnoreNulls {
		f.counted = append(f.counted, p)
		p.mark = touched + ordered.Mark(len(f.counted))
	}
	return p
}

// find returns the position of the row to pick, or else by how many the frame is short.
func (p *pick) find(position int) (picked, short int, err error) {
	spans, err := p.spans(position)
	if p.fromEnd {
		slices.Reverse(spans[:])
	}
	short = p.nth
	for _, s := range spans {
		if s.from == s.to {
			continue
		}
		first, end := p.Count(p.mark, s.from), p.Count(p.mark, s.to)
		switch {
		case end-first < short:
			short -= end - first
		case p.fromEnd:
			return p.Nth(p.mark, end-short), 0, err
		default:
			return p.Nth(p.mark, first+short-1), 0, err
		}
	}
	return position, short, err
}

func (p *pick) compute(position int, to result) error {
	picked, short, err := p.find(position)
	if err != nil {
		return err
	}
	to.witness(short)
	arg := min(short, 1)
	if arg == len(p.args) {
		to.column.AppendNull()
		return nil
	}
	b, err := p.decode(p.At(picked).Row)
	if err == nil {
		to.column.AppendRow(b.Columns[p.args[arg]], 0)
	}
	return err
}

func (p *pick) steady(s stretch, low, high int) bool {
	like := p.compare(s, low, high)
	if p.nth == 1 || like != growing && like != shrinking || p.fromEnd != (like == growing) {
		return like != unlike
	}
	// Counting from the edge that moves, each frame picks another row. They must all
	// be in the stretch, as they are if that of the smallest frame is.
	smallest := high
	if like == growing {
		smallest = low
	}
	picked, short, err := p.find(smallest)
	return err == nil && short == 0 && s.from <= picked && picked < s.to
}
