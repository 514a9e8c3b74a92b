package binder

import (
	"maps"

	"github.com/weirdb/weir/sql/binder/internal/clauses"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// options returns a list with its credentials redacted.
func (b *binder) options(list []parser.Option) map[string]string {
	options, err := clauses.Options(list)
	b.checkClause(err)
	return options
}

// connector returns nil for a table that reads no topic.
func (b *binder) connector(c *parser.Create) *catalog.Connector {
	connector, err := clauses.Connector(c)
	b.checkClause(err)
	return connector
}

// altered finds the relation of an ALTER. weir.sources lists tables with a connector
// too, so ALTER SOURCE serves both.
func (b *binder) altered(kind catalog.Kind, name parser.Name) *catalog.Relation {
	if kind == catalog.Source {
		return b.relation(name)
	}
	return b.relationOfKind(name, kind, "ALTER")
}

func (b *binder) topicReader(kind catalog.Kind, name parser.Name) *catalog.Relation {
	r := b.altered(kind, name)
	if r.Connector == nil {
		panic(b.fail(position(name.Position), sqlerr.New(sqlerr.WrongObjectType, `%s "%s" does not read a topic`, r.Kind, r.Name)))
	}
	return r
}

func (b *binder) reconnect(s *parser.Reconnect) stmt.Statement {
	bound := &stmt.Reconnect{Options: b.options(s.Options), Credentials: b.credentials(s.Options), Written: s.Options}
	if s.Kind != catalog.Sink {
		bound.Relation = b.topicReader(s.Kind, s.Name)
		return bound
	}
	with := option.Read("a sink", bound.Options)
	bound.Relation, bound.MaxBacklog = b.outwardSink(s.Name), with.Size(0, catalog.OptionMaxBacklog)
	b.check(position(s.Options[0].Position), with.Failure())
	return bound
}

func (b *binder) resume(s *parser.Resume) stmt.Statement {
	r := b.altered(s.Kind, s.Name)
	if r.Suspended != "" && s.Mode == parser.ResumeInPlace {
		return &stmt.Revive{Relation: r}
	}
	if r.Connector == nil {
		panic(b.fail(position(s.Name.Position), sqlerr.New(sqlerr.WrongObjectType, `%s "%s" is not suspended, and has no connector to resume`, r.Kind, r.Name)))
	}
	bound := &stmt.Resume{Relation: r, Mode: s.Mode, Offsets: maps.Clone(s.Offsets)}
	if s.Mode == parser.ResumeAtTimestamp {
		raw, err := types.Timestamptz.InZone(b.Setting.Zone).ParseText(nil, []byte(s.Timestamp))
		b.check(position(s.TimestampPosition), err)
		bound.Timestamp = types.Load[int64](raw)
	}
	return bound
}
