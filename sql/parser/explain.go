package parser

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

// ExplainRelation is EXPLAIN [ANALYZE] of a relation that exists.
type ExplainRelation struct {
	Kind    catalog.Kind
	Name    Name
	Analyze bool
}

func (*ExplainRelation) syntax() {}

var analyzeForms = []string{"analyze", "analyse", "( analyze )", "( analyse )"}

// explainRelation returns nil if a statement follows. Without ANALYZE, TABLE t is one.
func (p *parser) explainRelation() Syntax {
	start := p.tokens
	analyze := slices.ContainsFunc(analyzeForms, p.accept)
	if kind := p.kind(""); kind != "" && (analyze || kind != catalog.Table) {
		return &ExplainRelation{Kind: kind, Name: p.name(), Analyze: analyze}
	}
	p.tokens = start
	return nil
}

func (p *parser) explain() Syntax {
	if relation := p.explainRelation(); relation != nil {
		return relation
	}
	if p.at("(") && !slices.Contains(queryStarts, p.word(1)) {
		p.list(p.explainOption)
	} else if p.at("analyze") || p.at("analyse") || p.at("verbose") {
		p.explainOption()
	}
	if p.word(0) == "" || p.at("explain") {
		p.unexpected("a statement to explain")
	}
	if p.err != nil {
		return nil
	}
	return &Explain{Statement: p.statement()}
}

// explainOption passes the options that ask for what EXPLAIN does anyway. It always shows
// the columns that VERBOSE asks for.
func (p *parser) explainOption() {
	if p.accept("verbose") {
		_ = slices.ContainsFunc([]string{"true", "on", "1", "false", "off", "0"}, p.accept)
		return
	}
	if p.accept("format text") {
		return
	}
	if option := p.word(0); slices.Contains([]string{"off", "false", "0"}, p.word(1)) && slices.Contains(explainSwitches, option) {
		p.take(2)
	} else if slices.Contains(analyzeForms, option) {
		p.fail(sqlerr.Unsupported("EXPLAIN ANALYZE of a statement").WithHint("It watches a relation that runs, as in EXPLAIN ANALYZE MATERIALIZED VIEW name."))
	} else {
		p.unsupported("the EXPLAIN option " + strings.ToUpper(truncate(option)))
	}
}

var explainSwitches = strings.Fields("analyze analyse costs settings generic_plan buffers wal timing summary memory")
