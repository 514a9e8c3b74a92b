package dynamic

import (
	"crypto/subtle"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/codec"
)

var errManyRows = sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")

// scalar follows a subquery that has at most one row at the end of each epoch.
// On the way its changes may come from several actors, a new row ahead of the
// retraction of the old. Under XOR a row and its retraction cancel in any order,
// and what remains is the value.
type scalar struct {
	rows int64
	// sum is the XOR of all the values, each padded with zeros:
	//
	//	1 | sized raw bytes, or nothing for NULL
	sum     []byte
	changed bool
	encoded []byte
}

func (s *scalar) apply(b *batch.Batch) {
	s.changed = true
	values := b.Columns[0]
	for row, op := range b.Ops {
		if s.rows += op.Sign(); values.IsNull(row) {
			continue
		}
		s.encoded = codec.AppendSized(append(s.encoded[:0], 1), values.Raw(row))
		s.sum = append(s.sum, make([]byte, max(len(s.encoded)-len(s.sum), 0))...)
		subtle.XORBytes(s.sum, s.sum, s.encoded)
	}
}

// settle appends the value to a column, between epochs.
func (s *scalar) settle(to *batch.Column) error {
	if s.changed = false; s.rows > 1 {
		return errManyRows
	}
	if len(s.sum) == 0 || s.sum[0] == 0 {
		s.sum = s.sum[:0]
		to.AppendNull()
		return nil
	}
	in := codec.NewReader(s.sum[1:])
	raw := in.Sized()
	if in.Err() != nil {
		return in.Err()
	}
	s.sum = s.sum[:len(s.sum)-len(in.Rest())]
	to.AppendRaw(raw)
	return nil
}
