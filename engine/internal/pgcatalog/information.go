package pgcatalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weirdb/weir/sql/catalog"
)

// informationTables are the views of the SQL standard. As in PostgreSQL they leave out
// materialized views and indexes, of which the standard knows nothing.
var informationTables = []table{
	{"information_schema_catalog_name", 0, `catalog_name text`, func(s *scan) { s.add(row{"catalog_name": s.Database}) }},
	{"schemata", 0, `catalog_name text, schema_name text, schema_owner text, default_character_set_catalog text,
		default_character_set_schema text, default_character_set_name text, sql_path text`, func(s *scan) {
		for _, n := range s.namespaces {
			s.add(row{"catalog_name": s.Database, "schema_name": n.Name, "schema_owner": s.roleName(n.Rights.Owner)})
		}
	}},
	{"tables", 0, `table_catalog text, table_schema text, table_name text, table_type text, self_referencing_column_name text,
		reference_generation text, user_defined_type_catalog text, user_defined_type_schema text, user_defined_type_name text,
		is_insertable_into text, is_typed text=NO, commit_action text`, standardTables},
	{"columns", 0, `table_catalog text, table_schema text, table_name text, column_name text, ordinal_position int4, column_default text,
		is_nullable text, data_type text, character_maximum_length int4, character_octet_length int4, numeric_precision int4,
		numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, interval_type text, interval_precision int4,
		character_set_catalog text, character_set_schema text, character_set_name text, collation_catalog text, collation_schema text,
		collation_name text, domain_catalog text, domain_schema text, domain_name text, udt_catalog text, udt_schema text=pg_catalog,
		udt_name text, scope_catalog text, scope_schema text, scope_name text, maximum_cardinality int4, dtd_identifier text,
		is_self_referencing text=NO, is_identity text=NO, identity_generation text, identity_start text, identity_increment text,
		identity_maximum text, identity_minimum text, identity_cycle text=NO, is_generated text=NEVER, generation_expression text,
		is_updatable text`, standardColumns},
	{"views", 0, `table_catalog text, table_schema text, table_name text, view_definition text, check_option text=NONE,
		is_updatable text=NO, is_insertable_into text=NO, is_trigger_updatable text=NO, is_trigger_deletable text=NO,
		is_trigger_insertable_into text=NO`, func(s *scan) {
		for _, c := range s.ofKind(kindView) {
			s.add(s.naming("table", c).with(row{"view_definition": c.query()}))
		}
	}},
	{"view_table_usage", 0, `view_catalog text, view_schema text, view_name text, table_catalog text, table_schema text, table_name text`,
		func(s *scan) {
			for _, c := range s.ofKind(kindView) {
				for _, input := range s.inputs(c) {
					if input.kind != kindMaterialized {
						s.add(s.naming("view", c).with(s.naming("table", input)))
					}
				}
			}
		}},
	{"table_constraints", 0, `constraint_catalog text, constraint_schema text, constraint_name text, table_catalog text,
		table_schema text, table_name text, constraint_type text, is_deferrable text=NO, initially_deferred text=NO, enforced text=YES,
		nulls_distinct text`, tableConstraints},
	{"check_constraints", 0, `constraint_catalog text, constraint_schema text, constraint_name text, check_clause text`, func(s *scan) {
		s.standardChecks(func(_ *class, name row, clause string) { s.add(name.with(row{"check_clause": clause})) })
	}},
	{"key_column_usage", 0, `constraint_catalog text, constraint_schema text, constraint_name text, table_catalog text, table_schema text,
		table_name text, column_name text, ordinal_position int4, position_in_unique_constraint int4`, func(s *scan) {
		s.keyColumns(func(r row, i int) { s.add(r.with(row{"ordinal_position": i + 1})) })
	}},
	{"constraint_column_usage", 0, `table_catalog text, table_schema text, table_name text, column_name text, constraint_catalog text,
		constraint_schema text, constraint_name text`, func(s *scan) {
		s.keyColumns(func(r row, _ int) { s.add(r) })
		for _, c := range s.standardClasses() {
			for _, k := range c.checks {
				for _, i := range k.Condition.Columns() {
					s.add(s.naming("constraint", c).with(s.naming("table", c)).with(row{"constraint_name": k.Name, "column_name": c.columns[i].Name}))
				}
			}
		}
	}},
	{"routines", 0, `specific_catalog text, specific_schema text, specific_name text, routine_catalog text, routine_schema text,
		routine_name text, routine_type text=FUNCTION, data_type text, type_udt_catalog text, type_udt_schema text=pg_catalog,
		type_udt_name text, routine_body text=SQL, routine_definition text, external_name text, external_language text=SQL,
		is_deterministic text=NO, security_type text=INVOKER`, standardRoutines},
	{"parameters", 0, `specific_catalog text, specific_schema text, specific_name text, ordinal_position int4, parameter_mode text=IN,
		is_result text=NO, as_locator text=NO, parameter_name text, data_type text, udt_catalog text, udt_schema text=pg_catalog,
		udt_name text`, standardParameters},
	{"table_privileges", 0, privilegeColumns, tablePrivileges},
	{"role_table_grants", 0, privilegeColumns, tablePrivileges},

	{"referential_constraints", 0, `constraint_catalog text, constraint_schema text, constraint_name text, unique_constraint_catalog text,
		unique_constraint_schema text, unique_constraint_name text, match_option text, update_rule text, delete_rule text`, nil},
	{"sequences", 0, `sequence_catalog text, sequence_schema text, sequence_name text, data_type text, numeric_precision int4,
		numeric_precision_radix int4, numeric_scale int4, start_value text, minimum_value text, maximum_value text, increment text,
		cycle_option text`, nil},
	{"triggers", 0, `trigger_catalog text, trigger_schema text, trigger_name text, event_manipulation text, event_object_catalog text,
		event_object_schema text, event_object_table text, action_order int4, action_condition text, action_statement text,
		action_orientation text, action_timing text, action_reference_old_table text, action_reference_new_table text,
		action_reference_old_row text, action_reference_new_row text, created timestamptz`, nil},
}

