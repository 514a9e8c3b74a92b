package nested

import (
	"bytes"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// Cast returns the cast between two structs, field by field in order, or between
// two maps. It is nil if there is none. between finds the casts of the parts.
func Cast(from, to types.Type, between func(from, to types.Type) *fn.Function) *fn.Function {
	var casts []*fn.Function // nil for a part that stays as it is
	switch {
	case from.IsStruct() && to.IsStruct() && len(from.Fields()) == len(to.Fields()):
		casts = make([]*fn.Function, len(from.Fields()))
	case from.IsMap() && to.IsMap():
		casts = make([]*fn.Function, 2)
	default:
		return nil
	}
	context := fn.Implicit
	for i := range casts {
		if from.Part(i) == to.Part(i) {
			continue
		}
		if casts[i] = between(from.Part(i), to.Part(i)); casts[i] == nil {
			return nil
		}
		context = max(context, casts[i].Context)
	}
	return fn.ScratchBuilder("", to, func() fn.RowFunc { return castParts(to, casts) }, from).In(context)
}

func castParts(to types.Type, casts []*fn.Function) fn.RowFunc {
	mappers := make([]*fn.Mapper, len(casts))
	for i, f := range casts {
		if f != nil {
			mappers[i] = fn.NewMapper(f)
		}
	}
	return func(dst []byte, r fn.Row) (_ []byte, err error) {
		start := len(dst)
		for i, rest := 0, r.List(0); len(rest) > 0; i++ {
			part, _ := rest.Cut(1)
			e := rest.Next()
			if m := mappers[i%len(mappers)]; m != nil && !e.Null {
				one := part.Elements()
				results, err := m.Next(&one)
				if err != nil {
					return nil, err
				}
				e = results.Element(0)
			}
			if dst, err = fn.AddElement(dst, start, e); err != nil {
				return nil, err
			}
		}
		if to.IsMap() {
			return finishUnique(dst, start, to)
		}
		return dst, nil
	}
}

// JSONBCasts returns the casts from jsonb to boolean and the numbers.
func JSONBCasts() (fs []*fn.Function) {
	for _, to := range []types.Type{types.Bool, types.Int16, types.Int32, types.Int64, types.Numeric, types.Float32, types.Float64} {
		whole := to == types.Int16 || to == types.Int32 || to == types.Int64
		var refusals [jsonb.Object + 1]error
		for kind := range refusals {
			refusals[kind] = invalid("cannot cast jsonb %s to type %s", jsonb.Kind(kind), to)
		}
		fs = append(fs, fn.Builder("", to, func(dst []byte, r fn.Row) ([]byte, error) {
			switch v := value(r, 0); {
			case v.Kind() == jsonb.Null: // as in PostgreSQL 18
				return nil, fn.ErrNull
			case to == types.Bool && (v.Kind() == jsonb.True || v.Kind() == jsonb.False):
				return types.Store(dst, v.Kind() == jsonb.True), nil
			case to == types.Bool || v.Kind() != jsonb.Number:
				return nil, refusals[v.Kind()]
			case whole && bytes.IndexByte(v.Bytes(), '.') >= 0:
				return parseInPlace(v.Decimal().Round(0).AppendText(dst), len(dst), to)
			default:
				return to.ParseText(dst, v.Bytes())
			}
		}, types.JSONB).In(fn.Explicit))
	}
	return fs
}

// parseInPlace replaces the text dst[from:] with its value.
func parseInPlace(dst []byte, from int, t types.Type) ([]byte, error) {
	out, err := t.ParseText(dst, dst[from:])
	return append(out[:from], out[len(dst):]...), err
}
