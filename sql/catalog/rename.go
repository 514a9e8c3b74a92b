package catalog

import (
	"cmp"
	"slices"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Rewrite returns a CREATE statement for the name own, in which the relations that
// it reads have their new names.
type Rewrite func(sql string, own Name, names map[Name]Name) (string, error)

// Rename returns the catalog in which some relations have new names, all at once.
// Indexes follow their relation to its schema. The SQL of all these, and of the
// relations that read them, is brought up to date.
func (c *Catalog) Rename(to map[plan.RelationID]Name, rewrite Rewrite) (*Catalog, error) {
	all, names := c.All(), map[Name]Name{}
	for _, r := range all {
		if name, ok := to[r.ID]; ok {
			names[r.FullName()] = name
		} else if r.Kind == Index && r.Replaces == 0 && cmp.Or(to[r.Indexed()].Schema, r.Schema) != r.Schema {
			names[r.FullName()] = Name{to[r.Indexed()].Schema, r.Name}
		}
	}
	for from, name := range names {
		if err := c.CheckSchema(name.Schema); err != nil {
			return nil, err
		}
		if other := c.Named(name); other != nil && (names[name] == Name{} || from == name) {
			return nil, other.ErrExists()
		}
	}
	renamed := func(id plan.RelationID) bool { return names[c.Relation(id).FullName()] != Name{} }
	for i, r := range all {
		if !renamed(r.ID) && !slices.ContainsFunc(r.Needs(), renamed) {
			continue
		}
		changed, own := *r, cmp.Or(names[r.FullName()], r.FullName())
		changed.Schema, changed.Name = own.Schema, own.Relation
		var err error
		if changed.SQL, err = rewrite(r.SQL, own, names); err != nil {
			return nil, err
		}
		all[i] = &changed
	}
	return c.of(all), nil
}

// ErrExists refuses to give r's name to another relation.
func (r *Relation) ErrExists() error {
	return sqlerr.New(sqlerr.DuplicateTable, "%s already exists", r)
}