const privilegeColumns = `grantor text, grantee text, table_catalog text, table_schema text, table_name text, privilege_type text,
	is_grantable text, with_hierarchy text=NO`

// with adds cells to r.
func (r row) with(more row) row {
	maps.Copy(r, more)
	return r
}

// naming returns the three cells that name a class in some role.
func (o *objects) naming(role string, c *class) row {
	return row{role + "_catalog": o.Database, role + "_schema": c.namespace.Name, role + "_name": c.name}
}

func yesOrNo(yes bool) string {
	if yes {
		return "YES"
	}
	return "NO"
}

// standardClasses returns those that the standard calls tables, and that the session can use.
func (o *objects) standardClasses() []*class {
	return slices.DeleteFunc(o.ofKind(kindTable, kindView, kindForeign), func(c *class) bool {
		has, _ := o.subject.Privileges(o.object(c))
		return has == 0 || o.isForeign(c.namespace)
	})
}

func (c *class) isWritable() bool { return c.relation.Kind == catalog.Table }

func standardTables(s *scan) {
	names := map[string]string{kindTable: "BASE TABLE", kindView: "VIEW", kindForeign: "FOREIGN"}
	for _, c := range s.standardClasses() {
		kind := names[c.kind]
		if c.namespace.Name == s.Temporary {
			kind = "LOCAL TEMPORARY"
		}
		s.add(s.naming("table", c).with(row{"table_type": kind, "is_insertable_into": yesOrNo(c.isWritable())}))
	}
}

func standardColumns(s *scan) {
	for _, c := range s.standardClasses() {
		for i, column := range c.columns {
			t, modifier := s.typeOf(column.Type, column.Modifier)
			r := s.naming("table", c).with(t.measures(modifier)).with(row{
				"column_name": column.Name, "ordinal_position": i + 1, "dtd_identifier": i + 1, "is_nullable": yesOrNo(!column.NotNull),
				"data_type": t.standardName(), "udt_catalog": s.Database, "udt_name": t.name, "is_updatable": yesOrNo(c.isWritable()),
			})
			if isGenerated(column) {
				r["is_generated"], r["generation_expression"] = "ALWAYS", c.defaultOf(i)
			} else if c.hasDefault(i) {
				r["column_default"] = c.defaultOf(i)
			}
			s.add(r)
		}
	}
}

