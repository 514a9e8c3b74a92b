package aggregates

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/expr/fn"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the table in docs/aggregates.md")

const manualPath = "../../docs/aggregates.md"

var (
	manualTable = regexp.MustCompile(`\| Name \| Arguments.*\n(\|.*\n)+`)
	stateNames  = map[State]string{
		Count: "Fixed", Sum: "Fixed", Moments: "Fixed", Bits: "Fixed", Extreme: "Best", Leader: "Best", List: "List", Rank: "Ranked", Frequency: "Counts",
	}
)

func TestManualIsCurrent(t *testing.T) {
	var rows strings.Builder
	rows.WriteString("| Name | Arguments and result | Gives | State |\n|---|---|---|---|\n")
	var names []string
	for i, f := range table {
		names = append(names, "`"+f.Name+"`")
		if i+1 == len(table) || cells(table[i+1]) != cells(f) {
			fmt.Fprintf(&rows, "| %s | %s |\n", strings.Join(names, ", "), cells(f))
			names = nil
		}
	}
	page, err := os.ReadFile(manualPath)
	if *rewrite && err == nil {
		page = manualTable.ReplaceAllLiteral(page, []byte(rows.String()))
		err = os.WriteFile(manualPath, page, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if string(manualTable.Find(page)) != rows.String() {
		t.Error("docs/aggregates.md is out of date: run this test with -rewrite")
	}
}

func cells(f *Function) string {
	var signatures []string
	for _, overload := range f.Overloads {
		params := make([]string, len(overload.Params))
		for i, t := range overload.Params {
			if params[i] = t.String(); t == fn.Any && i == 0 && overload.Result.Leaf() == first {
				params[i] = "T"
			} else if t == fn.Any {
				params[i] = "any"
			}
		}
		signatures = append(signatures, f.Signature(params)+" → "+overload.Result.String())
	}
	doc, state := f.Doc, stateNames[f.State]
	if f.KeepsNulls {
		doc += ". Keeps NULLs"
	}
	if f.Distinct {
		state = stateNames[Frequency]
	}
	return strings.Join([]string{strings.Join(signatures, "<br>"), doc, state}, " | ")
}
