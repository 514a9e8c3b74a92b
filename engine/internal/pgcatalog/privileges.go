package pgcatalog

import (
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// privilegeFunctions answer that every role may do anything to whatever exists, for
// weir has no privileges. Each takes a role, which may be left out, and an object.
func privilegeFunctions() []function {
	const onColumns = "SELECT INSERT UPDATE REFERENCES"
	has := func(name string, k *referenceKind, privileges string) function {
		return function{name: name, params: "oid/text text | oid/text oid/text text", result: types.Bool, run: func(c call) (any, error) {
			id, err := c.checkPrivilege(len(c.params)-2, k, privileges)
			return when(k.name(c.objects, id) != "", true), err
		}}
	}
	return []function{
		has("has_table_privilege", classReferences, onColumns+" DELETE TRUNCATE TRIGGER"),
		has("has_any_column_privilege", classReferences, onColumns),
		has("has_schema_privilege", schemaReferences, "CREATE USAGE"),
		has("has_database_privilege", databaseReferences, "CREATE CONNECT TEMPORARY TEMP"),
		has("has_function_privilege", procedureReferences, "EXECUTE"),
		has("has_type_privilege", typeReferences, "USAGE"),
		has("pg_has_role", roleReferences, "MEMBER USAGE"),
		{name: "has_column_privilege", params: "oid/text int2/text text | oid/text oid/text int2/text text", result: types.Bool, run: func(c call) (any, error) {
			id, err := c.checkPrivilege(len(c.params)-3, classReferences, onColumns)
			if class := c.classByOID[id]; class != nil && err == nil {
				return c.hasColumn(class, len(c.params)-2)
			}
			return nil, err
		}},
	}
}

// checkPrivilege checks the role before the object in an argument, if there is one, and
// the list of privileges that comes last. It returns the object.
func (c call) checkPrivilege(arg int, k *referenceKind, known string) (oid, error) {
	if arg > 0 && c.text(0) != catalog.Public {
		if _, err := c.resolve(0, roleReferences); err != nil {
			return 0, err
		}
	}
	for written := range strings.SplitSeq(c.text(len(c.params)-1), ",") {
		privilege := strings.ToUpper(strings.TrimSpace(written))
		privilege = strings.TrimSuffix(strings.TrimSuffix(privilege, " WITH GRANT OPTION"), " WITH ADMIN OPTION")
		if !slices.Contains(strings.Fields(known), privilege) {
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized privilege type: "%.200s"`, strings.TrimSpace(written))
		}
	}
	return c.resolve(arg, k)
}

func (c call) hasColumn(class *class, arg int) (any, error) {
	if c.params[arg] == types.Int16 {
		n := int(types.Load[int16](c.Raw(arg)))
		return when(n >= 1 && n <= len(class.columns), true), nil
	}
	if !slices.ContainsFunc(class.columns, func(column catalog.Column) bool { return column.Name == c.text(arg) }) {
		return nil, sqlerr.New(sqlerr.UndefinedColumn, `column "%.200s" of relation "%s" does not exist`, c.text(arg), class.name)
	}
	return true, nil
}
