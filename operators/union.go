package operators

import "github.com/weirdb/weir/sql/batch"

// Union passes on the changes of all its inputs:
//
//	out = input1 + ... + inputN
//
// The planner has given each branch's rows the branch's number as part of their
// key, so equal rows of two branches stay apart.
type Union struct{ stateless }

// Push implements Operator.
func (Union) Push(_ Port, b *batch.Batch, out Output) error { return out.Emit(b) }
