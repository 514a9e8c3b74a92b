package nested

import (
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/expr/internal/jsonpath"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// PathFamily returns the functions of the SQL/JSON path language.
func PathFamily() fn.Family {
	return fn.NewFamily("JSON paths", "The arguments are the value, the path, an object of variables, and whether errors are silent. "+
		"A path is text, for which `jsonpath` is another name. It has all of PostgreSQL 15's language but `.datetime()` and the flag `x`; "+
		"`like_regex` takes Go's syntax, and the `id` of `.keyvalue()` is always 0.",
		pathFunctions("jsonb_path_exists", types.Bool, exists),
		pathFunctions("jsonb_path_match", types.Bool, matches),
		pathFunctions("jsonb_path_query_array", types.JSONB, arrayOfItems),
		pathFunctions("jsonb_path_query_first", types.JSONB, firstItem),
		[]*fn.Function{
			pathFunction("@?", types.Bool, exists, true, types.JSONB, types.Text),
			pathFunction("@@", types.Bool, matches, true, types.JSONB, types.Text),
		})
}

// found is what a path gave: some items, and then perhaps an error.
type found struct {
	items          []jsonb.Value
	err            error
	strict, silent bool
}

// loud returns the error, unless it is to be passed over in silence.
func (f found) loud() error {
	if f.silent && jsonpath.Suppressible(f.err) {
		return nil
	}
	return f.err
}

// An answer makes a function's result of what its path found.
type answer func(dst []byte, f found) ([]byte, error)

// pathFunctions returns a row for each number of optional arguments.
func pathFunctions(name string, result types.Type, give answer) (fs []*fn.Function) {
	params := []types.Type{types.JSONB, types.Text, types.JSONB, types.Bool}
	for n := 2; n <= len(params); n++ {
		fs = append(fs, pathFunction(name, result, give, false, slices.Clip(params[:n])...))
	}
	return fs
}

// pathFunction returns one row. An operator is silent, and has no variables at all.
func pathFunction(name string, result types.Type, give answer, operator bool, params ...types.Type) *fn.Function {
	var otherwise jsonb.Value
	if !operator {
		otherwise, _ = jsonb.FinishObject(nil, 0)
	}
	return fn.Checking(fn.ScratchBuilder(name, result, func() fn.RowFunc {
		parse := fn.Remembering(jsonpath.Parse)
		var machine jsonpath.Machine
		return func(dst []byte, r fn.Row) ([]byte, error) {
			path, err := parse(r.Raw(1))
			if err != nil {
				return nil, err
			}
			variables := otherwise
			if len(r.Args) > 2 {
				if variables = value(r, 2); variables.Kind() != jsonb.Object {
					return nil, invalid(`"vars" argument is not an object`)
				}
			}
			defer machine.Reset()
			f := found{strict: path.Strict, silent: operator || len(r.Args) > 3 && types.Load[bool](r.Raw(3))}
			f.items, f.err = machine.Run(path, value(r, 0), variables)
			return give(dst, f)
		}
	}, params...), 1, jsonpath.Parse)
}

func exists(dst []byte, f found) ([]byte, error) {
	switch {
	case f.err == nil || len(f.items) > 0 && !f.strict:
		return types.Store(dst, len(f.items) > 0), nil
	case f.loud() == nil:
		return nil, fn.ErrNull
	}
	return nil, f.err
}

var errNotBoolean = sqlerr.New(sqlerr.SingletonJSONItemRequired, "single boolean result is expected")

func matches(dst []byte, f found) ([]byte, error) {
	kind := jsonb.Array
	if len(f.items) == 1 {
		kind = f.items[0].Kind()
	}
	switch {
	case f.loud() != nil:
		return nil, f.err
	case kind == jsonb.True || kind == jsonb.False:
		return types.Store(dst, kind == jsonb.True), nil
	case kind == jsonb.Null || f.silent:
		return nil, fn.ErrNull
	}
	return nil, errNotBoolean
}

func firstItem(dst []byte, f found) ([]byte, error) {
	switch {
	case f.loud() != nil:
		return nil, f.err
	case len(f.items) == 0:
		return nil, fn.ErrNull
	}
	return append(dst, f.items[0]...), nil
}

func arrayOfItems(dst []byte, f found) ([]byte, error) {
	out, err := f.appendAll(dst, func(dst []byte, v jsonb.Value) []byte { return append(dst, v...) })
	if err != nil {
		return nil, err
	}
	return jsonb.FinishArray(out, len(dst))
}

func listItems(dst []byte, f found) ([]byte, error) { return f.appendAll(dst, asJSONB) }

func (f found) appendAll(dst []byte, add adder) (_ []byte, err error) {
	start := len(dst)
	for _, v := range f.items {
		if dst, err = fn.Reserve(dst, start, len(v)); err != nil {
			return nil, err
		}
		dst = add(dst, v)
	}
	return dst, f.loud()
}
