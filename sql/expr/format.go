package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/types"
)

// Format prints e for people, much as SQL. A column without a name is #i.
func (e *Expr) Format(columnNames []string) string {
	p := printer{names: columnNames}
	p.expr(e)
	return p.String()
}

// FormatOperand is Format, in parentheses if e has an operator.
func (e *Expr) FormatOperand(columnNames []string) string {
	p := printer{names: columnNames}
	p.operand(e)
	return p.String()
}

func (e *Expr) String() string { return e.Format(nil) }

type printer struct {
	strings.Builder
	names []string
}

func (p *printer) expr(e *Expr) {
	if e.Zone != "" && !e.isConst() {
		defer p.WriteString(" {" + e.Zone + "}")
	}
	switch {
	case e.Kind == KindVariable:
		fmt.Fprintf(p, "@%d", e.Column)
	case e.Kind == KindColumn && e.Column >= 0 && e.Column < len(p.names) && p.names[e.Column] != "":
		p.WriteString(p.names[e.Column])
	case e.Kind == KindColumn:
		fmt.Fprintf(p, "#%d", e.Column)
	case e.Kind == KindConst:
		p.value(*e.Value)
	case e.Kind == KindCast:
		p.operand(e.Args[0])
		p.WriteString("::" + e.Type.Format(e.Modifier))
	case e.Kind == KindCase:
		p.WriteString("CASE")
		for i, arg := range e.Args {
			word := [...]string{" WHEN ", " THEN "}[i%2]
			if i == len(e.Args)-1 {
				word = " ELSE "
			}
			p.WriteString(word)
			p.expr(arg)
		}
		p.WriteString(" END")
	case e.Kind == KindStruct:
		p.list("ROW(", e.Args, ")")
	case e.Kind == KindField:
		p.list("(", e.Args, ")."+e.Args[0].Type.Fields()[e.Column].Name)
	case e.Kind == KindLambda:
		names := []string{"x"}
		if e.Name == mapFilter {
			names = []string{"k", "v"}
		}
		p.list(e.Name+"(", e.Args, ", |"+strings.Join(names, ", ")+"| "+e.Body.Format(slices.Concat(names, capturedNames(len(e.Args)-1)))+")")
	case e.isQuantified():
		p.operand(e.Args[0])
		p.list(" "+e.Name+" "+strings.ToUpper(string(e.Kind))+" (", e.Args[1:], ")")
	case e.hasOperator():
		p.operator(e)
	case e.Name == Array:
		p.list("ARRAY[", e.Args, "]")
	case e.Name == Subscript:
		p.operand(e.Args[0])
		p.list("[", e.Args[1:], "]")
	case e.Name == Slice:
		p.operand(e.Args[0])
		for bounds := e.Args[1:]; len(bounds) > 1; bounds = bounds[2:] {
			p.list("[", bounds[:1], ":")
			p.list("", bounds[1:2], "]")
		}
	default:
		p.list(e.word()+"(", e.Args, ")")
	}
}

func (p *printer) list(before string, exprs []*Expr, after string) {
	p.WriteString(before)
	for i, e := range exprs {
		if i > 0 {
			p.WriteString(", ")
		}
		p.expr(e)
	}
	p.WriteString(after)
}

func (p *printer) operator(e *Expr) {
	word := strings.ToUpper(e.word())
	switch {
	case len(e.Args) > 1:
		for i, arg := range e.Args {
			if i > 0 {
				p.WriteString(" " + word + " ")
			}
			if e.Kind != KindCall && arg.Kind == KindCall {
				p.expr(arg) // every operator binds tighter than AND and OR
			} else {
				p.operand(arg)
			}
		}
	case strings.HasPrefix(word, "IS "):
		p.operand(e.Args[0])
		p.WriteString(" " + word)
	default:
		p.WriteString(word + " ")
		p.operand(e.Args[0])
	}
}

func (p *printer) operand(e *Expr) {
	if !e.hasOperator() {
		p.expr(e)
		return
	}
	p.WriteString("(")
	p.expr(e)
	p.WriteString(")")
}

func (p *printer) value(v types.Value) {
	switch category := categoryOf(v.Type); {
	case v.Null:
		p.WriteString("NULL")
	case v.Type == types.Bool:
		fmt.Fprint(p, types.Load[bool](v.Raw))
	case category == numbers && !v.Type.IsReference():
		p.Write(v.Type.AppendText(nil, v.Raw))
	default:
		p.WriteString("'" + strings.ReplaceAll(string(v.Type.AppendText(nil, v.Raw)), "'", "''") + "'")
		if v.Type != types.Text && v.Type != types.Unknown {
			p.WriteString("::" + v.Type.String())
		}
	}
}

// word is the name of the function, operator or form.
func (e *Expr) word() string {
	if e.Kind == KindCall || e.Kind == KindSet {
		return e.Name
	}
	return string(e.Kind)
}

func (e *Expr) hasOperator() bool {
	return e.Kind == KindAnd || e.Kind == KindOr || e.isQuantified() || e.Kind == KindCall && isOperator(e.Name)
}

func isOperator(name string) bool {
	return isSymbol(name) || name == "not" || strings.HasPrefix(name, "is ")
}

func isBracketed(name string) bool { return name == Array || name == Subscript || name == Slice }

func isSymbol(name string) bool { return name != "" && strings.Trim(name, "+-*/<>=~!@#%^&|`?") == "" }
