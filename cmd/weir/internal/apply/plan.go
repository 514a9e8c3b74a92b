package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weirdb/weir/cmd/weir/internal/definition"
	"github.com/weirdb/weir/sql/catalog"
)

// verb is what a step does, as a plan shows it.
type verb string

const (
	create  verb = "+ create "
	replace verb = "~ replace"
	alter   verb = "~ alter  "
	remark  verb = "~ comment"
	grant   verb = "~ grant  "
	drop    verb = "- drop   "
)

// step is one statement.
type step struct {
	verb verb
	// object is the server's for a drop, and otherwise the file's.
	object *definition.Object
	detail string
	// loses names the data that the step destroys, if any.
	loses string
	// sql may hold a credential, and is never shown. rehearsal is what the sandbox runs for a drop or a change in place.
	sql, rehearsal string
}

func (s step) String() string {
	switch {
	case s.verb == remark:
		return fmt.Sprintf("%s on %s", s.verb, s.detail)
	case s.detail == "":
		return fmt.Sprintf("%s %s", s.verb, s.object)
	}
	return fmt.Sprintf("%s %s (%s)", s.verb, s.object, s.detail)
}

// Plan is the steps from one state of a server.
type Plan struct {
	basis *state
	steps []step
	notes []string
}

// Len returns the number of steps.
func (p *Plan) Len() int { return len(p.steps) }

// LosesData reports whether any step does.
func (p *Plan) LosesData() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.loses != "" })
}

// Print writes the steps in their order, and then the notes.
func (p *Plan) Print(out io.Writer) {
	for _, s := range p.steps {
		if fmt.Fprintln(out, s); s.loses != "" {
			fmt.Fprintf(out, "%*s ! loses %s\n", len(s.verb), "", s.loses)
		}
	}
	for _, note := range p.notes {
		fmt.Fprintln(out, "note:", note)
	}
}

// Run takes the steps, up to the first that fails, and tells progress of each before it starts.
func (p *Plan) Run(ctx context.Context, conn *pgconn.PgConn, progress func(text string)) error {
	if now, err := readState(ctx, conn); err != nil {
		return err
	} else if !now.equal(p.basis) {
		return errors.New("the server's definitions have changed since the plan was made, so nothing was applied: run the command again")
	}
	for i, s := range p.steps {
		progress(fmt.Sprintf("step %d of %d: %s", i+1, len(p.steps), strings.Join(strings.Fields(s.String())[1:], " ")))
		err := exec(ctx, conn, s.sql)
		if err == nil {
			continue
		}
		if s.verb != drop {
			err = s.object.Blame(s.sql, err)
		}
		err = fmt.Errorf("step %d of %d failed, and those before it stay in effect:\n%w", i+1, len(p.steps), err)
		return errors.Join(err, p.restoreFunctions(ctx, conn, p.steps[:i]), p.lostRights(i))
	}
	return nil
}

// lostRights gives the rights of what was dropped before a step failed, of which the next plan knows nothing.
func (p *Plan) lostRights(failed int) (lost error) {
	for _, s := range p.steps[failed:] {
		dropped := func(taken step) bool { return taken.verb == drop && taken.object.ID == s.object.ID }
		if s.verb == grant && slices.ContainsFunc(p.steps[:failed], dropped) {
			lost = errors.Join(lost, fmt.Errorf("once %s is there again, run: %s", s.object, s.sql))
		}
	}
	return lost
}

// undoTimeout bounds restoreFunctions, which must run even after an interrupt.
const undoTimeout = 10 * time.Second

// restoreFunctions gives the functions that some steps have changed their old definitions. Their
// callers may not have been rebuilt yet, and only the function's difference tells the next plan so.
func (p *Plan) restoreFunctions(ctx context.Context, conn *pgconn.PgConn, taken []step) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	var failures error
	for _, s := range taken {
		old := p.basis.Find(s.object.ID)
		if s.object.Kind != catalog.FunctionKind || s.verb != create && s.verb != replace || old == nil {
			continue
		}
		sql := replacement(old, "").sql
		if s.verb == create {
			sql = fmt.Sprintf("DROP %s; %s; %s", p.basis.details[old.ID].target, old.Text, p.basis.details[old.ID].rights())
		}
		if err := exec(ctx, conn, sql); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s has its new body, and views that call it may not: replace those with \"weir sql\"", old))
		}
	}
	return failures
}
