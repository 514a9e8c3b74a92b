package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// A table or a source is altered by editing its CREATE statement and binding that
// anew. Inherit makes the result the same relation, and Reshape puts it under its
// readers. No stored row is rewritten: rows go by column id, and no id is used twice.

// Position returns where the column with an id is, or -1.
func (r *Relation) Position(id uint32) int {
	return slices.IndexFunc(r.Columns, func(c Column) bool { return c.ID == id })
}

// Inherit gives a new definition the identity and the state of old. Renamed has the
// old names of columns by their new ones. Only if retimed may the watermark differ.
func (r *Relation) Inherit(old *Relation, renamed map[string]string, retimed bool) error {
	r.NextColumn, r.Rights, r.Parallelism = old.NextColumn, old.Rights, old.Parallelism
	for _, c := range old.Columns {
		r.NextColumn = max(r.NextColumn, c.ID+1)
	}
	for i := range r.Columns {
		c := &r.Columns[i]
		from := slices.IndexFunc(old.Columns, func(was Column) bool {
			return was.Hidden == c.Hidden && (c.Hidden && was.Type == c.Type || !c.Hidden && was.Name == cmp.Or(renamed[c.Name], c.Name))
		})
		if from < 0 {
			c.ID, r.NextColumn = r.NextColumn, r.NextColumn+1
		} else if err := r.inheritColumn(c, old, from); err != nil {
			return err
		}
	}
	if r.NextColumn > WrittenID {
		return sqlerr.New(sqlerr.TooManyColumns, "%s can have at most %d columns in its life, counting those that were dropped", old, WrittenID)
	}
	if !slices.EqualFunc(old.Key, r.Key, func(i, j int) bool { return old.Columns[i].ID == r.Columns[j].ID }) || len(old.Tables()) != len(r.Tables()) {
		return sqlerr.Unsupported("changing the primary key of %s", old)
	}
	if len(r.Checks) > len(old.Checks) {
		return sqlerr.Unsupported("adding a CHECK to %s, whose rows would have to be tested,", old)
	}
	if err := r.checkGenerated(old, retimed); err != nil {
		return err
	}
	ids := []uint32{uint32(old.ID)}
	for _, id := range old.Tables() {
		ids = append(ids, uint32(*id))
	}
	r.Number(func() (id uint32) { id, ids = ids[0], ids[1:]; return id })
	if r.Connector != nil {
		r.Connector.Start, r.Connector.Schemas = old.Connector.Start, old.Connector.Schemas
		r.Connector.Paused, r.Connector.Held, r.Credentials = old.Connector.Paused, old.Connector.Held, old.Credentials
	}
	r.Comment, r.Creating, r.Suspended, r.Outrun = old.Comment, old.Creating, old.Suspended, old.Outrun
	return nil
}

func (r *Relation) inheritColumn(c *Column, old *Relation, i int) error {
	was := old.Columns[i]
	c.ID, c.Comment, c.Missing, c.Retypings = was.ID, was.Comment, was.Missing, was.Retypings
	if !widens(was, *c) {
		return sqlerr.Unsupported("changing column %q from %s to %s", was.Name, was.Type.Format(was.Modifier), c.Type.Format(c.Modifier)).
			WithHint("A type can only be widened: smallint to integer to bigint to numeric, real to double precision, or to a greater length or precision. A struct can gain and lose fields.")
	}
	if c.Default != nil && was.Default != nil && c.Default.SQL == was.Default.SQL && c.Type == was.Type {
		c.Default = was.Default // whose value may be of another time zone
	}
	if c.Type == was.Type {
		return nil
	}
	if slices.Contains(old.Key, i) || slices.Contains(old.Upsert.Version, i) {
		return sqlerr.Unsupported("changing the type of column %q, by which stored rows are compared as part of the %s,", was.Name, old.Role(i))
	}
	if c.Type.IsNested() {
		r.retype(c, was)
		return nil
	}
	if was.Missing == nil {
		return nil
	}
	widened, err := expr.Cast(expr.Const(*was.Missing), c.Type, c.Modifier, expr.Assignment)
	if err != nil {
		return err
	}
	missing, err := expr.Constant(widened)
	c.Missing = &missing
	return err
}

// integerDigits has the most digits that each integer type holds.
var integerDigits = map[types.Type]int{types.Int16: 5, types.Int32: 10, types.Int64: 19}

// widens reports whether every value of one column is, as it is stored, a value of another.
func widens(from, to Column) bool {
	a, b := from.Modifier, to.Modifier
	switch digits := integerDigits[from.Type]; {
	case from.Type == to.Type && to.Type.Leaf() == types.Char: // which is stored with its padding
		return !b.Set || a == b
	case from.Type == to.Type:
		return !b.Set || a.Set && a.Scale == b.Scale && a.Size <= b.Size
	case from.Type.IsNested():
		ok, _ := types.Reshapes(from.Type, to.Type)
		return ok
	case digits > 0 && to.Type == types.Numeric:
		return !b.Set || b.Scale == 0 && b.Size >= digits
	case digits > 0:
		return integerDigits[to.Type] > digits
	}
	return from.Type == types.Float32 && to.Type == types.Float64
}

