package pgcatalog

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/types"
)

// routine is a row of pg_proc.
type routine struct {
	oid                   oid
	schema, name, comment string
	params                []types.Field
	result                types.Type
	aggregate, set        bool
	// volatility is provolatile.
	volatility string
	// function is set for one that a user created.
	function *catalog.Function
}

const (
	internalLanguageOID oid = 12
	sqlLanguageOID      oid = 14
)

var routineTables = []table{
	{"pg_proc", pgProc, `oid oid, proname name, pronamespace oid, proowner oid, prolang oid=12, procost float4=1, prorows float4=0,
		provariadic oid=0, prosupport regproc=0, prokind char=f, prosecdef bool=f, proleakproof bool=f, proisstrict bool,
		proretset bool, provolatile char, proparallel char=s, pronargs int2, pronargdefaults int2=0, prorettype oid,
		proargtypes oidvector, proallargtypes oid[], proargmodes char[], proargnames text[], proargdefaults text, protrftypes oid[],
		prosrc text, probin text, prosqlbody text, proconfig text[], proacl text[]`, procs},
	{"pg_language", 2612, `oid oid, lanname name, lanowner oid=10, lanispl bool=f, lanpltrusted bool, lanplcallfoid oid=0,
		laninline oid=0, lanvalidator oid=0, lanacl text[]`, func(s *scan) {
		s.add(row{"oid": internalLanguageOID, "lanname": "internal", "lanpltrusted": false})
		s.add(row{"oid": sqlLanguageOID, "lanname": "sql", "lanpltrusted": true})
	}},
}

// builtinRoutines returns the tables of functions and aggregates, this package's functions,
// and the routines that pg_type names, which cannot be called.
var builtinRoutines func() []*routine

func init() { builtinRoutines = sync.OnceValue(listBuiltins) }

func listBuiltins() (all []*routine) {
	callable := regexp.MustCompile(`^\w+$`)
	add := func(name, volatility string, f *fn.Function) *routine {
		r := &routine{oid: firstRoutineOID + oid(len(all)), schema: catalog.Builtin, name: name, result: f.Result, volatility: volatility}
		r.params = each(f.Params, func(t types.Type) types.Field { return types.Field{Type: t} })
		if schema, own, ok := strings.Cut(name, "."); ok {
			r.schema, r.name = schema, own
		}
		all = append(all, r)
		return r
	}
	for _, family := range builtin.Families() {
		for _, f := range family.Functions {
			switch {
			case !callable.MatchString(f.Name) || f.Kernel == nil && f.Derive == nil || slices.Contains(f.Params, types.RowID):
			case f.Volatile:
				add(f.Name, "v", f)
			case f.Within != nil:
				add(f.Name, "s", f)
			default:
				add(f.Name, "i", f)
			}
		}
	}
	for _, a := range aggregates.All() {
		for _, f := range a.Overloads {
			add(a.Name, "i", f).aggregate = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		for _, f := range (&View{}).Functions(name) {
			if !strings.HasSuffix(name, "[]") {
				if r := add(name, "s", f); functions[name][0].set {
					r.set, r.result = true, f.Result.Elem()
				}
			}
		}
	}
	for _, t := range builtinTypes {
		for _, name := range each(typeVerbs, t.routine) {
			if find(all, func(r *routine) bool { return r.name == name }) == nil {
				add(name, "i", &fn.Function{Params: []types.Type{fn.Any}, Result: fn.Any})
			}
		}
	}
	return all
}

// functions returns those that users have created, in order.
func (o *objects) functions() []*catalog.Function {
	all := o.Catalog.Functions()
	return each(slices.Sorted(maps.Keys(all)), func(signature string) *catalog.Function { return all[signature] })
}

func (o *objects) allRoutines() []*routine {
	if o.routines == nil {
		o.routines = slices.Clip(builtinRoutines())
		for _, f := range o.functions() {
			o.routines = append(o.routines, &routine{
				oid: o.hashed("function", f.Signature()), schema: f.Schema, name: f.Name, comment: f.Comment,
				params: f.Params, result: f.Result, volatility: "v", function: f,
			})
		}
	}
	return o.routines
}

// routineWith returns the routine that has an OID, or nil.
func (o *objects) routineWith(id oid) *routine {
	all, builtins := o.allRoutines(), len(builtinRoutines())
	if i := int(id) - int(firstRoutineOID); i >= 0 && i < builtins {
		return all[i]
	}
	return find(all[builtins:], func(r *routine) bool { return r.oid == id })
}

// signatureType is typeOf for a parameter or a result, which may be a pattern.
func (o *objects) signatureType(t types.Type) *pgType {
	switch leaf := t.Leaf(); {
	case t == fn.Any:
		return o.typeWith(anyOID)
	case leaf.IsNested() && o.typeCalled(leaf.String()) == nil:
		return o.typeWith(recordOID)
	case leaf.OID() == 0 && t.IsArray():
		return o.typeWith(anyArrayOID)
	case leaf.OID() == 0:
		return o.typeWith(anyElementOID)
	}
	found, _ := o.typeOf(t, types.Modifier{})
	return found
}

// arguments lists a routine's parameters, with their names if it is asked to.
func (o *objects) arguments(r *routine, separator string, named bool) string {
	return strings.Join(each(r.params, func(p types.Field) string {
		if named && p.Name != "" {
			return quote(p.Name) + " " + o.signatureType(p.Type).format(-1)
		}
		return o.signatureType(p.Type).format(-1)
	}), separator)
}

func (o *objects) isRoutineVisible(r *routine) bool {
	if r.function == nil {
		return slices.Contains(o.searched, r.schema)
	}
	return slices.Contains(catalog.Overloads(maps.Values(o.Catalog.Functions()), o.searched, r.name), r.function)
}

// body is what the text of a function says beyond its signature.
func (r *routine) body() ddl.Definition {
	if r.function == nil {
		return ddl.Definition{Query: r.name}
	}
	return definition(r.function.SQL)
}

func procs(s *scan) {
	for _, r := range s.allRoutines() {
		named, body := slices.ContainsFunc(r.params, func(p types.Field) bool { return p.Name != "" }), r.body()
		s.add(row{
			"oid": r.oid, "proname": r.name, "pronamespace": s.namespaceNamed(r.schema).oid, "prokind": when(r.aggregate, "a"),
			"prolang": when(r.function != nil, sqlLanguageOID), "provolatile": r.volatility, "prosrc": body.Query,
			"proisstrict": when(r.function != nil, body.Strict), "pronargdefaults": body.Defaults,
			"proowner": roleOID(s.routineObject(r).Owner), "proacl": s.acl(s.routineObject(r)),
			"proretset": r.set, "pronargs": len(r.params), "prorettype": s.signatureType(r.result).oid,
			"proargtypes": each(r.params, func(p types.Field) any { return s.signatureType(p.Type).oid }),
			"proargnames": when(named, each(r.params, func(p types.Field) any { return p.Name })),
		})
	}
}
