package nested

import (
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// PopulateRecord is the function that jsonb_to_record calls with a NULL of its columns' struct.
const PopulateRecord = "jsonb_populate_record"

func populators() []*fn.Function {
	return []*fn.Function{
		populator(PopulateRecord, anyStruct, types.Type.IsStruct),
		populator("jsonb_populate_map", anyMap, func(t types.Type) bool { return t.Key() == types.Text }),
	}
}

func populator(name string, shown types.Type, takes func(types.Type) bool) *fn.Function {
	return fn.Derived(name, shown, []types.Type{shown, types.JSONB}, func(given []types.Type) (*fn.Function, error) {
		t := given[0].Known()
		if !takes(t) {
			return nil, fn.ErrNoMatch
		}
		return fn.Builder("", t, func(dst []byte, r fn.Row) ([]byte, error) {
			switch {
			case r.Null(1):
				return fn.StoreElement(dst, r.Element(0))
			case value(r, 1).Kind() != jsonb.Object:
				return nil, invalid("cannot call %s on a non-object", name)
			}
			return populate(dst, len(dst), t, r.List(0), value(r, 1))
		}, t, types.JSONB).WithNulls(), nil
	})
}

// populate appends v as a value of type t, within the result that begins at
// dst[start]. What an object lacks comes from base, a value of that type, if it has any.
func populate(dst []byte, start int, t types.Type, base types.List, v jsonb.Value) (_ []byte, err error) {
	from, kind := len(dst), v.Kind()
	switch {
	case from-start > fn.MaxValueBytes:
		return nil, fn.ErrValueSize
	case t == types.JSONB:
		return append(dst, v...), nil
	case !t.IsNested() || kind == jsonb.String:
		return parseInPlace(v.AppendUnquoted(dst), from, t)
	case t.IsArray() && kind == jsonb.Array:
		for rest := v.Items(); len(rest) > 0 && err == nil; {
			dst, err = populateElement(dst, start, t.Elem(), nil, rest.Next())
		}
		return dst, err
	case t.IsArray():
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "expected JSON array for type %s", t)
	case kind != jsonb.Object:
		return nil, invalid("expected JSON object for type %s", t)
	case t.IsMap():
		return populateMap(dst, start, t, base, v)
	}
	for _, f := range t.Fields() {
		old := types.Element{Null: true}
		if len(base) > 0 {
			old = base.Next()
		}
		// The name is looked up from where its field is about to be.
		named := append(dst, f.Name...) //nolint:gocritic // dst keeps the place of the field
		member := v.Get(named[len(dst):])
		if dst = named[:len(dst)]; member == nil {
			dst = types.AppendElement(dst, old)
		} else if dst, err = populateElement(dst, start, f.Type, old.Raw, member); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func populateElement(dst []byte, start int, t types.Type, base types.List, v jsonb.Value) ([]byte, error) {
	if v.Kind() == jsonb.Null {
		return types.AppendElement(dst, types.Element{Null: true}), nil
	}
	out, err := populate(dst, start, t, base, v)
	if err != nil {
		return nil, err
	}
	return types.FinishElement(out, len(dst)), nil
}

func populateMap(dst []byte, start int, t types.Type, base types.List, v jsonb.Value) (_ []byte, err error) {
	from := len(dst)
	dst = append(dst, base...)
	for i, rest := 0, v.Items(); len(rest) > 0; i++ {
		if dst, err = populateElement(dst, start, t.Part(i), nil, rest.Next()); err != nil {
			return nil, err
		}
	}
	dst, _ = t.FinishMap(dst, from)
	return dst, nil
}
