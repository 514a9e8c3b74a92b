package binder

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/plan/planner"
	"github.com/weirdb/weir/sql/plan/subquery"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Context is all that a statement's meaning depends on, besides its text.
type Context struct {
	Catalog *catalog.Catalog
	// Latest, if set, is a newer one, which says what User may do.
	Latest *catalog.Catalog
	// System returns a relation of a system schema, or nil. Its hidden columns can be read by name.
	System func(catalog.Name) *catalog.Relation
	// SystemFunctions returns the overloads of a function that reads the catalog, or nil.
	SystemFunctions func(name string) []*fn.Function
	// Temporary is the schema of the session's temporary tables, which may not exist yet.
	Temporary string
	// Phases is what the settings ask of a view's aggregates.
	Phases plan.Phases
	// Now is the value of now(), in µs since 1970 UTC.
	Now int64
	// Setting has the session's time zone, and what ends the statement.
	Setting expr.Setting
	// User, Database and Version are the values of current_user,
	// current_database() and version().
	User, Database, Version string
	// SearchPath is the setting, which may name schemas that do not exist. Nil means public.
	SearchPath []string
	// Params holds $1, $2 and so on. A value of type Unknown is read as a
	// string literal would be.
	Params []types.Value
	// Prepared returns the statement that EXECUTE names, and the types of its parameters.
	Prepared func(name string) (*parser.Statement, []types.Type, error)
	// Show returns the value of a setting.
	Show func(name string) (string, error)
	// Derive gives a new connector the schemas that it names, and returns their columns. It may be nil.
	Derive func(*catalog.Relation) ([]types.Field, error)
	// Seal encrypts a credential. LocalKey is set if its key is in the data directory.
	Seal     func(value string) ([]byte, error)
	LocalKey bool
	// Notice may be nil. Describe never calls it.
	Notice func(sqlerr.Notice)
}

// binder binds one statement. Its methods return no errors: see fail.
type binder struct {
	Context
	source *parser.Statement
	// inferred holds the parameters' types so far. It is nil but in Describe's
	// first pass, in which parameters have no values.
	inferred []types.Type
	// describing is set in both passes, where a parameter is NULL for want of a value.
	describing bool
	// view is set while binding a query that will be kept up to date.
	view bool
	// indexing is set while binding the expressions of an index.
	indexing bool
	// watermarking is set while binding the expression of a WATERMARK.
	watermarking bool
	// generating is the relation whose generated columns are being bound, if any.
	generating *catalog.Relation
	ctes       *cte
	// collecting is the query of an ARRAY, whose order counts even in a view.
	collecting *pg.SelectStmt
	// inlining holds the SQL functions whose bodies are being bound.
	inlining []*catalog.Function
	// definitions holds those that have been parsed.
	definitions map[*catalog.Function]*definition
	// defining is the relation whose query is being bound, if any, and expanding the
	// plain view in it. views and defaults hold those that have been parsed.
	defining  *catalog.Relation
	expanding *expansion
	views     map[*catalog.Relation]*parser.Statement
	defaults  map[*catalog.Default]*pg.Node
	// configuring holds the calls that may be of set_config, and configured what those ask for.
	configuring []*pg.FuncCall
	configured  []stmt.Set
	// targets holds how a write sees its own table, each time that it names it.
	targets []catalog.Input
	// varies is set by whatever is not a function of the row.
	varies bool
	// variables counts the enclosing calls of once, and lambdas those of lambda.
	variables, lambdas int
	// enclosing holds the clauses whose subqueries are being bound, and siblings the
	// items of the present FROM that a LATERAL item could read.
	enclosing, siblings []*frame
	subqueries          subquery.Flattener
	operands            []operand

	size, relations, operandUses, recursions int
}

// Bind returns a statement ready to run, with its parameters as constants.
func Bind(s *parser.Statement, ctx Context) (stmt.Statement, error) {
	return (&binder{Context: ctx}).run(s)
}

