//go:build integration

package expr

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/types"
)

// beyondPostgres reports whether PostgreSQL 15 lacks a function, or has it for another type.
func beyondPostgres(name string) bool {
	return strings.HasPrefix(name, "json_") || strings.HasSuffix(name, "to_json") || strings.HasPrefix(name, "map_") ||
		hasAny(name, AtMostOne, "is json", "is null in", "jsonb_to_array", "jsonb_populate_")
}

// jsonCall spells the calls that PostgreSQL writes differently, and returns "" for the others.
func jsonCall(name string, args []string) string {
	if (hasAny(name, "jsonb_path") || name == "@?" || name == "@@") && len(args) > 1 {
		args[1] = strings.Replace(args[1], "::text", "::jsonpath", 1)
	}
	if !slices.Contains([]string{"jsonb_array_elements", "jsonb_array_elements_text", "jsonb_each", "jsonb_each_text", "jsonb_object_keys", "jsonb_path_query"}, name) {
		return ""
	}
	return "CASE WHEN ROW(" + strings.Join(args, ", ") + ") IS NOT NULL THEN ARRAY(SELECT " + name + "(" + strings.Join(args, ", ") + ")) END"
}

// pathWriter makes up paths.
type pathWriter struct{ *rand.Rand }

func (w pathWriter) pick(choices string) string {
	all := strings.Split(choices, ";")
	return all[w.IntN(len(all))]
}

func (w pathWriter) expression(depth int, start string) string {
	switch n := w.IntN(10); {
	case depth > 0 && n == 0:
		return "(" + w.expression(depth-1, start) + w.pick(" + ; - ; * ; / ; % ") + w.expression(depth-1, start) + ")"
	case depth > 0 && n == 1:
		return w.pick("-;+") + w.expression(depth-1, start)
	case n < 4:
		return w.pick(`1;0;2.50;1e1;"a";"\u0061\x62\n";null;true;false;$x`)
	}
	path := w.pick(start)
	for range w.IntN(4) {
		if depth > 0 && w.IntN(4) == 0 {
			path += " ? (" + w.predicate(depth-1, "@;@;$") + ")"
		} else {
			path += w.pick(`.a;.a;.b;."cc";.*;.*;[*];[*];[0];[last];[1 to last - 1];[0, 9];[$.b];[2 to 1];.**;.**{1};.**{2 to last};.**{last};` +
				`.type();.size();.abs();.floor();.ceiling();.double();.keyvalue().value;.keyvalue().key`)
		}
	}
	return path
}

func (w pathWriter) predicate(depth int, start string) string {
	switch n := w.IntN(10); {
	case depth > 0 && n < 2:
		return w.predicate(depth-1, start) + w.pick(" && ; || ") + w.predicate(depth-1, start)
	case depth > 0 && n == 2:
		return "!(" + w.predicate(depth-1, start) + ")"
	case depth > 0 && n == 3:
		return "(" + w.predicate(depth-1, start) + ") is unknown"
	case n == 4:
		return "exists (" + w.expression(depth, start) + ")"
	case n == 5:
		return w.expression(depth, start) + w.pick(` starts with "a"; like_regex "^A" flag "i"; like_regex "." flag "q"; like_regex "\\d"`)
	}
	return w.expression(depth, start) + w.pick(" == ; != ; < ; <= ; > ; >= ; <> ") + w.expression(depth, start)
}

func TestRandomPathsAgreeWithPostgres(t *testing.T) {
	w := pathWriter{rand.New(rand.NewPCG(5, 6))}
	var tr trial
	for i := range 6000 {
		path := w.pick("strict ;lax ;") + [...]func(int, string) string{w.expression, w.predicate}[i%2](2, "$")
		if at := w.IntN(len(path)); i%7 == 0 {
			path = path[:at] + path[at+1:]
		}
		value := w.pick(`{"a": [1, {"a": "ab", "b": null}, "1.5", [-2.5]], "b": 1, "cc": {"a": true}};[1, 2.5, [3, {"a": 0}]];{"a": 2, "b": -1.5};"a"`)
		name, silent := w.pick("jsonb_path_query_array;jsonb_path_query_array;jsonb_path_exists;jsonb_path_match"), w.pick("t;f")
		args := []*Expr{literal(types.JSONB, value), literal(types.Text, path), literal(types.JSONB, `{"x": [1, "a"]}`), literal(types.Bool, silent)}
		tr.add(name+"('"+value+"', '"+path+`', '{"x": [1, "a"]}', '`+silent+"')", outcome(Call(name, args...)))
	}
	// Where only existence is asked for, it lets a sign skip what is not a number.
	signed := regexp.MustCompile(`(exists ?\(|exists\('[^']*', '(lax )?)[-+]`)
	tr.compare(t, func(sql, _, _ string) bool { return signed.MatchString(sql) && !strings.Contains(sql, "strict") })
}
