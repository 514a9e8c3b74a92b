package binder

import (
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// The options of a table itself. All others in WITH are its connector's.
const (
	optionDeleted = parser.OptionDeleted
	optionTTL     = "key.ttl"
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
	names := []string{optionDeleted, optionTTL}
	for _, m := range slices.Sorted(maps.Keys(mergeable)) {
		names = append(names, mergePrefix+string(m))
	}
	return names
}()

// splitOptions tells a table's own options from those of its connector.
func (b *binder) splitOptions(c *parser.Create) (own, others []parser.Option) {
	given := b.options(c.Options)
	_, connected := given["connector"]
	for _, o := range c.Options {
		switch where := position(o.Position); {
		case slices.Contains(tableOptions, o.Name) && c.Kind == catalog.Source:
			panic(b.fail(where, invalidTable(`a source cannot have option "%s"`, o.Name).WithHint("A source keeps no rows. Use CREATE TABLE.")))
		case slices.Contains(tableOptions, o.Name):
			own = append(own, o)
		case c.Kind == catalog.Source:
			others = append(others, o)
		case !connected && c.Format == "", strings.HasPrefix(o.Name, mergePrefix), sqlerr.Nearest(o.Name, tableOptions) != "":
			err := sqlerr.New(sqlerr.InvalidParameterValue, `a table has no option "%s"`, o.Name).
				WithHint("The options are %s and, with connector = 'kafka', those of the connector.", strings.Join(tableOptions, ", "))
			panic(b.fail(where, suggesting(err, o.Name, append([]string{"connector"}, tableOptions...))))
		default:
			others = append(others, o)
		}
	}
	return own, others
}

func invalidTable(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, format, args...)
}

// defineUpsert sets what a table does with the rows that it is given.
func (b *binder) defineUpsert(r *catalog.Relation, c *parser.Create, options []parser.Option) {
	r.AppendOnly, r.Upsert.OnConflict = c.AppendOnly.Given, c.Conflict
	if c.OnConflict.Given {
		b.needKey(position(c.OnConflict.Position), r, "ON CONFLICT")
		if c.Conflict != catalog.Ignore {
			b.needRetractions(position(c.OnConflict.Position), r, "ON CONFLICT with an action other than DO NOTHING")
		}
	}
	if r.AppendOnly && len(r.Key) > 0 {
		r.Upsert.OnConflict = catalog.Ignore
	}
	for _, name := range c.Version {
		b.needUpdates(position(c.WithVersion.Position), r, "WITH VERSION COLUMN")
		where := position(name.Position)
		i := b.freeColumn(where, r, name.Name, "WITH VERSION COLUMN")
		if t := r.Columns[i].Type; t == types.Bool || t == types.JSONB || t.IsMap() {
			panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, `version column "%s" cannot be of type %s`, name.Name, t).
				WithHint("Use a number, a time or text.")))
		}
		r.Upsert.Version = append(r.Upsert.Version, i)
	}
	for _, o := range options {
		switch where, what := position(o.Position), `option "`+o.Name+`"`; o.Name {
		case optionTTL:
			b.needKey(where, r, what)
			b.needRetractions(where, r, what)
			r.Upsert.TTL = b.timeToLive(where, o.Value)
		case optionDeleted:
			b.needUpdates(where, r, what)
			b.defineDeleted(where, r, optionColumn(r, o.Value), what)
		default:
			b.needUpdates(where, r, what)
			for name := range strings.SplitSeq(o.Value, ",") {
				b.defineMerge(where, r, optionColumn(r, name), catalog.Merge(strings.TrimPrefix(o.Name, mergePrefix)), what)
			}
		}
	}
}

func (b *binder) needKey(where place, r *catalog.Relation, what string) {
	if len(r.Key) == 0 {
		panic(b.fail(where, invalidTable("%s needs a primary key", what).WithHint("Without one, every row is a new row.")))
	}
}

func (b *binder) needRetractions(where place, r *catalog.Relation, what string) {
	if r.AppendOnly {
		panic(b.fail(where, errAppendOnly(what)))
	}
}

