package window

import (
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/operators/ordered"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// call computes one function for the rows of the partition in hand.
type call interface {
	compute(position int, to result) error
	// steady reports whether the rows between two of a stretch have their old values
	// and witnesses, supposing that those two have.
	steady(s stretch, low, high int) bool
}

// result is where a call appends its value, a witness if it needs one, and the
// reason if the value is NULL because it could not be computed.
type result struct {
	column    *batch.Column
	witnesses *[]byte
	failures  *[]error
}

func (r result) witness(n int) { *r.witnesses = codec.AppendInt(*r.witnesses, int64(n)) }

// span is the positions in [from, to).
type span struct{ from, to int }

// partition is the rows in hand, and the calls that read them.
type partition struct {
	*ordered.Tree
	calls []call
	// counted are the calls that ignore NULLs, and folded the aggregates.
	counted   []*pick
	folded    []*fold
	summaries summaries

	// operands holds one row, in just the columns that calls read.
	operands *batch.Batch
	types    []types.Type
	codec    codec.Rows

	hasPeers bool
	// peers is the group that was last asked for, and group its number.
	peers span
	group int
}

func newPartition(env operators.Env, input []types.Type, op *plan.Window) (*partition, error) {
	p := &partition{types: input, hasPeers: slices.ContainsFunc(op.Calls, readsPeers)}
	p.summaries.partition = p
	options := ordered.Options{Peers: p.hasPeers}
	var read []int
	for _, spec := range op.Calls {
		for _, place := range spec.Places() {
			read = append(read, *place)
		}
		if spec.Frame.Unit == "" {
			p.calls = append(p.calls, &ranking{p, spec.Name, int(spec.Buckets)})
			continue
		}
		f := newFrame(p, spec.Frame, op.Order)
		if f.scale != nil {
			read = append(read, op.Order[0].Column)
		}
		if spec.Nth != 0 {
			p.calls = append(p.calls, newPick(f, spec))
			continue
		}
		c, err := newFold(f, spec.AggregateCall)
		if err != nil {
			return nil, err
		}
		p.calls = append(p.calls, c)
	}
	var fields []codec.Field
	for _, c := range slices.Compact(slices.Sorted(slices.Values(read))) {
		fields = append(fields, codec.Field{ID: uint32(c), Column: c, Type: input[c]})
	}
	if options.Marks = 1 + len(p.counted); len(p.summaries.folds) > 0 {
		options.Summarizer = &p.summaries
	}
	p.codec, p.Tree = codec.NewRows(fields), ordered.NewTree(env, op.State, options)
	return p, nil
}

func readsPeers(c plan.WindowCall) bool {
	f := c.Frame
	if f.Unit == "" {
		return c.Name != plan.RowNumber && c.Name != plan.Ntile
	}
	return f.Unit != plan.RowsFrame && (!f.Start.Unbounded || !f.End.Unbounded) || f.Exclude == plan.ExcludeGroup || f.Exclude == plan.ExcludeTies
}

// begin forgets all that was known of positions, once the rows have settled.
func (p *partition) begin() {
	p.peers = span{}
	for _, f := range p.folded {
		f.restart(0)
	}
}

// peersOf returns the group of peers that a position is in, and its number from 0.
func (p *partition) peersOf(position int) (span, int) {
	if position < p.peers.from || position >= p.peers.to {
		p.group = p.Group(position)
		p.peers = span{p.GroupStart(p.group), p.GroupStart(p.group + 1)}
	}
	return p.peers, p.group
}

// decode returns a batch of one row's operands, valid until the next call.
func (p *partition) decode(row []byte) (*batch.Batch, error) {
	p.operands.Reset()
	return p.operands, p.codec.DecodeRow(batch.Insert, row, p.operands)
}

// markValues marks a row for each call that ignores NULLs and does not ignore it.
func (p *partition) markValues(position int, row []byte) error {
	if len(p.counted) == 0 {
		return nil
	}
	b, err := p.decode(row)
	if err != nil {
		return err
	}
	for _, c := range p.counted {
		p.Mark(position, c.mark, !b.Columns[c.args[0]].IsNull(0))
	}
	return nil
}

func (p *partition) size() int {
	size := p.Size() + p.operands.Capacity() + p.summaries.size()
	for _, f := range p.folded {
		size += f.state.Size() + cap(f.saved)
	}
	return size
}

func (p *partition) release() {
	p.Release()
	p.operands = batch.New(p.types)
	p.summaries.release()
	for _, f := range p.folded {
		f.state.Release()
		f.saved = nil
	}
}
