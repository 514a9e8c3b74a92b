package binder

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/plan"
	"github.com/weirdb/weir/sql/sqlerr"
)

func (b *binder) drop(s *parser.Drop) stmt.Statement {
	d := &stmt.Drop{Kind: s.Kind, Cascade: s.Cascade}
	for _, name := range s.Names {
		if s.IfExists && b.lookup(name) == nil {
			b.skip(`%s "%s" does not exist`, s.Kind, name.Relation)
		} else if r := b.relationOfKind(name, s.Kind, "DROP"); !slices.Contains(d.Relations, r) {
			d.Relations = append(d.Relations, r)
		}
	}
	return d
}

func (b *binder) explain(s *parser.Statement) stmt.Statement {
	name := func(id plan.RelationID) string { return b.Catalog.NameOf(id) }
	switch bound := b.statement(s).(type) {
	case *stmt.Query:
		return &stmt.Explain{Lines: bound.Plan.Explain(name, false)}
	case *stmt.Write:
		heading := string(bound.Verb) + " " + bound.Table.Name
		return &stmt.Explain{Lines: append([]string{heading}, bound.Plan.Explain(name, false)...)}
	case *stmt.CreateFilled:
		return &stmt.Explain{Lines: bound.Rows.Explain(name, false)}
	case *stmt.Create:
		if r := bound.Relation; r.Plan != nil {
			b.Catalog = b.Catalog.With(r)
			return &stmt.Explain{Lines: r.Plan.Explain(name, true)}
		}
	}
	panic(b.fail(nil, sqlerr.Unsupported("EXPLAIN of a statement that has no plan")))
}

func (b *binder) set(s *pg.VariableSetStmt) stmt.Statement {
	b.refuse(s.Kind == pg.VariableSetKind_VAR_SET_CURRENT, nil, "SET with FROM CURRENT")
	if s.Kind == pg.VariableSetKind_VAR_SET_MULTI {
		return b.setModes(s)
	}
	name := settingName(s.Name)
	b.refuse(name == "role" || name == "session_authorization", nil, "SET "+strings.ToUpper(strings.ReplaceAll(name, "_", " ")))
	if s.Kind != pg.VariableSetKind_VAR_SET_VALUE {
		return &stmt.Reset{Name: name, Local: s.IsLocal}
	}
	values := make([]string, len(s.Args))
	for i, arg := range s.Args {
		switch v := arg.GetAConst().GetVal().(type) {
		case *pg.A_Const_Sval:
			if values[i] = v.Sval.Sval; name == "search_path" {
				values[i] = parser.Quote(values[i])
			}
		case *pg.A_Const_Fval:
			values[i] = v.Fval.Fval
		case *pg.A_Const_Ival:
			values[i] = strconv.Itoa(int(v.Ival.Ival))
		default:
			b.refuse(arg.GetTypeCast() == nil, at{arg}, "SET to anything but a word, a string or a number")
			values[i] = b.zoneSetting(arg)
		}
	}
	return &stmt.Set{Name: name, Value: strings.Join(values, ", "), Local: s.IsLocal}
}

func show(s *pg.VariableShowStmt) stmt.Statement {
	if s.Name == "all" {
		return &stmt.ShowSetting{}
	}
	return &stmt.ShowSetting{Name: settingName(s.Name)}
}

func (b *binder) discard(s *pg.DiscardStmt) stmt.Statement {
	b.refuse(s.Target == pg.DiscardMode_DISCARD_TEMP, nil, "DISCARD TEMP")
	if s.Target == pg.DiscardMode_DISCARD_ALL {
		return &stmt.Discard{}
	}
	return &stmt.Needless{Tag: strings.ToUpper(keyword(s.Target, ""))}
}

func (b *binder) vacuum(s *pg.VacuumStmt) stmt.Statement {
	for _, item := range s.Rels {
		b.relation(b.nameOf(item.GetVacuumRelation().Relation))
	}
	if s.IsVacuumcmd {
		return &stmt.Needless{Tag: "VACUUM"}
	}
	return &stmt.Needless{Tag: "ANALYZE"}
}

// keyword returns the name of one of the grammar's constants as words in
// lower case, less its prefix.
func keyword(constant fmt.Stringer, prefix string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(constant.String(), prefix)), "_", " ")
}
