package expr

import (
	"context"
	"slices"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// Setting is what expressions take from the statement that they are part of.
type Setting = fn.Setting

// Within returns e with each part that depends on a setting tied to s. It does not
// enter what it has returned before, so it may be applied as a tree is built.
func Within(e *Expr, s *Setting) *Expr {
	if e.setting != nil || len(e.Args) == 0 && e.Kind != KindCall && (e.Type != types.Unknown || s.Zone.IsUTC()) {
		return e
	}
	tied := *e.mapArgs(func(arg *Expr) *Expr { return Within(arg, s) })
	if tied.setting = s; !s.Zone.IsUTC() && e.needsZone() {
		tied.Zone = s.Zone.String()
	}
	return &tied
}

func (e *Expr) needsZone() bool {
	hasInstants := func(e *Expr) bool { return e.Type.HasInstants() }
	switch {
	case e.isConst():
		return true
	case !e.applies() || !hasInstants(e) && !slices.ContainsFunc(e.Args, hasInstants):
		return false
	case (e.Name == "+" || e.Name == "-") && slices.ContainsFunc(e.Args, (*Expr).isElapsedTime):
		return false
	}
	steps, _ := e.rows()
	return slices.ContainsFunc(steps, func(f *fn.Function) bool { return f != nil && f.Within != nil })
}

// isElapsedTime reports whether e is a constant interval that is as long in any zone.
func (e *Expr) isElapsedTime() bool {
	if !e.isConst() || e.Type != types.Interval || e.isNull() {
		return false
	}
	s := types.Load[types.Span](e.Value.Raw)
	return s.Months == 0 && s.Days == 0
}

// applies reports whether e runs functions of the table.
func (e *Expr) applies() bool {
	return e.Kind == KindCall || e.Kind == KindCast || e.Kind == KindStruct || e.Kind == KindLambda || e.isQuantified()
}

// functions is rows, within e's setting.
func (e *Expr) functions() ([]*fn.Function, error) {
	steps, err := e.rows()
	if err != nil {
		return nil, err
	}
	for i, f := range steps {
		if f.Within == nil || e.Zone == "" && !f.Volatile {
			continue
		}
		s := Setting{Statement: context.Background()}
		if e.setting != nil && e.setting.Statement != nil {
			s.Statement = e.setting.Statement
		}
		if s.Zone, err = datetime.SettingZone(e.Zone); err != nil {
			return nil, err
		}
		steps[i] = f.Within(s)
	}
	return steps, nil
}

// Volatile reports whether e may give another result for the same row. Then it
// must be evaluated as often as the query says: never copied, and never shared.
func (e *Expr) Volatile() bool {
	return e.Contains((*Expr).isVolatileCall)
}

func (e *Expr) isVolatileCall() bool {
	return e.Kind == KindCall && IsVolatile(e.Name) || e.Body.Volatile()
}

// IsVolatile reports whether the functions of a name are volatile.
func IsVolatile(name string) bool { return len(overloads[name]) > 0 && overloads[name][0].Volatile }
