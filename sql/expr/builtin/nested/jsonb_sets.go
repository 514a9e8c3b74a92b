package nested

import (
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// PopulateRecordset is the function that jsonb_to_recordset calls with a NULL of its columns' struct.
const PopulateRecordset = "jsonb_populate_recordset"

var (
	errScalarElements = invalid("cannot extract elements from a scalar")
	errObjectElements = invalid("cannot extract elements from an object")
)

// SetFamily returns the set-returning functions of jsonb. Each computes the array of its rows.
func SetFamily() fn.Family {
	j := types.JSONB
	each := func(name string, t types.Type, add adder) *fn.Function {
		entry, _ := entryOf(types.Text, t)
		return fn.Builder(name, types.ArrayOf(entry), members(name, add), j)
	}
	return fn.NewFamily("JSON as rows", "These return a row for each element of the array that is shown as their result. In FROM, a struct's fields are columns. "+
		"`jsonb_to_record(j) AS t(name type, …)` and `jsonb_to_recordset` take their columns from that list.", withJSONNames([]*fn.Function{
		fn.Builder("jsonb_array_elements", jsonbs, elements(asJSONB), j),
		fn.Builder("jsonb_array_elements_text", texts, elements(asText), j),
		each("jsonb_each", j, asJSONB), each("jsonb_each_text", types.Text, asText),
		fn.Builder("jsonb_object_keys", texts, members("jsonb_object_keys", nil), j),
		fn.Derived(PopulateRecordset, types.ArrayOf(anyStruct), []types.Type{anyStruct, j}, populateRecordset),
	}), pathFunctions("jsonb_path_query", jsonbs, listItems))
}

// An adder adds a value to a list.
type adder func(dst []byte, v jsonb.Value) []byte

func asJSONB(dst []byte, v jsonb.Value) []byte {
	return types.AppendElement(dst, types.Element{Raw: v})
}

func asText(dst []byte, v jsonb.Value) []byte {
	if v.Kind() == jsonb.Null {
		return types.AppendElement(dst, types.Element{Null: true})
	}
	return types.FinishElement(v.AppendUnquoted(dst), len(dst))
}

func elements(add adder) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		switch v := value(r, 0); {
		case v.IsScalar():
			return nil, errScalarElements
		case v.Kind() == jsonb.Object:
			return nil, errObjectElements
		}
		for rest := value(r, 0).Items(); len(rest) > 0; {
			dst = add(dst, rest.Next())
		}
		return dst, nil
	}
}

// members lists an object's keys, each in a struct with its value unless add is nil.
func members(name string, add adder) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		if value(r, 0).Kind() != jsonb.Object {
			return nil, invalid("cannot call %s on a non-object", name)
		}
		for rest := value(r, 0).Items(); len(rest) > 0; {
			from, key, item := len(dst), rest.Next(), rest.Next()
			if dst = asText(dst, key); add != nil {
				dst = types.FinishElement(add(dst, item), from)
			}
		}
		return dst, nil
	}
}

func populateRecordset(given []types.Type) (*fn.Function, error) {
	t := given[0].Known()
	if !t.IsStruct() {
		return nil, fn.ErrNoMatch
	}
	return fn.Builder("", types.ArrayOf(t), func(dst []byte, r fn.Row) (_ []byte, err error) {
		switch {
		case r.Null(1):
			return nil, fn.ErrNull
		case value(r, 1).Kind() != jsonb.Array:
			return nil, invalid("cannot call %s on a non-array", PopulateRecordset)
		}
		for start, rest := len(dst), value(r, 1).Items(); len(rest) > 0 && err == nil; {
			v := rest.Next()
			if v.Kind() != jsonb.Object {
				return nil, invalid("argument of %s must be an array of objects", PopulateRecordset)
			}
			dst, err = populateElement(dst, start, t, r.List(0), v)
		}
		return dst, err
	}, t, types.JSONB).WithNulls(), nil
}
