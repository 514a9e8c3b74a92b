package clauses

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// The options of a table itself. All others in WITH are its connector's.
const (
	optionDeleted = parser.OptionDeleted
	OptionTTL     = "key.ttl"
	mergePrefix   = parser.MergePrefix
)

// maxTTLYears keeps a time to live far from overflowing a timestamp.
const maxTTLYears = 1000

// mergeable says which types each merge takes.
var mergeable = map[catalog.Merge]struct {
	takes func(types.Type) bool
	text  string
}{
	catalog.Increment: {summable, "a number or an interval"},
	catalog.Append:    {func(t types.Type) bool { return t == types.Text || t == types.Bytea || t.IsArray() }, "text, bytea or an array"},
	catalog.Union:     {types.Type.IsArray, "an array"},
	catalog.Min:       {takes: func(types.Type) bool { return true }},
	catalog.Max:       {takes: func(types.Type) bool { return true }},
}

func summable(t types.Type) bool {
	return slices.Contains([]types.Type{types.Int16, types.Int32, types.Int64, types.Numeric, types.Float32, types.Float64, types.Interval}, t)
}

var tableOptions = func() []string {
	names := []string{optionDeleted, OptionTTL}
	for _, m := range slices.Sorted(maps.Keys(mergeable)) {
		names = append(names, mergePrefix+string(m))
	}
	return names
}()

// Upsert sets what a table, which has its columns and its key, does with the rows that it is given.
func Upsert(r *catalog.Relation, c *parser.Create) error {
	if r.Upsert.Follows = c.Format == catalog.FormatDebezium; c.Format == catalog.FormatUpsert || r.Upsert.Follows {
		if err := checkUpsertFormat(c.FormatPosition, r, c); err != nil {
			return err
		}
	}
	r.AppendOnly, r.Upsert.OnConflict = c.AppendOnly.Given, c.Conflict
	if where := c.OnConflict.Position; c.OnConflict.Given {
		if err := needKey(where, r, "ON CONFLICT"); err != nil {
			return err
		} else if r.AppendOnly && c.Conflict != catalog.Ignore {
			return errAppendOnly("ON CONFLICT with an action other than DO NOTHING").At(where)
		}
	}
	if r.AppendOnly && len(r.Key) > 0 {
		r.Upsert.OnConflict = catalog.Ignore
	}
	for _, name := range c.Version {
		if err := needUpdates(c.WithVersion.Position, r, withVersion); err != nil {
			return err
		}
		if err := defineVersion(name.Position, r, name.Name); err != nil {
			return err
		}
	}
	for _, o := range c.Options {
		if !slices.Contains(tableOptions, o.Name) {
			continue
		}
		if err := defineOption(r, o); err != nil {
			return err
		}
	}
	return nil
}

// checkUpsertFormat makes sure that a record says which row to delete: by its key alone or,
// if it is Debezium's, by the row as it was.
func checkUpsertFormat(where int, r *catalog.Relation, c *parser.Create) error {
	format, keys := "FORMAT "+c.Format, "The primary key must be the column of INCLUDE KEY alone, or columns that are fields of the record's key."
	if r.Upsert.Follows {
		keys = "Declare the primary key that the table has upstream."
	}
	switch {
	case r.Kind == catalog.Source:
		return mistake.InvalidTable("a source cannot have %s", format).
			WithHint("A source keeps no rows to replace or delete. Use CREATE TABLE, with a primary key.").At(where)
	case c.AppendOnly.Given:
		return errAppendOnly(format).At(where)
	case len(r.Key) == 0:
		return mistake.InvalidTable("%s needs a primary key", format).WithHint("%s", keys).At(where)
	}
	for _, i := range r.Key {
		if column := r.Columns[i]; column.Origin != catalog.FromValue && (column.Origin != catalog.FromKey || len(r.Key) > 1 || r.Upsert.Follows) {
			return mistake.InvalidTable(`%s cannot have column "%s" in this primary key`, format, column.Name).WithHint("%s", keys).At(where)
		}
	}
	return nil
}

const withVersion = "WITH VERSION COLUMN"

