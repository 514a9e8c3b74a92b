package fn

import (
	"bytes"
	"math"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
)

// Typed pairs a SQL type with the Go type in which functions see it. A kernel
// works on whole slices of that: a fixed-width column's own memory, or else
// scratch space that is decoded before the loop and encoded after it.
type Typed[T any] struct {
	types.Type
	// load returns an argument's values, indexed as its vector is. Only those of c.Rows are set.
	load func(c *Call, arg int, scratch *[]T) []T
	// open returns the slice to be filled with c's results.
	open func(c *Call, scratch *[]T) []T
	// close hands them on.
	close func(c *Call, results []T) error
}

// The types, as functions see them.
var (
	Boolean     = Fixed[bool](types.Bool)
	Smallint    = Fixed[int16](types.Int16)
	Integer     = Fixed[int32](types.Int32)
	Bigint      = Fixed[int64](types.Int64)
	Real        = Fixed[float32](types.Float32)
	Double      = Fixed[float64](types.Float64)
	Date        = Fixed[int32](types.Date)
	Time        = Fixed[int64](types.Time)
	Timestamp   = Fixed[int64](types.Timestamp)
	Timestamptz = Fixed[int64](types.Timestamptz)
	Interval    = Fixed[types.Span](types.Interval)
	Text        = Variable(types.Text, loadBytes, closeBytes)
	Bytea       = Variable(types.Bytea, loadBytes, closeBytes)
	Numeric     = Variable(types.Numeric, loadDecimals, closeDecimals)
)

// Fixed describes a type of fixed width.
func Fixed[T types.Fixed](t types.Type) Typed[T] {
	return Typed[T]{
		Type:  t,
		load:  func(c *Call, arg int, _ *[]T) []T { return batch.Values[T](c.Args[arg].Column) },
		open:  func(c *Call, _ *[]T) []T { return batch.Resize[T](c.out, c.length) },
		close: func(*Call, []T) error { return nil },
	}
}

// Variable describes a type that is loaded and encoded by the given functions.
func Variable[T any](t types.Type, load func(*Call, int, *[]T) []T, encode func(*Call, []T) error) Typed[T] {
	open := func(c *Call, scratch *[]T) []T {
		*scratch = Sized(*scratch, c.length)
		return *scratch
	}
	return Typed[T]{Type: t, load: load, open: open, close: encode}
}

var firstRow = []int32{0}

// toLoad returns an argument's column, and the places in it that c needs.
func (c *Call) toLoad(arg int) (*batch.Column, []int32) {
	if v := c.Args[arg]; v.Mask == 0 {
		return v.Column, firstRow
	}
	return c.Args[arg].Column, c.Rows
}

func loadBytes(c *Call, arg int, scratch *[][]byte) [][]byte {
	column, rows := c.toLoad(arg)
	values := Sized(*scratch, column.Len())
	for _, i := range rows {
		values[i] = column.Raw(int(i))
	}
	*scratch = values
	return values
}

func closeBytes(c *Call, results [][]byte) error {
	for _, i := range c.Rows {
		if err := c.run.Put(c.out, i, results[i]); err != nil {
			return err
		}
	}
	return nil
}

func loadDecimals(c *Call, arg int, scratch *[]decimal.Decimal) []decimal.Decimal {
	if input, ok := c.inputs[arg].(*Call); ok && input.unpacked != nil {
		return input.unpacked
	}
	column, rows := c.toLoad(arg)
	values := Sized(*scratch, column.Len())
	for _, i := range rows {
		values[i] = decimal.Unpack(column.Raw(int(i)))
	}
	*scratch = values
	return values
}

func closeDecimals(c *Call, results []decimal.Decimal) error {
	if c.feedsLoader {
		c.unpacked = results
		return nil
	}
	return c.Build(func(dst []byte, i int32) ([]byte, error) { return results[i].Pack(dst), nil })
}

// Unary adapts a function of one value. It may return part of its argument.
func Unary[A, R any](name string, a Typed[A], r Typed[R], f func(A) (R, error)) *Function {
	return &Function{Name: name, Params: []types.Type{a.Type}, Result: r.Type, loads: true, Kernel: func() Kernel {
		var as []A
		var rs []R
		return func(c *Call) (err error) {
			x, xMask := a.load(c, 0, &as), c.Args[0].Mask
			out := r.open(c, &rs)
			for _, i := range c.Rows {
				if out[i], err = f(x[i&xMask]); err != nil {
					if err = c.Failed(i, err); err != nil {
						return err
					}
				}
			}
			return r.close(c, out)
		}
	}}
}

// Binary adapts a function of two values.
func Binary[A, B, R any](name string, a Typed[A], b Typed[B], r Typed[R], f func(A, B) (R, error)) *Function {
	return Stateful(name, a, b, r, func() func(A, B) (R, error) { return f })
}

// Stateful is like Binary, but makes a new function for each call in a program.
func Stateful[A, B, R any](name string, a Typed[A], b Typed[B], r Typed[R], newFunc func() func(A, B) (R, error)) *Function {
	return &Function{Name: name, Params: []types.Type{a.Type, b.Type}, Result: r.Type, loads: true, Kernel: func() Kernel {
		var as []A
		var bs []B
		var rs []R
		f := newFunc()
		return func(c *Call) (err error) {
			x, xMask := a.load(c, 0, &as), c.Args[0].Mask
			y, yMask := b.load(c, 1, &bs), c.Args[1].Mask
			out := r.open(c, &rs)
			for _, i := range c.Rows {
				if out[i], err = f(x[i&xMask], y[i&yMask]); err != nil {
					if err = c.Failed(i, err); err != nil {
						return err
					}
				}
			}
			return r.close(c, out)
		}
	}}
}

