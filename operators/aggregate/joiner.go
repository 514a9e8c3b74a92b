package aggregate

import (
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
	"github.com/weirdb/weir/storage/codec"
)

// joiner makes one value of many rows, each of which becomes a piece.
type joiner struct {
	// piece appends the piece of a row.
	piece func(dst []byte, b *batch.Batch, row int) []byte
	// join appends a piece to the value so far. If nil, pieces go end to end.
	join func(dst, piece []byte, first bool) ([]byte, error)
	// finish, if set, completes the value dst[from:].
	finish func(dst []byte, from int) ([]byte, error)
	// keyed is set if, of the pieces with one memberName, only the last counts.
	keyed bool
}

func newJoiner(spec plan.AggregateCall) joiner {
	value := spec.Args[0]
	switch spec.Name {
	case "array_agg":
		return joiner{piece: func(dst []byte, b *batch.Batch, row int) []byte {
			return types.AppendElement(dst, b.Columns[value].Element(row))
		}}
	case "jsonb_agg", "json_agg":
		return jsonJoiner(-1, value, jsonb.FinishArray)
	case "jsonb_object_agg", "json_object_agg":
		return jsonJoiner(value, spec.Args[1], jsonb.FinishObject)
	}
	return joiner{
		piece: func(dst []byte, b *batch.Batch, row int) []byte {
			return append(types.AppendElement(dst, b.Columns[spec.Args[1]].Element(row)), b.Columns[value].Raw(row)...)
		},
		join: func(dst, piece []byte, first bool) ([]byte, error) {
			rest := types.List(piece)
			if delimiter := rest.Next(); !first {
				dst = append(dst, delimiter.Raw...)
			}
			return append(dst, rest...), nil
		},
	}
}

// jsonJoiner joins the values of a column, each after its key unless that is -1. A
// piece is a 0 and the JSON. That of a row which has no JSON is the error instead,
// for it fails the value as long as the row is there.
func jsonJoiner(key, value int, finish func(dst []byte, from int) ([]byte, error)) joiner {
	convert := func(dst []byte, b *batch.Batch, row int) (_ []byte, err error) {
		if key >= 0 {
			if dst, err = b.Columns[key].Type().AppendJSONBKey(dst, b.Columns[key].Element(row)); err != nil {
				return nil, err
			}
		}
		return b.Columns[value].Type().AppendJSONB(dst, b.Columns[value].Element(row))
	}
	return joiner{
		keyed: key >= 0, finish: finish,
		piece: func(dst []byte, b *batch.Batch, row int) []byte {
			piece, err := convert(append(dst, 0), b, row)
			if err != nil {
				failure := sqlerr.From(err)
				return append(codec.AppendSized(dst, []byte(failure.Code)), failure.Message...)
			}
			return piece
		},
		join: func(dst, piece []byte, _ bool) ([]byte, error) {
			in := codec.NewReader(piece)
			if code := in.Sized(); len(code) > 0 {
				return nil, sqlerr.New(sqlerr.Code(code), "%s", in.Rest())
			}
			return append(dst, in.Rest()...), nil
		},
	}
}

// memberName returns the key in a piece of an object, or nothing if it is an error.
func memberName(piece []byte) []byte {
	if piece[0] != 0 {
		return nil
	}
	items := jsonb.Items(piece[1:])
	return items.Next()
}

var errListSize = sqlerr.New(sqlerr.ProgramLimitExceeded, "the result of an aggregate is larger than %d MiB", fn.MaxValueBytes>>20)

// build appends the value of the pieces that next returns, until it returns nil.
func (j *joiner) build(to *batch.Column, next func() ([]byte, error)) error {
	dst := to.Buffer()
	from := len(dst)
	piece, err := next()
	if piece == nil && err == nil {
		to.AppendNull()
		return nil
	}
	for first := true; piece != nil && err == nil; first = false {
		if j.join == nil {
			dst = append(dst, piece...)
		} else if dst, err = j.join(dst, piece, first); err != nil {
			return err
		}
		if len(dst)-from > fn.MaxValueBytes {
			return errListSize
		}
		piece, err = next()
	}
	if err == nil && j.finish != nil {
		dst, err = j.finish(dst, from)
	}
	if err == nil {
		to.Finish(dst)
	}
	return err
}
