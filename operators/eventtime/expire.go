package eventtime

import (
	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/storage"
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
		x.sweepers = append(x.sweepers, env.State.Sweeper(*id))
	}
	return x, nil
}

// Flush implements operators.Operator.
func (x *expiring) Flush(e operators.Epoch, out operators.Output) error {
	if err := x.Operator.Flush(e, out); err != nil {
		return err
	}
	passed := x.rule.Apply(e.Watermarks)
	for _, s := range x.sweepers {
		if err := Sweep(s, passed, func([]byte) error { return x.env.Err() }); err != nil {
			return err
		}
	}
	return nil
}
