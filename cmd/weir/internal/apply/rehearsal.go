package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/binder/standin"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
)

// rehearsal is a sandbox, and the relations and functions of which it has no true copy.
type rehearsal struct {
	*definition.Sandbox
	unknown map[catalog.Name]bool
}

// rehearse runs the plan in a sandbox. If a sound definition cannot be reached in place, it
// returns the step that was refused, with the refusal as the error.
func (p *Plan) rehearse(ctx context.Context) (refused *step, err error) {
	sandbox, err := definition.NewSandbox()
	if err != nil {
		return nil, err
	}
	defer func() {
		if closing := sandbox.Close(); closing != nil {
			refused, err = nil, closing
		}
	}()
	r := &rehearsal{sandbox, map[catalog.Name]bool{}}
	for _, o := range p.basis.Objects {
		// A stored query may no longer run as it is written, as after a column was renamed.
		if err := r.create(ctx, o); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			r.unknown[o.ID.Name] = true
		}
	}
	var unchecked []string
	for i, s := range p.steps {
		o := s.object
		switch {
		case s.verb == drop:
			err = r.Exec(ctx, s.rehearsal)
			if err != nil && r.unknown[o.ID.Name] {
				err = nil
			}
			delete(r.unknown, o.ID.Name)
		case s.verb == create:
			if err = r.create(ctx, o); errors.Is(err, errUnknown) {
				err, r.unknown[o.ID.Name], unchecked = nil, true, append(unchecked, o.String())
			}
		case s.rehearsal == "":
		case r.unknown[o.ID.Name] || r.lacksInputs(o):
			r.unknown[o.ID.Name], unchecked = true, append(unchecked, o.String())
		default:
			if refusal := r.Exec(ctx, s.rehearsal); refusal != nil {
				if err := r.check(ctx, o); err != nil {
					return nil, err
				}
				return &p.steps[i], refusal
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if unchecked != nil {
		p.notes = append(slices.Clip(p.notes), fmt.Sprintf("not rehearsed, for want of their columns or their inputs': %s", list(slices.Compact(unchecked))))
	}
	return nil, nil
}

var errUnknown = errors.New("the sandbox lacks what the definition needs")

func (r *rehearsal) lacksInputs(o *definition.Object) bool {
	return slices.ContainsFunc(slices.Concat(o.Reads, o.Calls), func(name catalog.Name) bool { return r.unknown[name] })
}

func (r *rehearsal) create(ctx context.Context, o *definition.Object) error {
	sql, _, err := o.StandIn()
	if errors.Is(err, standin.ErrDerived) || r.lacksInputs(o) {
		return errUnknown
	}
	if err == nil {
		err = r.Exec(ctx, sql)
	}
	if err != nil {
		return o.Blame(sql, err)
	}
	return nil
}

// check tells a mistake in a definition from a change that the server would refuse.
func (r *rehearsal) check(ctx context.Context, o *definition.Object) error {
	c, ok := o.Syntax.(*parser.Create)
	if !ok { // a function, whose mistake shows when it is created anew
		return ctx.Err()
	}
	sql, _, err := o.StandIn()
	switch {
	case err != nil:
		return ctx.Err()
	case o.Kind == catalog.View:
		sql = c.QueryText
	case o.Kind == catalog.MaterializedView:
		sql = "CREATE MATERIALIZED VIEW " + o.Quoted() + " " + o.Body()
	}
	if err := r.Exec(ctx, "EXPLAIN "+sql); err != nil {
		return o.Blame("EXPLAIN "+sql, err)
	}
	return nil
}
