package binder_test

import (
	"encoding/json"
	"testing"

	"github.com/weirdb/weir/sql/binder"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// database keeps a catalog as the engine would, and checks every plan that it binds.
type database struct {
	t testing.TB
	binder.Context
	lastID  uint32
	notices []sqlerr.Notice
}

func newDatabase(t testing.TB, setup string) *database {
	d := &database{t: t}
	d.Context = binder.Context{
		Catalog: catalog.New(), Now: 1_700_000_000_123_456, Version: "weir", Temporary: "pg_temp_1",
		Notice: func(n sqlerr.Notice) { d.notices = append(d.notices, n) },
		System: func(name catalog.Name) *catalog.Relation {
			if name.String() != "weir.views" {
				return nil
			}
			columns := []catalog.Column{{Name: "name", Type: types.Text}, {Name: "error_count", Type: types.Int64}}
			return &catalog.Relation{Schema: catalog.System, Name: name.Relation, Kind: catalog.SystemView, Columns: columns}
		},
	}
	d.must(setup)
	return d
}

// run binds the statements of sql, applies those that create, and returns the last.
func (d *database) run(sql string) (bound stmt.Statement, err error) {
	d.t.Helper()
	statements, err := parser.Parse(sql)
	if err != nil {
		return nil, err
	}
	for _, s := range statements {
		if bound, err = binder.Bind(s, d.Context); err != nil {
			return nil, err
		}
		create, creates := bound.(*stmt.Create)
		if creates {
			create.Relation.Number(func() uint32 { d.lastID++; return d.lastID })
		}
		if problems := check(bound, d.Catalog); len(problems) > 0 {
			d.t.Fatalf("%s\nbreaks invariants: %q", s.Text, problems)
		}
		if creates {
			d.Catalog = d.Catalog.With(d.stored(create.Relation))
		}
	}
	return bound, nil
}

func (d *database) must(sql string) stmt.Statement {
	d.t.Helper()
	bound, err := d.run(sql)
	if err != nil {
		d.t.Fatalf("%.500s: %v", sql, err)
	}
	return bound
}

// stored returns r as it would be read back after a restart, which must be the same.
func (d *database) stored(r *catalog.Relation) *catalog.Relation {
	d.t.Helper()
	var loaded catalog.Relation
	before, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(before, &loaded)
	}
	if err != nil {
		d.t.Fatal(err)
	}
	after, _ := json.Marshal(&loaded)
	if string(before) != string(after) {
		d.t.Fatalf("stored as\n%s\nbut read back as\n%s", before, after)
	}
	if problems := check(&stmt.Create{Relation: &loaded}, d.Catalog); len(problems) > 0 {
		d.t.Fatalf("%s\nbreaks invariants once read back: %q", r.SQL, problems)
	}
	return &loaded
}

func (d *database) name(id plan.RelationID) string { return d.Catalog.Relation(id).Name }