// Describe returns the types of a statement's parameters, and the statement
// bound with NULL for each. A parameter that is not declared, or is declared
// Unknown, takes the type that its first use asks for, or else text.
func Describe(s *parser.Statement, ctx Context, declared []types.Type) ([]types.Type, stmt.Statement, error) {
	ctx.Notice = nil
	b := &binder{Context: ctx, describing: true, inferred: append([]types.Type{}, declared...)}
	bound, err := b.run(s)
	if err != nil || len(b.inferred) == 0 {
		return nil, bound, err
	}
	ctx.Params = make([]types.Value, len(b.inferred))
	for i, t := range b.inferred {
		if t == types.Unknown {
			b.inferred[i] = types.Text
		}
		ctx.Params[i] = types.Null(b.inferred[i])
	}
	if bound, err = (&binder{Context: ctx, describing: true}).run(s); err != nil {
		return nil, nil, err
	}
	return b.inferred, bound, nil
}

func (b *binder) run(s *parser.Statement) (bound stmt.Statement, err error) {
	defer catch(&err)
	b.subqueries.Catalog = b.Catalog
	return b.statement(s), nil
}

func (b *binder) dispatch(s *parser.Statement) stmt.Statement {
	switch syntax := s.Syntax.(type) {
	case *parser.Create:
		return b.create(syntax)
	case *parser.CreateIndex:
		return b.createIndex(syntax)
	case *parser.Reindex:
		return b.reindex(syntax)
	case *parser.ShowIndexes:
		return b.showIndexes(syntax)
	case *parser.Refresh:
		return b.refresh(syntax)
	case *parser.Cancel:
		return b.cancel(syntax)
	case *parser.Rename:
		return b.renameRelation(syntax)
	case *parser.Drop:
		return b.drop(syntax)
	case *parser.Resume:
		return b.resume(syntax)
	case *parser.Pause:
		return &stmt.Pause{Resume: syntax.Resume}
	case *parser.Reconnect:
		return b.reconnect(syntax)
	case *parser.Steer:
		return &stmt.Steer{Relation: b.topicReader(syntax.Kind, syntax.Name), Action: syntax.Action}
	case *parser.Subscribe:
		return b.subscribe(syntax)
	case *parser.FetchWith:
		return b.fetchWith(syntax)
	case *parser.Secret:
		return b.secret(syntax)
	case *parser.Backup:
		return &stmt.Backup{To: syntax.To}
	case *parser.Drain:
		return &stmt.Drain{Node: syntax.Node, Resume: syntax.Resume}
	case *parser.PauseBackups:
		return &stmt.PauseBackups{Resume: syntax.Resume}
	case *parser.Flush:
		return &stmt.Flush{Sources: syntax.Sources, Sinks: syntax.Sinks}
	case *parser.Tune:
		return b.tune(syntax)
	case *parser.Wait:
		return &stmt.Wait{}
	case *parser.ShowJobs:
		return &stmt.ShowJobs{}
	case *parser.AlterSink:
		return b.alterSink(syntax)
	case *parser.ShowRelations:
		return b.showRelations(syntax)
	case *parser.ShowSchemas:
		return b.showSchemas(syntax)
	case *parser.CreateSchema:
		return b.createSchema(syntax)
	case *parser.DropSchemas:
		return b.dropSchemas(syntax)
	case *parser.RenameSchema:
		return b.renameSchema(syntax)
	case *parser.Comment:
		return b.comment(syntax)
	case *parser.AlterColumns:
		return b.alterColumns(syntax)
	case *parser.ShowColumns:
		return &stmt.ShowColumns{Relation: b.relation(syntax.Name)}
	case *parser.ShowCreate:
		return &stmt.ShowCreate{Relation: b.relationOfKind(syntax.Name, syntax.Kind, "SHOW CREATE")}
	case *parser.ShowFunctions:
		return &stmt.ShowFunctions{}
	case *parser.ExplainRelation:
		return b.explainRelation(syntax)
	case *parser.Explain:
		return b.explain(syntax.Statement)
	case *parser.Standard:
		return b.standard(syntax)
	}
	return b.accessStatement(s.Syntax)
}

