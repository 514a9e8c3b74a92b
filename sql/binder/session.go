package binder

import (
	"strconv"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// TransactionVerb is a step in a transaction, as the command tag names it.
type TransactionVerb string

// The verbs of a Transaction.
const (
	Begin     TransactionVerb = "BEGIN"
	Start     TransactionVerb = "START TRANSACTION"
	Commit    TransactionVerb = "COMMIT"
	Rollback  TransactionVerb = "ROLLBACK"
	Savepoint TransactionVerb = "SAVEPOINT"
	Release   TransactionVerb = "RELEASE"
	SetModes  TransactionVerb = "SET"
)

// Transaction is a statement that begins, marks, configures or ends one.
type Transaction struct {
	Verb TransactionVerb
	// Savepoint is set for SAVEPOINT, RELEASE and ROLLBACK TO.
	Savepoint string
	// Modes are the settings that ISOLATION LEVEL, READ ONLY and DEFERRABLE stand for.
	Modes []Set
	Chain bool
}

// Declare opens a cursor. With Hold it outlasts its transaction.
type Declare struct {
	Name  string
	Hold  bool
	Query *Query
}

// Fetch advances a cursor by Count rows or, if Absolute, to that row, counted from 1.
type Fetch struct {
	Name     string
	Count    int64
	Absolute bool
	// Last asks for the row that is reached and not for those on the way, and Move for none.
	Last, Move bool
	// Timeout is how long a subscription cursor that has no row waits for one.
	Timeout time.Duration
}

// CloseCursor closes a cursor, or all of them if Name is empty.
type CloseCursor struct{ Name string }

// Prepare names a statement. Its parameters are as declared, and may be too few.
type Prepare struct {
	Name      string
	Statement *parser.Statement
	Params    []types.Type
}

func (*Transaction) statement() {}
func (*Declare) statement()     {}
func (*Fetch) statement()       {}
func (*CloseCursor) statement() {}
func (*Prepare) statement()     {}

var transactionVerbs = map[pg.TransactionStmtKind]TransactionVerb{
	pg.TransactionStmtKind_TRANS_STMT_BEGIN:       Begin,
	pg.TransactionStmtKind_TRANS_STMT_START:       Start,
	pg.TransactionStmtKind_TRANS_STMT_COMMIT:      Commit,
	pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:    Rollback,
	pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO: Rollback,
	pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:   Savepoint,
	pg.TransactionStmtKind_TRANS_STMT_RELEASE:     Release,
}

func (b *binder) transaction(s *pg.TransactionStmt) Statement {
	verb, known := transactionVerbs[s.Kind]
	b.refuse(!known, nil, "a prepared transaction")
	return &Transaction{Verb: verb, Savepoint: s.SavepointName, Modes: modes("", s.Options), Chain: s.Chain}
}

// setModes binds SET TRANSACTION and SET SESSION CHARACTERISTICS.
func (b *binder) setModes(s *pg.VariableSetStmt) Statement {
	if s.Name == "SESSION CHARACTERISTICS" {
		return &Transaction{Verb: SetModes, Modes: modes("default_", s.Args)}
	}
	b.refuse(s.Name != "TRANSACTION", nil, "SET "+s.Name)
	return &Transaction{Verb: SetModes, Modes: modes("", s.Args)}
}

func modes(prefix string, options []*pg.Node) (list []Set) {
	for _, item := range options {
		option := item.GetDefElem()
		value := option.Arg.GetAConst().GetSval().GetSval()
		if flag := option.Arg.GetAConst().GetIval(); flag != nil {
			value = strconv.FormatBool(flag.Ival != 0)
		}
		list = append(list, Set{Name: prefix + option.Defname, Value: value})
	}
	return list
}

// The options of DECLARE, as PostgreSQL's grammar encodes them.
const (
	cursorBinary = 0x01
	cursorScroll = 0x02
	cursorHold   = 0x20
)

func (b *binder) declareCursor(s *pg.DeclareCursorStmt) Statement {
	b.refuse(s.Options&cursorBinary != 0, nil, "a BINARY cursor")
	b.refuse(s.Options&cursorScroll != 0, nil, "a SCROLL cursor")
	q := b.standard(&parser.Standard{Node: s.Query}).(*Query)
	b.refuse(len(q.Sets) > 0, nil, "set_config in a cursor")
	return &Declare{Name: s.Portalname, Hold: s.Options&cursorHold != 0, Query: q}
}

func fetch(s *pg.FetchStmt) Statement {
	f := &Fetch{Name: s.Portalname, Count: s.HowMany, Move: s.Ismove, Absolute: s.Direction == pg.FetchDirection_FETCH_ABSOLUTE}
	f.Last = f.Absolute || s.Direction == pg.FetchDirection_FETCH_RELATIVE
	if s.Direction == pg.FetchDirection_FETCH_BACKWARD {
		f.Count = -f.Count
	}
	return f
}

func (b *binder) prepare(s *pg.PrepareStmt) Statement {
	inner := *b.source
	inner.Syntax = &parser.Standard{Node: s.Query, Command: "MERGE"} // the one kind that can be prepared and not run
	p := &Prepare{Name: s.Name, Statement: &inner}
	for _, name := range s.Argtypes {
		t, _ := b.typeName(name.GetTypeName())
		p.Params = append(p.Params, t)
	}
	return p
}

// execute binds a prepared statement in the place of its EXECUTE.
func (b *binder) execute(s *pg.ExecuteStmt) Statement {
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
