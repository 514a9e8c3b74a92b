package aggregate

import "github.com/weirdb/weir/operators"

// closeStored emits and deletes the stored groups that a watermark has passed. No group may be changed.
func (a *Aggregate) closeStored(out operators.Output) error {
	unasked := 0 // bytes loaded since the budget was asked
	err := a.closer.Sweep(a.expired, func(stored []byte) error {
		known := a.ids.Len()
		id := a.number(a.closer.Key())
		if a.ids.Len() > known {
			if err := a.load(id, stored); err != nil {
				return err
			}
			unasked += len(stored)
		}
		if err := a.emitOnce(id, out); err != nil || a.out.Len() > 0 && unasked < fetchBytes {
			return err
		}
		if unasked = 0; !a.affordable() {
			a.evict()
		}
		return a.env.Err()
	})
	if err != nil {
		return err
	}
	if !a.affordable() {
		a.evict()
	}
	return operators.Drain(a.out, out)
}
