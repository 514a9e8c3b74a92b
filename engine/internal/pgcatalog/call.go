package pgcatalog

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

// function declares some overloads of a function.
type function struct {
	name   string
	result types.Type
	// params lists the signatures between bars. A slash parts the types that one parameter takes.
	params string
	// run returns a cell, which is nil for NULL.
	run func(c call) (any, error)
	// seesNulls has it run for NULL arguments too.
	seesNulls bool
	// set has each element of its result stand for a row.
	set bool
}

var functions = map[string][]function{}

func init() {
	for _, f := range slices.Concat(describingFunctions(), sizeFunctions(), setFunctions(), referenceFunctions(), privilegeFunctions(), credentialFunctions()) {
		functions[f.name] = append(functions[f.name], f)
	}
}

// define declares a function that cannot fail.
func define(name, params, result string, run func(c call) any) function {
	return function{name: name, params: params, result: typeNamed(result), run: func(c call) (any, error) { return run(c), nil }}
}

func (f function) withNulls() function {
	f.seesNulls = true
	return f
}

func (f function) signatures() (all [][]types.Type) {
	for signature := range strings.SplitSeq(f.params, "|") {
		lists := [][]types.Type{nil}
		for _, param := range strings.Fields(signature) {
			var longer [][]types.Type
			for name := range strings.SplitSeq(param, "/") {
				for _, list := range lists {
					longer = append(longer, append(slices.Clip(list), typeNamed(name)))
				}
			}
			lists = longer
		}
		all = append(all, lists...)
	}
	return all
}

// Functions returns the overloads of a function that reads v, or nil if there is none of that name.
func (v *View) Functions(name string) (rows []*fn.Function) {
	for _, f := range functions[name] {
		for _, params := range f.signatures() {
			row := fn.Builder(name, f.result, func(dst []byte, r fn.Row) ([]byte, error) {
				switch cell, err := f.run(call{v.objects(), r, params}); {
				case err != nil:
					return nil, err
				case cell == nil:
					return nil, fn.ErrNull
				default:
					return appendCell(dst, f.result, cell), nil
				}
			}, params...)
			if f.seesNulls {
				row.WithNulls()
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// call is a function's view of one row.
type call struct {
	*objects
	fn.Row
	params []types.Type
}

func (c call) oid(arg int) oid { return oid(fn.Arg[int32](c.Row, arg)) }

func (c call) text(arg int) string { return string(c.Raw(arg)) }

// class returns the class that the first argument identifies, or nil.
func (c call) class() *class { return c.classByOID[c.oid(0)] }

// resolve returns the OID in an argument, which a text gives by its name.
func (c call) resolve(arg int, k *referenceKind) (oid, error) {
	if c.params[arg] == types.Text {
		return k.parse(c.objects, c.text(arg))
	}
	return c.oid(arg), nil
}
