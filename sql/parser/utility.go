package parser

import (
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

func (p *parser) drop() Syntax {
	if p.accept("schema") {
		return p.dropSchemas()
	}
	d := &Drop{Kind: p.kind("")}
	if d.Kind == "" {
		return nil
	}
	if d.Kind == catalog.Index {
		p.accept("concurrently")
	}
	d.IfExists = p.accept("if exists")
	for d.Names = []Name{p.name()}; p.accept(","); {
		d.Names = append(d.Names, p.name())
	}
	d.Cascade = p.cascade()
	return d
}

func (p *parser) alter() Syntax {
	if p.accept("schema") {
		return p.alterSchema()
	} else if p.accept("node") {
		return p.alterNode()
	}
	r := &Resume{Kind: p.kind("")}
	if r.Kind == "" {
		return nil
	}
	if r.Kind == catalog.Secret {
		return p.secret(true)
	}
	if s := p.alterColumns(r.Kind); s != nil {
		return s
	}
	if s := p.maintenance(r.Kind); s != nil {
		return s
	}
	command := "ALTER " + strings.ToUpper(string(r.Kind))
	if p.at("if exists") || p.at("only") {
		p.unsupported(command + " " + strings.ToUpper(p.word(0)) + " ...")
	}
	r.Name = p.name()
	if len(p.tokens) == 0 {
		p.unexpected("RESUME, RENAME TO, SWAP WITH or CANCEL")
	}
	if s := p.connection(r.Kind, r.Name); s != nil {
		return s
	}
	if !p.at("resume") {
		p.unsupported(command + " ... " + strings.ToUpper(truncate(p.word(0))))
	}
	p.expect("resume")
	for _, mode := range []ResumeMode{ResumeSkipMissing, ResumeAtEarliest, ResumeAtLatest, ResumeAtTimestamp, ResumeAtOffsets} {
		if p.accept(strings.ToLower(string(mode))) {
			r.Mode = mode
			break
		}
	}
	switch r.Mode {
	case ResumeAtTimestamp:
		r.TimestampPosition = p.position()
		r.Timestamp = p.literal()
	case ResumeAtOffsets:
		r.Offsets = p.offsets()
	case ResumeInPlace:
		if len(p.tokens) > 0 {
			p.unexpected("SKIP MISSING, AT EARLIEST, AT LATEST, AT TIMESTAMP or AT OFFSETS")
		}
	}
	return r
}

func (p *parser) offsets() map[int32]int64 {
	offsets := map[int32]int64{}
	p.list(func() {
		position := p.position()
		partition := int32(p.natural("a partition number", 32))
		if _, twice := offsets[partition]; twice {
			p.fail(sqlerr.New(sqlerr.SyntaxError, "partition %d is given more than once", partition).At(position))
		}
		p.expect("=")
		offsets[partition] = p.natural("an offset", 64)
	})
	return offsets
}

func (p *parser) show() Syntax {
	if p.accept("indexes") || p.accept("index") {
		return p.showIndexes()
	}
	if kind := p.kind("s"); kind != "" {
		return &ShowRelations{Kind: kind, Schema: p.shownSchema(), Like: p.pattern()}
	}
	switch {
	case p.accept("schemas"):
		return &ShowSchemas{Like: p.pattern()}
	case p.accept("jobs"):
		return &ShowJobs{}
	case p.accept("functions"):
		return &ShowFunctions{}
	case p.accept("columns"):
		if !p.accept("in") {
			p.expect("from")
		}
		return &ShowColumns{Name: p.name()}
	case p.accept("create"):
		kind := p.kind("")
		if kind == "" {
			p.unexpected("SOURCE, TABLE, VIEW, MATERIALIZED VIEW, INDEX, SINK or SUBSCRIPTION")
		}
		return &ShowCreate{Kind: kind, Name: p.name()}
	}
	return nil
}
