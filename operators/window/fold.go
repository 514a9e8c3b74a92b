package window

import (
	"github.com/weirdb/weir/operators/aggregate"
	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/storage/codec"
)

// fold is an aggregate of a frame. If its states merge, the tree keeps one for each
// page, and a frame of any size takes a few steps. A frame that extends the last
// one, as in a running total, takes only its new rows.
type fold struct {
	*frame
	state *aggregate.Fold
	// summary is its place in a summary, or -1.
	summary int
	// evident is set if the value is all that further rows need to know of the state.
	evident bool

	// has is the rows in state, or ends at -1 if they are not consecutive.
	has   span
	saved []byte
}

func newFold(f *frame, spec plan.AggregateCall) (*fold, error) {
	state, err := aggregate.NewFold(f.types, spec)
	if err != nil {
		return nil, err
	}
	c := &fold{frame: f, state: state, summary: -1}
	f.folded = append(f.folded, c)
	kind := spec.Function().State
	rounds := len(spec.Args) > 0 && (f.types[spec.Args[0]] == types.Float32 || f.types[spec.Args[0]] == types.Float64)
	c.evident = kind == aggregates.Count || kind == aggregates.Bits || kind == aggregates.Extreme || spec.Name == "sum" && !rounds
	if kind.Mergeable(true) {
		c.summary, err = f.summaries.add(spec)
	}
	return c, err
}

func (f *fold) restart(from int) {
	f.state.Reset()
	f.has = span{from, from}
}

func (f *fold) compute(position int, to result) error {
	spans, err := f.spans(position)
	if err != nil {
		return err
	}
	if first := spans[0]; first.from != f.has.from || f.has.to < 0 || first.to < f.has.to {
		f.restart(first.from)
	}
	f.has.to, spans[0].from = spans[0].to, f.has.to
	if f.Exclude != plan.ExcludeNothing {
		f.has.to = -1
	}
	for _, s := range spans {
		if err := f.addSpan(s); err != nil {
			return err
		}
	}
	failure := f.state.Result(to.column)
	if failure != nil {
		to.column.AppendNull()
		*to.failures = append(*to.failures, failure)
	}
	if f.summary >= 0 && f.Start.Unbounded != f.End.Unbounded && (!f.evident || failure != nil) {
		f.saved = f.state.Save(f.saved[:0])
		*to.witnesses = codec.AppendSized(*to.witnesses, f.saved)
	}
	return nil
}

func (f *fold) addSpan(s span) (err error) {
	if f.summary >= 0 && s.to-s.from > 1 {
		f.Fold(s.from, s.to, f)
		return nil
	}
	for at := s.from; at < s.to && err == nil; at++ {
		err = f.AddRow(f.At(at).Row)
	}
	return err
}

// AddRow implements ordered.Folder.
func (f *fold) AddRow(row []byte) error {
	b, err := f.decode(row)
	if err != nil {
		return err
	}
	return f.state.Add(b, 0)
}

// AddSummary implements ordered.Folder.
func (f *fold) AddSummary(summary []byte) error {
	in := codec.NewReader(summary)
	for range f.summary {
		in.Sized()
	}
	return f.state.Merge(in.Sized())
}

// Equal states stay equal when the same rows are added to them.
func (f *fold) steady(s stretch, low, high int) bool {
	like := f.compare(s, low, high)
	return like == intact || like == identical || like != unlike && f.summary >= 0
}

// summaries is the tree's Summarizer. A summary is the saved state of each fold.
type summaries struct {
	partition     *partition
	folds         []*aggregate.Fold
	saved, result []byte
}

func (s *summaries) add(spec plan.AggregateCall) (place int, err error) {
	f, err := aggregate.NewFold(s.partition.types, spec)
	s.folds = append(s.folds, f)
	return len(s.folds) - 1, err
}

// AddRow implements ordered.Folder.
func (s *summaries) AddRow(row []byte) error {
	b, err := s.partition.decode(row)
	for i := 0; i < len(s.folds) && err == nil; i++ {
		err = s.folds[i].Add(b, 0)
	}
	return err
}

// AddSummary implements ordered.Folder.
func (s *summaries) AddSummary(summary []byte) (err error) {
	in := codec.NewReader(summary)
	for i := 0; i < len(s.folds) && err == nil; i++ {
		err = s.folds[i].Merge(in.Sized())
	}
	return err
}

// Take implements ordered.Summarizer.
func (s *summaries) Take() []byte {
	s.result = s.result[:0]
	for _, f := range s.folds {
		s.saved = f.Save(s.saved[:0])
		s.result = codec.AppendSized(s.result, s.saved)
		f.Reset()
	}
	return s.result
}

func (s *summaries) size() int {
	size := cap(s.saved) + cap(s.result)
	for _, f := range s.folds {
		size += f.Size()
	}
	return size
}

func (s *summaries) release() {
	s.saved, s.result = nil, nil
	for _, f := range s.folds {
		f.Release()
	}
}
