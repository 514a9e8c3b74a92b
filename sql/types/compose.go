package types

import (
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// MaxDepth is how deep structs and maps may nest in each other. The arrays
	// between them do not count.
	MaxDepth = 32
	// maxNameBytes bounds a type as it is written out, which a few nested queries
	// could otherwise double again and again.
	maxNameBytes = 256 << 10
)

// form says how a type is made from others.
type form uint8

const (
	scalarForm form = iota
	arrayForm
	structForm
	mapForm
)

// composed holds, by name, each type in use that was made from others. There is
// one descriptor for a name, which is what lets these types compare with ==. Queries
// can make up types without end, so it does not keep them alive.
var composed sync.Map // of weak.Pointer[descriptor]

// compose returns the type that has d's name. If there is none yet, that is d,
// with the behavior that behave gives it.
func compose(d descriptor, behave func(Type) behavior) Type {
	for {
		if entry, ok := composed.Load(d.name); ok {
			if known := entry.(weak.Pointer[descriptor]).Value(); known != nil {
				return Type{known}
			}
			composed.CompareAndDelete(d.name, entry)
		}
		t := Type{new(d)}
		t.d.behavior, t.d.behave = behave(t), behave
		if d.holdsInstants() {
			t.d.lastZoned = new(atomic.Pointer[zonedType])
		}
		entry := weak.Make(t.d)
		if _, lost := composed.LoadOrStore(d.name, entry); !lost {
			runtime.AddCleanup(t.d, func(name string) { composed.CompareAndDelete(name, entry) }, d.name)
			return t
		}
	}
}

func (d *descriptor) checkLimits() error {
	switch {
	case d.depth > MaxDepth:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "structs and maps are nested more than %d levels deep", MaxDepth)
	case len(d.name) > maxNameBytes:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "the type takes more than %d KiB to write out", maxNameBytes>>10)
	}
	return nil
}

// IsNested reports whether t is an array, a struct or a map.
func (t Type) IsNested() bool { return t.describe().form != scalarForm }

// Part returns the type of element i in the List of a nested value.
func (t Type) Part(i int) Type {
	switch d := t.describe(); {
	case d.form == structForm:
		return d.fields[i].Type
	case d.form != mapForm:
		return d.elem
	case i%2 == 0:
		return d.key
	default:
		return d.value
	}
}

// Known returns t with text in the place of Unknown, wherever that is inside it.
func (t Type) Known() Type {
	var known Type
	switch t.describe().form {
	case arrayForm:
		if t.IsVector() {
			return t
		}
		return ArrayOf(t.Elem().Known())
	case mapForm:
		known, _ = MapOf(t.Key(), t.Value().Known()) // text is no longer or deeper than unknown
	case structForm:
		fields := make([]Field, len(t.Fields()))
		for i, f := range t.Fields() {
			fields[i] = Field{f.Name, f.Type.Known()}
		}
		known, _ = StructOf(fields)
	default:
		if known = t; t == Unknown {
			return Text
		}
	}
	return known
}

// quoteName returns a field's name as it stands in the name of its struct.
func quoteName(name string) string {
	if name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
		return name
	}
	return strconv.Quote(name)
}

// named finds a type by its String.
func named(name string) (Type, bool) {
	r := nameReader{rest: name}
	t := r.read()
	return t, !r.failed && r.rest == ""
}

// nameReader reads what String wrote. After a failure it reads nothing more.
type nameReader struct {
	rest   string
	failed bool
}

func (r *nameReader) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *nameReader) require(ok bool) {
	if !ok {
		r.rest, r.failed = "", true
	}
}

func (r *nameReader) checked(t Type, err error) Type {
	r.require(err == nil)
	return t
}

// until reads up to the first of some characters.
func (r *nameReader) until(stops string) (word string) {
	end := strings.IndexAny(r.rest, stops)
	if end < 0 {
		end = len(r.rest)
	}
	word, r.rest = r.rest[:end], r.rest[end:]
	return word
}

func (r *nameReader) read() (t Type) {
	switch {
	case r.take("struct<"):
		var fields []Field
		for !r.failed && !r.take(">") {
			r.require(len(fields) == 0 || r.take(", "))
			fields = append(fields, Field{r.fieldName(), r.read()})
		}
		t = r.checked(StructOf(fields))
	case r.take("map("):
		key := r.read()
		r.require(r.take(","))
		t = r.checked(MapOf(key, r.read()))
		r.require(r.take(")"))
	default:
		var ok bool
		t, ok = byName[r.until("[,>)")]
		r.require(ok)
	}
	for r.take("[]") {
		t = r.checked(Nest(t, 1))
	}
	return t
}

func (r *nameReader) fieldName() (name string) {
	if literal, err := strconv.QuotedPrefix(r.rest); err == nil && r.take(literal) {
		name, _ = strconv.Unquote(literal)
	} else {
		name = r.until(" ")
	}
	r.require(r.take(" "))
	return name
}
