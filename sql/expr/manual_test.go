package expr

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
)

var rewrite = flag.Bool("rewrite", false, "regenerate docs/functions.md")

const manualPath = "../../docs/functions.md"

const manualHead = `# Functions and operators

These follow PostgreSQL 15 in their results, their errors and the choice among overloads, except where a section says otherwise.
A NULL argument gives NULL, except in the tests that begin with ` + "`is`, and in `nullif`, `greatest`, `least`, `concat`, `concat_ws`, `format`, `overlaps`" + ` and some functions of arrays, maps and JSON.
` + "`pg_typeof(x)` names the type of any expression; a `varchar` column is of type `text`." + `

A function that fails on a row fails a query. In a materialized view it gives NULL, and the failure is counted.
A value that would grow beyond the [limits](limits.md#values) is such a failure.

This page is generated from the table of functions: ` + "`go test ./sql/expr -run Manual -rewrite`.\n"

func TestManualIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(manualHead)
	for _, family := range families {
		writeFamily(&page, family)
	}
	writeCasts(&page)
	if *rewrite {
		if err := os.WriteFile(manualPath, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if string(must(os.ReadFile(manualPath))) != page.String() {
		t.Error("docs/functions.md is out of date: run this test with -rewrite")
	}
}

func shortName(t types.Type) string {
	if t == fn.Any {
		return "any"
	}
	return strings.NewReplacer(" without time zone", "", " with time zone", "tz", "<", "&lt;").Replace(t.String())
}

func signature(f *fn.Function) string {
	var params []string
	for _, t := range f.Params {
		params = append(params, shortName(t))
	}
	if f.Variadic {
		params = append(params, "…")
	}
	return "(" + strings.Join(params, ", ") + ") → " + shortName(f.Result)
}

// signatures lists the overloads of a name, or gives the one shape that they
// share if there is one for every type.
func signatures(fs []*fn.Function) string {
	var list []string
	for _, f := range fs {
		list = append(list, signature(f))
	}
	if i := slices.IndexFunc(fs, func(f *fn.Function) bool { return slices.Contains(f.Params, types.RowID) }); i >= 0 {
		return strings.ReplaceAll(list[i], types.RowID.String(), "T") + ", for any type T"
	}
	return strings.Join(list, "<br>")
}

func writeFamily(page *strings.Builder, family fn.Family) {
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n| Name | Arguments and result |\n|---|---|\n", family.Title, family.Notes)
	var names, cells []string
	byName, byCell := map[string][]*fn.Function{}, map[string][]string{}
	for _, f := range family.Functions {
		if f.Kernel == nil && f.As == nil && f.Derive == nil {
			continue
		}
		if byName[f.Name] = append(byName[f.Name], f); len(byName[f.Name]) == 1 {
			names = append(names, f.Name)
		}
	}
	for _, name := range names {
		cell := signatures(byName[name])
		if byCell[cell] = append(byCell[cell], "`"+strings.ReplaceAll(name, "|", `\|`)+"`"); len(byCell[cell]) == 1 {
			cells = append(cells, cell)
		}
	}
	for _, cell := range cells {
		fmt.Fprintf(page, "| %s | %s |\n", strings.Join(byCell[cell], ", "), cell)
	}
}

func writeCasts(page *strings.Builder) {
	page.WriteString("\n## Casts\n\nA cast in one column also applies in the columns to its right. An array casts to one of the same\n" +
		"dimensions as its elements do, to `text` on assignment, and from `text` when written.\n\n" +
		"| From | Implicitly | On assignment | When written |\n|---|---|---|---|\n")
	for _, from := range builtin.UserTypes {
		var targets [Explicit + 1][]string
		for _, to := range builtin.UserTypes {
			if f := builtin.CastBetween(from, to); f != nil {
				targets[f.Context] = append(targets[f.Context], shortName(to))
			}
		}
		for _, cell := range slices.Insert(targets[:], 0, []string{shortName(from)}) {
			fmt.Fprintf(page, "| %s ", strings.Join(cell, ", "))
		}
		page.WriteString("|\n")
	}
}
