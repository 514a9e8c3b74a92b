package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser/ddl"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// defineDefaults checks the DEFAULT of each column, and computes those that are constant.
func (b *binder) defineDefaults(r *catalog.Relation, elements []*pg.Node) {
	var outline *ddl.Outline
	for _, element := range elements {
		d := element.GetColumnDef()
		for _, item := range d.GetConstraints() {
			if constraint := item.GetConstraint(); constraint.Contype == pg.ConstrType_CONSTR_DEFAULT {
				if outline == nil {
					outline = ddl.NewOutline(b.source)
				}
				b.defineDefault(r, &r.Columns[b.declaredColumn(d, r, d.Colname, "DEFAULT")], constraint, outline.Default(d.Colname))
			}
		}
	}
}

func (b *binder) defineDefault(r *catalog.Relation, c *catalog.Column, constraint *pg.Constraint, text string) {
	switch {
	case c.Default != nil:
		panic(b.fail(constraint, sqlerr.New(sqlerr.SyntaxError, `multiple default values specified for column "%s"`, c.Name)))
	case !c.Writable():
		panic(b.fail(constraint, sqlerr.New(sqlerr.SyntaxError, `both default and generation expression specified for column "%s"`, c.Name)))
	}
	each(constraint, func(s *pg.SubLink) { b.refuse(true, s, "a subquery in DEFAULT") })
	each(constraint, func(p *pg.ParamRef) { b.refuse(true, p, "a parameter in DEFAULT") })
	b.varies, c.Default = false, &catalog.Default{SQL: text}
	e := b.assigned(&clause{name: "DEFAULT expressions", scope: &scope{}}, constraint.RawExpr, *c)
	switch {
	case !b.varies:
		v, err := expr.Constant(e)
		b.check(at{constraint.RawExpr}, err)
		c.Default.Value = &v
	case r.Kind == catalog.Source:
		b.refuse(true, constraint, "on a source, a DEFAULT that is not constant")
	case r.Connector != nil:
		b.notify(sqlerr.Notice{Message: `the DEFAULT of column "` + c.Name + `" is not constant, so it does not apply to Kafka records`})
	}
}

// defaultOf returns the value of a column in a row that is written without one.
func (b *binder) defaultOf(where place, c catalog.Column) *expr.Expr {
	return b.defaultAt(where, c, nil)
}

// defaultAt is defaultOf for a sink, which needs a clock.
func (b *binder) defaultAt(where place, c catalog.Column, clock func() *expr.Expr) *expr.Expr {
	switch {
	case c.Default == nil:
		return expr.Const(types.Null(c.Type))
	case c.Default.Value != nil:
		return expr.Const(*c.Default.Value)
	}
	b.grow(where, len(c.Default.SQL)/bytesPerTerm)
	defer b.detach(where)()
	if b.defaults == nil {
		b.defaults = map[*catalog.Default]*pg.Node{}
	}
	if b.defaults[c.Default] == nil {
		b.defaults[c.Default] = b.parseOne("SELECT " + c.Default.SQL).GetSelectStmt().TargetList[0].GetResTarget().Val
	}
	return b.assigned(&clause{name: "DEFAULT expressions", scope: &scope{}, clock: clock}, b.defaults[c.Default], c)
}
