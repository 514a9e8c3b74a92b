package pgcatalog

import (
	"slices"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/parser/ddl"
)

// check is a CHECK constraint.
type check struct {
	oid oid
	catalog.Check
}

func (o *objects) addChecks(table *class) {
	for i, c := range table.relation.Checks {
		table.checks = append(table.checks, check{o.hashed("check", table.oid, i), c})
	}
}

// numbers returns the attnums of the columns that it reads.
func (k check) numbers() []int { return each(k.Condition.Columns(), func(i int) int { return i + 1 }) }

// constraints lists primary keys and checks, the only kinds that weir has.
func constraints(s *scan) {
	for _, c := range s.classes {
		add := func(r row) {
			s.add(r.with(row{"connamespace": c.namespace.oid, "conrelid": c.oid, "confupdtype": " ", "confdeltype": " ", "confmatchtype": " "}))
		}
		if c.key != nil {
			add(row{"oid": c.oid + keyPart, "conname": c.key.name, "contype": "p", "connoinherit": true, "conkey": list(c.key.index.numbers()), "conindid": c.key.oid})
		}
		for _, k := range c.checks {
			add(row{"oid": k.oid, "conname": k.Name, "contype": "c", "connoinherit": false, "conkey": list(k.numbers()), "conbin": c.format(k.Condition)})
		}
	}
}

// getConstraintDefinition is pg_get_constraintdef.
func getConstraintDefinition(c call) any {
	if table := c.classByOID[c.oid(0)-keyPart]; table != nil && table.key != nil {
		return "PRIMARY KEY " + table.key.index.termList()
	}
	for _, table := range c.classes {
		if i := slices.IndexFunc(table.checks, func(k check) bool { return k.oid == c.oid(0) }); i >= 0 {
			return "CHECK (" + c.prettyIf(1, table.format(table.checks[i].Condition)) + ")"
		}
	}
	return nil
}

// prettyIf drops the outer parentheses of an expression if an optional argument asks for that.
func (c call) prettyIf(arg int, expression string) string {
	if arg < len(c.params) && fn.Arg[bool](c.Row, arg) {
		return ddl.Unwrap(expression)
	}
	return expression
}