func errAppendOnly(what string) error {
	return invalidTable("an APPEND ONLY table cannot have %s", what).WithHint("Its rows never change or leave.")
}

// needUpdates refuses a clause unless a written row can change a stored one.
func (b *binder) needUpdates(where place, r *catalog.Relation, what string) {
	b.needKey(where, r, what)
	b.needRetractions(where, r, what)
	if r.Upsert.OnConflict == catalog.Ignore {
		panic(b.fail(where, invalidTable("a table that ignores conflicts cannot have %s", what).WithHint("It keeps the first row of each key.")))
	}
}

// optionColumn reads a column's name in an option's value. It is taken as written
// if there is such a column, and else as SQL would take it.
func optionColumn(r *catalog.Relation, text string) string {
	text = strings.TrimSpace(text)
	switch {
	case slices.Contains(columnNames(r), text):
		return text
	case strings.HasPrefix(text, `"`):
		return strings.Trim(text, `"`)
	}
	return strings.ToLower(text)
}

// freeColumn resolves a column that a clause gives a role to. It can have only one.
func (b *binder) freeColumn(where place, r *catalog.Relation, name, what string) int {
	i := b.declaredColumn(where, r, name, what)
	if role := r.Role(i); role != "" {
		panic(b.fail(where, invalidTable(`%s cannot name column "%s", which already has a role: %s`, what, name, role)))
	}
	return i
}

func (b *binder) timeToLive(where place, text string) int64 {
	raw, err := types.Interval.ParseText(nil, []byte(text))
	if err != nil {
		panic(b.fail(where, sqlerr.From(err).WithHint(`Option "%s" takes an interval, such as '7 days'.`, optionTTL)))
	}
	high, micros := types.Load[types.Span](raw).Total()
	if high != 0 || micros == 0 || micros > maxTTLYears*360*datetime.Day {
		panic(b.fail(where, sqlerr.New(sqlerr.InvalidParameterValue, `option "%s" must be above zero and at most %d years`, optionTTL, maxTTLYears)))
	}
	return int64(micros)
}

func (b *binder) defineDeleted(where place, r *catalog.Relation, name, what string) {
	i := b.freeColumn(where, r, name, what)
	if t := r.Columns[i].Type; t != types.Bool {
		panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, `%s takes a boolean, but column "%s" is of type %s`, what, name, t)))
	}
	r.Upsert.Deleted = &i
}

func (b *binder) defineMerge(where place, r *catalog.Relation, name string, m catalog.Merge, what string) {
	c := &r.Columns[b.freeColumn(where, r, name, what)]
	if !c.Writable() {
		panic(b.fail(where, invalidTable(`%s cannot name generated column "%s"`, what, name).WithHint("Merge the columns that it is computed from.")))
	}
	if rule := mergeable[m]; !rule.takes(c.Type) {
		panic(b.fail(where, sqlerr.New(sqlerr.DatatypeMismatch, `%s takes %s, but column "%s" is of type %s`, what, rule.text, name, c.Type)))
	}
	c.Merge = m
}

// checkGenerated refuses what a table cannot promise of its generated column i.
func (b *binder) checkGenerated(where place, r *catalog.Relation, i int) {
	c, inKey := r.Columns[i], slices.Contains(r.Key, i)
	switch {
	case inKey && readsClock(r, c):
		panic(b.fail(where, invalidTable(`column "%s" cannot be in the primary key, because it depends on proctime()`, c.Name)))
	case c.Generated == nil:
	case r.Combines() && r.Role(i) != "":
		panic(b.fail(where, invalidTable(`generated column "%s" cannot be the %s of a table with merges or DO UPDATE IF NOT NULL`, c.Name, r.Role(i)).
			WithHint("It is needed before two rows are combined, and would change when they are.")))
	case c.NotNull && !inKey && (r.Combines() || r.Connector != nil):
		panic(b.fail(where, invalidTable(`generated column "%s" cannot be NOT NULL with a connector, merges or DO UPDATE IF NOT NULL`, c.Name).
			WithHint("It is computed when the row can no longer be refused.")))
	}
}
