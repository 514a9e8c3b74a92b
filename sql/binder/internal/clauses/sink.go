package clauses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/sqlerr"
)

// defaultMaxBacklog is days of most sinks' changes, and a small part of most disks.
const defaultMaxBacklog = 10 << 30

// formatOfType gives the FORMAT that each value of the option type stands for.
var formatOfType = map[string]string{"append-only": catalog.FormatPlain, "upsert": catalog.FormatUpsert, "debezium": catalog.FormatDebezium}

// optionsPlace returns where WITH is, if it has any options.
func optionsPlace(c *parser.Create, otherwise int) int {
	if len(c.Options) > 0 {
		return c.Options[0].Position
	}
	return otherwise
}

// Delivery returns a sink's clauses as they are written, for Outbox.
func Delivery(c *parser.Create) (*catalog.Delivery, error) {
	with, err := Options(c.Options)
	if err != nil {
		return nil, err
	}
	d := &catalog.Delivery{Options: with, Format: c.Format, Encoding: c.Encoding, KeyEncoding: c.KeyEncoding}
	if d.FormatOptions, err = Options(c.FormatOptions); err != nil {
		return nil, err
	}
	if d.Connector = strings.ToLower(strings.TrimSpace(with[catalog.OptionConnector])); d.Connector == "" {
		return nil, sqlerr.New(sqlerr.SyntaxError, `sink "%s" needs a connector`, c.Name.Relation).
			WithHint("End the statement with WITH (connector = 'kafka', ...) or another, or write INTO a table.").At(optionsPlace(c, c.FormatPosition))
	}
	return d, nil
}

// Outbox reads the options that all sinks have, and gives d to a sink whose query is planned.
// The rest are for the destination to judge. A blackhole has neither d nor an outbox.
func Outbox(r *catalog.Relation, c *parser.Create, d *catalog.Delivery, notify func(sqlerr.Notice)) (*plan.Outbox, error) {
	where, with := optionsPlace(c, c.FormatPosition), option.Read("a "+d.Connector+" sink", d.Options)
	if with.Text(catalog.OptionConnector); d.Connector == "blackhole" {
		return nil, placed(where, blackholeOptions(with, c, notify))
	}
	if typed := formatOfType[with.Choice([]string{"append-only", "upsert", "debezium"}, catalog.OptionType)]; d.Format == "" {
		d.Format = typed
	} else if typed != "" && typed != d.Format {
		with.Fail(option.Invalid("option %q contradicts FORMAT %s", catalog.OptionType, d.Format))
	}
	ofEncoding := option.Read("ENCODE", d.FormatOptions)
	op := &plan.Outbox{
		ChangesOnly: !with.Bool(true, catalog.OptionSnapshot),
		InsertsOnly: with.Bool(ofEncoding.Bool(false, catalog.OptionForceAppend), catalog.OptionForceAppend),
	}
	d.MaxBacklog = with.Size(defaultMaxBacklog, catalog.OptionMaxBacklog)
	key, keyed := with.Lookup(catalog.OptionPrimaryKey)
	err := placed(where, cmp.Or(with.Failure(), ofEncoding.Failure()))
	if err == nil && keyed {
		d.Key, err = sinkKey(where, r, key)
	}
	if r.Delivery = d; err == nil {
		err = checkSinkFormat(c.FormatPosition, r, op.InsertsOnly, notify)
	}
	op.Key = d.Key
	return op, err
}

// blackholeOptions passes what a sink is left with when a blackhole stands in for its destination.
func blackholeOptions(with *option.List, c *parser.Create, notify func(sqlerr.Notice)) error {
	for _, name := range []string{catalog.OptionType, catalog.OptionPrimaryKey, catalog.OptionForceAppend, catalog.OptionSnapshot} {
		if _, given := with.Lookup(name); given {
			notify(sqlerr.Notice{Message: `option "` + name + `" has no effect on a blackhole sink`})
		}
	}
	if c.Format != "" {
		notify(sqlerr.Notice{Message: "FORMAT has no effect on a blackhole sink"})
	}
	return with.Err()
}

