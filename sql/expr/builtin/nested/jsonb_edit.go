package nested

import (
	"bytes"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/jsonb"
)

var (
	errScalarDelete     = invalid("cannot delete from scalar")
	errObjectIndex      = invalid("cannot delete from object using integer index")
	errScalarDeletePath = invalid("cannot delete path in scalar")
	errScalarSetPath    = invalid("cannot set path in scalar")
	errTreatment        = invalid(`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
)

func editors() []*fn.Function {
	j := types.JSONB
	fs := []*fn.Function{
		fn.Builder("||", j, concatenate, j, j),
		fn.Builder("-", j, deleteKeys(func(r fn.Row, key jsonb.Value) bool { return key.Is(r.Raw(1)) }), j, types.Text),
		fn.Builder("-", j, deleteIndex, j, types.Int32),
		fn.Builder("#-", j, editing(remove, remove), j, texts),
	}
	for i, name := range []string{"jsonb_concat", "jsonb_delete", "jsonb_delete", "jsonb_delete_path"} {
		fs = append(fs, fs[i].Named(name))
	}
	return append(fs,
		fn.Builder("-", j, deleteKeys(isListed), j, texts),
		fn.Builder("jsonb_set", j, editing(create, create), j, texts, j),
		fn.Builder("jsonb_set", j, editing(replace, create), j, texts, j, types.Bool),
		fn.Builder("jsonb_set_lax", j, setLax, j, texts, j).WithNulls(),
		fn.Builder("jsonb_set_lax", j, setLax, j, texts, j, types.Bool).WithNulls(),
		fn.Builder("jsonb_set_lax", j, setLax, j, texts, j, types.Bool, types.Text).WithNulls(),
		fn.Builder("jsonb_insert", j, editing(insertBefore, insertBefore), j, texts, j),
		fn.Builder("jsonb_insert", j, editing(insertBefore, insertAfter), j, texts, j, types.Bool),
	)
}

// finishLike finishes a container of the same kind as v.
func finishLike(dst []byte, from int, v jsonb.Value) ([]byte, error) {
	if v.Kind() == jsonb.Object {
		return jsonb.FinishObject(dst, from)
	}
	return jsonb.FinishArray(dst, from)
}

// nextItem removes an element, or a member with its key, from the items of v.
func nextItem(v jsonb.Value, rest *jsonb.Items) (key, item jsonb.Value) {
	if v.Kind() == jsonb.Object {
		key = rest.Next()
	}
	return key, rest.Next()
}

// concatenate merges two objects. Otherwise it joins arrays, and takes any other
// value for an array of itself.
func concatenate(dst []byte, r fn.Row) ([]byte, error) {
	from, a, b := len(dst), value(r, 0), value(r, 1)
	if a.Kind() == jsonb.Object && b.Kind() == jsonb.Object {
		return jsonb.FinishObject(append(append(dst, a.Items()...), b.Items()...), from)
	}
	for _, v := range [...]jsonb.Value{a, b} {
		if v.Kind() == jsonb.Array {
			v = jsonb.Value(v.Items())
		}
		dst = append(dst, v...)
	}
	return jsonb.FinishArray(dst, from)
}

func isListed(r fn.Row, key jsonb.Value) bool {
	for rest := r.List(1); len(rest) > 0; {
		if e := rest.Next(); !e.Null && key.Is(e.Raw) {
			return true
		}
	}
	return false
}

// deleteKeys drops the members whose keys match, or the elements that do.
func deleteKeys(matches func(r fn.Row, key jsonb.Value) bool) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		from, v := len(dst), value(r, 0)
		if v.IsScalar() {
			return nil, errScalarDelete
		}
		for rest := v.Items(); len(rest) > 0; {
			if key, item := nextItem(v, &rest); key != nil && !matches(r, key) || key == nil && !matches(r, item) {
				dst = append(append(dst, key...), item...)
			}
		}
		return finishLike(dst, from, v)
	}
}

func deleteIndex(dst []byte, r fn.Row) ([]byte, error) {
	switch v := value(r, 0); {
	case v.IsScalar():
		return nil, errScalarDelete
	case v.Kind() == jsonb.Object:
		return nil, errObjectIndex
	default:
		return (&edit{action: remove}).inArray(dst, v, r.Integer(1), nil)
	}
}

func stripNulls(dst []byte, v jsonb.Value) (_ []byte, err error) {
	if v.IsScalar() {
		return append(dst, v...), nil
	}
	from := len(dst)
	for rest := v.Items(); len(rest) > 0; {
		if key, item := nextItem(v, &rest); key == nil || item.Kind() != jsonb.Null {
			if dst, err = stripNulls(append(dst, key...), item); err != nil {
				return nil, err
			}
		}
	}
	return finishLike(dst, from, v)
}

// An action is what an edit does at the end of its path.
type action uint8

const (
	remove  action = iota
	replace        // what is there, if anything
	create         // or replace
	insertBefore
	insertAfter
)

// An edit copies a value, and changes it at the end of a path.
type edit struct {
	action
	value jsonb.Value
	level int // steps of the path taken so far
}

// editing adapts the actions of a function for a fourth argument that is false
// or absent, and for one that is true.
func editing(ifFalse, ifTrue action) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		e := edit{action: ifFalse}
		if len(r.Args) > 2 {
			e.value = value(r, 2)
		}
		if len(r.Args) > 3 && types.Load[bool](r.Raw(3)) {
			e.action = ifTrue
		}
		return e.start(dst, value(r, 0), r.List(1))
	}
}

var jsonNull = jsonb.Value(jsonb.AppendNull(nil))

// setLax is jsonb_set with a fifth argument, which says what a NULL for the new value does.
func setLax(dst []byte, r fn.Row) ([]byte, error) {
	e, treatment := edit{action: create, value: jsonNull}, []byte("use_json_null")
	switch {
	case r.Null(0) || r.Null(1) || len(r.Args) > 3 && r.Null(3):
		return nil, fn.ErrNull
	case len(r.Args) > 4 && r.Null(4):
		return nil, errTreatment
	case len(r.Args) > 4:
		treatment = r.Raw(4)
	}
	if len(r.Args) > 3 && !fn.Arg[bool](r, 3) {
		e.action = replace
	}
	switch {
	case !r.Null(2):
		e.value = value(r, 2)
	case string(treatment) == "delete_key":
		e = edit{action: remove}
	case string(treatment) == "return_target":
		return append(dst, r.Raw(0)...), nil
	case string(treatment) == "raise_exception":
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "JSON value must not be null")
	case string(treatment) != "use_json_null":
		return nil, errTreatment
	}
	return e.start(dst, value(r, 0), r.List(1))
}

func (e *edit) start(dst []byte, v jsonb.Value, path types.List) ([]byte, error) {
	switch {
	case v.IsScalar() && e.action == remove:
		return nil, errScalarDeletePath
	case v.IsScalar():
		return nil, errScalarSetPath
	case len(path) == 0 || v.Len() == 0 && e.action < create:
		return append(dst, v...), nil
	}
	return e.apply(dst, v, path)
}

func (e *edit) apply(dst []byte, v jsonb.Value, path types.List) ([]byte, error) {
	step := path.Next()
	switch e.level++; {
	case step.Null:
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "path element at position %d is null", e.level)
	case v.IsScalar():
		return append(dst, v...), nil
	case v.Kind() == jsonb.Object:
		return e.inObject(dst, v, step.Raw, path)
	}
	i, ok := position(step.Raw)
	if !ok {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%.200s"`, e.level, step.Raw)
	}
	return e.inArray(dst, v, i, path)
}

