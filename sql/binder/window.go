package binder

import (
	"reflect"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// kindWindow is the kind of expression that stands for a window call until its
// SELECT is grouped. Args are all that it reads, so that they are checked and
// rewritten as any others are, and Column numbers its form.
const kindWindow expr.Kind = "window"

// A windowing holds the window calls of one SELECT.
type windowing struct {
	named map[string]*pg.WindowDef
	forms []windowForm
}

// A windowForm is a call and its window, whose columns number its operands.
type windowForm struct {
	partition []int
	order     []plan.SortKey
	call      plan.WindowCall
	// gap is set if the frame is the row's session.
	gap *types.Value
}

// windowCall is a call that is being bound.
type windowCall struct {
	windowForm
	syntax   *pg.FuncCall
	clause   *clause // of the operands
	operands []*expr.Expr
}

func (w *windowCall) operand(e *expr.Expr) int {
	w.operands = append(w.operands, e)
	return len(w.operands) - 1
}

// allowWindows lets a select list call window functions, and binds its WINDOW clause.
func (b *binder) allowWindows(list *selectList, definitions []*pg.Node) {
	list.windows = &windowing{named: map[string]*pg.WindowDef{}}
	b.checkWidth(first(definitions), len(definitions))
	for _, item := range definitions {
		def := item.GetWindowDef()
		if list.windows.named[def.Name] != nil {
			panic(b.fail(def, sqlerr.New(sqlerr.WindowingError, `window "%s" is already defined`, def.Name)))
		}
		list.windows.named[def.Name] = b.inherit(list.windows, def)
		b.window(newWindowCall(&list.clause, nil), list.windows.named[def.Name]) // for its errors, even if it is unused
	}
}

func newWindowCall(c *clause, f *pg.FuncCall) *windowCall {
	inner := *c
	inner.name, inner.windows = "a window's definition or arguments", nil
	return &windowCall{windowForm: windowForm{call: plan.WindowCall{AggregateCall: plan.AggregateCall{Filter: -1}}}, syntax: f, clause: &inner}
}

func (b *binder) namedWindow(w *windowing, where place, name string) *pg.WindowDef {
	if w.named[name] == nil {
		panic(b.fail(where, sqlerr.New(sqlerr.UndefinedObject, `window "%s" does not exist`, name)))
	}
	return w.named[name]
}

// inherit completes a definition that starts with the name of another.
func (b *binder) inherit(w *windowing, def *pg.WindowDef) *pg.WindowDef {
	if def.Refname == "" {
		return def
	}
	base, complaint := b.namedWindow(w, def, def.Refname), ""
	switch {
	case len(def.PartitionClause) > 0:
		complaint = `cannot override PARTITION BY clause of window "%s"`
	case len(def.OrderClause) > 0 && len(base.OrderClause) > 0:
		complaint = `cannot override ORDER BY clause of window "%s"`
	case base.FrameOptions&frameWritten != 0:
		complaint = `cannot copy window "%s" because it has a frame clause`
	default:
		return &pg.WindowDef{
			PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
			FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset, Location: def.Location,
		}
	}
	panic(b.fail(def, sqlerr.New(sqlerr.WindowingError, complaint, def.Refname)))
}

// over binds a call that has OVER.
func (b *binder) over(c *clause, name string, f *pg.FuncCall) *expr.Expr {
	if c.windows == nil {
		panic(b.fail(f, sqlerr.New(sqlerr.WindowingError, "window functions are not allowed in %s", c.name)))
	}
	def := b.inherit(c.windows, f.Over)
	if f.Over.Name != "" {
		def = b.namedWindow(c.windows, f.Over, f.Over.Name)
	}
	w := newWindowCall(c, f)
	w.call.Name = name
	b.window(w, def)
	result, null := b.windowFunction(w)
	if null {
		return expr.Const(types.Null(result))
	}
	if frame := w.call.Frame; !frame.Start.Unbounded || !frame.End.Unbounded {
		w.gap = nil // the function takes no frame
	}
	i := slices.IndexFunc(c.windows.forms, func(form windowForm) bool { return reflect.DeepEqual(form, w.windowForm) })
	if i < 0 {
		i, c.windows.forms = len(c.windows.forms), append(c.windows.forms, w.windowForm)
		b.checkWidth(f, len(c.windows.forms))
	}
	return b.repeat(f, &expr.Expr{Kind: kindWindow, Type: result, Column: i, Args: w.operands})
}

// window gives a call its partition, its order and its frame.
func (b *binder) window(w *windowCall, def *pg.WindowDef) {
	b.checkWidth(def, len(def.PartitionClause)+len(def.OrderClause))
	for _, e := range b.expressions(w.clause, def.PartitionClause) {
		w.partition = append(w.partition, w.operand(b.known(e)))
	}
	for _, item := range def.OrderClause {
		term := item.GetSortBy()
		w.order = append(w.order, b.sortKey(term, w.operand(b.known(b.expression(w.clause, term.Node)))))
	}
	w.call.Frame = b.frame(w, def)
}

func isWindow(e *expr.Expr) bool { return e.Kind == kindWindow }

// A stackedWindow is a Window that is being planned.
type stackedWindow struct {
	op      *plan.Window
	results []types.Type
	// uses holds the references to each call, which get their column last.
	uses [][]*expr.Expr
}

// windows computes the window calls of a select list over in, with a Window for
// each partition and order, and rewrites the list to read them.
func (b *binder) windows(in *plan.Node, list *selectList) *plan.Node {
	if len(list.windows.forms) == 0 {
		return in
	}
	node := plan.Pick(in, plan.Range(len(in.Columns)))
	var stack []*stackedWindow
	for i, o := range list.outputs {
		list.outputs[i].value = o.value.Replace(func(e *expr.Expr) *expr.Expr {
			if !isWindow(e) {
				return nil
			}
			use := expr.Column(0, e.Type)
			stack = stackCall(stack, list.windows.forms[e.Column].on(node, e.Args), use)
			return use
		})
	}
	for _, w := range stack {
		if w.op.Gap != nil {
			var err error
			node, err = plan.Sessions(node, w.op)
			b.check(nil, err)
			b.grow(nil, 4*len(node.Columns))
		}
		for i, uses := range w.uses {
			for _, use := range uses {
				use.Column = len(node.Columns) + i
			}
		}
		node = plan.NewWindow(node, w.op, w.results)
		b.countRelation(nil)
		b.grow(nil, len(node.Columns))
	}
	return node
}

// on returns the form with the columns of a Project that compute its operands.
func (f windowForm) on(project *plan.Node, operands []*expr.Expr) windowForm {
	out := windowForm{call: f.call, gap: f.gap}
	for _, i := range f.partition {
		out.partition = append(out.partition, project.Ensure(operands[i]))
	}
	for _, k := range f.order {
		k.Column = project.Ensure(operands[k.Column])
		out.order = append(out.order, k)
	}
	out.call.AggregateCall = f.call.Clone()
	for _, place := range out.call.Places() {
		*place = project.Ensure(operands[*place])
	}
	return out
}

// stackCall records a use of a call, which it adds to the stack if it is new.
func stackCall(stack []*stackedWindow, f windowForm, use *expr.Expr) []*stackedWindow {
	var home *stackedWindow
	for _, w := range stack {
		if !slices.Equal(w.op.Partition, f.partition) || !slices.Equal(w.op.Order, f.order) || !reflect.DeepEqual(w.op.Gap, f.gap) {
			continue
		}
		if i := slices.IndexFunc(w.op.Calls, func(c plan.WindowCall) bool { return reflect.DeepEqual(c, f.call) }); i >= 0 {
			w.uses[i] = append(w.uses[i], use)
			return stack
		}
		home = w
	}
	if home == nil || len(home.op.Calls) == plan.MaxWindowCalls {
		home = &stackedWindow{op: &plan.Window{Partition: f.partition, Order: f.order, Gap: f.gap}}
		stack = append(stack, home)
	}
	home.op.Calls, home.results, home.uses = append(home.op.Calls, f.call), append(home.results, use.Type), append(home.uses, []*expr.Expr{use})
	return stack
}
