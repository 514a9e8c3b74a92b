package parser

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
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
