package pgcatalog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/types"
)

// pgType is a row of pg_type.
type pgType struct {
	oid oid
	// name is typname, and sql what format_type prints, if that differs.
	name, sql string
	length    int
	category  string
	// elem is set for an array.
	elem  *pgType
	array oid
}

// The OIDs of the types that need a rule of their own.
const (
	nameOID        oid = 19
	textOID        oid = 25
	bpcharOID      oid = 1042
	varcharOID     oid = 1043
	timeOID        oid = 1083
	timestampOID   oid = 1114
	timestamptzOID oid = 1184
	intervalOID    oid = 1186
	numericOID     oid = 1700
	recordOID      oid = 2249
	anyOID         oid = 2276
	anyArrayOID    oid = 2277
	anyElementOID  oid = 2283
	uuidOID        oid = 2950
)

// builtinTypes has every type that SQL can name, the other names of text and jsonb, and those of signatures.
var builtinTypes = withArrays([]*pgType{
	{oid: 16, name: "bool", sql: "boolean", length: 1, category: "B"},
	{oid: 17, name: "bytea", length: -1, category: "U"},
	{oid: 18, name: "char", sql: `"char"`, length: 1, category: "Z"},
	{oid: nameOID, name: "name", length: 64, category: "S"},
	{oid: 20, name: "int8", sql: "bigint", length: 8, category: "N"},
	{oid: 21, name: "int2", sql: "smallint", length: 2, category: "N"},
	{oid: 22, name: "int2vector", length: -1, category: "A"},
	{oid: 23, name: "int4", sql: "integer", length: 4, category: "N"},
	{oid: 24, name: "regproc", length: 4, category: "N"},
	{oid: textOID, name: "text", length: -1, category: "S"},
	{oid: 26, name: "oid", length: 4, category: "N"},
	{oid: 30, name: "oidvector", length: -1, category: "A"},
	{oid: 114, name: "json", length: -1, category: "U"},
	{oid: 700, name: "float4", sql: "real", length: 4, category: "N"},
	{oid: 701, name: "float8", sql: "double precision", length: 8, category: "N"},
	{oid: 705, name: "unknown", length: -2, category: "X"},
	{oid: bpcharOID, name: "bpchar", sql: "character", length: -1, category: "S"},
	{oid: varcharOID, name: "varchar", sql: "character varying", length: -1, category: "S"},
	{oid: 1082, name: "date", length: 4, category: "D"},
	{oid: timeOID, name: "time", sql: "time without time zone", length: 8, category: "D"},
	{oid: timestampOID, name: "timestamp", sql: "timestamp without time zone", length: 8, category: "D"},
	{oid: timestamptzOID, name: "timestamptz", sql: "timestamp with time zone", length: 8, category: "D"},
	{oid: intervalOID, name: "interval", length: 16, category: "T"},
	{oid: numericOID, name: "numeric", length: -1, category: "N"},
	{oid: 2202, name: "regprocedure", length: 4, category: "N"},
	{oid: 2205, name: "regclass", length: 4, category: "N"},
	{oid: 2206, name: "regtype", length: 4, category: "N"},
	{oid: recordOID, name: "record", length: -1, category: "P"},
	{oid: anyOID, name: "any", sql: `"any"`, length: 4, category: "P"},
	{oid: anyArrayOID, name: "anyarray", length: -1, category: "P"},
	{oid: anyElementOID, name: "anyelement", length: 4, category: "P"},
	{oid: uuidOID, name: "uuid", length: 16, category: "U"},
	{oid: 3802, name: "jsonb", length: -1, category: "U"},
	{oid: 4089, name: "regnamespace", length: 4, category: "N"},
	{oid: 4096, name: "regrole", length: 4, category: "N"},
})

func withArrays(all []*pgType) []*pgType {
	for _, t := range all {
		if t.array = oid(types.ArrayOID(uint32(t.oid))); t.array != 0 {
			all = append(all, t.arrayType())
		}
	}
	return all
}

