package binder

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var transactionVerbs = map[pg.TransactionStmtKind]stmt.TransactionVerb{
	pg.TransactionStmtKind_TRANS_STMT_BEGIN:       stmt.Begin,
	pg.TransactionStmtKind_TRANS_STMT_START:       stmt.Start,
	pg.TransactionStmtKind_TRANS_STMT_COMMIT:      stmt.Commit,
	pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:    stmt.Rollback,
	pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO: stmt.Rollback,
	pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:   stmt.Savepoint,
	pg.TransactionStmtKind_TRANS_STMT_RELEASE:     stmt.Release,
}

func (b *binder) transaction(s *pg.TransactionStmt) stmt.Statement {
	verb, known := transactionVerbs[s.Kind]
	b.refuse(!known, nil, "a prepared transaction")
	return &stmt.Transaction{Verb: verb, Savepoint: s.SavepointName, Modes: modes("", s.Options), Chain: s.Chain}
}

// setModes binds SET TRANSACTION and SET SESSION CHARACTERISTICS.
func (b *binder) setModes(s *pg.VariableSetStmt) stmt.Statement {
	if s.Name == "SESSION CHARACTERISTICS" {
		return &stmt.Transaction{Verb: stmt.SetModes, Modes: modes("default_", s.Args)}
	}
	b.refuse(s.Name != "TRANSACTION", nil, "SET "+s.Name)
	return &stmt.Transaction{Verb: stmt.SetModes, Modes: modes("", s.Args)}
}

func modes(prefix string, options []*pg.Node) (list []stmt.Set) {
	for _, item := range options {
		option := item.GetDefElem()
		value := option.Arg.GetAConst().GetSval().GetSval()
		if flag := option.Arg.GetAConst().GetIval(); flag != nil {
			value = strconv.FormatBool(flag.Ival != 0)
		}
		list = append(list, stmt.Set{Name: prefix + option.Defname, Value: value})
	}
	return list
}

// The options of DECLARE, as PostgreSQL's grammar encodes them.
const (
	cursorBinary = 0x01
	cursorScroll = 0x02
	cursorHold   = 0x20
)

func (b *binder) declareCursor(s *pg.DeclareCursorStmt) stmt.Statement {
	b.refuse(s.Options&cursorBinary != 0, nil, "a BINARY cursor")
	b.refuse(s.Options&cursorScroll != 0, nil, "a SCROLL cursor")
	q := b.standard(&parser.Standard{Node: s.Query}).(*stmt.Query)
	b.refuse(len(q.Sets) > 0, nil, "set_config in a cursor")
	return &stmt.Declare{Name: s.Portalname, Hold: s.Options&cursorHold != 0, Query: q}
}

func fetch(s *pg.FetchStmt) stmt.Statement {
	f := &stmt.Fetch{Name: s.Portalname, Count: s.HowMany, Move: s.Ismove, Absolute: s.Direction == pg.FetchDirection_FETCH_ABSOLUTE}
	f.Last = f.Absolute || s.Direction == pg.FetchDirection_FETCH_RELATIVE
	if s.Direction == pg.FetchDirection_FETCH_BACKWARD {
		f.Count = -f.Count
	}
	return f
}

func (b *binder) prepare(s *pg.PrepareStmt) stmt.Statement {
	p := &stmt.Prepare{Name: s.Name, Statement: b.source.Prepared()}
	for _, name := range s.Argtypes {
		t, _ := b.typeName(name.GetTypeName())
		p.Params = append(p.Params, t)
	}
	return p
}

// execute binds a prepared statement in the place of its EXECUTE.
func (b *binder) execute(s *pg.ExecuteStmt) stmt.Statement {
	b.refuse(b.Prepared == nil, nil, "EXECUTE within a prepared statement")
	prepared, params, err := b.Prepared(s.Name)
	b.check(nil, err)
	if len(s.Params) != len(params) {
		panic(b.fail(nil, sqlerr.New(sqlerr.SyntaxError, `wrong number of parameters for prepared statement "%s"`, s.Name).
			WithDetail("Expected %d parameters but got %d.", len(params), len(s.Params))))
	}
	inner := &binder{Context: b.Context, describing: b.describing}
	inner.Prepared, inner.Params = nil, make([]types.Value, len(params))
	for i, t := range params {
		inner.Params[i] = b.executeArgument(s.Params[i], i, t)
	}
	bound, err := inner.run(prepared)
	if err != nil {
		e := sqlerr.From(err)
		e.Offset = 0 // it is a place in another text
		panic(b.fail(nil, e))
	}
	if q, ok := bound.(*stmt.Query); ok {
		q.Lookup = nil // its parameters are not this statement's
	}
	return bound
}

func (b *binder) executeArgument(n *pg.Node, i int, t types.Type) types.Value {
	before := b.relations
	e := b.expression(&clause{name: "EXECUTE parameters", scope: &scope{}}, n)
	b.refuse(b.relations > before, at{n}, "a subquery in a parameter of EXECUTE")
	if !expr.CanCast(e.Type, t, expr.Assignment) {
		panic(b.fail(at{n}, sqlerr.New(sqlerr.DatatypeMismatch, "parameter $%d of type %s cannot be coerced to the expected type %s", i+1, e.Type, t)))
	}
	if e = b.cast(at{n}, e, t, types.Modifier{}, expr.Assignment); b.describing {
		return types.Null(t)
	}
	return b.constant(at{n}, e, t)
}
