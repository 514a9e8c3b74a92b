package jsonpath

import (
	"bytes"
	"math"
	"slices"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/decimal"
	"github.com/weirdb/weir/sql/types/jsonb"
)

var (
	errNotSingle  error = sqlerr.New(sqlerr.SingletonJSONItemRequired, "operand of jsonpath operator is not a single numeric value")
	errNotSigned  error = sqlerr.New(sqlerr.JSONNumberNotFound, "operand of unary jsonpath operator is not a numeric value")
	errNotNumeric error = sqlerr.New(sqlerr.NonNumericJSONItem, "jsonpath item method can only be applied to a numeric value")
	errNotDouble  error = sqlerr.New(sqlerr.NonNumericJSONItem, "argument of jsonpath item method .double() is not a finite double precision number")
)

func isOneNumber(items []jsonb.Value) bool { return len(items) == 1 && items[0].Kind() == jsonb.Number }

var operations = map[byte]func(a, b decimal.Decimal) (decimal.Decimal, error){
	'+': decimal.Decimal.Add, '-': decimal.Decimal.Sub, '*': decimal.Decimal.Mul, '/': decimal.Decimal.Div, '%': decimal.Decimal.Mod,
}

func (m *Machine) calculate(n *node, v jsonb.Value, s scope) (d decimal.Decimal, err error) {
	defer m.pop(len(m.items))
	left, err := m.operand(n.left, v, s, m.lax)
	if err != nil {
		return d, err
	}
	switch right, err := m.operand(n.right, v, s, m.lax); {
	case err != nil:
		return d, err
	case !isOneNumber(left) || !isOneNumber(right):
		return d, errNotSingle
	default:
		return operations[n.name[0]](left[0].Decimal(), right[0].Decimal())
	}
}

// sign pushes its results above its operands, and then takes those out from under them.
func (m *Machine) sign(n *node, v jsonb.Value, s scope) error {
	from := len(m.items)
	items, err := m.operand(n.left, v, s, m.lax)
	end := len(m.items)
	for i := 0; i < len(items) && err == nil; i++ {
		switch {
		case items[i].Kind() != jsonb.Number:
			err = errNotSigned
		case n.name[0] == '-':
			err = m.yieldNumber(n.next, items[i].Decimal().Neg(), s)
		default:
			err = m.run(n.next, items[i], s)
		}
	}
	m.items = slices.Delete(m.items, from, end)
	return err
}

var roundings = map[string]func(decimal.Decimal) decimal.Decimal{
	"abs": decimal.Decimal.Abs, "floor": decimal.Decimal.Floor, "ceiling": decimal.Decimal.Ceil,
}

func (m *Machine) call(n *node, v jsonb.Value, s scope) error {
	switch string(n.name) {
	case "type":
		return m.yield(n.next, jsonb.FinishString(append(m.computed, v.Kind().String()...), len(m.computed)), s)
	case "size":
		size := 1
		if v.Kind() == jsonb.Array {
			size = v.Len()
		} else if !m.lax {
			return s.missing(errNoArray)
		}
		return m.yieldNumber(n.next, decimal.FromInt64(int64(size)), s)
	case "double":
		return m.double(n, v, s)
	case "keyvalue":
		return m.keyValue(n, v, s)
	}
	if v.Kind() != jsonb.Number {
		return errNotNumeric
	}
	return m.yieldNumber(n.next, roundings[string(n.name)](v.Decimal()), s)
}

// double leaves a number as it is, if it is in range.
func (m *Machine) double(n *node, v jsonb.Value, s scope) error {
	if v.Kind() != jsonb.Number && v.Kind() != jsonb.String {
		return errNotDouble
	}
	out, err := types.Float64.ParseText(m.computed, v.Bytes())
	if err != nil {
		return errNotDouble
	}
	f := types.Load[float64](out[len(m.computed):])
	switch m.computed = out; {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return errNotDouble
	case v.Kind() == jsonb.Number:
		return m.run(n.next, v, s)
	}
	return m.yieldNumber(n.next, decimal.FromFloat(f, 64), s)
}