func (t *pgType) arrayType() *pgType {
	return &pgType{oid: t.array, name: "_" + t.name, length: -1, category: "A", elem: t}
}

// addTypes gives each struct and each map that the catalog uses a type, named as it is written.
func (o *objects) addTypes() {
	o.types = slices.Clip(builtinTypes)
	add := func(t types.Type) {
		if t = t.Leaf(); t.IsNested() && o.typeCalled(t.String()) == nil {
			nested := &pgType{oid: o.hashed("type", t), name: t.String(), length: -1, category: "U", array: o.hashed("array", t)}
			o.types = append(o.types, nested, nested.arrayType())
		}
	}
	for _, c := range o.classes {
		for _, column := range c.columns {
			add(column.Type)
		}
	}
	for _, f := range o.functions() {
		for _, p := range append(slices.Clip(f.Params), types.Field{Type: f.Result}) {
			add(p.Type)
		}
	}
}

func (o *objects) typeWith(id oid) *pgType {
	return find(o.types, func(t *pgType) bool { return t.oid == id })
}

func (o *objects) typeCalled(name string) *pgType {
	return find(o.types, func(t *pgType) bool { return t.name == name || t.sql == name })
}

// header is the length that a modifier counts in, where PostgreSQL's values have one.
const header = 4

// typeOf returns the type of a column, and its atttypmod. Only a length tells varchar from text.
func (o *objects) typeOf(t types.Type, m types.Modifier) (found *pgType, modifier int) {
	leaf := t.Leaf()
	switch found = o.typeWith(oid(leaf.OID())); {
	case t.IsVector():
		return o.typeWith(oid(t.OID())), -1
	case leaf.IsNested():
		found = o.typeCalled(leaf.String())
	case found.oid == textOID && m.Set:
		found = o.typeWith(varcharOID)
	}
	switch modifier = m.Size; {
	case !m.Set:
		modifier = -1
	case found.category == "S":
		modifier += header
	case found.oid == numericOID:
		modifier = m.Size<<16 | m.Scale&scaleMask + header
	case found.oid == intervalOID:
		modifier |= allFields << 16
	}
	if t.IsArray() {
		found = o.typeWith(found.array)
	}
	return found, modifier
}

// A numeric's modifier has its scale in 11 signed bits. An interval's has its fields above its precision.
const (
	scaleMask = 1<<11 - 1
	allFields = 1<<15 - 1
)

// size decodes a modifier that is not negative.
func (t *pgType) size(modifier int) (size, scale int) {
	switch {
	case t.category == "S":
		return modifier - header, 0
	case t.oid == numericOID:
		return (modifier - header) >> 16, ((modifier-header)&scaleMask ^ 1<<10) - 1<<10
	}
	return modifier & 0xffff, 0
}

// format is format_type.
func (t *pgType) format(modifier int) string {
	if t.elem != nil {
		return t.elem.format(modifier) + "[]"
	}
	name := cmp.Or(t.sql, t.name)
	if modifier < 0 {
		return name
	}
	switch size, scale := t.size(modifier); t.oid {
	case numericOID:
		if modifier >= header {
			return fmt.Sprintf("numeric(%d,%d)", size, scale)
		}
	case varcharOID, bpcharOID, intervalOID:
		if size > 0 || t.oid == intervalOID {
			return fmt.Sprintf("%s(%d)", name, size)
		}
	case timeOID, timestampOID, timestamptzOID:
		return strings.Replace(name, " ", fmt.Sprintf("(%d) ", size), 1)
	}
	return name
}

var (
	modifiers   = regexp.MustCompile(`\([\d\s,-]*\)`)
	arraySuffix = regexp.MustCompile(`(\s*\[\s*\d*\s*\]|\s+array)+$`)
)

