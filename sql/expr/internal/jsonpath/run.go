package jsonpath

import (
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/sql/types/jsonb"
)

// A path can visit a value's parts a number of times that is exponential in its length.
const (
	maxSteps = 1 << 25
	maxItems = 1 << 20
	// maxRetained is the most items, or computed bytes, that Reset keeps room for.
	maxRetained = 1 << 14
)

var errTooLong error = sqlerr.New(sqlerr.ProgramLimitExceeded, "jsonpath takes more than %d steps or holds more than %d items", maxSteps, maxItems)

// The faults that are usual inside filters are made once, so they name no key.
var (
	errNoKey       error = sqlerr.New(sqlerr.JSONMemberNotFound, "JSON object does not contain the key that the jsonpath asks for")
	errNoMembers   error = sqlerr.New(sqlerr.JSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	errNoObject    error = sqlerr.New(sqlerr.JSONObjectNotFound, "jsonpath wildcard member accessor or .keyvalue() can only be applied to an object")
	errNoArray     error = sqlerr.New(sqlerr.JSONArrayNotFound, "jsonpath array accessor or .size() can only be applied to an array")
	errOutOfBounds error = sqlerr.New(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
	errSubscript   error = sqlerr.New(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is not a single numeric value in integer range")
)

// Suppressible reports whether an error is one of the data, which a filter takes
// for unknown and a silent function passes over.
func Suppressible(err error) bool {
	return err != nil && strings.HasPrefix(string(sqlerr.From(err).Code), "22")
}

// Machine runs paths, depth first. Its zero value is ready, and it allocates
// nothing once its buffers have grown.
type Machine struct {
	// items is a stack. The end of a chain pushes its results, and an operator
	// pops those of its operands.
	items []jsonb.Value
	// computed holds the values that are not part of the input. It only grows, so they stay valid.
	computed []byte
	steps    int

	root, variables jsonb.Value
	lax             bool
}

// scope is what a node's surroundings mean to it.
type scope struct {
	current jsonb.Value // @
	last    int
	// lenient makes a missing structure give no items. That is so in lax mode, and below .**.
	lenient bool
}

// Run returns the items that a path selects up to its first error, if any. They
// are valid until Reset, which must come before the next Run.
func (m *Machine) Run(p *Path, value, variables jsonb.Value) ([]jsonb.Value, error) {
	m.root, m.variables, m.lax = value, variables, !p.Strict
	err := m.run(p.root, value, scope{lenient: m.lax})
	return m.items, err
}

// Reset lets go of the last run's values.
func (m *Machine) Reset() {
	m.pop(0)
	if *m = (Machine{items: m.items, computed: m.computed[:0]}); max(cap(m.items), cap(m.computed)) > maxRetained {
		*m = Machine{}
	}
}

func (m *Machine) pop(to int) {
	clear(m.items[to:])
	m.items = m.items[:to]
}

// yield passes on the value that was appended to m.computed.
func (m *Machine) yield(next *node, computed []byte, s scope) error {
	if len(computed) > jsonb.MaxBytes {
		return jsonb.ErrSize
	}
	v := computed[len(m.computed):len(computed):len(computed)]
	m.computed = computed
	return m.run(next, v, s)
}

func (m *Machine) yieldNumber(next *node, d decimal.Decimal, s scope) error {
	return m.yield(next, jsonb.AppendNumber(m.computed, d), s)
}

func (s scope) missing(err error) error {
	if s.lenient {
		return nil
	}
	return err
}

// run applies a chain of nodes to an item. In lax mode, a node that cannot take
// an array takes each of its elements.
func (m *Machine) run(n *node, v jsonb.Value, s scope) (err error) {
	switch m.steps++; {
	case m.steps > maxSteps || len(m.items) > maxItems:
		return errTooLong
	case n == nil:
		m.items = append(m.items, v)
		return nil
	case !m.lax || v.Kind() != jsonb.Array || !n.unwraps():
		return m.apply(n, v, s)
	}
	for rest := v.Items(); len(rest) > 0 && err == nil; m.steps++ {
		err = m.apply(n, rest.Next(), s)
	}
	return err
}

func (n *node) unwraps() bool {
	return n.op == member || n.op == anyMember || n.op == filter || n.op == method && string(n.name) != "type" && string(n.name) != "size"
}

func (m *Machine) apply(n *node, v jsonb.Value, s scope) error {
	switch n.op {
	case literal:
		return m.run(n.next, n.literal, s)
	case root:
		return m.run(n.next, m.root, s)
	case current:
		return m.run(n.next, s.current, s)
	case variable:
		if m.variables == nil { // as for PostgreSQL's operators, which cannot pass any
			return m.run(n.next, truthValues[unknown], s)
		}
		if v = m.variables.Get(n.name); v != nil {
			return m.run(n.next, v, s)
		}
		return sqlerr.New(sqlerr.UndefinedObject, `could not find jsonpath variable "%.200s"`, n.name)
	case last:
		return m.yieldNumber(n.next, decimal.FromInt64(int64(s.last)), s)
	case member, anyMember, anyElement, descendants, subscript:
		return m.access(n, v, s)
	case filter:
		inner := s
		inner.current = v
		if t, err := m.test(n.left, v, inner); t != yes {
			return err
		}
		return m.run(n.next, v, s)
	case method:
		return m.call(n, v, s)
	case sign:
		return m.sign(n, v, s)
	case arithmetic:
		d, err := m.calculate(n, v, s)
		if err != nil {
			return err
		}
		return m.yieldNumber(n.next, d, s)
	}
	t, err := m.test(n, v, s)
	if err != nil {
		return err
	}
	return m.run(n.next, truthValues[t], s)
}

func (m *Machine) access(n *node, v jsonb.Value, s scope) error {
	kind := v.Kind()
	switch {
	case n.op == descendants:
		s.lenient = true
		return m.descend(n, v, 0, s)
	case n.op == member && kind != jsonb.Object:
		return s.missing(errNoMembers)
	case n.op == member:
		if v = v.Get(n.name); v == nil {
			return s.missing(errNoKey)
		}
		return m.run(n.next, v, s)
	case n.op == anyMember && kind != jsonb.Object:
		return s.missing(errNoObject)
	case n.op != anyMember && kind != jsonb.Array && !m.lax:
		return s.missing(errNoArray)
	case n.op == subscript:
		return m.subscript(n, v, s)
	case n.op == anyElement && kind != jsonb.Array:
		return m.run(n.next, v, s)
	}
	return eachChild(v, func(child jsonb.Value) error { return m.run(n.next, child, s) })
}

// eachChild visits an array's elements or an object's values.
func eachChild(v jsonb.Value, visit func(jsonb.Value) error) (err error) {
	for rest := v.Items(); len(rest) > 0 && err == nil; {
		if v.Kind() == jsonb.Object {
			rest.Next()
		}
		err = visit(rest.Next())
	}
	return err
}

func (m *Machine) descend(n *node, v jsonb.Value, level int, s scope) (err error) {
	if m.steps++; level >= n.low || n.low == lastLevel && n.high == lastLevel && level > 0 && v.IsScalar() {
		if level <= n.high {
			err = m.run(n.next, v, s)
		}
	}
	if err != nil || level >= n.high {
		return err
	}
	return eachChild(v, func(child jsonb.Value) error { return m.descend(n, child, level+1, s) })
}

// subscript takes what is not an array for an array of itself.
func (m *Machine) subscript(n *node, v jsonb.Value, s scope) error {
	isArray := v.Kind() == jsonb.Array
	if s.last = 0; isArray {
		s.last = v.Len() - 1
	}
	for _, bounds := range n.ranges {
		from, err := m.position(bounds[0], v, s)
		to := from
		if err == nil && bounds[1] != nil {
			to, err = m.position(bounds[1], v, s)
		}
		if err == nil && (from < 0 || from > to || to > s.last) {
			err = s.missing(errOutOfBounds)
		}
		for i := max(from, 0); i <= min(to, s.last) && err == nil; i++ {
			element := v
			if isArray {
				element = v.Index(i)
			}
			err = m.run(n.next, element, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) position(n *node, v jsonb.Value, s scope) (int, error) {
	defer m.pop(len(m.items))
	items, err := m.operand(n, v, s, false)
	if err != nil {
		return 0, err
	}
	if isOneNumber(items) {
		if i, ok := items[0].Decimal().Trunc(0).Int64(); ok && i == int64(int32(i)) {
			return int(i), nil
		}
	}
	return 0, errSubscript
}

// operand pushes the items of an expression, with arrays replaced by their
// elements if unwrap is set. The caller pops them, even after an error.
func (m *Machine) operand(n *node, v jsonb.Value, s scope, unwrap bool) ([]jsonb.Value, error) {
	from := len(m.items)
	if err := m.run(n, v, s); err != nil || !unwrap {
		return m.items[from:], err
	}
	end := len(m.items)
	for _, item := range m.items[from:end] {
		if item.Kind() != jsonb.Array {
			m.items = append(m.items, item)
		} else if err := eachChild(item, func(child jsonb.Value) error { return m.run(nil, child, s) }); err != nil {
			return nil, err
		}
	}
	return m.items[end:], nil
}
