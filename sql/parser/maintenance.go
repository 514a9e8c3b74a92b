package parser

import "github.com/weirdb/weir/sql/catalog"

// Refresh is REFRESH MATERIALIZED VIEW.
type Refresh struct{ Name Name }

// Cancel is ALTER ... CANCEL.
type Cancel struct {
	Kind catalog.Kind
	Name Name
}

// Rename is ALTER ... RENAME TO or SET SCHEMA, whose To has just that part, or, if Swap
// is set, ALTER ... SWAP WITH.
type Rename struct {
	Kind           catalog.Kind
	Name, To       Name
	IfExists, Swap bool
}

// AlterSink is ALTER SINK ... RESYNC or, if that is not set, TAKE OVER.
type AlterSink struct {
	Name   Name
	Resync bool
}

// Tune is ALTER ... SET of anything but the schema.
type Tune struct {
	Kind    catalog.Kind
	Name    Name
	Setting Option
}

// Drain is ALTER NODE ... DRAIN or, with Resume, RESUME.
type Drain struct {
	Node   string
	Resume bool
}

// Wait is WAIT.
type Wait struct{}

// ShowJobs is SHOW JOBS.
type ShowJobs struct{}

func (*Tune) syntax()      {}
func (*Drain) syntax()     {}
func (*Wait) syntax()      {}
func (*ShowJobs) syntax()  {}
func (*AlterSink) syntax() {}
func (*Refresh) syntax()   {}
func (*Cancel) syntax()    {}
func (*Rename) syntax()    {}

// refresh reads what follows REFRESH. CONCURRENTLY asks for what happens anyway.
func (p *parser) refresh() Syntax {
	p.expect("materialized view")
	p.accept("concurrently")
	r := &Refresh{Name: p.name()}
	p.refuse("with no data")
	p.accept("with data")
	return r
}

// maintenance reads what follows ALTER and a kind, if that renames, replaces or
// cancels. Otherwise it reads nothing, and returns nil.
func (p *parser) maintenance(kind catalog.Kind) Syntax {
	all := p.tokens
	ifExists := p.accept("if exists")
	if p.at("only") {
		p.tokens = all
		return nil
	}
	switch name := p.name(); {
	case p.accept("rename to"):
		return &Rename{Kind: kind, Name: name, IfExists: ifExists, To: Name{Position: p.position(), Relation: p.identifier()}}
	case p.accept("set schema"):
		return &Rename{Kind: kind, Name: name, IfExists: ifExists, To: Name{Position: p.position(), Schema: p.identifier()}}
	case p.at("rename"):
		p.unsupported("renaming a column of anything but a table or a source")
	case p.accept("swap with"):
		return &Rename{Kind: kind, Name: name, IfExists: ifExists, To: p.name(), Swap: true}
	case ifExists:
	case p.at("set") && (p.word(2) == "=" || p.word(2) == "to") && (p.word(1) != OptionRateLimit || kind != catalog.Source && kind != catalog.Table):
		p.take(1)
		return &Tune{Kind: kind, Name: name, Setting: p.tuning()}
	case p.accept("cancel"):
		return &Cancel{Kind: kind, Name: name}
	case kind == catalog.Sink && p.accept("take over"):
		return &AlterSink{Name: name}
	case kind == catalog.Sink && p.accept("resync"):
		return &AlterSink{Name: name, Resync: true}
	case kind == catalog.MaterializedView && p.at("as"):
		c := &Create{Kind: kind, Name: name, Replace: true, Alter: true}
		p.view(c)
		return c
	}
	if p.err == nil {
		p.tokens = all
	}
	return nil
}

// alterNode reads what follows ALTER NODE.
func (p *parser) alterNode() Syntax {
	d := &Drain{Node: p.identifier()}
	if d.Resume = p.accept("resume"); !d.Resume && !p.accept("drain") {
		p.unexpected("DRAIN or RESUME")
	}
	return d
}

// tuning reads a relation's setting, whose value may be any phrase.
func (p *parser) tuning() Option {
	o := Option{Position: p.position(), Name: p.label()}
	if !p.accept("to") {
		p.expect("=")
	}
	o.Value = p.phrase("a value")
	return o
}
