package planner

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
)

// shareDraft is a Share while the plan is being made. Every use keeps a copy of the
// subplan, which the passes treat alike, until dropCopies.
type shareDraft struct {
	plan.Share
	// Needed is what any use needs, so that all the copies keep the same columns.
	Needed *[]int
}

// shape is a subplan, however often it occurs.
type shape struct {
	number int
	// uses counts the distinct shapes that have it as an input, once for each input.
	uses     int
	stateful bool
	draft    shareDraft
}

// shareRepeats marks the subplans that occur more than once and keep state. One that
// keeps none is cheaper to repeat than to send through an exchange. Volatile ones are
// shared just where the binder has said so.
func shareRepeats(root *plan.Node, poll Poll) {
	states := 0
	root.Walk(func(n *plan.Node) {
		if _, pinned := n.Op.(*plan.Share); pinned {
			states += 2
		} else if keepsState(n) {
			states++
		}
	})
	if states < 2 {
		return
	}
	shapes, byText := map[*plan.Node]*shape{}, map[string]*shape{}
	marked := false
	var find func(n *plan.Node) *shape
	find = func(n *plan.Node) *shape {
		poll()
		op, _ := json.Marshal(n.Op) // a plan is plain data
		text, inputs := fmt.Sprintf("%T%s%v", n.Op, op, n.Types()), make([]*shape, len(n.Inputs))
		for i, in := range n.Inputs {
			inputs[i] = find(in)
			text += fmt.Sprint(" ", inputs[i].number)
		}
		pin, pinned := n.Op.(*plan.Share)
		if pinned {
			text = fmt.Sprint("pinned ", pin.ID)
		} else if slices.ContainsFunc(n.Expressions(), func(e **expr.Expr) bool { return (*e).Volatile() }) {
			text = fmt.Sprint("unique ", len(byText))
		}
		if byText[text] == nil {
			s := &shape{number: len(byText), stateful: keepsState(n), draft: shareDraft{plan.Share{ID: len(byText)}, new([]int)}}
			for _, in := range inputs {
				in.uses, s.stateful = in.uses+1, s.stateful || in.stateful
			}
			byText[text] = s
		}
		if shapes[n] = byText[text]; pinned {
			n.Op, shapes[n].stateful, marked = &shapes[n].draft, false, true
		}
		return shapes[n]
	}
	find(root)
	for n := range shapes {
		for i, in := range n.Inputs {
			if s := shapes[in]; s.uses > 1 && s.stateful {
				n.Inputs[i], marked = plan.Over(in, &s.draft), true
			}
		}
	}
	// What an inner Share needs depends on all that the outer ones do.
	for before := -1; marked; {
		poll()
		prune(root.Clone(), plan.Range(len(root.Columns)))
		total := 0
		for _, s := range byText {
			total += len(*s.draft.Needed)
		}
		marked, before = total > before, total
	}
}

func keepsState(n *plan.Node) bool {
	switch n.Op.(type) {
	case *plan.Scan, *plan.SourceScan, *plan.SystemScan, *plan.LastRound, *plan.Values, *plan.Clock, *plan.Project, *plan.Filter, *plan.Union, *plan.Unnest, *plan.Limit:
		return false
	}
	return true
}

func pruneShare(n *plan.Node, op *shareDraft, needed []int) []int {
	*op.Needed = sorted(slices.Concat(*op.Needed, needed))
	return narrowInput(n, 0, *op.Needed, nil)
}

// distributeShare ends the subplan's fragment with an Exchange, which moves no row
// to another actor unless a use asks for that.
func distributeShare(n *plan.Node, c *catalog.Catalog) distribution {
	where, share := distributeInput(n, 0, c), *n
	if !where.known {
		where = by(n.Key)
	}
	*n = *plan.Over(&share, &plan.Exchange{Keys: slices.Clone(where.columns)})
	return where
}

// dropCopies leaves each shared subplan at its first use, and numbers them from 1.
func dropCopies(root *plan.Node) {
	numbers := map[int]int{}
	root.Walk(func(n *plan.Node) {
		op, ok := n.Op.(*shareDraft)
		if !ok {
			return
		}
		if numbers[op.ID] == 0 {
			numbers[op.ID] = len(numbers) + 1
		} else {
			n.Inputs = nil
		}
		n.Op = &plan.Share{ID: numbers[op.ID]}
	})
}
