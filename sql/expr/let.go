package expr

import (
	"maps"

	"github.com/weirdb/weir/sql/expr/fn"
)

// Let returns what body makes of value, which it may use any number of times
// although it is evaluated once. depth counts the calls of Let that enclose this one.
func Let(depth int, value *Expr, body func(variable *Expr) *Expr) *Expr {
	result := body(&Expr{Kind: KindVariable, Type: value.Type, Column: depth})
	return &Expr{Kind: KindLet, Type: result.Type, Column: depth, Args: []*Expr{value, result}}
}

type letNode struct {
	value, body fn.Node
	variable    variableNode
}

func (p *Program) compileLet(e *Expr) (_ fn.Node, err error) {
	n := &letNode{}
	if n.value, err = p.compile(e.Args[0]); err != nil {
		return nil, err
	}
	outer := p.variables
	defer func() { p.variables = outer }()
	p.variables = map[int]fn.Node{}
	maps.Copy(p.variables, outer)
	p.variables[e.Column] = &n.variable
	n.body, err = p.compile(e.Args[1])
	return n, err
}

func (n *letNode) Eval(rows []int32) (_ fn.Vector, err error) {
	if n.variable.Vector, err = n.value.Eval(rows); err != nil {
		return fn.Vector{}, err
	}
	return n.body.Eval(rows)
}

// variableNode is the vector that its letNode last computed.
type variableNode struct{ fn.Vector }