func (b *binder) standard(s *parser.Standard) stmt.Statement {
	switch n := s.Node.Node.(type) {
	case *pg.Node_SelectStmt:
		b.configuring = configuringCalls(n.SelectStmt)
		root := b.typed(b.query(n.SelectStmt))
		fields := append([]types.Field{}, root.Columns...) // nil would mean that there are no rows
		lookup := b.keyLookup(n.SelectStmt, root)
		return &stmt.Query{Fields: fields, Lookup: lookup, Plan: b.plan(root), Sets: b.configured}
	case *pg.Node_InsertStmt:
		return b.insert(n.InsertStmt)
	case *pg.Node_UpdateStmt:
		return b.update(n.UpdateStmt)
	case *pg.Node_DeleteStmt:
		return b.delete(n.DeleteStmt, catalog.Delete)
	case *pg.Node_VariableSetStmt:
		return b.set(n.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return show(n.VariableShowStmt)
	case *pg.Node_TransactionStmt:
		return b.transaction(n.TransactionStmt)
	case *pg.Node_CopyStmt:
		return b.copy(n.CopyStmt)
	case *pg.Node_DeclareCursorStmt:
		return b.declareCursor(n.DeclareCursorStmt)
	case *pg.Node_FetchStmt:
		return fetch(n.FetchStmt)
	case *pg.Node_ClosePortalStmt:
		return &stmt.CloseCursor{Name: n.ClosePortalStmt.Portalname}
	case *pg.Node_PrepareStmt:
		return b.prepare(n.PrepareStmt)
	case *pg.Node_ExecuteStmt:
		return b.execute(n.ExecuteStmt)
	case *pg.Node_DeallocateStmt:
		return &stmt.Deallocate{Name: n.DeallocateStmt.Name}
	case *pg.Node_DiscardStmt:
		return b.discard(n.DiscardStmt)
	case *pg.Node_VacuumStmt:
		return b.vacuum(n.VacuumStmt)
	case *pg.Node_CheckPointStmt:
		return &stmt.Needless{Tag: "CHECKPOINT"}
	case *pg.Node_CreateFunctionStmt:
		return b.createFunction(n.CreateFunctionStmt)
	case *pg.Node_DropStmt:
		if n.DropStmt.RemoveType == pg.ObjectType_OBJECT_FUNCTION {
			return b.dropFunctions(n.DropStmt)
		}
	case *pg.Node_CommentStmt:
		if n.CommentStmt.Objtype == pg.ObjectType_OBJECT_FUNCTION {
			return b.commentFunction(n.CommentStmt)
		}
		b.refuse(true, nil, "COMMENT ON "+strings.ToUpper(keyword(n.CommentStmt.Objtype, "OBJECT_")))
	case *pg.Node_AlterObjectSchemaStmt:
		if n.AlterObjectSchemaStmt.ObjectType == pg.ObjectType_OBJECT_FUNCTION {
			return b.moveFunction(n.AlterObjectSchemaStmt)
		}
	case *pg.Node_TruncateStmt:
		return b.truncate(n.TruncateStmt)
	case *pg.Node_ViewStmt:
		b.refuse(true, nil, "a temporary or recursive view")
	}
	panic(b.fail(nil, sqlerr.Unsupported("%s", s.Command)))
}

// inferring reports whether the statement is bound only to learn the types of
// the parameters that it has, and will be bound again.
func (b *binder) inferring() bool { return len(b.inferred) > 0 }

func (b *binder) plan(root *plan.Node) *plan.Node {
	if b.inferring() {
		return root
	}
	return planner.Query(b.finish(root), b.Catalog, b.poll)
}

func (b *binder) parameter(p *pg.ParamRef) *expr.Expr {
	b.refuse(b.view, p, "a parameter in a materialized view or a sink")
	b.checkImmutable(p, "a parameter")
	i := int(p.Number) - 1
	if i < 0 || i >= maxParameters || b.inferred == nil && i >= len(b.Params) {
		panic(b.fail(p, sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%d", p.Number)))
	}
	if b.inferred == nil {
		return expr.Const(b.Params[i])
	}
	for len(b.inferred) <= i {
		b.inferred = append(b.inferred, types.Unknown)
	}
	if t := b.inferred[i]; t != types.Unknown {
		return expr.Const(types.Null(t))
	}
	return expr.Parameter(func(t types.Type) {
		if b.inferred[i] == types.Unknown {
			b.inferred[i] = t
		}
	})
}

func (b *binder) notify(n sqlerr.Notice) {
	if b.Notice != nil {
		b.Notice(n)
	}
}
