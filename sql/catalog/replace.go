package catalog

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Clone returns a copy of r that shares nothing with it.
func (r *Relation) Clone() *Relation {
	clone := &Relation{}
	stored, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(stored, clone)
	}
	if err != nil {
		panic("catalog: a relation does not survive being stored: " + err.Error())
	}
	return clone
}

// Successor returns the relation that is being built to replace r, or nil.
func (c *Catalog) Successor(r *Relation) *Relation {
	for _, other := range c.byID {
		if other.Replaces == r.ID {
			return other
		}
	}
	return nil
}

// Jobs returns the relations and the successors that are still catching up.
func (c *Catalog) Jobs() []*Relation {
	return slices.DeleteFunc(c.All(), func(r *Relation) bool { return !r.Creating || r.Suspended != "" })
}

// Readers returns the relations whose own plans read r.
func (c *Catalog) Readers(r *Relation) []*Relation {
	return slices.DeleteFunc(c.All(), func(other *Relation) bool { return !slices.Contains(other.Reads(), r.ID) })
}

// MustOnlyGrow reports whether any plan relies on r's being append-only.
func (c *Catalog) MustOnlyGrow(r *Relation) (relied bool) {
	for _, reader := range c.Readers(r) {
		reader.Plan.Walk(func(n *plan.Node) {
			scan, ok := n.Op.(*plan.Scan)
			relied = relied || ok && scan.Relation == r.ID && n.AppendOnly
		})
	}
	return relied
}

// Interchangeable reports whether a statement that was bound to one version of a
// relation can run on another.
func (r *Relation) Interchangeable(other *Relation) bool {
	same := func(a, b Column) bool {
		return a.ID == b.ID && a.Name == b.Name && a.Type == b.Type && a.Hidden == b.Hidden
	}
	return r.FullName() == other.FullName() && reflect.DeepEqual(r.Query, other.Query) && r.AppendOnly == other.AppendOnly && slices.EqualFunc(r.Columns, other.Columns, same) &&
		slices.Equal(r.Key, other.Key) && slices.Equal(r.Distribution, other.Distribution) && slices.Equal(r.Sealed, other.Sealed)
}

func errReplace(old *Relation, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot replace %s: "+format, append([]any{old}, args...)...)
}

func (c *Catalog) checkAcyclic(old, successor *Relation) error {
	needs := successor.Needs()
	for _, below := range append(c.Dependants(old), old) {
		if slices.Contains(needs, below.ID) {
			return errReplace(old, "the new query reads %q, and so would depend on itself", below.FullName())
		}
	}
	return c.CheckCycle(successor)
}

// checkExtends passes a successor that starts with the columns of old.
func checkExtends(old, successor *Relation) *sqlerr.Error {
	now := successor.Visible()
	for i, was := range old.Visible() {
		if i >= len(now) || now[i].Name != was.Name || now[i].Type != was.Type {
			return errReplace(old, "column %d must remain %q of type %s, and new columns must follow the old", i+1, was.Name, was.Type)
		}
	}
	return nil
}

// succeed gives r the rights and the comment of old, and the comments of the columns that they share.
func (r *Relation) succeed(old *Relation) {
	r.Rights, r.Comment, r.Parallelism, r.Columns = old.Rights, old.Comment, old.Parallelism, slices.Clone(r.Columns)
	for _, was := range old.Columns {
		if i := slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == was.Name }); i >= 0 {
			r.Columns[i].Comment = was.Comment
		}
	}
}

// Fit checks that a successor can take the place of the relation that it replaces.
// If that has readers, it returns where each of its columns is in the successor.
func (c *Catalog) Fit(successor *Relation) (columns []int, err error) {
	old := c.Relation(successor.Replaces)
	if err := c.checkAcyclic(old, successor); err != nil {
		return nil, err
	}
	users := c.Users(old)
	if len(users) == 0 {
		return nil, nil
	}
	read := func(e *sqlerr.Error) error {
		return e.WithDetail("It is read by %s.", users[0]).
			WithHint("Create the new view and its dependants under other names, and then use ALTER ... SWAP WITH.")
	}
	if err := checkExtends(old, successor); err != nil {
		return nil, read(err)
	}
	if len(c.Readers(old)) == 0 {
		return nil, nil
	}
	columns = make([]int, len(old.Columns))
	copy(columns, plan.Range(len(old.Visible())))
	if !mapKey(old, successor, columns) {
		return nil, read(errReplace(old, "the new query identifies its rows by other columns, so the keys that its dependants have stored would change"))
	}
	if c.MustOnlyGrow(old) && !successor.AppendOnly {
		return nil, read(errReplace(old, "its dependants rely on its being append-only, and the new query takes rows back"))
	}
	moved := make([]Column, len(columns))
	for i, at := range columns {
		moved[i] = successor.Columns[at]
	}
	if why := c.brokenPromise(old, moved); why != "" {
		return nil, read(errReplace(old, "%s", why))
	}
	return columns, nil
}

// mapKey places old's hidden columns, all of which are in its key, and reports
// whether both relations store a row under the same key and vnode.
func mapKey(old, successor *Relation, columns []int) bool {
	if len(old.Key) != len(successor.Key) {
		return false
	}
	kept := len(old.Visible())
	for k, i := range old.Key {
		if i >= kept && successor.Key[k] >= kept {
			columns[i] = successor.Key[k]
		}
		if columns[i] != successor.Key[k] || old.Columns[i].Type != successor.Columns[successor.Key[k]].Type || i >= kept && successor.Key[k] < kept {
			return false
		}
	}
	return slices.EqualFunc(old.Distribution, successor.Distribution, func(i, j int) bool { return columns[i] == j })
}

// Promote returns the catalog in which a successor has the id, the name and the
// readers of the relation that it replaces. Columns is what Fit returned.
func (c *Catalog) Promote(successor *Relation, columns []int) *Catalog {
	old := c.Relation(successor.Replaces)
	promoted := *successor
	promoted.ID, promoted.Name, promoted.Replaces, promoted.Creating = old.ID, old.Name, 0, false
	promoted.succeed(old)
	after := c.Without(successor).With(&promoted)
	for _, reader := range c.Readers(old) {
		reader = reader.rescanning(old.ID, columns)
		reader.Outrun = reader.Suspended != ""
		after = after.With(reader)
	}
	return after
}