// Total1 adapts a function of one value that cannot fail.
func Total1[A, R any](name string, a Typed[A], r Typed[R], f func(A) R) *Function {
	return Unary(name, a, r, func(x A) (R, error) { return f(x), nil }).NeverFails()
}

// Total2 adapts a function of two values that cannot fail.
func Total2[A, B, R any](name string, a Typed[A], b Typed[B], r Typed[R], f func(A, B) R) *Function {
	return Binary(name, a, b, r, func(x A, y B) (R, error) { return f(x, y), nil }).NeverFails()
}

// Row gives a builder the arguments of one row.
type Row struct {
	Args []Vector
	I    int32
}

// From returns the row without its first arguments.
func (r Row) From(arg int) Row { return Row{r.Args[arg:], r.I} }

// Raw returns an argument in its stored form.
func (r Row) Raw(arg int) []byte { return r.Args[arg].At(r.I) }

// Integer returns an argument of type integer.
func (r Row) Integer(arg int) int { return int(types.Load[int32](r.Raw(arg))) }

// Null reports whether an argument is NULL.
func (r Row) Null(arg int) bool { return r.Args[arg].Null(r.I) }

// Element returns an argument, NULL or not.
func (r Row) Element(arg int) types.Element {
	if r.Null(arg) {
		return types.Element{Null: true}
	}
	return types.Element{Raw: r.Raw(arg)}
}

// RowFunc is a function of any arity that appends its raw result to dst. One
// that can multiply the size of its arguments asks Reserve first.
type RowFunc = func(dst []byte, r Row) ([]byte, error)

// Builder adapts a RowFunc.
func Builder(name string, result types.Type, f RowFunc, params ...types.Type) *Function {
	return ScratchBuilder(name, result, func() RowFunc { return f }, params...)
}

// ScratchBuilder is like Builder, but makes a new function for each call in a program.
func ScratchBuilder(name string, result types.Type, newFunc func() RowFunc, params ...types.Type) *Function {
	return &Function{Name: name, Params: params, Result: result, Kernel: func() Kernel { return Building(newFunc()) }}
}

// Building returns the kernel that applies f to each row.
func Building(f RowFunc) Kernel {
	return func(c *Call) error {
		return c.Build(func(dst []byte, i int32) ([]byte, error) { return f(dst, Row{c.Args, i}) })
	}
}

// Remembering returns parse with a memory of its last result, so that a format
// or a unit is parsed once if it is constant.
func Remembering[T any](parse func([]byte) (T, error)) func([]byte) (T, error) {
	var (
		known  bool
		source []byte
		parsed T
		err    error
	)
	return func(s []byte) (T, error) {
		if !known || !bytes.Equal(s, source) {
			known, source = true, append(source[:0], s...)
			parsed, err = parse(source)
		}
		return parsed, err
	}
}

// Identity returns v.
func Identity[T any](v T) T { return v }

// List returns an array argument, which is empty if it is NULL.
func (r Row) List(arg int) types.List {
	if r.Null(arg) {
		return nil
	}
	return r.Raw(arg)
}

// StoreInt returns n as the result of type integer.
func StoreInt(dst []byte, n int) ([]byte, error) { return types.Store(dst, int32(n)), nil }

// StoreElement returns e as the result.
func StoreElement(dst []byte, e types.Element) ([]byte, error) {
	if e.Null {
		return nil, ErrNull
	}
	return append(dst, e.Raw...), nil
}

// AddElement adds e to the list that begins at dst[start].
func AddElement(dst []byte, start int, e types.Element) ([]byte, error) {
	dst, err := Reserve(dst, start, len(e.Raw)+1)
	if err != nil {
		return nil, err
	}
	return types.AppendElement(dst, e), nil
}

// Predicate adapts a boolean function that has its own loop and cannot fail.
func Predicate(name string, loop func(c *Call, out []bool), params ...types.Type) *Function {
	run := func(c *Call) error {
		loop(c, batch.Resize[bool](c.out, c.length))
		return nil
	}
	return &Function{Name: name, Params: params, Result: types.Bool, Total: true, Kernel: func() Kernel { return run }}
}

// Arg returns an argument of fixed width.
func Arg[T types.Fixed](r Row, arg int) T { return types.Load[T](r.Raw(arg)) }

// Scalar is Builder for a result of fixed width.
func Scalar[R types.Fixed](name string, result Typed[R], f func(r Row) (R, error), params ...types.Type) *Function {
	return Builder(name, result.Type, func(dst []byte, r Row) ([]byte, error) {
		v, err := f(r)
		return types.Store(dst, v), err
	}, params...)
}

// Parsing is Binary for a function whose first argument is a text to be parsed,
// which is done once if it is constant.
func Parsing[P, A, R any](name string, parse func([]byte) (P, error), a Typed[A], r Typed[R], f func(P, A) (R, error)) *Function {
	return Checking(Stateful(name, Text, a, r, func() func([]byte, A) (R, error) {
		parse := Remembering(parse)
		return func(text []byte, v A) (result R, err error) {
			parsed, err := parse(text)
			if err != nil {
				return result, err
			}
			return f(parsed, v)
		}
	}), 0, parse)
}

// FitsInt64 reports whether a whole number is in the range of bigint.
func FitsInt64(x float64) bool { return x >= math.MinInt64 && x < -math.MinInt64 }
