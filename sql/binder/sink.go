package binder

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/stmt"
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

// defineSink reads the options that all sinks have. The rest are for the destination to judge.
func (b *binder) defineSink(r *catalog.Relation, c *parser.Create) {
	where := position(c.FormatPosition)
	d := &catalog.Delivery{Options: b.options(c.Options), Format: c.Format, Encoding: c.Encoding, FormatOptions: b.options(c.FormatOptions)}
	d.KeyEncoding = c.KeyEncoding
	d.Connector = strings.ToLower(strings.TrimSpace(d.Options[catalog.OptionConnector]))
	with := option.Read("a "+d.Connector+" sink", d.Options)
	if len(c.Options) > 0 {
		where = position(c.Options[0].Position)
	}
	if with.Text(catalog.OptionConnector) == "" {
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, `sink "%s" needs a connector`, c.Name.Relation).
			WithHint("End the statement with WITH (connector = 'kafka', ...) or another, or write INTO a table.")))
	}
	b.defineView(r, c)
	if d.Connector == "blackhole" {
		b.blackholeOptions(where, with, c)
		return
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
	if b.check(where, cmp.Or(with.Failure(), ofEncoding.Failure())); keyed {
		d.Key = b.sinkKey(where, r, key)
	}
	r.Delivery = d
	b.checkSinkFormat(position(c.FormatPosition), r, op.InsertsOnly)
	op.Key = d.Key
	planner.Outbox(r, op, b.Catalog)
}

// blackholeOptions passes what a sink is left with when a blackhole stands in for its destination.
func (b *binder) blackholeOptions(where place, with *option.List, c *parser.Create) {
	for _, name := range []string{catalog.OptionType, catalog.OptionPrimaryKey, catalog.OptionForceAppend, catalog.OptionSnapshot} {
		if _, given := with.Lookup(name); given {
			b.notify(sqlerr.Notice{Message: `option "` + name + `" has no effect on a blackhole sink`})
		}
	}
	if c.Format != "" {
		b.notify(sqlerr.Notice{Message: "FORMAT has no effect on a blackhole sink"})
	}
	b.check(where, with.Err())
}

// sinkKey resolves a list of names. Each is taken as it is written, or else as SQL would.
func (b *binder) sinkKey(where place, r *catalog.Relation, list string) (key []int) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); !slices.Contains(columnNames(r), name) {
			if unquoted := strings.Trim(name, `"`); unquoted != name {
				name = unquoted
			} else {
				name = strings.ToLower(name)
			}
		}
		i := b.declaredColumn(where, &catalog.Relation{Columns: r.Visible()}, name, catalog.OptionPrimaryKey)
		if slices.Contains(key, i) {
			panic(b.fail(where, duplicateColumn(name)))
		}
		key = append(key, i)
	}
	return key
}

// checkSinkFormat makes sure that the format can say what the query does. If it needs a
// key and has none, it takes the query's own.
func (b *binder) checkSinkFormat(where place, r *catalog.Relation, forced bool) {
	d := r.Delivery
	switch d.Format {
	case "":
		panic(b.fail(where, sqlerr.New(sqlerr.SyntaxError, `sink "%s" needs a FORMAT, or the option "type"`, r.Name).
			WithHint("Write FORMAT PLAIN, UPSERT or DEBEZIUM with an ENCODE, or type = 'append-only' or 'upsert'.")))
	case catalog.FormatPlain:
		if !r.AppendOnly && !forced {
			panic(b.fail(where, invalidTable(`the query of sink "%s" can take rows back, which an append-only format cannot say`, r.Name).
				WithHint("Use FORMAT UPSERT, or set force_append_only = 'true' to drop the deletes and send each update as a new row.")))
		}
		return
	case catalog.FormatUpsert, catalog.FormatDebezium:
	default:
		panic(b.fail(where, sqlerr.Unsupported("FORMAT %s for a sink", d.Format).WithHint("The formats are PLAIN, UPSERT and DEBEZIUM.")))
	}
	if forced {
		panic(b.fail(where, option.Invalid("option %q is for FORMAT PLAIN, not %s", catalog.OptionForceAppend, d.Format)))
	}
	if d.Key == nil && len(r.Key) > 0 && slices.Max(r.Key) < len(r.Visible()) {
		d.Key = slices.Clone(r.Key)
	}
	if d.Key == nil {
		panic(b.fail(where, invalidTable(`sink "%s" needs the option "%s", since no columns of its query are known to identify a row`, r.Name, catalog.OptionPrimaryKey)))
	}
	if slices.ContainsFunc(r.Key, func(c int) bool { return !slices.Contains(d.Key, c) }) {
		b.notify(sqlerr.Notice{
			Message: `the primary_key of sink "` + r.Name + `" is not known to be unique`,
			Hint:    "If rows share a key, the destination has the latest of them, and loses the key when any is deleted.",
		})
	}
}

func (b *binder) outwardSink(name parser.Name) *catalog.Relation {
	r := b.relationOfKind(name, catalog.Sink, "ALTER")
	if r.Delivery == nil {
		panic(b.fail(position(name.Position), sqlerr.New(sqlerr.WrongObjectType, `sink "%s" has no destination outside the database`, r.Name)))
	}
	return r
}

func (b *binder) alterSink(s *parser.AlterSink) stmt.Statement {
	if s.Resync {
		return &stmt.Rebuild{Tag: "ALTER SINK", Relations: []*catalog.Relation{b.outwardSink(s.Name)}}
	}
	return &stmt.TakeOver{Sink: b.outwardSink(s.Name)}
}