// sinkKey resolves a list of names.
func sinkKey(where int, r *catalog.Relation, list string) (key []int, _ error) {
	for text := range strings.SplitSeq(list, ",") {
		name := optionColumn(r, text)
		i, err := Column(where, r, name, catalog.OptionPrimaryKey)
		if err != nil {
			return nil, err
		} else if slices.Contains(key, i) {
			return nil, mistake.DuplicateColumn(name).At(where)
		}
		key = append(key, i)
	}
	return key, nil
}

// checkSinkFormat makes sure that the format can say what the query does. If it needs a
// key and has none, it takes the query's own.
func checkSinkFormat(where int, r *catalog.Relation, forced bool, notify func(sqlerr.Notice)) error {
	d := r.Delivery
	switch d.Format {
	case "":
		return sqlerr.New(sqlerr.SyntaxError, `sink "%s" needs a FORMAT, or the option "type"`, r.Name).
			WithHint("Write FORMAT PLAIN, UPSERT or DEBEZIUM with an ENCODE, or type = 'append-only' or 'upsert'.").At(where)
	case catalog.FormatPlain:
		if !r.AppendOnly && !forced {
			return mistake.InvalidTable(`the query of sink "%s" can take rows back, which an append-only format cannot say`, r.Name).
				WithHint("Use FORMAT UPSERT, or set force_append_only = 'true' to drop the deletes and send each update as a new row.").At(where)
		}
		return nil
	case catalog.FormatUpsert, catalog.FormatDebezium:
	default:
		return sqlerr.Unsupported("FORMAT %s for a sink", d.Format).WithHint("The formats are PLAIN, UPSERT and DEBEZIUM.").At(where)
	}
	if forced {
		return option.Invalid("option %q is for FORMAT PLAIN, not %s", catalog.OptionForceAppend, d.Format).At(where)
	}
	if d.Key == nil && len(r.Key) > 0 && slices.Max(r.Key) < len(r.Visible()) {
		d.Key = slices.Clone(r.Key)
	}
	if d.Key == nil {
		return mistake.InvalidTable(`sink "%s" needs the option "%s", since no columns of its query are known to identify a row`, r.Name, catalog.OptionPrimaryKey).At(where)
	}
	if slices.ContainsFunc(r.Key, func(c int) bool { return !slices.Contains(d.Key, c) }) {
		notify(sqlerr.Notice{
			Message: `the primary_key of sink "` + r.Name + `" is not known to be unique`,
			Hint:    "If rows share a key, the destination has the latest of them, and loses the key when any is deleted.",
		})
	}
	return nil
}

// Into reads the WITH of a sink into a table.
func Into(into *catalog.Into, table *catalog.Relation, c *parser.Create) (o planner.IntoOptions, _ error) {
	if c.Format != "" {
		return o, sqlerr.Unsupported("FORMAT on a sink into a table").At(c.FormatPosition)
	}
	given, err := Options(c.Options)
	if err != nil {
		return o, err
	}
	where, with := optionsPlace(c, c.Into.Position), option.Read("a sink into a table", given)
	with.Choice([]string{"table"}, catalog.OptionConnector)
	kind := with.Choice([]string{"append-only", "upsert", "retract"}, catalog.OptionType)
	into.AppendOnly = kind == "append-only"
	forced := with.Bool(false, catalog.OptionForceAppend)
	if forced && kind != "" && !into.AppendOnly {
		with.Fail(option.Invalid("option %q contradicts type = '%s'", catalog.OptionForceAppend, kind))
	}
	o = planner.IntoOptions{OnClose: c.EmitOnClose.Given, Forced: with.Bool(false, "ignore_delete") || forced, ChangesOnly: !with.Bool(true, catalog.OptionSnapshot)}
	key, keyed := with.Lookup(catalog.OptionPrimaryKey)
	if err := with.Err(); err != nil || !keyed {
		return o, placed(where, err)
	}
	listed, err := sinkKey(where, table, key)
	if err == nil && !slices.Equal(slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(table.Key))) {
		return o, option.Invalid("option %q must list the primary key of %s", catalog.OptionPrimaryKey, table).At(where)
	}
	return o, err
}