// parseType finds a type by any name that SQL has for it, or returns nil.
func (o *objects) parseType(text string) *pgType {
	if t := o.typeCalled(text); t != nil && text != "char" {
		return t
	}
	name := strings.Join(strings.Fields(modifiers.ReplaceAllString(strings.ToLower(text), " ")), " ")
	name = strings.TrimPrefix(name, catalog.Builtin+".")
	elem := arraySuffix.ReplaceAllString(name, "")
	t := cmp.Or(o.typeCalled(elem), o.typeCalled(strings.Trim(elem, `"`)))
	if known, ok := types.ByName(elem); elem == "char" {
		t = o.typeWith(bpcharOID)
	} else if ok && t == nil {
		t = o.typeWith(oid(known.OID()))
	}
	if t != nil && elem != name {
		return o.typeWith(t.array)
	}
	return t
}

func (t *pgType) byValue() bool { return t.length > 0 && t.length <= 8 }

// alignment and storage mean nothing to weir. They are PostgreSQL's, for clients that decode them.
func (t *pgType) alignment() string {
	switch {
	case t.oid == recordOID, t.oid == anyArrayOID, t.length == 8, t.oid == intervalOID, t.elem != nil && t.elem.alignment() == "d":
		return "d"
	case t.length == 2:
		return "s"
	case t.length == 4, t.length == -1:
		return "i"
	}
	return "c"
}

func (t *pgType) storage() string {
	switch {
	case t.oid == numericOID:
		return "m"
	case t.length == -1 && (t.category != "A" || t.elem != nil):
		return "x"
	}
	return "p"
}

func (t *pgType) collation() oid {
	if cmp.Or(t.elem, t).category == "S" {
		return defaultCollationOID
	}
	return 0
}

// routine names what reads or writes a type, which is how drivers tell an array.
func (t *pgType) routine(verb string) string {
	switch {
	case t.elem != nil:
		return "array_" + verb
	case t.oid >= firstHashedOID:
		return "record_" + verb
	case strings.Contains("DTP", t.category), t.oid == numericOID, t.oid == uuidOID, strings.HasPrefix(t.name, "json"):
		return t.name + "_" + verb
	}
	return t.name + verb
}

var typeVerbs = []string{"in", "out", "recv", "send"}

var typeTables = []table{
	{"pg_type", 1247, `oid oid, typname name, typnamespace oid=11, typowner oid=10, typlen int2, typbyval bool, typtype char=b,
		typcategory char, typispreferred bool, typisdefined bool=t, typdelim char, typrelid oid=0, typsubscript regproc=0, typelem oid=0,
		typarray oid, typinput regproc, typoutput regproc, typreceive regproc, typsend regproc, typmodin regproc=0, typmodout regproc=0,
		typanalyze regproc=0, typalign char, typstorage char, typnotnull bool=f, typbasetype oid=0, typtypmod int4=-1, typndims int4=0,
		typcollation oid, typdefaultbin text, typdefault text, typacl text[]`, pgTypes},
}

func pgTypes(s *scan) {
	for _, t := range s.types {
		r := row{
			"oid": t.oid, "typname": t.name, "typlen": t.length, "typbyval": t.byValue(), "typcategory": t.category, "typdelim": ",",
			"typtype": when(strings.Contains("PX", cmp.Or(t.elem, t).category), "p"), "typarray": t.array, "typalign": t.alignment(),
			"typstorage": t.storage(), "typcollation": t.collation(),
			"typispreferred": slices.Contains([]string{"bool", "text", "oid", "float8", "timestamptz", "interval"}, t.name),
		}
		if t.elem != nil {
			r["typelem"] = t.elem.oid
		} else if vector, _ := types.ByName(t.name); vector.IsVector() {
			r["typelem"] = vector.Elem().OID()
		}
		for i, column := range []string{"typinput", "typoutput", "typreceive", "typsend"} {
			name := t.routine(typeVerbs[i])
			r[column] = reference{find(builtinRoutines(), func(r *routine) bool { return r.name == name }).oid, name}
		}
		s.add(r)
	}
}
