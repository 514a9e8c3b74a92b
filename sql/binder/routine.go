package binder

import (
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/weirdb/weir/sql/aggregates"
	"github.com/weirdb/weir/sql/binder/stmt"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/expr"
	"github.com/weirdb/weir/sql/parser"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// maxFunctionParameters is PostgreSQL's limit.
const maxFunctionParameters = 100

// A definition is what the text of a function says beyond its signature.
type definition struct {
	body *pg.SelectStmt
	// defaults has nil for a parameter that needs an argument.
	defaults []*pg.Node
	strict   bool
}

func invalidDefinition(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidFunctionDefinition, format, args...)
}

func (b *binder) functionName(nodes []*pg.Node) parser.Name {
	parts := append([]string{""}, identifiers(nodes)...)
	n := len(parts)
	b.checkDatabase(nil, strings.Join(parts[1:max(n-2, 1)], "."))
	return parser.Name{Schema: parts[n-2], Relation: parts[n-1]}
}

// overloads returns the SQL functions that a name finds.
func (b *binder) overloads(nodes []*pg.Node) []*catalog.Function {
	name, among, path := b.functionName(nodes), maps.Values(b.Catalog.Functions()), b.searchPath()
	if b.expanding != nil {
		among, path = slices.Values(b.expanding.view.Query.Functions), b.expanding.view.Query.SearchPath
	}
	if name.Schema != "" {
		path = []string{name.Schema}
	}
	return catalog.Overloads(among, path, name.Relation)
}

func (b *binder) createFunction(s *pg.CreateFunctionStmt) stmt.Statement {
	b.refuse(s.IsProcedure, nil, "CREATE PROCEDURE")
	d := b.define(s)
	name := b.functionName(s.Funcname)
	f := &catalog.Function{Schema: b.creationSchema(name), Name: name.Relation, SQL: b.source.Text}
	f.Rights = b.rights().NewRights(b.subject().ID, f.Schema, catalog.FunctionKind)
	if _, isSet := setFunctions[f.Name]; isSet || aggregates.Find(f.Name) != nil {
		panic(b.fail(nil, sqlerr.New(sqlerr.DuplicateFunction, "%s is a built-in aggregate or set-returning function", f.Name)))
	}
	if len(s.Parameters) > maxFunctionParameters {
		panic(b.fail(nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "functions cannot have more than %d arguments", maxFunctionParameters)))
	}
	var args []*expr.Expr
	for i, node := range s.Parameters {
		p := node.GetFunctionParameter()
		b.refuse(p.Mode != pg.FunctionParameterMode_FUNC_PARAM_DEFAULT && p.Mode != pg.FunctionParameterMode_FUNC_PARAM_IN,
			p.ArgType, "an OUT or VARIADIC parameter, or RETURNS TABLE,")
		switch {
		case p.Name != "" && slices.ContainsFunc(f.Params, func(other types.Field) bool { return other.Name == p.Name }):
			panic(b.fail(p.ArgType, invalidDefinition(`parameter name "%s" used more than once`, p.Name)))
		case i > 0 && d.defaults[i-1] != nil && p.Defexpr == nil:
			panic(b.fail(p.ArgType, invalidDefinition("input parameters after one with a default value must also have defaults")))
		}
		t, _ := b.typeName(p.ArgType) // as in PostgreSQL, a modifier binds nothing here
		f.Params, args = append(f.Params, types.Field{Name: p.Name, Type: t}), append(args, expr.Const(types.Null(t)))
		if p.Defexpr != nil {
			args[i] = nil
		}
	}
	if s.ReturnType == nil {
		panic(b.fail(nil, invalidDefinition("function result type must be specified")))
	}
	f.Result, _ = b.typeName(s.ReturnType)
	// A call checks the body and the defaults, among the functions as they will be.
	functions := map[string]*catalog.Function{}
	maps.Copy(functions, b.Catalog.Functions())
	functions[f.Signature()] = f
	b.Catalog = b.Catalog.WithFunctions(functions)
	b.inlineCall(&clause{}, nil, f, args)
	return &stmt.CreateFunction{Function: f, Replace: s.Replace}
}

