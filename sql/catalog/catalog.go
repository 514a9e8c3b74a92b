// Package catalog lists the relations of a database, as immutable plain data.
// It is not part of weir's public API.
package catalog

import (
	"maps"
	"slices"
	"sync"

	"github.com/weirdb/weir/sql/plan"
)

// Catalog is one version of the set of relations. A change returns a new
// version, so a statement can hold the one that it was bound against.
type Catalog struct {
	byID      map[plan.RelationID]*Relation
	byName    map[Name]*Relation
	schemas   []Schema
	functions map[string]*Function
	access    *Access
	ordered   func() []*Relation
}

// New returns a catalog of the given relations.
func New(relations ...*Relation) *Catalog {
	c := &Catalog{byID: map[plan.RelationID]*Relation{}, byName: map[Name]*Relation{}, schemas: []Schema{{Name: Public}}, access: initialAccess}
	c.ordered = sync.OnceValue(c.order)
	for _, r := range relations {
		if c.byID[r.ID] = r; r.Replaces == 0 {
			c.byName[r.FullName()] = r
		}
	}
	return c
}

// of returns a catalog of the given relations, with c's schemas, functions and roles.
func (c *Catalog) of(relations []*Relation) *Catalog {
	changed := New(relations...)
	changed.schemas, changed.functions, changed.access = c.schemas, c.functions, c.access
	return changed
}

// Named returns the relation with that name, or nil.
func (c *Catalog) Named(name Name) *Relation { return c.byName[name] }

// Relation returns the relation with that id, or nil.
func (c *Catalog) Relation(id plan.RelationID) *Relation { return c.byID[id] }

// NameOf returns the name of the relation with that id, as a plan shows it.
func (c *Catalog) NameOf(id plan.RelationID) string { return c.byID[id].FullName().String() }

// All returns the relations by ascending id, except that each follows those that it
// needs, which after a replacement may be younger.
func (c *Catalog) All() []*Relation { return slices.Clone(c.ordered()) }

func (c *Catalog) order() (all []*Relation) {
	placed := map[plan.RelationID]bool{}
	var place func(plan.RelationID)
	place = func(id plan.RelationID) {
		if r := c.byID[id]; r != nil && !placed[id] {
			placed[id] = true
			for _, input := range r.Needs() {
				place(input)
			}
			all = append(all, r)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.byID)) {
		place(id)
	}
	return all
}

// With returns the catalog with r added, or put in place of the relation that has its id.
func (c *Catalog) With(r *Relation) *Catalog {
	return c.of(append(slices.Collect(maps.Values(c.Without(r).byID)), r))
}

// Without returns the catalog less the given relations.
func (c *Catalog) Without(dropped ...*Relation) *Catalog {
	kept := maps.Clone(c.byID)
	for _, r := range dropped {
		delete(kept, r.ID)
	}
	return c.of(slices.Collect(maps.Values(kept)))
}

// Dependants returns the other relations that need any of roots, directly or not.
func (c *Catalog) Dependants(roots ...*Relation) []*Relation {
	reached := map[plan.RelationID]bool{}
	for _, r := range roots {
		reached[r.ID] = true
	}
	var found []*Relation
	for _, r := range c.All() {
		if !reached[r.ID] && slices.ContainsFunc(r.Needs(), func(id plan.RelationID) bool { return reached[id] }) {
			reached[r.ID] = true
			found = append(found, r)
		}
	}
	return found
}
