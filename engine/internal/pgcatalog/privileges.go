package pgcatalog

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// question is a call of a function that asks whether a role has any of some privileges.
type question struct {
	role catalog.Subject
	// object is 0 if it does not exist.
	object oid
	asked  []asked
}

type asked struct {
	privilege string
	option    bool
}

// on answers for an object. REFERENCES and TRIGGER cannot be granted, so they are the owner's.
func (q question) on(o catalog.Object) bool {
	has, grantable := q.role.Privileges(o)
	return slices.ContainsFunc(q.asked, func(a asked) bool {
		switch p := catalog.PrivilegeNamed(a.privilege); {
		case p == 0:
			return q.role.ActsAs(o.Owner)
		case a.option:
			return grantable&p != 0
		default:
			return has&p != 0
		}
	})
}

// privilegeFunctions each take a role, which may be left out, and an object.
func privilegeFunctions() []function {
	const onColumns = "SELECT INSERT UPDATE REFERENCES"
	has := func(name string, k *referenceKind, privileges string, answer func(call, question) bool) function {
		return function{name: name, params: "oid/text text | oid/text oid/text text", result: types.Bool, run: func(c call) (any, error) {
			q, err := c.question(len(c.params)-2, k, privileges)
			if q.object == 0 || err != nil {
				return nil, err
			}
			return answer(c, q), nil
		}}
	}
	onClass := func(c call, q question) bool { return q.on(c.object(c.classByOID[q.object])) }
	return []function{
		has("has_table_privilege", classReferences, onColumns+" DELETE TRUNCATE TRIGGER", onClass),
		has("has_any_column_privilege", classReferences, onColumns, onClass),
		has("has_schema_privilege", schemaReferences, "CREATE USAGE", func(c call, q question) bool {
			name := find(c.namespaces, func(n *namespace) bool { return n.oid == q.object }).Name
			return name == c.Temporary && q.role.ID == c.subject.ID || q.on(c.Catalog.SchemaObject(name))
		}),
		has("has_database_privilege", databaseReferences, "CREATE CONNECT TEMPORARY TEMP", func(c call, q question) bool { return q.on(c.Catalog.DatabaseObject()) }),
		has("has_function_privilege", procedureReferences, "EXECUTE", func(c call, q question) bool { return q.on(c.routineObject(c.routineWith(q.object))) }),
		has("has_type_privilege", typeReferences, "USAGE", func(_ call, q question) bool { return q.role.Superuser || q.withoutOption() }),
		has("pg_has_role", roleReferences, "MEMBER USAGE", func(c call, q question) bool {
			return q.role.Superuser || q.withoutOption() && q.role.ActsAs(c.roleWith(q.object).ID)
		}),
		{name: "has_column_privilege", params: "oid/text int2/text text | oid/text oid/text int2/text text", result: types.Bool, run: func(c call) (any, error) {
			q, err := c.question(len(c.params)-3, classReferences, onColumns)
			if q.object == 0 || err != nil {
				return nil, err
			}
			exists, err := c.hasColumn(c.classByOID[q.object], len(c.params)-2)
			return when(exists, onClass(c, q)), err
		}},
	}
}

func (q question) withoutOption() bool {
	return slices.ContainsFunc(q.asked, func(a asked) bool { return !a.option })
}

// question reads the object in an argument, the role before it if there is one, and the list of
// privileges that comes last.
func (c call) question(arg int, k *referenceKind, known string) (q question, err error) {
	if q.role = c.subject; arg > 0 {
		q.role = c.Catalog.Subject(catalog.Everyone)
	}
	if arg > 0 && c.text(0) != catalog.Public {
		id, err := c.resolve(0, roleReferences)
		if err != nil {
			return q, err
		}
		if r := c.roleWith(id); r != nil {
			q.role = c.Catalog.Subject(r.ID)
		}
	}
	for written := range strings.SplitSeq(c.text(len(c.params)-1), ",") {
		whole := strings.ToUpper(strings.TrimSpace(written))
		privilege := strings.TrimSuffix(strings.TrimSuffix(whole, " WITH GRANT OPTION"), " WITH ADMIN OPTION")
		if !slices.Contains(strings.Fields(known), privilege) {
			return q, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized privilege type: "%.200s"`, strings.TrimSpace(written))
		}
		q.asked = append(q.asked, asked{privilege, privilege != whole})
	}
	if q.object, err = c.resolve(arg, k); k.name(c.objects, q.object) == "" {
		q.object = 0
	}
	return q, err
}

func (c call) hasColumn(class *class, arg int) (bool, error) {
	if c.params[arg] == types.Int16 {
		n := int(types.Load[int16](c.Raw(arg)))
		return n >= 1 && n <= len(class.columns), nil
	}
	if !slices.ContainsFunc(class.columns, func(column catalog.Column) bool { return column.Name == c.text(arg) }) {
		return false, sqlerr.New(sqlerr.UndefinedColumn, `column "%.200s" of relation "%s" does not exist`, c.text(arg), class.name)
	}
	return true, nil
}
