package expr

import (
	"strings"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

const (
	jsonbSamples = `{"a": [1, {"b": null}, "a"], "b": 2.50, "cc": {"a": 1, "b": null}}|["a", [1, 2], null, {"a": 1}, "b", 1.0]|{"a": [1]}|[[2]]|{}|[]|"a"|1|-2.5|40000|1e40|true|null`
	stepSamples  = `{a,1}|{}|{a}|{z}|{0}|{-1}|{9}|{-9}|{1,0}|{a,1,b}|{a,-9}|{a,x}|{cc,z}|{z,z}|{b,0}|{a,NULL}|{NULL}|{" 1",+1}|{a,b}|{2147483648}`
	pathSamples  = `$.a[*]|$|$.b > $b|strict $.a[*].b|$.a[*] ? (@ == 1)|$[0] == "a"|$.b / 0`
)

// jsonSamples returns the values for a parameter of a function of jsonb, or "" for the usual ones.
func jsonSamples(f *fn.Function, param int) string {
	switch t := f.Param(param); {
	case strings.HasPrefix(f.Name, "is json"):
		return `{"a": 1}|[{"a": 1, "a": 2}]|1||{`
	case f.Params[0] != types.JSONB, param == 4:
	case t == types.ArrayOf(types.Text):
		return stepSamples
	case t == types.Text && (strings.HasPrefix(f.Name, "jsonb_path") || f.Name == "@?" || f.Name == "@@"):
		return pathSamples
	case t == types.Text:
		return "a|b|cc|0|-1||z"
	case param == 2 && t == types.JSONB:
		return `{"b": 1}|null`
	}
	return ""
}