func (t *pgType) standardName() string {
	if t.category == "A" {
		return "ARRAY"
	}
	return t.format(-1)
}

// measures returns the cells of information_schema.columns that give a type's size.
func (t *pgType) measures(modifier int) row {
	const maxTextBytes, bytesPerCharacter, fractionDigits = 1 << 30, 4, 6
	size, scale := t.size(modifier)
	switch limited := modifier >= 0; t.name {
	case "text", "varchar", "bpchar":
		if limited {
			return row{"character_maximum_length": size, "character_octet_length": size * bytesPerCharacter}
		}
		return row{"character_octet_length": maxTextBytes}
	case "int2", "int4", "int8":
		return row{"numeric_precision": 8 * t.length, "numeric_precision_radix": 2, "numeric_scale": 0}
	case "float4":
		return row{"numeric_precision": 24, "numeric_precision_radix": 2}
	case "float8":
		return row{"numeric_precision": 53, "numeric_precision_radix": 2}
	case "numeric":
		return row{"numeric_precision": when(limited, size), "numeric_precision_radix": 10, "numeric_scale": when(limited, scale)}
	case "date":
		return row{"datetime_precision": 0}
	case "time", "timestamp", "timestamptz", "interval":
		if !limited {
			size = fractionDigits
		}
		return row{"datetime_precision": size}
	}
	return nil
}

func tableConstraints(s *scan) {
	for _, c := range s.standardClasses() {
		if c.key != nil {
			s.add(s.naming("constraint", c.key).with(s.naming("table", c)).with(row{"constraint_type": "PRIMARY KEY"}))
		}
	}
	s.standardChecks(func(c *class, name row, _ string) {
		s.add(name.with(s.naming("table", c)).with(row{"constraint_type": "CHECK"}))
	})
}

// standardChecks visits each CHECK and each NOT NULL, which the standard counts as one, with the cells that name it.
func (o *objects) standardChecks(visit func(c *class, name row, clause string)) {
	for _, c := range o.standardClasses() {
		named := func(name string) row { return o.naming("constraint", c).with(row{"constraint_name": name}) }
		for _, k := range c.checks {
			visit(c, named(k.Name), "("+c.format(k.Condition)+")")
		}
		for i, column := range c.columns {
			if column.NotNull {
				visit(c, named(fmt.Sprintf("%d_%d_%d_not_null", c.namespace.oid, c.oid, i+1)), column.Name+" IS NOT NULL")
			}
		}
	}
}

// keyColumns visits each column of each primary key, with the cells that name it and its place in the key.
func (o *objects) keyColumns(visit func(r row, i int)) {
	for _, c := range o.standardClasses() {
		for i := 0; c.key != nil && i < len(c.key.columns); i++ {
			visit(o.naming("constraint", c.key).with(o.naming("table", c)).with(row{"column_name": c.key.columns[i].Name}), i)
		}
	}
}

// userRoutines visits the functions that users have created, with the cells that identify each.
func (o *objects) userRoutines(visit func(*routine, row)) {
	for _, r := range o.allRoutines()[len(builtinRoutines()):] {
		visit(r, row{"specific_catalog": o.Database, "specific_schema": r.schema, "specific_name": fmt.Sprintf("%s_%d", r.name, r.oid)})
	}
}

func standardRoutines(s *scan) {
	s.userRoutines(func(r *routine, name row) {
		t := s.signatureType(r.result)
		s.add(name.with(row{
			"routine_catalog": s.Database, "routine_schema": r.schema, "routine_name": r.name, "routine_definition": r.body().Query,
			"data_type": t.standardName(), "type_udt_catalog": s.Database, "type_udt_name": t.name,
		}))
	})
}

func standardParameters(s *scan) {
	s.userRoutines(func(r *routine, name row) {
		for i, p := range r.params {
			t := s.signatureType(p.Type)
			s.add(name.with(row{
				"ordinal_position": i + 1, "parameter_name": optional(p.Name), "data_type": t.standardName(), "udt_catalog": s.Database, "udt_name": t.name,
			}))
		}
	})
}
