package binder

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

const optionParallelism = "parallelism"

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
	r, amend := b.relationOfKind(s.Name, s.Kind, "ALTER"), &stmt.Amend{Tag: "ALTER " + strings.ToUpper(string(s.Kind))}
	if s.Setting.Name != optionParallelism || r.Plan == nil && r.Connector == nil {
		b.ignore(s.Setting)
		return amend
	}
	spread := *r
	if spread.Parallelism = b.parallelism(s.Setting); spread.Parallelism != r.Parallelism {
		amend.Relations, amend.Rewires = []*catalog.Relation{r}, true
		amend.Apply = func(c *catalog.Catalog) (*catalog.Catalog, error) { return c.With(&spread), nil }
	}
	return amend
}

// parallelism returns 0 for as many actors as the nodes choose. DEFERRED lets the change wait,
// which it never has to.
func (b *binder) parallelism(o parser.Option) int {
	value := strings.Trim(strings.TrimSuffix(strings.ToLower(o.Value), "deferred"), " \t\r\n'")
	if value == "adaptive" || value == "auto" || value == "default" {
		return 0
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 0 || n > catalog.MaxParallelism {
		panic(b.fail(position(o.Position), sqlerr.New(sqlerr.InvalidParameterValue, "parallelism must be ADAPTIVE or from 1 to %d, not %.40q", catalog.MaxParallelism, o.Value)))
	}
	return n
}
