package binder_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// notSQL matches the results, comments and directives of a transcript in testdata/sql.
var notSQL = regexp.MustCompile(`(?m)^----\n(.+\n)*|^(--|restarts?|clock|portable)( .*)?\n|^\n`)

// FuzzStatements has a statement parsed, bound and planned. Nothing is run. The seeds are the
// statements of the transcripts, each with the number of a catalog that has what those before it created.
func FuzzStatements(f *testing.F) {
	load := datetime.LoadRules
	f.Cleanup(func() { datetime.LoadRules = load })
	datetime.LoadRules = func(string) (*time.Location, error) { return nil, errors.ErrUnsupported }

	fixed := newDatabase(f, schema(f))
	fixed.Notice = nil
	fixed.Seal = func(value string) ([]byte, error) { return []byte(value), nil }
	states := []database{*fixed}
	f.Add(uint(0), "SELECT name, sum(amount) FROM customers c JOIN orders o ON customer = c.id WHERE o.id > $1 GROUP BY 1 LIMIT $2")
	f.Add(uint(0), "CREATE MATERIALIZED VIEW v AS SELECT url, count(*) FROM clicks JOIN spend USING (customer) GROUP BY url")
	f.Add(uint(0), `SELECT E'\xff'`)

	paths, _ := filepath.Glob("../../testdata/sql/*.sql")
	if len(paths) == 0 {
		f.Fatal("no transcripts in testdata/sql")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		d, state := *fixed, 0
		for sql := range strings.SplitAfterSeq(notSQL.ReplaceAllString(string(text), ""), ";\n") {
			f.Add(uint(state), sql)
			if strings.HasPrefix(sql, "CREATE") && d.front(sql) == nil {
				states, state = append(states, d), len(states)
			}
		}
	}
	f.Fuzz(func(t *testing.T, state uint, sql string) {
		// A constant may take any time to compute. That ends in a cancellation.
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		d := states[state%uint(len(states))]
		d.t, d.Setting.Statement = t, ctx
		if err := d.front(sql); err != nil {
			checkError(t, sql, err)
		}
	})
}

// front takes each statement as a client's is taken: it is bound, and described too if it may have parameters.
func (d *database) front(sql string) error {
	statements, err := parser.Parse(sql)
	if err != nil {
		return err
	}
	for _, s := range statements {
		ctx := d.Context
		if strings.Contains(s.Text, "$") {
			params, _, err := binder.Describe(s, ctx, nil)
			if err != nil {
				return err
			}
			for _, t := range params {
				ctx.Params = append(ctx.Params, types.Null(t))
			}
		}
		bound, err := binder.Bind(s, ctx)
		if err != nil {
			return err
		}
		switch b := bound.(type) {
		case nil:
			d.t.Fatalf("%q gives neither a statement nor an error", s.Text)
		case *stmt.Query, *stmt.Write:
			if stmt.Plan(b) == nil {
				d.t.Fatalf("%q has no plan", s.Text)
			}
		case *stmt.Create:
			d.add(b)
		case *stmt.CreateFilled:
			d.add(&b.Create)
		case *stmt.CreateFunction:
			functions := map[string]*catalog.Function{b.Function.Signature(): b.Function}
			maps.Copy(functions, d.Catalog.Functions())
			d.Catalog = d.Catalog.WithFunctions(functions)
		}
	}
	return nil
}

func (d *database) add(c *stmt.Create) {
	if c.Replaces == nil && d.Catalog.Named(c.Relation.FullName()) == nil {
		c.Relation.Number(func() uint32 { d.lastID++; return d.lastID })
		d.Catalog = d.Catalog.With(c.Relation)
	}
}

// checkError allows a position just past the text, which is where a statement is cut short.
func checkError(t *testing.T, sql string, err error) {
	e, ok := errors.AsType[*sqlerr.Error](err)
	if sqlerr.From(err).Code == sqlerr.QueryCanceled || ok && e.Code == sqlerr.ProgramLimitExceeded && len(sql) > parser.MaxTokens {
		return // no place is to blame
	}
	if !ok || e.Code == sqlerr.InternalError || e.Offset < 1 || e.Offset > len(sql)+1 {
		t.Errorf("%q gives %#v", sql, err)
	}
}
