package binder

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// settingName returns the one name of a setting. RisingWave has an older one for some.
func settingName(written string) string {
	name := strings.ToLower(written)
	if strings.HasSuffix(name, "_two_phase_agg") {
		return strings.TrimPrefix(name, "rw_")
	}
	return name
}

// configuringCalls returns the calls that a query is sure to make exactly once.
func configuringCalls(s *pg.SelectStmt) (calls []*pg.FuncCall) {
	if len(s.FromClause) == 0 && s.WhereClause == nil && s.HavingClause == nil && !ordered(s) {
		for _, item := range s.TargetList {
			calls = append(calls, item.GetResTarget().Val.GetFuncCall())
		}
	}
	return calls
}

// settingCall binds current_setting and set_config, which are constants of their statement.
// Only current_setting can take a column. It returns nil for any other call.
func (b *binder) settingCall(c *clause, name string, f *pg.FuncCall) *expr.Expr {
	var params []types.Type
	switch {
	case name == "current_setting" && (len(f.Args) == 1 || len(f.Args) == 2):
		params = []types.Type{types.Text, types.Bool}
	case name == "set_config" && len(f.Args) == 3:
		params = []types.Type{types.Text, types.Text, types.Bool}
		b.refuse(!slices.Contains(b.configuring, f), f, "set_config other than as an output of a SELECT that has no FROM or WHERE")
	default:
		return nil
	}
	b.checkSession(f, name)
	args, given := make([]types.Value, len(params)), b.expressions(c, f.Args)
	for i, e := range given {
		if len(e.Columns()) > 0 && b.isSystemFunction(name) {
			return b.systemCall(f, name, given...)
		}
		b.refuse(len(e.Columns()) > 0, at{f.Args[i]}, "an argument of "+name+" that is not constant")
		args[i] = b.constant(at{f.Args[i]}, b.implicit(at{f.Args[i]}, e, params[i]), params[i])
	}
	if args[0].Null {
		return expr.Const(types.Null(types.Text))
	}
	setting, flag := settingName(string(args[0].Raw)), args[len(args)-1]
	flagged := len(flag.Raw) > 0 && types.Load[bool](flag.Raw)
	if name == "set_config" {
		b.refuse(args[1].Null && !b.describing, f, "set_config to NULL")
		b.configured = append(b.configured, stmt.Set{Name: setting, Value: string(args[1].Raw), Local: flagged})
	}
	for _, set := range slices.Backward(b.configured) {
		if set.Name == setting {
			return expr.Const(types.TextValue(set.Value))
		}
	}
	b.refuse(b.Show == nil, f, name+" outside a session")
	value, err := b.Show(setting)
	if err != nil && (flagged || flag.Null) && sqlerr.From(err).Code == sqlerr.UndefinedObject {
		return expr.Const(types.Null(types.Text))
	}
	b.check(f, err)
	return expr.Const(types.TextValue(value))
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
