package fn

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
)

// Mapper runs a function of the table over the elements of one row's array, which
// it takes as a column, a batch at a time. Any failure is that of the row.
type Mapper struct {
	run      Run
	elements *batch.Batch
	Call     *Call
}

// NewMapper applies f to the given arguments, and then an element.
func NewMapper(f *Function, before ...Node) *Mapper {
	m := &Mapper{elements: batch.New([]types.Type{f.Param(len(before))})}
	m.Call = m.run.NewCall(f, append(before, Varying(m.elements.Columns[0]))...)
	return m
}

// Next returns the results for more of the elements. It has none at their end.
func (m *Mapper) Next(source *types.Leaves) (*batch.Column, error) {
	m.elements.Reset()
	for !m.elements.Full() {
		e, ok := source.Next()
		if !ok {
			break
		}
		m.elements.AppendValues(batch.Insert, types.Value{Null: e.Null, Raw: e.Raw})
	}
	rows := m.run.Start(m.elements.Len(), 0, m.elements.Len())
	m.run.oneRow = true
	v, err := m.Call.Eval(rows)
	return v.Column, err
}

// Done reports whether the last results were those of the last elements.
func (m *Mapper) Done() bool { return !m.elements.Full() }
