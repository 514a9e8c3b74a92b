package eventtime

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
	"github.com/weirdb/weir/storage/codec"
)

// expiring deletes the groups of an operator's state that a watermark has passed. It
// changes no output: those groups will get no more changes, so the operator will
// never read them, and need not know. What it has cached of them goes with its next eviction.
type expiring struct {
	operators.Operator
	env      operators.Env
	rule     Rule
	sweepers []*storage.Sweeper
}

// Expiring wraps the operator of a node that has an Expiry. The operator has opened
// its tables, and every key in them begins with the columns in the node's StateOrder.
func Expiring(env operators.Env, n *plan.Node, op operators.Operator) (operators.Operator, error) {
	rule, err := NewRule(n, n.Expiry.From)
	if err != nil {
		op.Close()
		return nil, err
	}
	x := &expiring{Operator: op, env: env, rule: rule}
	for _, id := range (&plan.Node{Op: n.Op}).Tables() {
		// An Aggregate that holds its groups back sweeps them itself, to emit them.
		if a, ok := n.Op.(*plan.Aggregate); !ok || a.Until == nil || id != &a.State {
			x.sweepers = append(x.sweepers, env.State.Sweeper(*id))
		}
	}
	return x, nil
}

// Flush implements operators.Operator.
func (x *expiring) Flush(e operators.Epoch, out operators.Output) error {
	if passed := x.rule.Apply(e.Watermarks); passed != 0 {
		e.Expired = codec.AppendInt(nil, passed.Int())
	}
	if err := x.Operator.Flush(e, out); err != nil {
		return err
	}
	for _, s := range x.sweepers {
		if err := s.Sweep(e.Expired, func([]byte) error { return x.env.Err() }); err != nil {
			return err
		}
	}
	return nil
}
