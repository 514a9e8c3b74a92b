package catalog

import "github.com/weirdb/weir/sql/sqlerr"

// ErrSuspended refuses the use of a suspended relation.
func (r *Relation) ErrSuspended() error {
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s %q is suspended: %s", r.Kind, r.Name, r.Suspended).
		WithHint("Once the cause is gone, ALTER ... RESUME runs a relation and its dependants again.")
}
