package fn

import (
	"errors"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
)

// ErrNull is how a function returns NULL. It is not a failure.
var ErrNull = errors.New("null result")

// ErrDivisionByZero is shared by the types that can be divided.
var ErrDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")

// Kernel computes c.Rows of c.Out, which starts empty, from c.Args. It either
// resizes c.Out to c.Length rows, or appends to it in order.
type Kernel func(c *Call) error

// Call is the node that applies a function.
type Call struct {
	run       *Run
	inputs    []Node
	Kernel    Kernel
	seesNulls bool
	total     bool
	present   []int32 // scratch for the rows without a NULL argument
	// A numeric result whose consumer would only unpack it again is left in
	// unpacked, and then out holds nothing but its NULLs.
	feedsLoader bool
	unpacked    []decimal.Decimal

	Args   []Vector
	Rows   []int32
	length int
	out    *batch.Column
}

// NewCall returns the node that applies f to inputs.
func (r *Run) NewCall(f *Function, inputs ...Node) *Call {
	for _, input := range inputs {
		if c, ok := input.(*Call); ok {
			c.feedsLoader = f.loads
		}
	}
	return &Call{
		run: r, inputs: inputs, Kernel: f.Kernel(), seesNulls: f.seesNulls, total: f.Total,
		Args: make([]Vector, len(inputs)), out: r.NewColumn(f.Result),
	}
}

// Eval implements Node.
func (c *Call) Eval(rows []int32) (Vector, error) {
	c.Rows, c.length = rows, c.run.Length
	for at, input := range c.inputs {
		v, err := input.Eval(rows)
		if err != nil {
			return Vector{}, err
		}
		if c.Args[at] = v; v.MayHaveNulls() && !c.seesNulls {
			c.present = KeepNull(c.present, c.Rows, v, false)
			c.Rows = c.present
		}
	}
	c.out.Reset()
	if err := c.Kernel(c); err != nil {
		return Vector{}, err
	}
	if c.unpacked == nil {
		Pad(c.out, c.length)
	}
	if len(c.Rows) < len(rows) {
		for _, v := range c.Args {
			if v.Mask == 0 {
				CopyNulls(c.out, v, rows)
			} else {
				c.out.MergeNulls(v.Column)
			}
		}
	}
	return Varying(c.out), nil
}

// Failed makes row i NULL, and returns an error if evaluation is to end.
func (c *Call) Failed(i int32, err error) error { return c.run.Failed(c.out, i, err) }

// Build appends each row's raw result to c.Out. A row for which f returns an
// error has failed.
func (c *Call) Build(f func(dst []byte, i int32) ([]byte, error)) error {
	for _, i := range c.Rows {
		if c.out.Len() < int(i) {
			Pad(c.out, int(i))
		}
		// A row that has computed too much computes no more.
		buffer, err := c.out.Buffer(), c.run.Spend(0)
		if err == nil {
			buffer, err = f(buffer, i)
		}
		if size := len(buffer) - len(c.out.Buffer()); err == nil && size > MaxValueBytes && !c.total {
			err = ErrValueSize
		} else if err == nil {
			err = c.run.Spend(size)
		}
		if err == nil {
			c.out.Finish(buffer)
		} else if err := c.Failed(i, err); err != nil {
			return err
		}
	}
	return nil
}
