package apply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/operators/kafka"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/sql/binder/standin"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/parser/ddl"
)

// difference is how to get from the server's definition of an object to the file's.
type difference struct {
	// steps change it in place. Those that are late wait until the views have stopped using what they drop.
	steps, late []step
	// anew, if not empty, says why no statement can.
	anew string
	note string
}

func (d *difference) empty() bool { return d == nil || d.anew == "" && len(d.steps)+len(d.late) == 0 }

// credentialCheck is hasCredential on some connection.
type credentialCheck func(o *definition.Object, option, value string) (bool, error)

func compare(have, want *definition.Object, has credentialCheck) (d *difference, err error) {
	d = &difference{}
	if have.Kind != want.Kind {
		d.anew = "it becomes a " + string(want.Kind)
		return d, nil
	}
	switch want.Kind {
	case catalog.Secret:
		value := want.Syntax.(*parser.Secret).Value
		same, err := has(want, "", value)
		if !same {
			d.steps = []step{{verb: alter, object: want, detail: "new value", sql: "ALTER SECRET " + want.Quoted() + " AS " + literal(value)}}
		}
		return d, err
	case catalog.FunctionKind:
		if parser.CanonicalFunction(have.Body()) != parser.CanonicalFunction(want.Body()) {
			d.steps = []step{replacement(want, "")}
		}
	case catalog.View, catalog.MaterializedView:
		if parser.Canonical(have.Body()) != parser.Canonical(want.Body()) {
			d.steps = []step{replacement(want, "")}
		}
	case catalog.Index:
		if have.Indexes() != want.Indexes() {
			d.anew = "its definition changes"
		}
	case catalog.Table, catalog.Source:
		d.compareColumns(have, want)
		fallthrough
	case catalog.Sink, catalog.Subscription:
		if frame(have) != frame(want) {
			d.anew = "its definition changes in a way that ALTER cannot follow"
		}
		err = d.compareOptions(have, want, has)
	}
	return d, err
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func keyword(kind catalog.Kind) string { return strings.ToUpper(string(kind)) }

func replacement(o *definition.Object, detail string) step {
	sql := "CREATE OR REPLACE " + keyword(o.Kind) + " " + o.Quoted() + " " + o.Body()
	return step{verb: replace, object: o, detail: detail, sql: sql, rehearsal: sql}
}

// frame returns all that the CREATE of a table, a source, a sink or a subscription says,
// but its columns, its watermark's expression and its options.
func frame(o *definition.Object) string {
	c := o.Syntax.(*parser.Create)
	var parts []string
	if c.Query != nil {
		body := o.Body()
		if len(c.Options) > 0 {
			body = o.Text[len(o.Text)-len(body) : c.Options[0].Position-o.Position]
		}
		parts = append(parts, strings.TrimSuffix(parser.Canonical(body), " with ("))
	} else {
		for _, e := range ddl.Elements(o.Statement.Statement) {
			if e.Column == nil && e.Watermark == "" {
				parts = append(parts, parser.Canonical(e.Text))
			}
		}
		slices.Sort(parts)
	}
	for _, w := range c.Watermarks {
		parts = append(parts, fmt.Sprint("watermark ", w.Column, w.TTL))
	}
	for _, column := range c.Version {
		parts = append(parts, "version "+column.Name)
	}
	for _, include := range c.Includes {
		if parts = append(parts, string(include.Part), include.Name, include.Type); include.Header != nil {
			parts = append(parts, *include.Header)
		}
	}
	return fmt.Sprintf("%q %v %v %q", parts, c.AppendOnly.Given, c.Conflict, []string{c.Format, c.Encoding, c.KeyEncoding})
}

func sameType(a, b ddl.Element) bool {
	baseA, modifiersA, okA := parser.CanonicalType(a.Column.TypeName)
	baseB, modifiersB, okB := parser.CanonicalType(b.Column.TypeName)
	if okA && okB {
		return baseA == baseB && slices.Equal(modifiersA, modifiersB)
	}
	return parser.Canonical(a.Type) == parser.Canonical(b.Type)
}

// compareColumns matches columns by name. Their order is no reason to lose a table's rows.
func (d *difference) compareColumns(have, want *definition.Object) {
	action := func(detail, text string) step {
		target := " " + want.Quoted() + " " + text
		return step{verb: alter, object: want, detail: detail, sql: "ALTER " + keyword(want.Kind) + target, rehearsal: "ALTER TABLE" + target}
	}
	old, watermark := map[string]ddl.Element{}, ""
	var before, wanted, added []string
	for _, e := range ddl.Elements(have.Statement.Statement) {
		if e.Column != nil {
			old[e.Column.Colname], before = e, append(before, e.Column.Colname)
		}
		watermark += e.Watermark
	}
	c := want.Syntax.(*parser.Create)
	for _, e := range ddl.Elements(want.Statement.Statement) {
		if e.Watermark != "" && parser.Canonical(e.Watermark) != parser.Canonical(watermark) {
			if want.Kind == catalog.Source {
				d.anew = "a source's watermark cannot be changed"
			}
			d.steps = append(d.steps, action("change the watermark", "ALTER WATERMARK FOR "+parser.Quote(c.Watermarks[0].Column)+" AS "+e.Watermark))
		}
		if e.Column == nil {
			continue
		}
		name := e.Column.Colname
		was, exists := old[name]
		if wanted = append(wanted, name); !exists {
			d.steps, added = slices.Insert(d.steps, len(added), action("add column "+name, "ADD COLUMN "+e.Text)), append(added, name)
			continue
		}
		column := "ALTER COLUMN " + parser.Quote(name)
		if parser.Canonical(was.Rest) != parser.Canonical(e.Rest) || (was.Type == "") != (e.Type == "") {
			d.anew = "the constraints or the expression of column " + name + " change"
		}
		if !sameType(was, e) {
			d.steps = append(d.steps, action("change the type of column "+name, column+" TYPE "+e.Type))
		}
		if e.Default == "" && was.Default != "" {
			d.steps = append(d.steps, action("drop the default of column "+name, column+" DROP DEFAULT"))
		} else if parser.Canonical(was.Default) != parser.Canonical(e.Default) {
			d.steps = append(d.steps, action("change the default of column "+name, column+" SET DEFAULT "+e.Default))
		}
	}
	if standin.Derives(c) { // the server's other columns are the schema's
		return
	}
	var kept []string
	for _, name := range before {
		if slices.Contains(wanted, name) {
			kept = append(kept, name)
			continue
		}
		drop := action("drop column "+name, "DROP COLUMN "+parser.Quote(name))
		if want.Kind == catalog.Table {
			drop.loses = "its values"
		}
		d.late = append(d.late, drop)
	}
	if after := append(kept, added...); !slices.Equal(after, wanted) {
		d.note = fmt.Sprintf("%s keeps its columns in another order than the file's: %s", want, strings.Join(after, ", "))
	}
}

// places has the options that say which topic, table or files are meant. Progress in one means nothing in another.
var places = []string{"topic", "kafka.topic", "database", "schema", "schema.name", "table", "table.name", "fs.path", "s3.bucket_name", "s3.path"}

func (d *difference) compareOptions(have, want *definition.Object, has credentialCheck) error {
	old, c := have.Syntax.(*parser.Create), want.Syntax.(*parser.Create)
	same := kafka.SameOption
	if want.Kind == catalog.Sink {
		same = func(a, b string) bool { return a == b }
	}
	var names, changes []string
	for i, lists := range [][2][]parser.Option{{old.Options, c.Options}, {old.FormatOptions, c.FormatOptions}} {
		unmatched, ofFormat := slices.Clone(lists[0]), i == 1
		for _, o := range lists[1] {
			at := slices.IndexFunc(unmatched, func(other parser.Option) bool { return same(o.Name, other.Name) })
			if at >= 0 {
				equal, err := sameValue(want, unmatched[at], o, has)
				if unmatched = slices.Delete(unmatched, at, at+1); err != nil {
					return err
				} else if equal {
					continue
				}
			}
			if ofFormat && (at < 0 || !strings.HasPrefix(o.Name, "schema.registry")) || !ofFormat && !alterable(c, o) {
				d.anew = "option " + o.Name + " cannot be changed"
			}
			names, changes = append(names, o.Name), append(changes, o.Text)
		}
		for _, o := range unmatched {
			if o.Name != parser.OptionRateLimit {
				d.anew = "option " + o.Name + " cannot be removed, though it can be set to its default"
			} else if !strings.EqualFold(o.Value, "default") {
				names, changes = append(names, o.Name), append(changes, o.Name+" = 'default'")
			}
		}
	}
	if changes != nil {
		sql := fmt.Sprintf("ALTER %s %s CONNECTOR WITH (%s)", keyword(want.Kind), want.Quoted(), strings.Join(changes, ", "))
		d.steps = append(d.steps, step{verb: alter, object: want, detail: "set " + strings.Join(names, ", "), sql: sql})
	}
	return nil
}

func sameValue(o *definition.Object, was, now parser.Option, has credentialCheck) (bool, error) {
	switch {
	case was.Secret != nil || now.Secret != nil:
		return was.Secret != nil && now.Secret != nil && definition.FullName(*was.Secret) == definition.FullName(*now.Secret), nil
	case was.Value == option.Redacted && now.Value != option.Redacted:
		return has(o, was.Name, now.Value)
	}
	return was.Value == now.Value, nil
}

// alterable reports whether CONNECTOR WITH can give an option of WITH its value.
func alterable(c *parser.Create, o parser.Option) bool {
	change := map[string]string{o.Name: o.Value}
	switch {
	case slices.Contains(places, o.Name), c.Kind == catalog.Subscription, c.Into != nil:
		return false
	case c.Kind == catalog.Sink:
		return sink.CheckChange(change) == nil
	}
	return !standin.IsTableOption(o.Name) && kafka.CheckChange(change) == nil
}
