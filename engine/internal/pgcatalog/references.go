package pgcatalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// referenceKind translates between the names and the OIDs of one kind of object.
type referenceKind struct {
	// missing and noun make the error for a name that finds nothing.
	missing sqlerr.Code
	noun    string
	// find returns 0 for such a name, and name returns "" for such an OID.
	find func(o *objects, text string) (oid, error)
	name func(o *objects, id oid) string
}

var (
	classReferences = &referenceKind{sqlerr.UndefinedTable, "relation", findClass, func(o *objects, id oid) string {
		if c := o.classByOID[id]; c != nil {
			return o.shortName(c)
		}
		return ""
	}}
	typeReferences = &referenceKind{sqlerr.UndefinedObject, "type", findType, func(o *objects, id oid) string {
		if t := o.typeWith(id); t != nil {
			return t.format(-1)
		}
		return ""
	}}
	procReferences      = &referenceKind{sqlerr.UndefinedFunction, "function", findProc, procName}
	procedureReferences = &referenceKind{sqlerr.UndefinedFunction, "function", findProcedure, procedureName}
	schemaReferences    = listed(sqlerr.InvalidSchemaName, "schema", func(o *objects) []*reference {
		return each(o.namespaces, func(n *namespace) *reference { return &reference{n.oid, n.Name} })
	})
	roleReferences     = listed(sqlerr.UndefinedObject, "role", func(o *objects) []*reference { return o.roles() })
	databaseReferences = listed(sqlerr.InvalidCatalogName, "database", func(o *objects) []*reference { return []*reference{{databaseOID, o.Database}} })
)

// listed is a kind whose objects are in no schema. Functions take their names as they
// are, and casts as SQL writes them, so both forms find one.
func listed(missing sqlerr.Code, noun string, all func(*objects) []*reference) *referenceKind {
	return &referenceKind{missing, noun, func(o *objects, text string) (oid, error) {
		parts, _ := parser.Identifiers(text, ".")
		for _, name := range []string{text, strings.Join(parts, ".")} {
			if r := find(all(o), func(r *reference) bool { return r.name == name }); r != nil {
				return r.oid, nil
			}
		}
		return 0, nil
	}, func(o *objects, id oid) string {
		if r := find(all(o), func(r *reference) bool { return r.oid == id }); r != nil {
			return quote(r.name)
		}
		return ""
	}}
}

// parse reads a name or a number.
func (k *referenceKind) parse(o *objects, text string) (oid, error) {
	if n, err := strconv.ParseUint(text, 10, 32); err == nil || text == "-" {
		return oid(n), nil
	}
	id, err := k.find(o, text)
	if id == 0 && err == nil {
		err = sqlerr.New(k.missing, `%s "%.200s" does not exist`, k.noun, text)
	}
	return id, err
}

// parseName reads a name that may have a schema and a database.
func (o *objects) parseName(text string) (catalog.Name, error) {
	parts, ok := parser.Identifiers(text, ".")
	switch {
	case !ok || len(parts) == 0:
		return catalog.Name{}, sqlerr.New(sqlerr.InvalidName, "invalid name syntax")
	case len(parts) > 3:
		return catalog.Name{}, sqlerr.New(sqlerr.SyntaxError, "improper qualified name (too many dotted names): %.200s", text)
	case len(parts) == 3 && parts[0] != o.Database:
		return catalog.Name{}, sqlerr.Unsupported("a reference to another database, %q,", parts[0])
	}
	parts = slices.Insert(parts, 0, "")
	return catalog.Name{Schema: parts[len(parts)-2], Relation: parts[len(parts)-1]}, nil
}

func findClass(o *objects, text string) (oid, error) {
	name, err := o.parseName(text)
	if c := o.lookUp(name); c != nil {
		return c.oid, nil
	}
	return 0, err
}

func findType(o *objects, text string) (oid, error) {
	if t := o.parseType(text); t != nil {
		return t.oid, nil
	}
	return 0, nil
}

