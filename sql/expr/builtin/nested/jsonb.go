package nested

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

var texts, jsonbs, anyArray = types.ArrayOf(types.Text), types.ArrayOf(types.JSONB), types.ArrayOf(types.Variable)

var (
	errScalarLength = invalid("cannot get array length of a scalar")
	errObjectLength = invalid("cannot get array length of a non-array")
)

// JSONBFamily returns the functions of jsonb.
func JSONBFamily() fn.Family {
	return fn.NewFamily("JSON", "`json` is another name for `jsonb`, so the functions with `json` in their names also sort keys and drop repeated ones. "+
		"`j[a][b]` is `j #> ARRAY[a, b]`. `jsonb_to_array` lists the elements of an array. "+
		"`jsonb_populate_map` adds an object's members to a map, whose keys must be text.",
		accessors(), containment(), editors(), withJSONNames(slices.Concat(inspectors(), builders(), populators())), jsonTests(),
		[]*fn.Function{
			converter("row_to_json", anyStruct, types.Type.IsStruct), converter("array_to_json", anyArray, types.Type.IsArray),
			fn.Derived(ObjectOfArray, types.JSONB, []types.Type{anyArray}, objectOfArray),
		})
}

// withJSONNames adds each function under the name that it has for PostgreSQL's json.
func withJSONNames(fs []*fn.Function) []*fn.Function {
	var both []*fn.Function
	for _, f := range fs {
		both = append(both, f, f.Named(strings.Replace(f.Name, "jsonb", "json", 1)))
	}
	return both
}

func invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func value(r fn.Row, arg int) jsonb.Value { return r.Raw(arg) }

// A lookup finds a part of the first argument, or nil.
type lookup func(r fn.Row) jsonb.Value

func (find lookup) asJSONB(name string, params ...types.Type) *fn.Function {
	return fn.Builder(name, types.JSONB, func(dst []byte, r fn.Row) ([]byte, error) {
		v := find(r)
		return fn.StoreElement(dst, types.Element{Raw: v, Null: v == nil})
	}, slices.Insert(params, 0, types.JSONB)...).NeverFails()
}

func (find lookup) asText(name string, params ...types.Type) *fn.Function {
	return fn.Builder(name, types.Text, func(dst []byte, r fn.Row) ([]byte, error) {
		v := find(r)
		if v == nil || v.Kind() == jsonb.Null {
			return nil, fn.ErrNull
		}
		return v.AppendUnquoted(dst), nil
	}, slices.Insert(params, 0, types.JSONB)...).NeverFails()
}

func byKey(r fn.Row) jsonb.Value { return value(r, 0).Get(r.Raw(1)) }

// byIndex takes a scalar for an array of itself, as PostgreSQL does.
func byIndex(r fn.Row) jsonb.Value {
	v, i := value(r, 0), r.Integer(1)
	if v.IsScalar() && (i == 0 || i == -1) {
		return v
	}
	return v.Index(i)
}

func byPath(r fn.Row) jsonb.Value {
	v := value(r, 0)
	for path := r.List(1); len(path) > 0 && v != nil; {
		v = descend(v, path.Next())
	}
	return v
}

func byArguments(r fn.Row) jsonb.Value {
	v := value(r, 0)
	for arg := 1; arg < len(r.Args) && v != nil; arg++ {
		v = descend(v, r.Element(arg))
	}
	return v
}

func descend(v jsonb.Value, step types.Element) jsonb.Value {
	switch {
	case step.Null:
		return nil
	case v.Kind() != jsonb.Array:
		return v.Get(step.Raw)
	}
	if i, ok := position(step.Raw); ok {
		return v.Index(i)
	}
	return nil
}

// position reads a step of a path as an integer of 32 bits.
func position(step []byte) (i int, ok bool) {
	for len(step) > 0 && step[0] == ' ' {
		step = step[1:]
	}
	sign := 1
	if len(step) > 0 && (step[0] == '-' || step[0] == '+') {
		sign, step = 1-2*fn.Count(step[0] == '-'), step[1:]
	}
	for _, c := range step {
		if i = 10*i + sign*int(c-'0'); c-'0' > 9 || i != int(int32(i)) {
			return 0, false
		}
	}
	return i, len(step) > 0
}

