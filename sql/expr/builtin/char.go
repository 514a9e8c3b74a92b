package builtin

import (
	"github.com/weirdb/weir/sql/expr/builtin/pattern"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// charFamily has the few functions that see the padding of char(n). The others take it
// as text, by a cast that drops that.
func charFamily() fn.Family {
	fs := []*fn.Function{
		fn.Scalar("octet_length", fn.Integer, func(r fn.Row) (int32, error) { return int32(len(r.Raw(0))), nil }, types.Char).NeverFails(),
	}
	for _, f := range append(pattern.Like().Functions, pattern.Regexp().Functions...) {
		if f.Result == types.Bool && f.Params[0] == types.Text && (f.Name[0] == '~' || f.Name[0] == '!') {
			padded := *f
			padded.Params = []types.Type{types.Char, types.Text}
			fs = append(fs, &padded)
		}
	}
	return fn.NewFamily("Padded text", "`bpchar` is the type of `char(n)`. These functions see its trailing spaces, as do those that print any value. "+
		"Comparisons ignore them, and the cast to `text` drops them.", fs)
}

// charCasts returns the casts between char(n) and the other types, which go by their text.
func charCasts() []*fn.Function {
	fs := []*fn.Function{
		fn.Builder("", types.Text, func(dst []byte, r fn.Row) ([]byte, error) { return append(dst, types.Unpadded(r.Raw(0))...), nil }, types.Char).NeverFails(),
		fn.Builder("", types.Char, func(dst []byte, r fn.Row) ([]byte, error) { return append(dst, r.Raw(0)...), nil }, types.Text).NeverFails(),
	}
	for _, t := range UserTypes {
		if !t.IsText() {
			fs = append(fs, fromText(types.Char, t).In(fn.Explicit), toText(t, types.Char))
		}
	}
	return fs
}