func (b *binder) define(s *pg.CreateFunctionStmt) *definition {
	d, language, text := &definition{}, "", []*pg.Node(nil)
	for _, p := range s.Parameters {
		d.defaults = append(d.defaults, p.GetFunctionParameter().Defexpr)
	}
	for _, node := range s.Options {
		switch option := node.GetDefElem(); option.Defname {
		case "language":
			language = strings.ToLower(option.Arg.GetString_().GetSval())
		case "as":
			text = option.Arg.GetList().GetItems()
		case "strict":
			d.strict = option.Arg.GetBoolean().GetBoolval()
		case "volatility", "parallel", "leakproof", "cost": // weir sees for itself what the body does
		default:
			b.refuse(true, option, "the option "+strings.ToUpper(option.Defname)+" of a function")
		}
	}
	b.refuse(language != "" && language != "sql", nil, "a function in the language "+language)
	switch returned := s.SqlBody.GetReturnStmt(); {
	case returned != nil && text == nil:
		d.body = &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE, TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(returned.Returnval, -1)}}
	case s.SqlBody == nil && len(text) == 1 && language != "":
		d.body = b.parseOne(text[0].GetString_().GetSval()).GetSelectStmt()
	case returned == nil && s.SqlBody != nil && text == nil: // BEGIN ATOMIC
		if block := first(s.SqlBody.GetList().GetItems()).node.GetList().GetItems(); len(block) == 1 {
			d.body = block[0].GetSelectStmt()
		}
	default:
		panic(b.fail(nil, invalidDefinition("a function needs either LANGUAGE SQL and AS 'query', or RETURN expression")))
	}
	b.refuse(d.body == nil, nil, "a function whose body is not one query")
	return d
}

// parseOne returns the statement that a text is, or nil if it is none of PostgreSQL's.
func (b *binder) parseOne(text string) *pg.Node {
	statements, err := parser.Parse(text)
	if err != nil {
		e := sqlerr.From(err)
		panic(b.fail(nil, sqlerr.New(e.Code, "%s", e.Message).WithDetail("The error is in the function's body.")))
	}
	if len(statements) == 1 {
		if s, ok := statements[0].Syntax.(*parser.Standard); ok {
			return s.Node
		}
	}
	return nil
}

func (b *binder) definitionOf(f *catalog.Function) *definition {
	if b.definitions == nil {
		b.definitions = map[*catalog.Function]*definition{}
	}
	if b.definitions[f] == nil {
		b.definitions[f] = b.define(b.parseOne(f.SQL).GetCreateFunctionStmt())
	}
	return b.definitions[f]
}

func (b *binder) dropFunctions(s *pg.DropStmt) stmt.Statement {
	d := &stmt.DropFunctions{}
	for _, object := range s.Objects {
		if f := b.namedFunction(object.GetObjectWithArgs(), s.MissingOk); f != nil && !slices.Contains(d.Functions, f) {
			d.Functions = append(d.Functions, f)
		}
	}
	return d
}

// namedFunction resolves the object of a command. If that may be missing, it returns nil then.
func (b *binder) namedFunction(o *pg.ObjectWithArgs, missingOK bool) *catalog.Function {
	found, name := b.overloads(o.Objname), strings.Join(identifiers(o.Objname), ".")
	if !o.ArgsUnspecified {
		var wanted catalog.Function
		for _, arg := range o.Objargs {
			t, _ := b.typeName(arg.GetTypeName())
			wanted.Params = append(wanted.Params, types.Field{Type: t})
		}
		name += "(" + wanted.Arguments() + ")"
		found = slices.DeleteFunc(found, func(f *catalog.Function) bool { return f.Arguments() != wanted.Arguments() })
	}
	switch {
	case len(found) == 1:
		return found[0]
	case len(found) > 1:
		panic(b.fail(nil, sqlerr.New(sqlerr.AmbiguousFunction, `function name "%s" is not unique`, name).
			WithHint("Specify the argument list to select the function unambiguously.")))
	case !missingOK:
		panic(b.fail(nil, sqlerr.New(sqlerr.UndefinedFunction, "function %s does not exist", name)))
	}
	b.skip("function %s does not exist", name)
	return nil
}
