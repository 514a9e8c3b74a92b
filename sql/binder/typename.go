package binder

import (
	"regexp"
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/internal/mistake"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// PostgreSQL's bounds on type modifiers.
const (
	maxVarcharLength    = 10 << 20
	maxNumericPrecision = 1000
	maxSecondsPrecision = 6
)

// missingTypes exist in PostgreSQL or in other streaming databases.
var missingTypes = strings.Fields(`bigserial bit box cidr circle inet int4range int8range line lseg macaddr
	money numrange path point polygon record serial serial2 serial4 serial8 smallserial timetz
	tsquery tsrange tstzrange tsvector daterange varbit vector rw_int256 xml`)

func (b *binder) typeName(n *pg.TypeName) (types.Type, types.Modifier) {
	b.refuse(n.Setof || n.PctType, n, "SETOF or %TYPE")
	name := builtin(n.Names)
	if t, ok := b.nestedType(n, name); ok {
		return t, types.Modifier{}
	}
	t, ok := types.ByName(name)
	switch {
	case ok:
		// As in PostgreSQL, a declared length such as int[3] binds nothing.
		nested, err := types.Nest(t, len(n.ArrayBounds))
		b.check(n, err)
		return nested, b.modifier(n, name, t)
	case strings.Contains(name, "serial") && slices.Contains(missingTypes, name):
		panic(b.fail(n, sqlerr.Unsupported("type %s", name).WithHint("There are no sequences. A table needs no key, or can have one of type uuid with DEFAULT gen_random_uuid().")))
	case slices.Contains(missingTypes, name):
		panic(b.fail(n, sqlerr.Unsupported("type %s", name)))
	}
	panic(b.fail(n, mistake.Suggesting(sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, name), name, types.Names())))
}

func (b *binder) typeArguments(n *pg.TypeName) []int {
	args := make([]int, len(n.Typmods))
	for i, mod := range n.Typmods {
		if mod.GetAConst().GetIval() == nil {
			panic(b.fail(n, sqlerr.New(sqlerr.SyntaxError, "type modifiers must be integer constants")))
		}
		args[i] = int(mod.GetAConst().GetIval().Ival)
	}
	return args
}

func (b *binder) modifier(n *pg.TypeName, name string, t types.Type) types.Modifier {
	args := b.typeArguments(n)
	if t == types.Interval && len(args) > 0 {
		b.refuse(args[0] != allFields, n, "a range of interval fields on anything but a literal")
		args = args[1:]
	}
	if len(args) == 0 {
		return types.Modifier{}
	}
	within := func(what string, value, low, high int) {
		if value < low || value > high {
			panic(b.fail(n, sqlerr.New(sqlerr.InvalidParameterValue, "%s %s %d must be between %d and %d", name, what, value, low, high)))
		}
	}
	m := types.Modifier{Set: true, Size: args[0]}
	switch {
	case t == types.Numeric && len(args) <= 2:
		m.Scale = append(args, 0)[1]
		within("precision", m.Size, 1, maxNumericPrecision)
		within("scale", m.Scale, -maxNumericPrecision, maxNumericPrecision)
	case (name == "varchar" || t == types.Char) && len(args) == 1:
		within("length", m.Size, 1, maxVarcharLength)
	case slices.Contains([]types.Type{types.Time, types.Timestamp, types.Timestamptz, types.Interval}, t) && len(args) == 1:
		if m.Size > maxSecondsPrecision {
			b.notify(sqlerr.Notice{Warning: true, Message: name + " precision reduced to the maximum allowed, 6"})
			m.Size = maxSecondsPrecision
		}
		within("precision", m.Size, 0, maxSecondsPrecision)
	default:
		panic(b.fail(n, sqlerr.New(sqlerr.SyntaxError, `invalid type modifier for type "%s"`, name)))
	}
	return m
}

func (b *binder) typeCast(c *clause, n *pg.TypeCast) *expr.Expr {
	if text := n.Arg.GetAConst().GetSval(); text != nil && builtin(n.TypeName.Names) == "interval" && len(n.TypeName.ArrayBounds) == 0 {
		if args := b.typeArguments(n.TypeName); len(args) > 0 && args[0] != allFields {
			return b.intervalLiteral(n, text.Sval, args[0])
		}
	}
	t, m := b.typeName(n.TypeName)
	arg := b.castOperand(c, n.Arg, t)
	var where place = n
	if arg.Type == types.Unknown {
		where = at{n.Arg}
	}
	return b.cast(where, arg, t, m, expr.Explicit)
}

// The grammar gives an interval's fields as a set of these bits.
const (
	monthField  = 1 << 1
	yearField   = 1 << 2
	dayField    = 1 << 3
	hourField   = 1 << 10
	minuteField = 1 << 11
	secondField = 1 << 12
	allFields   = 1<<15 - 1
)

var endsInBareNumber = regexp.MustCompile(`(^|\s)[-+]?(\d+\.?\d*|\.\d+)\s*$`)

// intervalLiteral reads the likes of INTERVAL '90' MINUTE. The smallest field
// is the unit of a final bare number, and what is smaller still is dropped.
func (b *binder) intervalLiteral(n *pg.TypeCast, text string, fields int) *expr.Expr {
	b.refuse(fields == minuteField|secondField, n.TypeName, "INTERVAL with MINUTE TO SECOND")
	unit, truncate := "second", func(*types.Span) {}
	switch {
	case fields&secondField != 0:
	case fields&minuteField != 0:
		unit, truncate = "minute", func(s *types.Span) { s.Micros -= s.Micros % time.Minute.Microseconds() }
	case fields&hourField != 0:
		unit, truncate = "hour", func(s *types.Span) { s.Micros -= s.Micros % time.Hour.Microseconds() }
	case fields&dayField != 0:
		unit, truncate = "day", func(s *types.Span) { s.Micros = 0 }
	case fields&monthField != 0:
		unit, truncate = "month", func(s *types.Span) { *s = types.Span{Months: s.Months} }
	case fields&yearField != 0:
		unit, truncate = "year", func(s *types.Span) { *s = types.Span{Months: s.Months - s.Months%12} }
	}
	if endsInBareNumber.MatchString(text) {
		text += " " + unit
	}
	raw, err := types.Interval.ParseText(nil, []byte(text))
	b.check(at{n.Arg}, err)
	span := types.Load[types.Span](raw)
	truncate(&span)
	e := expr.Const(types.ValueOf(types.Interval, span))
	if args := b.typeArguments(n.TypeName); len(args) > 1 {
		e = b.cast(n.TypeName, e, types.Interval, types.Modifier{Set: true, Size: min(args[1], maxSecondsPrecision)}, expr.Explicit)
	}
	return e
}
