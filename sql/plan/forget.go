package plan

import (
	"math"

	"github.com/weirdb/weir/sql/types"
)

// Forget says which rows a Window can delete, given a watermark on the first column of its
// order, which ascends. Either field may be nil.
type Forget struct {
	// Sight has an element for each call, none of which looks ahead. So a row that the
	// watermark has passed is final, and is needed only while later ones can see it.
	Sight []Sight `json:",omitempty"`
	// Closed is a time, behind the watermark. A partition whose rows are all below it goes whole.
	Closed []Origin `json:",omitempty"`
}

// Sight is how far back a call sees: over so many Rows, and then as far as it takes to
// find Picked more of those that it counts.
type Sight struct{ Rows, Picked int64 }

// SightOf returns nil if a call looks ahead, or back without such a bound.
func SightOf(calls []WindowCall) (all []Sight) {
	rows := func(e FrameEdge) int64 {
		if e.Offset == nil || !e.Preceding {
			return 0
		}
		return min(types.Load[int64](e.Offset.Raw), math.MaxInt64/2)
	}
	for _, c := range calls {
		f := c.Frame
		picksBack := c.Nth < 0 && f.Start.Unbounded && f.Exclude == ExcludeNothing
		switch {
		case f.Unit == "" || f.End.Unbounded || f.End.Offset != nil && !f.End.Preceding:
			return nil
		case f.Unit == RowsFrame && !f.Start.Unbounded:
			all = append(all, Sight{Rows: max(rows(f.Start), rows(f.End))})
		case picksBack && (f.Unit == RowsFrame || f.End.Offset == nil):
			all = append(all, Sight{Rows: max(rows(f.End)-1, 0), Picked: -c.Nth})
		default:
			return nil
		}
	}
	return all
}
