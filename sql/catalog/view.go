package catalog

import (
	"slices"

	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Query is the definition of a plain view, which is bound again wherever the view is
// used. With the view's Inputs it holds all that its names found when it was created,
// so that nothing which is created, renamed or added later changes its meaning.
type Query struct {
	// Text is the CREATE statement as it was given. Unlike the view's SQL it follows no rename.
	Text string
	// Functions holds the SQL functions that it calls, and SearchPath finds them there.
	Functions  []*Function `json:",omitempty"`
	SearchPath []string
}

// Input is a relation as the query of a view or a sink found it.
type Input struct {
	// Written is the name in the query, which may lack a Schema, and Found the one that the relation had.
	Written, Found Name
	// Relation is 0 for a system view.
	Relation plan.RelationID
	Columns  []InputColumn
}

// InputColumn is a column that a query could see.
type InputColumn struct {
	ID   uint32
	Name string
	// Read is set if the query names it, or has it in a *.
	Read bool `json:",omitempty"`
}

// NewInput returns r as it is now, with no column read.
func NewInput(written Name, r *Relation) Input {
	in := Input{Written: written, Found: r.FullName(), Relation: r.ID}
	for _, c := range r.Visible() {
		in.Columns = append(in.Columns, InputColumn{ID: c.ID, Name: c.Name})
	}
	return in
}

// Input returns what a name in r's query stands for, or nil.
func (r *Relation) Input(written Name) *Input {
	if i := slices.IndexFunc(r.Inputs, func(in Input) bool { return in.Written == written }); i >= 0 {
		return &r.Inputs[i]
	}
	return nil
}

// Mentions reports whether r's query names column i of an input, or has it in a *.
func (r *Relation) Mentions(input *Relation, i int) bool {
	return slices.ContainsFunc(r.Inputs, func(in Input) bool {
		return in.Relation == input.ID && slices.ContainsFunc(in.Columns, func(c InputColumn) bool { return c.Read && c.ID == input.Columns[i].ID })
	})
}

// Needs returns the relations without which r cannot exist, each once: those that
// its plan reads, those that its query names, the table that it writes, and its secrets.
func (r *Relation) Needs() []plan.RelationID {
	ids := r.Reads()
	if r.Into != nil {
		ids = append(ids, r.Into.Table)
	}
	for _, in := range r.Inputs {
		if in.Relation != 0 && !slices.Contains(ids, in.Relation) {
			ids = append(ids, in.Relation)
		}
	}
	for _, c := range r.Credentials {
		if c.Secret != 0 && !slices.Contains(ids, c.Secret) {
			ids = append(ids, c.Secret)
		}
	}
	return ids
}

// Users returns the relations that need r directly.
func (c *Catalog) Users(r *Relation) []*Relation {
	return slices.DeleteFunc(c.All(), func(other *Relation) bool { return !slices.Contains(other.Needs(), r.ID) })
}

// Redefine returns the catalog in which a plain view has the definition of another,
// which is not in it yet. The plain views over it follow.
func (c *Catalog) Redefine(old, view *Relation) (*Catalog, error) {
	if err := c.checkAcyclic(old, view); err != nil {
		return nil, err
	}
	if err := checkExtends(old, view); err != nil {
		return nil, err
	}
	for _, d := range c.Dependants(old) {
		if d.Kind != View {
			return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot replace %s, because %s was computed with its query", old, d).
				WithHint("Create the new view under another name, and have CREATE OR REPLACE MATERIALIZED VIEW use it.")
		}
	}
	redefined := *view
	redefined.ID, redefined.Rows, redefined.Failures = old.ID, old.Rows, old.Failures
	redefined.succeed(old)
	return c.With(&redefined), nil
}