// routinesNamed returns the overloads that a name finds.
func (o *objects) routinesNamed(name catalog.Name) (found []*routine) {
	for _, r := range o.allRoutines() {
		if r.name == name.Relation && (r.schema == name.Schema || name.Schema == "" && o.isRoutineVisible(r)) {
			found = append(found, r)
		}
	}
	return found
}

func findProc(o *objects, text string) (oid, error) {
	name, err := o.parseName(text)
	switch found := o.routinesNamed(name); len(found) {
	case 0:
		return 0, err
	case 1:
		return found[0].oid, nil
	}
	return 0, sqlerr.New(sqlerr.AmbiguousFunction, `more than one function named "%s"`, text)
}

// procName qualifies a name that would not find just its own routine.
func procName(o *objects, id oid) string {
	r := o.routineWith(id)
	switch {
	case r == nil:
		return ""
	case slices.Equal(o.routinesNamed(catalog.Name{Relation: r.name}), []*routine{r}):
		return quote(r.name)
	}
	return qualify(r.schema, r.name)
}

// findProcedure reads a name and the types of its arguments.
func findProcedure(o *objects, text string) (oid, error) {
	head, tail, _ := strings.Cut(text, "(")
	list, closed := strings.CutSuffix(strings.TrimSpace(tail), ")")
	if !closed {
		return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, "expected a function's name and its argument types in parentheses")
	}
	wanted := each(strings.FieldsFunc(modifiers.ReplaceAllString(list, ""), func(r rune) bool { return r == ',' }), o.parseType)
	name, err := o.parseName(head)
	for _, r := range o.routinesNamed(name) {
		if slices.EqualFunc(r.params, wanted, func(p types.Field, t *pgType) bool { return o.signatureType(p.Type) == t }) {
			return r.oid, nil
		}
	}
	return 0, err
}

func procedureName(o *objects, id oid) string {
	r := o.routineWith(id)
	switch {
	case r == nil:
		return ""
	case o.isRoutineVisible(r):
		return quote(r.name) + "(" + o.arguments(r, ",", false) + ")"
	}
	return qualify(r.schema, r.name) + "(" + o.arguments(r, ",", false) + ")"
}

// referenceFunctions are the casts to each type of reference and to its arrays, under
// the names of those types, and the functions that give NULL where a cast fails.
func referenceFunctions() (fs []function) {
	for t, k := range map[types.Type]*referenceKind{
		types.RegClass: classReferences, types.RegType: typeReferences, types.RegProc: procReferences,
		types.RegProcedure: procedureReferences, types.RegNamespace: schemaReferences, types.RegRole: roleReferences,
	} {
		cast := func(c call) (any, error) { return k.cast(c.objects, c.params[0], c.Raw(0)) }
		fs = append(fs,
			function{name: t.String(), params: "oid/text", result: t, run: cast},
			function{name: t.String() + "[]", params: "oid[]/text[]", result: types.ArrayOf(t), run: cast},
			define("to_"+t.String(), "text", t.String(), func(c call) any {
				id, _ := k.find(c.objects, c.text(0)) // whatever is wrong with a name, it finds nothing
				return when(id != 0, reference{id, k.name(c.objects, id)})
			}))
	}
	return fs
}

// cast returns the cell for a name, an OID or an array of either.
func (k *referenceKind) cast(o *objects, from types.Type, raw []byte) (_ any, err error) {
	var id oid
	switch {
	case from.IsArray():
		cells := make([]any, types.List(raw).Len())
		for i, rest := 0, types.List(raw); len(rest) > 0 && err == nil; i++ {
			if e := rest.Next(); !e.Null {
				cells[i], err = k.cast(o, from.Elem(), e.Raw)
			}
		}
		return cells, err
	case from == types.Text:
		id, err = k.parse(o, string(raw))
	default:
		id = oid(types.Load[int32](raw))
	}
	return reference{id, k.name(o, id)}, err
}
