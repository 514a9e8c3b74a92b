package types

import (
	"slices"
	"sync/atomic"

	"github.com/weirdb/weir/sql/types/datetime"
)

// zonedType is a result of InZone.
type zonedType struct {
	zone datetime.Zone
	t    Type
}

func init() { Timestamptz.d.lastZoned = new(atomic.Pointer[zonedType]) }

// HasInstants reports whether t is, or holds, timestamp with time zone.
func (t Type) HasInstants() bool { return t.describe().lastZoned != nil }

func (d *descriptor) holdsInstants() bool {
	return d.elem.HasInstants() || d.value.HasInstants() || slices.ContainsFunc(d.fields, func(f Field) bool { return f.Type.HasInstants() })
}

// InZone returns a stand-in for t whose ParseText and AppendText work in a time
// zone. It serves for nothing else: no column or expression has it as its type.
func (t Type) InZone(zone datetime.Zone) Type {
	if zone.IsUTC() || !t.HasInstants() {
		return t
	}
	if last := t.d.lastZoned.Load(); last != nil && last.zone == zone {
		return last.t
	}
	d := new(*t.d)
	if t.IsNested() {
		d.elem, d.value, d.fields = d.elem.InZone(zone), d.value.InZone(zone), slices.Clone(d.fields)
		for i, f := range d.fields {
			d.fields[i].Type = f.Type.InZone(zone)
		}
		d.behavior = d.behave(Type{d})
	} else {
		d.parseText, d.appendText = parser(zone.ParseTimestamptz), printer(zone.AppendTimestamptz)
	}
	t.d.lastZoned.Store(&zonedType{zone, Type{d}})
	return Type{d}
}
