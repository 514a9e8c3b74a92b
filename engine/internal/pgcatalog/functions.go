package pgcatalog

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// describingFunctions give NULL for an OID that nothing has.
func describingFunctions() []function {
	nothing := func(call) any { return nil }
	return []function{
		define("format_type", "oid int4", "text", formatType).withNulls(),
		define("pg_get_expr", "text oid | text oid bool", "text", func(c call) any { return c.prettyIf(2, c.text(0)) }),
		define("pg_get_indexdef", "oid | oid int4 bool", "text", getIndexDefinition),
		define("pg_get_constraintdef", "oid | oid bool", "text", getConstraintDefinition),
		ofClass("pg_get_viewdef", "oid/text | oid/text bool | oid int4", types.Text, func(_ call, view *class) (any, error) { return view.query(), nil }),
		define("pg_get_ruledef", "oid | oid bool", "text", func(c call) any {
			if view := c.classByOID[c.oid(0)-rulePart]; view != nil && view.hasRule() {
				return fmt.Sprintf(`CREATE RULE "_RETURN" AS ON SELECT TO %s DO INSTEAD %s`, c.shortName(view), view.query())
			}
			return nil
		}),
		ofRoutine("pg_get_function_result", "text", func(c call, r *routine) any { return c.signatureType(r.result).format(-1) }),
		ofRoutine("pg_get_function_arguments", "text", func(c call, r *routine) any { return c.arguments(r, ", ", true) }),
		ofRoutine("pg_get_function_identity_arguments", "text", func(c call, r *routine) any { return c.arguments(r, ", ", true) }),
		ofRoutine("pg_get_functiondef", "text", func(_ call, r *routine) any {
			if r.function == nil {
				return nil
			}
			return r.function.SQL
		}),
		define("pg_get_userbyid", "oid", "name", func(c call) any {
			if role := c.roleWith(c.oid(0)); role != nil {
				return role.Name
			}
			return fmt.Sprintf("unknown (OID=%d)", c.oid(0))
		}),
		define("pg_encoding_to_char", "int4", "name", func(c call) any {
			if c.Integer(0) == utf8Encoding {
				return utf8Name
			}
			return ""
		}),
		define("pg_char_to_encoding", "name", "int4", func(c call) any {
			if strings.EqualFold(strings.ReplaceAll(c.text(0), "-", ""), utf8Name) {
				return utf8Encoding
			}
			return -1
		}),
		define("getdatabaseencoding", "", "name", func(call) any { return utf8Name }),

		define("obj_description", "oid | oid name", "text", objectDescription),
		define("col_description", "oid int4", "text", func(c call) any {
			if class, n := c.class(), c.Integer(1); class != nil && n >= 1 && n <= len(class.columns) {
				return optional(class.columns[n-1].Comment)
			}
			return nil
		}),

		ofClass("pg_table_is_visible", "oid", types.Bool, func(c call, class *class) (any, error) { return c.isVisible(class), nil }),
		ofRoutine("pg_function_is_visible", "bool", func(c call, r *routine) any { return c.isRoutineVisible(r) }),
		define("pg_type_is_visible", "oid", "bool", func(c call) any { return when(c.typeWith(c.oid(0)) != nil, true) }),
		define("pg_collation_is_visible", "oid", "bool", func(c call) any { return when(slices.Contains([]oid{defaultCollationOID, 950, 951}, c.oid(0)), true) }),
		{name: "current_setting", params: "text | text bool", result: types.Text, run: currentSetting},
		define("pg_backend_pid", "", "int4", func(c call) any { return int32(c.ProcessID) }),
		define("pg_my_temp_schema", "", "oid", func(c call) any {
			if n := c.namespaceNamed(c.Temporary); n != nil {
				return n.oid
			}
			return 0
		}),
		define("pg_is_other_temp_schema", "oid", "bool", func(c call) any {
			return find(c.namespaces, func(n *namespace) bool { return n.oid == c.oid(0) && c.isForeign(n) }) != nil
		}),

		measure("_pg_char_max_length", "character_maximum_length"), measure("_pg_char_octet_length", "character_octet_length"),
		measure("_pg_numeric_precision", "numeric_precision"), measure("_pg_numeric_precision_radix", "numeric_precision_radix"),
		measure("_pg_numeric_scale", "numeric_scale"), measure("_pg_datetime_precision", "datetime_precision"),

		// These ask about what weir does not have.
		define("pg_is_in_recovery", "", "bool", func(call) any { return false }),
		ofClass("pg_relation_is_publishable", "oid/text", types.Bool, func(call, *class) (any, error) { return false, nil }),
		ofClass("pg_get_serial_sequence", "text text", types.Text, func(call, *class) (any, error) { return nil, nil }),
		define("pg_tablespace_location", "oid", "text", func(call) any { return "" }),
		define("shobj_description", "oid name", "text", nothing),
		define("pg_get_triggerdef", "oid | oid bool", "text", nothing),
		define("pg_get_partkeydef", "oid", "text", nothing),
		define("pg_get_function_sqlbody", "oid", "text", nothing),
		define("pg_get_statisticsobjdef", "oid", "text", nothing),
		define("pg_get_statisticsobjdef_columns", "oid", "text", nothing),
		define("pg_statistics_obj_is_visible", "oid", "bool", nothing),
		define("pg_opclass_is_visible", "oid", "bool", nothing),
	}
}