func (m *Machine) keyValue(n *node, v jsonb.Value, s scope) error {
	if v.Kind() != jsonb.Object {
		return errNoObject
	}
	for rest := v.Items(); len(rest) > 0; {
		out := jsonb.AppendNumber(jsonb.AppendString(m.computed, []byte("id")), decimal.Decimal{})
		out = append(jsonb.AppendString(out, []byte("key")), rest.Next()...)
		out, err := jsonb.FinishObject(append(jsonb.AppendString(out, []byte("value")), rest.Next()...), len(m.computed))
		if err == nil {
			err = m.yield(n.next, out, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// truth is the value of a predicate. In this order, && is the lesser and || the greater.
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

var truthValues = [...]jsonb.Value{no: jsonb.AppendBool(nil, false), unknown: jsonb.AppendNull(nil), yes: jsonb.AppendBool(nil, true)}

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// undecided is the truth of a predicate whose operand has failed.
func undecided(err error) (truth, error) {
	if Suppressible(err) {
		err = nil
	}
	return unknown, err
}

func (m *Machine) test(n *node, v jsonb.Value, s scope) (truth, error) {
	defer m.pop(len(m.items))
	if n.op < exists {
		return m.testPairs(n, v, s)
	}
	if n.op == exists {
		items, err := m.operand(n.left, v, s, false)
		if err != nil && (len(items) == 0 || !m.lax) {
			return undecided(err)
		}
		return truthOf(len(items) > 0), nil
	}
	a, err := m.test(n.left, v, s)
	switch {
	case err != nil:
		return unknown, err
	case n.op == not:
		return yes - a, nil
	case n.op == isUnknown:
		return truthOf(a == unknown), nil
	case n.op == and && a == no, n.op == or && a == yes:
		return a, nil
	}
	b, err := m.test(n.right, v, s)
	if n.op == and {
		return min(a, b), err
	}
	return max(a, b), err
}

// testPairs tries each left item with each right one. In lax mode a pair that
// passes decides, and in strict mode one that is unknown.
func (m *Machine) testPairs(n *node, v jsonb.Value, s scope) (truth, error) {
	lefts, err := m.operand(n.left, v, s, m.lax)
	rights := truthValues[:1] // one item, which like_regex does not look at
	if err == nil && n.right != nil {
		rights, err = m.operand(n.right, v, s, m.lax && n.op == comparison)
	}
	if err != nil {
		return undecided(err)
	}
	if m.steps += len(lefts) * len(rights); m.steps > maxSteps {
		return unknown, errTooLong
	}
	result := no
	for _, a := range lefts {
		for _, b := range rights {
			t := n.testPair(a, b)
			if t == yes && m.lax || t == unknown && !m.lax {
				return t, nil
			}
			result = max(result, t)
		}
	}
	return result, nil
}

func (n *node) testPair(a, b jsonb.Value) truth {
	switch {
	case n.op == comparison:
		return compare(n.name, a, b)
	case a.Kind() != jsonb.String:
		return unknown
	case n.op == likeRegex:
		return truthOf(n.pattern.Match(a.Bytes()))
	case b.Kind() != jsonb.String:
		return unknown
	}
	return truthOf(bytes.HasPrefix(a.Bytes(), b.Bytes()))
}

func compare(symbol []byte, a, b jsonb.Value) truth {
	unequal := string(symbol) == "!=" || string(symbol) == "<>"
	switch {
	case (a.Kind() == jsonb.Null) != (b.Kind() == jsonb.Null):
		return truthOf(unequal)
	case a.Kind().String() != b.Kind().String() || !a.IsScalar():
		return unknown
	case unequal:
		return truthOf(jsonb.Compare(a, b) != 0)
	}
	return truthOf(bytes.IndexByte(symbol, "<=>"[jsonb.Compare(a, b)+1]) >= 0)
}