func (e *edit) inObject(dst []byte, v jsonb.Value, name []byte, path types.List) (_ []byte, err error) {
	from, found := len(dst), false
	for rest := v.Items(); len(rest) > 0; {
		key, item := rest.Next(), rest.Next()
		if !bytes.Equal(key.Bytes(), name) {
			dst = append(append(dst, key...), item...)
			continue
		}
		switch found = true; {
		case len(path) > 0:
			if dst, err = e.apply(append(dst, key...), item, path); err != nil {
				return nil, err
			}
		case e.action >= insertBefore:
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "cannot replace existing key").WithHint("Try using the function jsonb_set to replace key value.")
		case e.action != remove:
			dst = append(append(dst, key...), e.value...)
		}
	}
	if !found && len(path) == 0 && e.action >= create {
		dst = append(jsonb.AppendString(dst, name), e.value...)
	}
	return jsonb.FinishObject(dst, from)
}

// inArray adds at the nearer end if the position is beyond the array.
func (e *edit) inArray(dst []byte, v jsonb.Value, at int, path types.List) (_ []byte, err error) {
	from, adds := len(dst), len(path) == 0 && e.action >= create
	if at < 0 {
		at += v.Len()
	}
	if adds && at < 0 {
		dst = append(dst, e.value...)
	}
	for i, rest := 0, v.Items(); len(rest) > 0; i++ {
		switch item := rest.Next(); {
		case i != at:
			dst = append(dst, item...)
		case len(path) > 0:
			if dst, err = e.apply(dst, item, path); err != nil {
				return nil, err
			}
		case e.action == insertBefore:
			dst = append(append(dst, e.value...), item...)
		case e.action == insertAfter:
			dst = append(append(dst, item...), e.value...)
		default:
			dst = append(dst, e.value...)
		}
	}
	if adds && at >= v.Len() {
		dst = append(dst, e.value...)
	}
	return jsonb.FinishArray(dst, from)
}
