package binder

import (
	"cmp"
	"reflect"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/sqlerr"
)

// A failure carries a user's error from deep in the recursion up to run, as
// the value of a panic. Any other panic is a bug, and passes through.
type failure struct{ err error }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		panic(r)
	}
}

// A place is where an error points: a parse node that has a location, or one
// of the types below. Nil is the start of the statement.
type place interface{ GetLocation() int32 }

// position is a byte of the whole text, as weir's own statements record it.
type position int

func (p position) GetLocation() int32 { return int32(p) }

// at is the place of any parse node.
type at struct{ node *pg.Node }

func (a at) GetLocation() int32 {
	switch n := unwrap(a.node).(type) {
	case *pg.TypeCast:
		return at{n.Arg}.GetLocation()
	case *pg.SortBy:
		return at{n.Node}.GetLocation()
	case *pg.A_Indirection:
		return at{n.Arg}.GetLocation()
	case *pg.MultiAssignRef:
		return at{n.Source}.GetLocation()
	case *pg.JoinExpr:
		return at{n.Rarg}.GetLocation()
	case *pg.RangeSubselect:
		return at{n.Subquery}.GetLocation()
	case *pg.RangeFunction:
		return first(n.Functions).GetLocation()
	case *pg.LockingClause:
		return first(n.LockedRels).GetLocation()
	case *pg.List:
		return first(n.Items).GetLocation()
	case *pg.SelectStmt:
		return startOf(n).GetLocation()
	case place:
		return n.GetLocation()
	}
	return -1
}

func first(nodes []*pg.Node) at {
	if len(nodes) == 0 {
		return at{}
	}
	return at{nodes[0]}
}

func startOf(s *pg.SelectStmt) at {
	for s.Larg != nil {
		s = s.Larg
	}
	return cmp.Or(first(s.TargetList), first(s.ValuesLists))
}

// fail returns the value with which to panic, to end binding with err.
func (b *binder) fail(where place, err error) failure {
	return failure{sqlerr.From(err).At(b.offset(where))}
}

// offset returns the byte of the whole text at which a place lies.
func (b *binder) offset(where place) int {
	if b.expanding != nil {
		return b.expanding.offset
	}
	offset := b.source.Position
	if p, ok := where.(position); ok {
		offset = max(offset, int(p))
	} else if where != nil && where.GetLocation() >= 0 {
		// The grammar leaves 0 in some nodes that it makes up.
		offset = max(offset, b.source.Origin+int(where.GetLocation()))
	}
	return offset
}

func (b *binder) check(where place, err error) {
	if err != nil {
		panic(b.fail(where, err))
	}
}

// checkClause is check for an error of package clauses, which has its position.
func (b *binder) checkClause(err error) {
	if err != nil {
		e := sqlerr.From(err)
		where := position(e.Offset - 1)
		e.Offset = 0
		panic(b.fail(where, e))
	}
}

// refuse fails if the statement uses a feature that weir lacks.
func (b *binder) refuse(used bool, where place, feature string) {
	if used {
		panic(b.fail(where, sqlerr.Unsupported("%s", feature)))
	}
}

// unsupportedNode names the feature that a node stands for.
func (b *binder) unsupportedNode(n *pg.Node) failure {
	kind := reflect.TypeOf(unwrap(n)).Elem().Name()
	return b.fail(at{n}, sqlerr.Unsupported("%s", cmp.Or(features[kind], "the syntax "+kind)))
}

var features = map[string]string{
	"CurrentOfExpr":    "WHERE CURRENT OF",
	"JsonTable":        "JSON_TABLE",
	"NamedArgExpr":     "a named argument",
	"RangeTableFunc":   "XMLTABLE",
	"RangeTableSample": "TABLESAMPLE",
	"TableLikeClause":  "CREATE TABLE with LIKE",
	"XmlExpr":          "XML",
	"XmlSerialize":     "XML",
}

// checkElsewhere is check for an error whose position is in some other text.
func (b *binder) checkElsewhere(where place, err error) {
	if err != nil {
		moved := *sqlerr.From(err)
		moved.Offset = 0
		panic(b.fail(where, &moved))
	}
}
