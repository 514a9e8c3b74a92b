package binder

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

// relationTunings are the settings of one relation by which RisingWave's scripts pace it or spread it.
var relationTunings = strings.Fields(`
	parallelism backfill_parallelism resource_group backfill_order
	backfill_rate_limit source_rate_limit dml_rate_limit sink_rate_limit streaming_rate_limit streaming_enable_unaligned_join`)

// ignore gives notice of one of the relationTunings, and refuses any other name.
func (b *binder) ignore(o parser.Option) {
	if !slices.Contains(relationTunings, o.Name) {
		panic(b.fail(position(o.Position), mistake.Suggesting(sqlerr.Unsupported("the setting %q of a relation", o.Name), o.Name, relationTunings)))
	}
	b.notify(sqlerr.Notice{Message: `"` + o.Name + `" has no effect in weir`})
}

func (b *binder) viewOptions(options []parser.Option) {
	for _, o := range options {
		b.ignore(o)
	}
}

func (b *binder) tune(s *parser.Tune) stmt.Statement {
	b.relationOfKind(s.Name, s.Kind, "ALTER")
	b.ignore(s.Setting)
	return &stmt.Amend{Tag: "ALTER " + strings.ToUpper(string(s.Kind))}
}

// finishView is finish for the query of a materialized view or a sink.
func (b *binder) finishView(root *plan.Node) *plan.Node {
	root = b.finish(root)
	root.Walk(func(n *plan.Node) {
		if op, ok := n.Op.(*plan.Aggregate); ok {
			op.Phases = b.Phases
		}
	})
	return root
}
