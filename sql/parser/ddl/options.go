package ddl

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// WithOptions returns a CREATE statement that has the changes, in the place of the options
// that they replace, after WITH or ENCODE, or else at the end of WITH.
func WithOptions(sql string, changes []parser.Option, replaces func(change, old string) bool) (string, error) {
	statements, err := parser.Parse(sql)
	if err != nil {
		return "", err
	}
	c, ok := statements[0].Syntax.(*parser.Create)
	if !ok || len(c.Options) == 0 {
		return "", sqlerr.New(sqlerr.InternalError, "a relation's definition has no connector: %.100s", sql)
	}
	options, changes := slices.Clone(c.Options), slices.Clone(changes)
	for _, old := range slices.Backward(c.FormatOptions) {
		if i := slices.IndexFunc(changes, func(change parser.Option) bool { return change.Name == old.Name }); i >= 0 {
			sql, changes = replaced(sql, old, changes[i]), slices.Delete(changes, i, i+1)
		}
	}
	for _, change := range changes {
		if i := slices.IndexFunc(c.Options, func(old parser.Option) bool { return replaces(change.Name, old.Name) }); i >= 0 {
			options[i] = change
		} else {
			options = append(options, change)
		}
	}
	list := make([]string, len(options))
	for i, o := range options {
		list[i] = redacted(o)
	}
	return strings.TrimSpace(sql[:c.Options[0].Position] + strings.Join(list, ", ") + ") " + sql[c.FormatPosition:]), nil
}

// replaced returns the statement that o was parsed from, with another option in its place.
func replaced(sql string, o, by parser.Option) string {
	return sql[:o.Position] + redacted(by) + sql[o.Position+len(o.Text):]
}

// Redacted returns a CREATE statement without the credentials that are written in it.
func Redacted(sql string) (string, error) {
	statements, err := parser.Parse(sql)
	if err != nil {
		return "", err
	}
	c := statements[0].Syntax.(*parser.Create)
	for _, o := range slices.Backward(slices.Concat(c.Options, c.FormatOptions)) {
		sql = replaced(sql, o, o)
	}
	return sql, nil
}

// redacted returns the option's Text, fit to be stored.
func redacted(o parser.Option) string {
	if o.Secret != nil || !o.Confidential() {
		return o.Text
	}
	return parser.NewOption(o.Name, option.Redacted).Text
}
