package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/catalog"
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
	if err := exec(ctx, conn, fmt.Sprint("SET search_path = public; SET allow_history_loss = ", o.AllowHistoryLoss)); err != nil {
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
		case o.Kind == catalog.FunctionKind && !d.empty():
			outdated[o] = o
		case o.Kind == catalog.FunctionKind:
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
		if have.Kind != o.Kind && p.have.details[o.ID].rights() != "" {
			p.notes = append(p.notes, fmt.Sprintf("%s does not take over the owner and the grants of %s", o, have))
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