// ofClass declares a function whose first argument is a class, by its OID or its name.
func ofClass(name, params string, result types.Type, run func(call, *class) (any, error)) function {
	return function{name: name, params: params, result: result, run: func(c call) (any, error) {
		id, err := c.resolve(0, classReferences)
		if class := c.classByOID[id]; class != nil {
			return run(c, class)
		}
		return nil, err
	}}
}

func ofRoutine(name, result string, run func(call, *routine) any) function {
	return define(name, "oid", result, func(c call) any {
		if r := c.routineWith(c.oid(0)); r != nil {
			return run(c, r)
		}
		return nil
	})
}

// measure declares the function behind a column of information_schema.columns.
func measure(name, column string) function {
	return define(catalog.Information+"."+name, "oid int4", "int4", func(c call) any {
		if t := c.typeWith(c.oid(0)); t != nil {
			return t.measures(c.Integer(1))[column]
		}
		return nil
	})
}

func formatType(c call) any {
	switch t := c.typeWith(c.oid(0)); {
	case c.Null(0):
		return nil
	case c.oid(0) == 0:
		return "-"
	case t == nil:
		return "???"
	case c.Null(1):
		return t.format(-1)
	case t.oid == bpcharOID && c.Integer(1) < 0: // character would mean character(1)
		return t.name
	default:
		return t.format(c.Integer(1))
	}
}

func getIndexDefinition(c call) any {
	switch class := c.class(); {
	case class == nil || class.index == nil:
		return nil
	case len(c.params) == 1:
		return c.indexDefinition(class, false)
	case c.Integer(1) == 0:
		return c.indexDefinition(class, fn.Arg[bool](c.Row, 2))
	case c.Integer(1) < 0 || c.Integer(1) > len(class.columns):
		return ""
	default:
		return class.index.column(c.Integer(1) - 1)
	}
}

func objectDescription(c call) any {
	in := func(catalog string) bool { return len(c.params) == 1 || c.text(1) == catalog }
	if class := c.class(); class != nil && in("pg_class") {
		return optional(class.comment())
	}
	if n := find(c.namespaces, func(n *namespace) bool { return n.oid == c.oid(0) }); n != nil && in("pg_namespace") {
		return optional(n.Comment)
	}
	if r := c.routineWith(c.oid(0)); r != nil && in("pg_proc") {
		return optional(r.comment)
	}
	return nil
}

// sizeFunctions estimate bytes on disk. A relation is its rows, and a table all of its state.
func sizeFunctions() []function {
	size := func(name string, of func(c *class) []*class, rowsOnly bool) function {
		return ofClass(name, "oid/text", types.Int64, func(c call, class *class) (any, error) { return c.diskUsage(of(class), rowsOnly) })
	}
	itself := func(c *class) []*class { return []*class{c} }
	return []function{
		size("pg_relation_size", itself, true),
		size("pg_table_size", itself, false),
		size("pg_indexes_size", func(c *class) []*class { return c.indexes }, false),
		size("pg_total_relation_size", func(c *class) []*class { return append(itself(c), c.indexes...) }, false),
		{name: "pg_database_size", params: "oid/text", result: types.Int64, run: func(c call) (any, error) {
			if id, err := c.resolve(0, databaseReferences); id != databaseOID {
				return nil, err
			}
			return c.diskUsage(c.classes, false)
		}},
	}
}

func (o *objects) diskUsage(classes []*class, rowsOnly bool) (total int64, err error) {
	for _, c := range classes {
		for _, id := range c.relation.Tables() {
			if *id == 0 || c.kind == kindView || c.isKey() || rowsOnly && *id != c.relation.Rows {
				continue
			}
			size, err := o.DiskUsage(*id)
			if err != nil {
				return 0, err
			}
			total += size
		}
	}
	return total, nil
}

var keywords = sync.OnceValue(parser.Keywords)

// setFunctions return their rows as an array, which the binder unnests.
func setFunctions() []function {
	rowsOf := func(fields ...types.Field) types.Type {
		t, _ := types.StructOf(fields) // which is within every limit
		return types.ArrayOf(t)
	}
	text := func(name string) types.Field { return types.Field{Name: name, Type: types.Text} }
	fs := []function{
		{name: "pg_get_keywords", result: rowsOf(text("word"), types.Field{Name: "catcode", Type: types.Letter}), run: func(call) (any, error) {
			return each(keywords(), func(k parser.Keyword) any { return []any{k.Word, k.Category} }), nil
		}},
		{name: "pg_options_to_table", params: "text[]", result: rowsOf(text("option_name"), text("option_value")), run: func(c call) (any, error) {
			rows := []any{}
			for rest := c.List(0); len(rest) > 0; {
				option := rest.Next()
				if option.Null {
					return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "an option cannot be NULL")
				}
				name, value, found := strings.Cut(string(option.Raw), "=")
				rows = append(rows, []any{name, when(found, value)})
			}
			return rows, nil
		}},
		ofClass("pg_partition_ancestors", "oid/text", types.ArrayOf(types.RegClass), func(call, *class) (any, error) { return []any{}, nil }),
	}
	for i := range fs {
		fs[i].set = true
	}
	return fs
}
