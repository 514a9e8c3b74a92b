package apply

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// inputs returns the server's relations that cannot be dropped while o is there: those that it
// names, and those that the functions it calls do. A function itself holds none.
func (p *planner) inputs(o *definition.Object) (relations []*definition.Object) {
	if o.Kind == catalog.FunctionKind {
		return nil
	}
	readers := []*definition.Object{o}
	for i := 0; i < len(readers); i++ {
		for _, needed := range p.have.Needs(readers[i]) {
			if needed.Kind != catalog.FunctionKind && needed.Kind != catalog.SchemaKind && needed != o {
				relations = append(relations, needed)
			} else if needed.Kind == catalog.FunctionKind && !slices.Contains(readers, needed) {
				readers = append(readers, needed)
			}
		}
	}
	return relations
}

// inTheWay returns the server's objects that must be dropped before anything is changed, each with the reason.
func (p *planner) inTheWay() (map[definition.ID]string, error) {
	reasons, causes, downstream := map[definition.ID]string{}, map[definition.ID]*definition.Object{}, map[definition.ID]bool{}
	for _, o := range p.have.Objects {
		c := p.changes[o.ID]
		if downstream[o.ID] = c != nil; c != nil && c.force > inPlace {
			if causes[o.ID] = o; c.force == anew {
				reasons[o.ID] = c.why
			}
		}
		for _, input := range p.inputs(o) {
			downstream[o.ID] = downstream[o.ID] || downstream[input.ID]
			cause := causes[input.ID]
			if cause == nil || reasons[o.ID] != "" {
				continue
			}
			if p.want.Find(o.ID) == nil && !p.pruned[o.ID] {
				return nil, p.want.Find(cause.ID).Errorf("%w", sqlerr.New(sqlerr.DependentObjectsStillExist,
					"to change %s, %s must be dropped, which no file defines", cause, o).
					WithDetail("The change cannot be made in place: %s.", p.changes[cause.ID].why).
					WithHint("Add its definition to have it created again, or remove what needs it and use --prune."))
			}
			causes[o.ID], reasons[o.ID] = cause, "it depends on "+cause.String()
		}
	}
	// What is pruned goes last, unless it could make the server refuse a change.
	held := map[definition.ID]bool{}
	for _, o := range slices.Backward(p.have.Objects) {
		if p.pruned[o.ID] && (reasons[o.ID] != "" || downstream[o.ID] && !held[o.ID]) {
			reasons[o.ID] = undefined
		}
		for _, input := range p.inputs(o) {
			held[input.ID] = held[input.ID] || reasons[o.ID] == ""
		}
	}
	return reasons, nil
}

const undefined = "no file defines it"

func (p *planner) steps() ([]step, error) {
	dropped, err := p.inTheWay()
	if err != nil {
		return nil, err
	}
	var first, steps, last, late []step
	for _, o := range slices.Backward(p.have.Objects) {
		if why := dropped[o.ID]; why != "" {
			first = append(first, p.drop(o, why))
		} else if p.pruned[o.ID] {
			last = append(last, p.drop(o, undefined))
		}
	}
	for _, o := range p.want.Objects {
		switch c := p.changes[o.ID]; {
		case p.have.Find(o.ID) == nil || dropped[o.ID] != "":
			steps = append(steps, step{verb: create, object: o, sql: o.Text})
			if rights := p.have.details[o.ID].rights(); rights != "" && p.have.Find(o.ID).Kind == o.Kind {
				steps = append(steps, step{verb: grant, object: o, detail: "its owner and grants as before", sql: rights})
			}
		case c == nil:
		case c.force == alone:
			for _, s := range slices.Concat(c.steps, c.late) {
				s.detail = strings.TrimPrefix(s.detail+"; needs the drops above: "+c.why, "; ")
				steps = append(steps, s)
			}
		default:
			steps, late = append(steps, c.steps...), append(late, c.late...)
		}
	}
	for i, s := range steps {
		if s.verb == replace && s.object.Kind == catalog.MaterializedView && p.remembers(p.have.Find(s.object.ID)) {
			steps[i].loses = "the rows that came of changes which its inputs no longer show"
		}
	}
	steps = slices.Concat(first, steps, last, late)
	for _, c := range p.comments {
		if p.have.comments[c.subject] != c.text || c.text != "" && dropped[definition.ID{Name: c.Name}] != "" {
			steps = append(steps, step{verb: remark, object: &definition.Object{Statement: c.Statement}, detail: c.describe(), sql: c.Text})
		}
	}
	return steps, nil
}

func (s subject) describe() string {
	switch {
	case s.Relation == "":
		return "schema " + s.Schema
	case s.column != "":
		return "column " + s.String() + "." + s.column
	}
	return s.String()
}

// remembers reports whether a view holds more than its query would give if it were run anew:
// a changelog, or rows of a table that forgets them.
func (p *planner) remembers(o *definition.Object) bool {
	if c, ok := o.Syntax.(*parser.Create); ok && slices.ContainsFunc(c.Watermarks, func(w parser.Watermark) bool { return w.TTL }) {
		return true
	}
	return strings.Contains(parser.Canonical(o.Text), " as changelog from ") || slices.ContainsFunc(p.inputs(o), func(input *definition.Object) bool {
		return (input.Kind == catalog.View || input.Kind == catalog.Table) && p.remembers(input)
	})
}

// holdings says what is lost with each kind of object that holds anything.
var holdings = map[catalog.Kind]string{
	catalog.Source:           "its offsets and dead letters",
	catalog.Table:            "its rows",
	catalog.MaterializedView: "its rows",
	catalog.Sink:             "its backlog and its position",
	catalog.Subscription:     "the changes that it keeps",
	catalog.Secret:           "its value",
}

func (p *planner) drop(o *definition.Object, why string) step {
	s := step{verb: drop, object: o, detail: why, loses: holdings[o.Kind], sql: "DROP " + p.have.details[o.ID].target}
	if o.Kind == catalog.Sink && !p.pruned[o.ID] {
		s.loses += ", so the new sink starts over"
	}
	kind := o.Kind
	if _, standIn, _ := o.StandIn(); standIn != "" { // whose kind is known even if its columns are not
		kind = standIn
	}
	if s.rehearsal = s.sql; kind != catalog.FunctionKind {
		s.rehearsal = "DROP " + keyword(kind) + " IF EXISTS " + o.Quoted() + " CASCADE"
	}
	return s
}