func defineVersion(where int, r *catalog.Relation, name string) error {
	i, err := freeColumn(where, r, name, withVersion)
	if err != nil {
		return err
	}
	if t := r.Columns[i].Type; t == types.Bool || t == types.JSONB || t.IsMap() {
		return sqlerr.New(sqlerr.DatatypeMismatch, `version column "%s" cannot be of type %s`, name, t).WithHint("Use a number, a time or text.").At(where)
	}
	r.Upsert.Version = append(r.Upsert.Version, i)
	return nil
}

// defineOption reads one of the tableOptions.
func defineOption(r *catalog.Relation, o parser.Option) (err error) {
	where, what := o.Position, `option "`+o.Name+`"`
	if o.Name == OptionTTL {
		if err = needRetractions(where, r, what); err == nil {
			r.Upsert.TTL, err = timeToLive(where, o.Value)
		}
		return err
	}
	if err := needUpdates(where, r, what); err != nil {
		return err
	}
	if o.Name == optionDeleted {
		return defineDeleted(where, r, optionColumn(r, o.Value), what)
	}
	for name := range strings.SplitSeq(o.Value, ",") {
		if err := defineMerge(where, r, optionColumn(r, name), catalog.Merge(strings.TrimPrefix(o.Name, mergePrefix)), what); err != nil {
			return err
		}
	}
	return nil
}

func needKey(where int, r *catalog.Relation, what string) error {
	if len(r.Key) == 0 {
		return mistake.InvalidTable("%s needs a primary key", what).WithHint("Without one, every row is a new row.").At(where)
	}
	return nil
}

// needRetractions refuses a clause unless the row of a key can be taken back.
func needRetractions(where int, r *catalog.Relation, what string) error {
	if err := needKey(where, r, what); err != nil || !r.AppendOnly {
		return err
	}
	return errAppendOnly(what).At(where)
}

func errAppendOnly(what string) *sqlerr.Error {
	return mistake.InvalidTable("an APPEND ONLY table cannot have %s", what).WithHint("Its rows never change or leave.")
}

// needUpdates refuses a clause unless a written row can change a stored one.
func needUpdates(where int, r *catalog.Relation, what string) error {
	if err := needRetractions(where, r, what); err != nil || r.Upsert.OnConflict != catalog.Ignore {
		return err
	}
	return mistake.InvalidTable("a table that ignores conflicts cannot have %s", what).WithHint("It keeps the first row of each key.").At(where)
}

// freeColumn resolves a column that a clause gives a role to. It can have only one.
func freeColumn(where int, r *catalog.Relation, name, what string) (int, error) {
	i, err := Column(where, r, name, what)
	if err != nil {
		return 0, err
	}
	if role := r.Role(i); role != "" {
		return 0, mistake.InvalidTable(`%s cannot name column "%s", which already has a role: %s`, what, name, role).At(where)
	}
	return i, nil
}

func timeToLive(where int, text string) (int64, error) {
	raw, err := types.Interval.ParseText(nil, []byte(text))
	if err != nil {
		return 0, sqlerr.From(err).WithHint(`Option "%s" takes an interval, such as '7 days'.`, OptionTTL).At(where)
	}
	high, micros := types.Load[types.Span](raw).Total()
	if high != 0 || micros == 0 || micros > maxTTLYears*360*datetime.Day {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, `option "%s" must be above zero and at most %d years`, OptionTTL, maxTTLYears).At(where)
	}
	return int64(micros), nil
}

func defineDeleted(where int, r *catalog.Relation, name, what string) error {
	i, err := freeColumn(where, r, name, what)
	if err != nil {
		return err
	}
	if t := r.Columns[i].Type; t != types.Bool {
		return sqlerr.New(sqlerr.DatatypeMismatch, `%s takes a boolean, but column "%s" is of type %s`, what, name, t).At(where)
	}
	r.Upsert.Deleted = &i
	return nil
}

func defineMerge(where int, r *catalog.Relation, name string, m catalog.Merge, what string) error {
	i, err := freeColumn(where, r, name, what)
	if err != nil {
		return err
	}
	c := &r.Columns[i]
	if !c.Writable() {
		return mistake.InvalidTable(`%s cannot name generated column "%s"`, what, name).WithHint("Merge the columns that it is computed from.").At(where)
	}
	if rule := mergeable[m]; !rule.takes(c.Type) {
		return sqlerr.New(sqlerr.DatatypeMismatch, `%s takes %s, but column "%s" is of type %s`, what, rule.text, name, c.Type).At(where)
	}
	c.Merge = m
	return nil
}
