package fn

import (
	"slices"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// A failure of a row must not depend on the row's neighbours, or a view could
// not repeat it to retract the row. So only the first two limits fail rows, and
// the second applies only to a row that is evaluated alone, as any row is that
// comes near it.
const (
	// MaxValueBytes bounds the result of a function that can outgrow its arguments.
	MaxValueBytes = 16 << 20
	// MaxRowBytes bounds all that a program computes for one row, on the way too.
	MaxRowBytes = 4 * MaxValueBytes
	// MaxBatchBytes bounds the same for several rows, and what a program keeps
	// between batches. It is 32 times the size of a full batch.
	MaxBatchBytes = 8 << 20
)

var (
	// ErrSplit asks for the batch to be evaluated in smaller parts. No failure has
	// been reported for its rows. A batch of one row never gets it.
	ErrSplit = sqlerr.New(sqlerr.ProgramLimitExceeded, "the results for one batch of rows exceed %d MiB", MaxBatchBytes>>20)

	ErrValueSize = sqlerr.New(sqlerr.ProgramLimitExceeded, "requested length too large").
			WithDetail("A computed value may take up to %d MiB.", MaxValueBytes>>20)
	ErrRowSize = sqlerr.New(sqlerr.ProgramLimitExceeded, "the values computed for one row exceed %d MiB", MaxRowBytes>>20).
			WithDetail("Intermediate results count too.")
)

// meter counts the bytes that are appended to a program's columns in one run.
type meter struct {
	spent  int
	oneRow bool
}

// Spend returns errRowSize or ErrSplit once the run has computed too much.
func (m *meter) Spend(n int) error {
	switch m.spent += n; {
	case m.spent <= MaxBatchBytes:
	case !m.oneRow:
		return ErrSplit
	case m.spent > MaxRowBytes:
		return ErrRowSize
	}
	return nil
}

// Reserve makes room for n more bytes of the value that begins at dst[start].
func Reserve(dst []byte, start, n int) ([]byte, error) {
	if len(dst)-start+n > MaxValueBytes {
		return nil, ErrValueSize
	}
	return slices.Grow(dst, n), nil
}

// AppendPrinted adds the text of raw to the value that begins at dst[start]. It
// first measures an array, whose text may be thousands of times its size.
func AppendPrinted(dst []byte, start int, t types.Type, raw []byte) (_ []byte, err error) {
	size := len(raw)
	if t.IsArray() {
		leaves, end := t.Leaves(raw), len(dst)
		size = 0
		for e, ok := leaves.Next(); ok && size <= MaxValueBytes; e, ok = leaves.Next() {
			if e.Null {
				size += len("NULL,")
				continue
			}
			dst = t.Leaf().AppendText(dst, e.Raw)
			size, dst = size+len(dst)-end+1, dst[:end]
		}
	}
	if dst, err = Reserve(dst, start, size); err != nil {
		return nil, err
	}
	return t.Print(dst, raw)
}
