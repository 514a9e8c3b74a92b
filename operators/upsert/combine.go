package upsert

import (
	"fmt"
	"slices"

	"github.com/weirdb/weir/operators"
	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
)

// combiner makes one row of a stored row and a written one. It goes a row at a
// time, since the result may be the stored row of the very next request.
type combiner struct {
	fail    func(batch.Op, error) error
	columns []combinedColumn
	// hasSets says that even a key's first row needs combining, with one of NULLs.
	hasSets bool
	row     *batch.Batch
}

type combinedColumn struct {
	name string
	// keeps is set if a written NULL leaves the stored value.
	keeps bool
	// isSet makes a stored NULL merge as the empty array, which puts a first write in order.
	isSet    bool
	isChange bool
	// At most one of these is set.
	merge     merge
	generated *operators.Expression
}

func newCombiner(env operators.Env, r *catalog.Relation) (*combiner, error) {
	c := &combiner{fail: env.Fail, row: batch.New(r.Types())}
	for i, declared := range r.Columns {
		// A version is taken whole: parts of two could exceed both.
		partial := r.Upsert.OnConflict == catalog.UpdateIfNotNull && !slices.Contains(r.Upsert.Version, i)
		column := combinedColumn{name: declared.Name, keeps: partial || declared.Merge != "", isSet: declared.Merge == catalog.Union}
		column.isChange = declared.Origin == catalog.FromChange
		c.hasSets = c.hasSets || column.isSet
		var err error
		switch {
		case declared.Merge != "":
			column.merge, err = newMerge(declared)
		case declared.Generated != nil:
			column.generated, err = env.Compile(declared.Generated)
		}
		if err != nil {
			return nil, err
		}
		c.columns = append(c.columns, column)
	}
	return c, nil
}

// combine returns a batch of one row, lent until the next call. Old has one too.
func (c *combiner) combine(old, b *batch.Batch, row int, change catalog.Change) (*batch.Batch, error) {
	c.row.Reset()
	c.row.Ops = append(c.row.Ops, batch.Insert)
	for i := range c.columns {
		column, to, stored, written := &c.columns[i], c.row.Columns[i], old.Columns[i], b.Columns[i]
		switch {
		case column.isChange && change != nil:
			to.AppendRaw(change.Place())
		case (column.keeps || change.Lacks(i)) && written.IsNull(row):
			to.AppendRow(stored, 0)
		case column.merge == nil || stored.IsNull(0) && !column.isSet:
			to.AppendRow(written, row)
		default:
			merged, err := column.merge(to.Buffer(), stored.Raw(0), written.Raw(row))
			if err == nil {
				to.Finish(merged)
				continue
			}
			// NULL, which a failed expression gives, would lose all the writes before.
			to.AppendRow(stored, 0)
			if err := c.fail(batch.Insert, fmt.Errorf("merging column %q: %w", column.name, err)); err != nil {
				return nil, err
			}
		}
	}
	return c.row, c.generate()
}

// generate computes the generated columns again, from the combined row.
func (c *combiner) generate() error {
	for i := range c.columns {
		if e := c.columns[i].generated; e != nil {
			value, err := e.Eval(c.row)
			if err != nil {
				return err
			}
			c.row.Columns[i].Reset()
			c.row.Columns[i].AppendRow(value, 0)
		}
	}
	return nil
}
