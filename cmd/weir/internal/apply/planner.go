package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Options say how far a plan may go.
type Options struct {
	// Prune drops what the files neither define nor need.
	Prune bool
	// Unrehearsed takes every change that has a statement to be possible in place.
	Unrehearsed bool
	// AllowHistoryLoss replaces a view even if Kafka no longer has all that it was computed from.
	AllowHistoryLoss bool
}

// force is how much a change disturbs. Each starts at the least that could do, and goes up
// when the rehearsal refuses it.
type force int

const (
	inPlace force = iota
	alone         // in place, once all that depends on the object has been dropped
	anew          // the object is dropped too
)

type change struct {
	*difference
	force force
	// why is the reason for its force.
	why string
}

type planner struct {
	have     *state
	want     *definition.Set
	comments []comment
	// changes has the objects that both sides have, and that differ.
	changes map[definition.ID]*change
	// pruned has the server's objects that go for good.
	pruned map[definition.ID]bool
	notes  []string
}

// Plan returns the steps that make the server match f. It changes nothing there.
func (f *Files) Plan(ctx context.Context, conn *pgconn.PgConn, o Options) (*Plan, error) {
	// A name must mean the same here, in the sandbox and to the server, whoever the user is.
	if _, err := query(ctx, conn, "SET search_path = public"); err != nil {
		return nil, err
	}
	if _, err := query(ctx, conn, fmt.Sprint("SET allow_history_loss = ", o.AllowHistoryLoss)); err != nil {
		return nil, err
	}
	have, err := readState(ctx, conn)
	if err != nil {
		return nil, err
	}
	p := &planner{have: have, comments: f.comments, changes: map[definition.ID]*change{}, pruned: map[definition.ID]bool{}}
	if p.want, err = nameIndexes(f.set, have.Set); err != nil {
		return nil, err
	}
	err = p.findChanges(func(o *definition.Object, option, value string) (bool, error) {
		return hasCredential(ctx, conn, o, option, value)
	})
	if err != nil {
		return nil, err
	}
	p.findStrangers(o.Prune)
	for {
		steps, err := p.steps()
		if err != nil {
			return nil, err
		}
		plan := &Plan{basis: have, steps: steps, notes: p.notes}
		if o.Unrehearsed || len(steps) == 0 {
			return plan, nil
		}
		refused, err := plan.rehearse(ctx)
		if refused == nil {
			return plan, err
		}
		c := p.changes[refused.object.ID]
		c.force, c.why = c.force+1, sqlerr.From(err).Message
	}
}

// nameIndexes gives each index that has no name that of the server's with the same definition.
func nameIndexes(want, have *definition.Set) (*definition.Set, error) {
	objects := slices.Clone(want.Objects)
	for i, o := range objects {
		if o.Kind != catalog.Index || o.ID.Relation != "" {
			continue
		}
		for _, other := range have.Objects {
			if other.Kind == catalog.Index && want.Find(other.ID) == nil && other.Indexes() == o.Indexes() {
				named := *o
				named.ID, objects[i] = other.ID, &named
				break
			}
		}
	}
	return definition.NewSet(objects)
}

func (p *planner) findChanges(has credentialCheck) error {
	// A call is replaced by the function's body when it is planned, so a new body changes its
	// callers. outdated has the changed function behind each that does.
	outdated := map[*definition.Object]*definition.Object{}
	for _, o := range p.want.Objects {
		have := p.have.Find(o.ID)
		var called *definition.Object
		for _, needed := range p.want.Needs(o) {
			if outdated[needed] != nil {
				called = outdated[needed]
			}
		}
		if have == nil {
			continue
		}
		d, err := compare(have, o, has)
		if err != nil {
			return err
		}
		switch {
		case o.Kind == definition.Function && !d.empty():
			outdated[o] = o
		case o.Kind == definition.Function:
			outdated[o] = called
		case called == nil:
		case o.Kind == catalog.Table || o.Kind == catalog.Source:
			p.notes = append(p.notes, fmt.Sprintf("the generated columns and checks of %s keep the old body of %s", o, called))
		case !d.empty() && (o.Kind != catalog.Sink || d.anew != ""):
		case o.Kind == catalog.View || o.Kind == catalog.MaterializedView:
			d.steps = []step{replacement(o, "it calls "+called.String())}
		default:
			d.anew = "it calls " + called.String()
		}
		if d.note != "" && d.anew == "" {
			p.notes = append(p.notes, d.note)
		}
		if d.anew != "" {
			p.changes[o.ID] = &change{d, anew, d.anew}
		} else if !d.empty() {
			p.changes[o.ID] = &change{difference: d}
		}
	}
	return nil
}

// findStrangers sorts out the server's objects that the files do not define. Those that the
// files need always stay: a secret, above all, is better kept out of them.
func (p *planner) findStrangers(prune bool) {
	needed := map[*definition.Object]bool{}
	for _, o := range p.want.Objects {
		for _, other := range p.have.Needs(o) {
			needed[other] = true
		}
	}
	var left, kept []string
	for _, o := range slices.Backward(p.have.Objects) {
		switch {
		case p.want.Find(o.ID) != nil:
		case needed[o]:
			kept = append(kept, o.String())
			for _, other := range p.have.Needs(o) {
				needed[other] = true
			}
		case prune:
			p.pruned[o.ID] = true
		default:
			left = append(left, o.String())
		}
	}
	if prune && kept != nil {
		p.notes = append(p.notes, "kept, since the definitions need them: "+list(kept))
	}
	if left != nil {
		p.notes = append(p.notes, "only on the server, and dropped with --prune: "+list(left))
	}
}

func list(names []string) string {
	const most = 10
	if slices.Sort(names); len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// inputs returns the server's relations that cannot be dropped while o is there: those that it
// names, and those that the functions it calls do. A function itself holds none.
func (p *planner) inputs(o *definition.Object) (relations []*definition.Object) {
	if o.Kind == definition.Function {
		return nil
	}
	readers := []*definition.Object{o}
	for i := 0; i < len(readers); i++ {
		for _, needed := range p.have.Needs(readers[i]) {
			if needed.Kind != definition.Function && needed.Kind != definition.Schema && needed != o {
				relations = append(relations, needed)
			} else if needed.Kind == definition.Function && !slices.Contains(readers, needed) {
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
		return "column " + s.Name.String() + "." + s.column
	}
	return s.Name.String()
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
	name := o.Quoted()
	if o.Kind == definition.Function {
		name += "(" + p.have.arguments[o.ID] + ")"
	}
	s := step{verb: drop, object: o, detail: why, loses: holdings[o.Kind], sql: "DROP " + keyword(o.Kind) + " " + name}
	if o.Kind == catalog.Sink && !p.pruned[o.ID] {
		s.loses += ", so the new sink starts over"
	}
	kind := o.Kind
	if _, standIn, _ := o.StandIn(); standIn != "" { // whose kind is known even if its columns are not
		kind = standIn
	}
	if s.rehearsal = "DROP " + keyword(kind) + " IF EXISTS " + name; kind != definition.Function {
		s.rehearsal += " CASCADE"
	}
	return s
}
