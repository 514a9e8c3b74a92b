package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// jsonSets has the set-returning functions of jsonb, each with the name of its
// column if it has one of its own. The table of functions computes their rows as an array.
var jsonSets = map[string]string{
	"jsonb_array_elements": "value", "jsonb_array_elements_text": "value", "json_array_elements": "value", "json_array_elements_text": "value",
	"jsonb_each": "", "jsonb_each_text": "", "json_each": "", "json_each_text": "", "jsonb_object_keys": "", "json_object_keys": "",
	"jsonb_populate_recordset": "", "json_populate_recordset": "", "jsonb_path_query": "",
}

func init() {
	for name, column := range jsonSets {
		setFunctions[name] = setFunction{column: column, bind: func(b *binder, where place, args []*expr.Expr) *expr.Expr {
			return members(b.call(where, name, args...))
		}}
	}
}

func members(array *expr.Expr) *expr.Expr { return subquery.Elements(array, array.Type.Elem()) }

// recordFunctions need a list of column definitions. Each stands for a function
// that takes a NULL struct of those columns first.
var recordFunctions = map[string]string{
	"jsonb_to_record": expr.PopulateRecord, "json_to_record": expr.PopulateRecord,
	"jsonb_to_recordset": expr.PopulateRecordset, "json_to_recordset": expr.PopulateRecordset,
}

// fromFunction binds a function in FROM, with its column definitions if it has any.
func (b *binder) fromFunction(c *clause, call *pg.Node, definitions []*pg.Node) *expr.Expr {
	if len(definitions) == 0 {
		return b.known(b.expression(c, call))
	}
	f := call.GetFuncCall()
	name := recordFunctions[builtin(f.GetFuncname())]
	if name == "" {
		panic(b.fail(at{call}, sqlerr.New(sqlerr.SyntaxError, "a column definition list is only allowed for jsonb_to_record and jsonb_to_recordset")))
	}
	b.checkWidth(f, len(definitions))
	var fields []types.Field
	for _, definition := range definitions {
		column := definition.GetColumnDef()
		b.refuse(column.CollClause != nil, column, "COLLATE")
		fields = b.addField(fields, column, column.Colname, column.TypeName)
	}
	t, err := types.StructOf(fields)
	b.check(f, err)
	e := b.call(f, name, slices.Insert(b.expressions(c, f.Args), 0, expr.Const(types.Null(t)))...)
	if name == expr.PopulateRecordset {
		return members(e)
	}
	return e
}
