package binder_test

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/catalog"
)

func TestOnlyACurrentIndexIsChosen(t *testing.T) {
	for state, change := range map[string]func(*catalog.Relation){
		"current":     func(*catalog.Relation) {},
		"being built": func(r *catalog.Relation) { r.Creating = true },
		"suspended":   func(r *catalog.Relation) { r.Suspended = "it failed" },
	} {
		d := newDatabase(t, schema(t)+"CREATE INDEX x ON orders (customer)")
		index := d.Catalog.Named(catalog.Name{Schema: catalog.Public, Relation: "x"}).Clone()
		change(index)
		d.Catalog = d.Catalog.With(index)
		plan := strings.Join(d.transcribe("SELECT * FROM orders WHERE customer = 1"), "\n")
		if strings.Contains(plan, "using x") != (state == "current") {
			t.Errorf("with an index that is %s:\n%s", state, plan)
		}
	}
}
