package binder_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/sqlerr"
)

// Statements spliced from the transcripts' must give a sound plan, or an error
// that has a SQLSTATE and a place within the text.
func TestSplicedStatementsBindOrFailCleanly(t *testing.T) {
	token := regexp.MustCompile(`'[^']*'|"[^"]*"|[\w$]+|[:<>=]+|\S`)
	comment := regexp.MustCompile(`(?m)^-- .*`)
	files, _ := filepath.Glob(filepath.Join(plans, "*.txt"))
	var corpus [][]string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for c := range strings.SplitSeq(string(text), "\n\n") {
			sql, _, _ := strings.Cut(c, "\n----\n")
			corpus = append(corpus, token.FindAllString(comment.ReplaceAllString(sql, ""), -1))
		}
	}
	d := newDatabase(t, schema(t))
	relations := d.Catalog
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		a, b := corpus[random.IntN(len(corpus))], corpus[random.IntN(len(corpus))]
		i, j := random.IntN(len(a)+1), random.IntN(len(b))
		spliced := slices.Concat(a[:i], b[j:min(j+random.IntN(6), len(b))], a[min(i+random.IntN(4), len(a)):])
		sql := strings.Join(spliced, " ")
		d.Catalog = relations
		if _, err := d.run(sql); err != nil {
			if e := sqlerr.From(err); e.Code == sqlerr.InternalError || e.Offset > len(sql)+1 {
				t.Fatalf("%s: %s at %d: %v", sql, e.Code, e.Offset, e)
			}
		}
	}
}