func accessors() []*fn.Function {
	return []*fn.Function{
		lookup(byKey).asJSONB("->", types.Text), lookup(byIndex).asJSONB("->", types.Int32),
		lookup(byKey).asText("->>", types.Text), lookup(byIndex).asText("->>", types.Int32),
		lookup(byPath).asJSONB("#>", texts), lookup(byPath).asText("#>>", texts),
	}
}

func test(name string, holds func(v jsonb.Value, raw []byte) bool, t types.Type) *fn.Function {
	return fn.Predicate(name, func(c *fn.Call, out []bool) {
		for _, i := range c.Rows {
			out[i] = holds(c.Args[0].At(i), c.Args[1].At(i))
		}
	}, types.JSONB, t)
}

// hasKeys stops at the first key for which the operator ? is decisive. It skips NULLs.
func hasKeys(decisive bool) func(jsonb.Value, []byte) bool {
	return func(v jsonb.Value, keys []byte) bool {
		for rest := types.List(keys); len(rest) > 0; {
			if key := rest.Next(); !key.Null && v.Has(key.Raw) == decisive {
				return decisive
			}
		}
		return !decisive
	}
}

func containment() []*fn.Function {
	contains := test("@>", func(v jsonb.Value, part []byte) bool { return v.Contains(part) }, types.JSONB)
	has, hasAny, hasAll := test("?", jsonb.Value.Has, types.Text), test("?|", hasKeys(true), texts), test("?&", hasKeys(false), texts)
	return []*fn.Function{
		contains, contains.Named("jsonb_contains"), contains.Commuted().Named("<@"), contains.Commuted().Named("jsonb_contained"),
		has, has.Named("jsonb_exists"), hasAny, hasAny.Named("jsonb_exists_any"), hasAll, hasAll.Named("jsonb_exists_all"),
	}
}

func inspectors() []*fn.Function {
	j := types.JSONB
	return []*fn.Function{
		lookup(byArguments).asJSONB("jsonb_extract_path", types.Text).Repeating(),
		lookup(byArguments).asText("jsonb_extract_path_text", types.Text).Repeating(),
		fn.Builder("jsonb_typeof", types.Text, func(dst []byte, r fn.Row) ([]byte, error) {
			return append(dst, value(r, 0).Kind().String()...), nil
		}, j).NeverFails(),
		fn.Builder("jsonb_array_length", types.Int32, func(dst []byte, r fn.Row) ([]byte, error) {
			switch v := value(r, 0); {
			case v.IsScalar():
				return nil, errScalarLength
			case v.Kind() == jsonb.Object:
				return nil, errObjectLength
			default:
				return fn.StoreInt(dst, v.Len())
			}
		}, j),
		fn.Builder("jsonb_pretty", types.Text, func(dst []byte, r fn.Row) ([]byte, error) { return value(r, 0).AppendPretty(dst) }, j),
		fn.Builder("jsonb_strip_nulls", j, func(dst []byte, r fn.Row) ([]byte, error) { return stripNulls(dst, value(r, 0)) }, j),
		fn.Builder("jsonb_to_array", jsonbs, elements(asJSONB), j),
	}
}

// IsJSON returns the name of the test IS JSON. kind is "", "scalar", "array" or "object".
func IsJSON(kind string, uniqueKeys bool) string {
	name := strings.TrimSpace("is json " + kind)
	if uniqueKeys {
		name += " with unique keys"
	}
	return name
}

func jsonTests() (fs []*fn.Function) {
	for _, kind := range []string{"", "scalar", "array", "object"} {
		for _, uniqueKeys := range []bool{false, true} {
			fs = append(fs, fn.Builder(IsJSON(kind, uniqueKeys), types.Bool, func(dst []byte, r fn.Row) ([]byte, error) {
				out, ok := jsonb.Try(dst, r.Raw(0), uniqueKeys)
				v := jsonb.Value(out[len(dst):])
				return types.Store(out[:len(dst)], ok && (kind == "" || kind == "scalar" && v.IsScalar() || kind == v.Kind().String())), nil
			}, types.Text).NeverFails())
		}
	}
	return fs
}
