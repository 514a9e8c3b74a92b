package pgcatalog

import (
	"slices"
)

// dependencyTables say what needs what. As in PostgreSQL it is not a view that depends on
// what its query reads, but the view's rule.
var dependencyTables = []table{
	{"pg_rewrite", pgRewrite, `oid oid, rulename name=_RETURN, ev_class oid, ev_type char=1, ev_enabled char=O, is_instead bool=t,
		ev_qual text=<>, ev_action text`, rules},
	{"pg_depend", 2608, `classid oid, objid oid, objsubid int4=0, refclassid oid, refobjid oid, refobjsubid int4, deptype char`, dependencies},
}

func rules(s *scan) {
	for _, c := range s.classes {
		if c.hasRule() {
			s.add(row{"oid": c.oid + rulePart, "ev_class": c.oid, "ev_action": c.query()})
		}
	}
}

// The values of deptype.
const (
	normal    = "n"
	automatic = "a"
	internal  = "i"
)

// object is a row of a catalog.
type object struct{ catalog, oid oid }

func dependencies(s *scan) {
	// add has one object depend on some columns of another or, given none, on all of it.
	add := func(from object, kind string, on object, columns ...int) {
		if len(columns) == 0 {
			columns = []int{0}
		}
		for _, column := range slices.Compact(slices.Sorted(slices.Values(columns))) {
			s.add(row{"classid": from.catalog, "objid": from.oid, "refclassid": on.catalog, "refobjid": on.oid, "refobjsubid": column, "deptype": kind})
		}
	}
	for _, c := range s.classes {
		self, rule := object{pgClass, c.oid}, object{pgRewrite, c.oid + rulePart}
		switch {
		case c.isSystem():
		case c.isKey():
			key := object{pgConstraint, c.index.on.oid + keyPart}
			add(self, internal, key)
			add(key, automatic, object{pgClass, c.index.on.oid}, c.index.numbers()...)
		case c.index != nil:
			add(self, automatic, object{pgClass, c.index.on.oid}, c.index.reads()...)
		default:
			add(self, normal, object{pgNamespace, c.namespace.oid})
		}
		for i := range c.columns {
			if c.hasDefault(i) {
				add(object{pgAttrdef, s.defaultOID(c, i)}, automatic, self, i+1)
			}
		}
		for _, k := range c.checks {
			add(object{pgConstraint, k.oid}, automatic, self, k.numbers()...)
		}
		if c.hasRule() {
			add(rule, internal, self)
			for _, input := range s.inputs(c) {
				add(rule, normal, object{pgClass, input.oid}, c.reads(input)...)
			}
		}
	}
	for _, r := range s.allRoutines() {
		if r.function != nil {
			add(object{pgProc, r.oid}, normal, object{pgNamespace, s.namespaceNamed(r.schema).oid})
		}
	}
}

// inputs returns the relations that a view's query names, but for the system's.
func (o *objects) inputs(view *class) (inputs []*class) {
	for _, in := range view.relation.Inputs {
		if c := o.classByOID[relationOID(in.Relation)]; c != nil && !slices.Contains(inputs, c) {
			inputs = append(inputs, c)
		}
	}
	return inputs
}

// reads returns the attnums of the columns of an input that a view's query names.
func (c *class) reads(input *class) (numbers []int) {
	for i := range input.columns {
		if c.relation.Mentions(input.relation, i) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

func (x *index) reads() (numbers []int) {
	for _, e := range x.values {
		numbers = append(numbers, each(e.Columns(), func(i int) int { return i + 1 })...)
	}
	return numbers
}
