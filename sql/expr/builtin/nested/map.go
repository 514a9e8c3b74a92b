package nested

import (
	"bytes"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// The functions that MAP {...} and m[k] call.
const (
	MapFromKeyValues = "map_from_key_values"
	MapAccess        = "map_access"
)

var (
	anyMap, anyKey, anyValue = types.Placeholder("map(K,V)"), types.Placeholder("K"), types.Placeholder("V")
	anyEntries               = types.ArrayOf(types.Placeholder("struct<key K, value V>"))

	errUnequalLengths = sqlerr.New(sqlerr.ArraySubscriptError, "map keys and values have different length")
)

// MapFamily returns the functions of maps.
func MapFamily() fn.Family {
	return fn.NewFamily("Maps", "`m[k]` is `map_access`, which gives NULL for a missing key. Keys, values and entries come in the order of the keys. "+
		"A NULL or repeated key fails `map_from_key_values` and `map_from_entries`. In `map_cat` the second map's values win, and a NULL map counts as empty. "+
		"`map_filter(m, |k, v| condition)` keeps some entries, and is NULL if it keeps none. It and `array_transform(a, |x| value)` take a lambda, which can read the row's columns too, but has no subquery.",
		[]*fn.Function{
			fn.Derived(MapFromKeyValues, anyMap, []types.Type{types.ArrayOf(anyKey), types.ArrayOf(anyValue)}, mapFromKeyValues),
			fn.Derived("map_from_entries", anyMap, []types.Type{anyEntries}, mapFromEntries),
			onMap(MapAccess, mapAccess, anyValue, anyKey),
			onMap("map_contains", mapContains, types.Bool, anyKey),
			onMap("map_length", mapLength, types.Int32),
			onMap("map_keys", mapParts(0), types.ArrayOf(anyKey)),
			onMap("map_values", mapParts(1), types.ArrayOf(anyValue)),
			onMap("map_entries", mapEntries, anyEntries),
			onMap("map_insert", mapInsert, anyMap, anyKey, anyValue),
			onMap("map_delete", mapDelete, anyMap, anyKey),
		}, fn.GenericOver(types.Type.IsMap, func(t types.Type) []*fn.Function {
			return []*fn.Function{fn.Builder("map_cat", t, mapCat(t), t, t).WithNulls()}
		}))
}

// onMap returns the row of a function whose first argument is a map, and decides
// its other types. result and rest are for the manual.
func onMap(name string, instance func(m types.Type) (*fn.Function, error), result types.Type, rest ...types.Type) *fn.Function {
	return fn.Derived(name, result, slices.Insert(rest, 0, anyMap), func(given []types.Type) (*fn.Function, error) {
		if !given[0].IsMap() {
			return nil, fn.ErrNoMatch
		}
		return instance(given[0])
	})
}

func finishUnique(dst []byte, from int, m types.Type) ([]byte, error) {
	dst, duplicates := m.FinishMap(dst, from)
	if duplicates {
		return nil, types.ErrDuplicateKey
	}
	return dst, nil
}

func appendEntry(dst []byte, key, value types.Element) ([]byte, error) {
	if key.Null {
		return nil, types.ErrNullKey
	}
	return types.AppendElement(types.AppendElement(dst, key), value), nil
}

func mapFromKeyValues(given []types.Type) (*fn.Function, error) {
	if !given[0].IsArray() || !given[1].IsArray() {
		return nil, fn.ErrNoMatch
	}
	m, err := types.MapOf(given[0].Elem(), given[1].Elem())
	return fn.Builder("", m, func(dst []byte, r fn.Row) (_ []byte, err error) {
		from, keys, values := len(dst), r.List(0), r.List(1)
		for len(keys) > 0 && len(values) > 0 {
			if dst, err = appendEntry(dst, keys.Next(), values.Next()); err != nil {
				return nil, err
			}
		}
		if len(keys)+len(values) > 0 {
			return nil, errUnequalLengths
		}
		return finishUnique(dst, from, m)
	}, given...), err
}

func mapFromEntries(given []types.Type) (*fn.Function, error) {
	entry := given[0].Elem().Known()
	if len(entry.Fields()) != 2 {
		return nil, fn.ErrNoMatch
	}
	m, err := types.MapOf(entry.Part(0), entry.Part(1))
	return fn.Builder("", m, func(dst []byte, r fn.Row) (_ []byte, err error) {
		from := len(dst)
		for rest := r.List(0); len(rest) > 0; {
			e := rest.Next()
			if e.Null {
				return nil, types.ErrNullKey
			}
			fields := types.List(e.Raw)
			if dst, err = appendEntry(dst, fields.Next(), fields.Next()); err != nil {
				return nil, err
			}
		}
		return finishUnique(dst, from, m)
	}, types.ArrayOf(entry)), err
}

// find returns the entries before a key's, its value, and the entries after it.
// Keys are of types whose equal values have equal bytes.
func find(entries types.List, key []byte) (before types.List, value types.Element, after types.List, found bool) {
	for after = entries; len(after) > 0; {
		before = entries[:len(entries)-len(after)]
		if k, v := after.Next(), after.Next(); bytes.Equal(k.Raw, key) {
			return before, v, after, true
		}
	}
	return entries, types.Element{Null: true}, nil, false
}

func mapAccess(m types.Type) (*fn.Function, error) {
	return fn.Builder("", m.Value(), func(dst []byte, r fn.Row) ([]byte, error) {
		_, value, _, _ := find(r.List(0), r.Raw(1))
		return fn.StoreElement(dst, value)
	}, m, m.Key()).NeverFails(), nil
}

func mapContains(m types.Type) (*fn.Function, error) {
	return fn.Builder("", types.Bool, func(dst []byte, r fn.Row) ([]byte, error) {
		_, _, _, found := find(r.List(0), r.Raw(1))
		return types.Store(dst, found), nil
	}, m, m.Key()).NeverFails(), nil
}

func mapLength(m types.Type) (*fn.Function, error) {
	return fn.Builder("", types.Int32, func(dst []byte, r fn.Row) ([]byte, error) {
		return fn.StoreInt(dst, r.List(0).Len()/2)
	}, m).NeverFails(), nil
}

// mapParts lists the keys for 0, and the values for 1.
func mapParts(part int) func(m types.Type) (*fn.Function, error) {
	return func(m types.Type) (*fn.Function, error) {
		result, err := types.Nest(m.Part(part), 1)
		return fn.Builder("", result, func(dst []byte, r fn.Row) ([]byte, error) {
			for rest := r.List(0); len(rest) > 0; {
				dst = types.AppendElement(dst, [2]types.Element{rest.Next(), rest.Next()}[part])
			}
			return dst, nil
		}, m).NeverFails(), err
	}
}

func entryOf(key, value types.Type) (types.Type, error) {
	return types.StructOf([]types.Field{{Name: "key", Type: key}, {Name: "value", Type: value}})
}

func mapEntries(m types.Type) (*fn.Function, error) {
	entry, err := entryOf(m.Key(), m.Value())
	return fn.Builder("", types.ArrayOf(entry), func(dst []byte, r fn.Row) ([]byte, error) {
		for rest := r.List(0); len(rest) > 0; {
			var pair types.List
			pair, rest = rest.Cut(2)
			dst = types.AppendElement(dst, types.Element{Raw: pair})
		}
		return dst, nil
	}, m), err
}

// mapInsert leaves the map as it is for a NULL key.
func mapInsert(m types.Type) (*fn.Function, error) {
	return fn.Builder("", m, func(dst []byte, r fn.Row) ([]byte, error) {
		if r.Null(0) || r.Null(1) {
			return fn.StoreElement(dst, r.Element(0))
		}
		out, err := appendEntry(append(dst, r.Raw(0)...), r.Element(1), r.Element(2))
		out, _ = m.FinishMap(out, len(dst))
		return out, err
	}, m, m.Key(), m.Value()).WithNulls(), nil
}

func mapDelete(m types.Type) (*fn.Function, error) {
	return fn.Builder("", m, func(dst []byte, r fn.Row) ([]byte, error) {
		if r.Null(0) || r.Null(1) {
			return fn.StoreElement(dst, r.Element(0))
		}
		before, _, after, _ := find(r.List(0), r.Raw(1))
		return append(append(dst, before...), after...), nil
	}, m, m.Key()).WithNulls().NeverFails(), nil
}

func mapCat(m types.Type) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		if r.Null(0) && r.Null(1) {
			return nil, fn.ErrNull
		}
		out, _ := m.FinishMap(append(append(dst, r.List(0)...), r.List(1)...), len(dst))
		return out, nil
	}
}