// checkGenerated makes sure that stored values, and the watermark, remain what their expressions give.
func (r *Relation) checkGenerated(old *Relation, retimed bool) error {
	moved := func(i int) int { return r.Position(old.Columns[i].ID) }
	for _, c := range r.Columns {
		switch i := old.Position(c.ID); {
		case i < 0 && r.Kind == Table && !c.Writable():
			return sqlerr.Unsupported("adding a generated column to a table, whose rows would have to be rewritten,")
		case i >= 0 && (c.Origin != old.Columns[i].Origin || !expr.Equal(c.Generated, old.Columns[i].Generated.Renumber(moved))):
			return sqlerr.Unsupported("a change to how generated column %q is computed", c.Name).
				WithHint("The columns and functions that it uses, and the time zone, must be as they were when it was created.")
		}
	}
	if r.EventTime != nil && !retimed && !expr.Equal(r.EventTime.Watermark, old.EventTime.Watermark.Renumber(moved)) {
		return sqlerr.Unsupported("a change to how the watermark of %s is computed", old)
	}
	return nil
}

// Reshape returns the catalog in which a table or a source has the columns of its
// heir, and the plans that read it find theirs in the new places.
func (c *Catalog) Reshape(heir *Relation) (*Catalog, error) {
	old := c.Relation(heir.ID)
	places := make([]int, len(old.Columns))
	for i, was := range old.Columns {
		change := ""
		switch places[i] = heir.Position(was.ID); {
		case places[i] < 0:
			change = "drop"
		case heir.Columns[places[i]].Type != was.Type:
			change = "change the type of"
		case heir.Columns[places[i]].Name != was.Name && old.Kind == Source && was.Origin == FromValue:
			change = "rename, and so read another field for," // a table's readers keep the values that it has stored
		default:
			continue
		}
		readers := slices.DeleteFunc(c.ColumnReaders(old, i), func(reader *Relation) bool {
			return places[i] >= 0 && reader.outlives(old, i, heir.Columns[places[i]].Type)
		})
		if len(readers) > 0 {
			return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot %s column %q of %s, because %s reads it", change, was.Name, old, readers[0]).
				WithHint("Drop or replace what reads the column first.")
		}
	}
	if err := c.checkWriters(old, heir); err != nil {
		return nil, err
	}
	after := c.With(heir)
	for _, reader := range c.Readers(old) {
		reader = reader.rescanning(old.ID, places)
		keepTypes(reader.Plan, heir)
		after = after.With(reader)
	}
	return after, nil
}

// ColumnReaders returns the relations that read column i of r.
func (c *Catalog) ColumnReaders(r *Relation, i int) []*Relation {
	return slices.DeleteFunc(c.Users(r), func(user *Relation) bool {
		reads := user.Mentions(r, i)
		user.eachScan(r.ID, func(columns []int) { reads = reads || slices.Contains(columns, i) })
		return !reads
	})
}

// eachScan visits the columns that each of r's scans takes from an input.
func (r *Relation) eachScan(input plan.RelationID, visit func(columns []int)) {
	if r.Plan == nil {
		return
	}
	r.Plan.Walk(func(n *plan.Node) {
		if scan, ok := n.Op.(*plan.Scan); ok && scan.Relation == input {
			visit(scan.Columns)
		} else if scan, ok := n.Op.(*plan.SourceScan); ok && scan.Relation == input {
			visit(scan.Columns)
		}
	})
}

// rescanning returns a copy of r for an input whose columns have moved to these places.
func (r *Relation) rescanning(input plan.RelationID, places []int) *Relation {
	r = r.Clone()
	r.eachScan(input, func(columns []int) {
		for i, c := range columns {
			columns[i] = places[c]
		}
	})
	return r
}

// CheckDrop refuses to drop column i if r itself needs it.
func (r *Relation) CheckDrop(i int) error {
	why := ""
	if reader := slices.IndexFunc(r.Columns, func(c Column) bool { return slices.Contains(c.Generated.Columns(), i) }); reader >= 0 {
		why = fmt.Sprintf("generated column %q reads it", r.Columns[reader].Name)
	} else if t := r.EventTime; t != nil && (t.Column == i || slices.Contains(t.Watermark.Columns(), i)) {
		why = "the watermark reads it"
	} else if role := r.Role(i); role != "" {
		why = "it has a role: " + role
	} else if len(r.Visible()) == 1 {
		why = "it is the only one"
	} else {
		return nil
	}
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop column %q of %s, because %s", r.Columns[i].Name, r, why)
}

// RewriteIndexes returns the catalog in which the indexes on r have other SQL.
func (c *Catalog) RewriteIndexes(r *Relation, rewrite func(sql string) (string, error)) (_ *Catalog, err error) {
	for _, reader := range c.Readers(r) {
		if reader.Kind != Index {
			continue
		}
		index := *reader
		if index.SQL, err = rewrite(index.SQL); err != nil {
			return nil, err
		}
		c = c.With(&index)
	}
	return c, nil
}
