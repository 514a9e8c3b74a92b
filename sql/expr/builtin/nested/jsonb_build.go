package nested

import (
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// ObjectOfArray is the function that jsonb_build_object(VARIADIC a) calls.
const ObjectOfArray = "jsonb_build_object(variadic)"

var (
	errNullKey   = sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
	errOddLength = sqlerr.New(sqlerr.ArraySubscriptError, "array must have even number of elements")
)

func builders() []*fn.Function {
	j, anything := types.JSONB, []types.Type{fn.Any}
	return []*fn.Function{
		converter("to_jsonb", fn.Any, func(types.Type) bool { return true }),
		fn.Derived("jsonb_build_array", j, anything, buildArray).Repeating(),
		fn.Derived("jsonb_build_object", j, anything, buildObject).Repeating(),
		fn.Builder("jsonb_object", j, objectOfPairs(texts), texts),
		fn.Derived("jsonb_object", j, []types.Type{types.ArrayOf(texts)}, func(given []types.Type) (*fn.Function, error) {
			if given[0] != types.ArrayOf(texts) {
				return nil, fn.ErrNoMatch
			}
			return objectOfArray(given)
		}),
		fn.Builder("jsonb_object", j, objectOfLists, texts, texts),
	}
}

func converter(name string, shown types.Type, takes func(types.Type) bool) *fn.Function {
	return fn.Derived(name, types.JSONB, []types.Type{shown}, func(given []types.Type) (*fn.Function, error) {
		t := given[0].Known()
		if !takes(t) {
			return nil, fn.ErrNoMatch
		}
		return fn.ZonedRow(func(zone datetime.Zone) *fn.Function {
			local := t.InZone(zone)
			return fn.Builder("", types.JSONB, func(dst []byte, r fn.Row) ([]byte, error) { return local.AppendJSONB(dst, r.Element(0)) }, t)
		}), nil
	})
}

// building returns the function that makes a container of its arguments, of
// which every keyEvery-th is a key, unless that is 0.
func building(given []types.Type, keyEvery int, finish func(dst []byte, from int) ([]byte, error)) *fn.Function {
	params := make([]types.Type, len(given))
	for i, t := range given {
		params[i] = t.Known()
	}
	return fn.ZonedRow(func(zone datetime.Zone) *fn.Function {
		return fn.Builder("", types.JSONB, func(dst []byte, r fn.Row) (_ []byte, err error) {
			from := len(dst)
			for i, t := range params {
				switch t = t.InZone(zone); {
				case len(dst)-from > jsonb.MaxBytes:
					err = jsonb.ErrSize
				case keyEvery > 0 && i%keyEvery == 0:
					dst, err = t.AppendJSONBKey(dst, r.Element(i))
				default:
					dst, err = t.AppendJSONB(dst, r.Element(i))
				}
				if err != nil {
					return nil, err
				}
			}
			return finish(dst, from)
		}, params...).WithNulls()
	})
}

func buildArray(given []types.Type) (*fn.Function, error) {
	return building(given, 0, jsonb.FinishArray), nil
}

func buildObject(given []types.Type) (*fn.Function, error) {
	if len(given)%2 != 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "argument list must have even number of elements").
			WithHint("The arguments of jsonb_build_object() must consist of alternating keys and values.")
	}
	return building(given, 2, jsonb.FinishObject), nil
}

func appendMember(dst []byte, t types.Type, key, item types.Element) (_ []byte, err error) {
	if key.Null {
		return nil, errNullKey
	}
	if dst, err = t.AppendJSONBKey(dst, key); err != nil {
		return nil, err
	}
	return t.AppendJSONB(dst, item)
}

func objectOfArray(given []types.Type) (*fn.Function, error) {
	if !given[0].IsArray() {
		return nil, fn.ErrNoMatch
	}
	return fn.Builder("", types.JSONB, objectOfPairs(given[0]), given...), nil
}

// objectOfPairs takes keys and values in turn, or in rows of two.
func objectOfPairs(t types.Type) fn.RowFunc {
	return func(dst []byte, r fn.Row) (_ []byte, err error) {
		if t.Dimensions() == 1 && r.List(0).Len()%2 != 0 {
			return nil, errOddLength
		}
		if shape, regular := t.Shape(r.Raw(0)); t.Dimensions() == 2 && shape[0] > 0 && (!regular || shape[1] != 2) {
			return nil, sqlerr.New(sqlerr.ArraySubscriptError, "array must have two columns")
		}
		from, leaves := len(dst), t.Leaves(r.Raw(0))
		for key, ok := leaves.Next(); ok; key, ok = leaves.Next() {
			item, ok := leaves.Next()
			switch {
			case !ok:
				return nil, errOddLength
			case len(dst)-from > jsonb.MaxBytes:
				return nil, jsonb.ErrSize
			}
			if dst, err = appendMember(dst, t.Leaf(), key, item); err != nil {
				return nil, err
			}
		}
		return jsonb.FinishObject(dst, from)
	}
}

func objectOfLists(dst []byte, r fn.Row) (_ []byte, err error) {
	from, keys, values := len(dst), r.List(0), r.List(1)
	if keys.Len() != values.Len() {
		return nil, sqlerr.New(sqlerr.ArraySubscriptError, "mismatched array dimensions")
	}
	for len(keys) > 0 {
		if dst, err = appendMember(dst, types.Text, keys.Next(), values.Next()); err != nil {
			return nil, err
		}
	}
	return jsonb.FinishObject(dst, from)
}
