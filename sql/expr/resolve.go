package expr

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// Call applies a function, or an operator named by its symbol or its lower-case
// words. It picks the overload as PostgreSQL does, and casts the arguments.
func Call(name string, args ...*Expr) (*Expr, error) {
	switch name {
	case "greatest", "least":
		return unifiedCall(name, args)
	case Array:
		var err error
		if args, err = unify("ARRAY", args); err != nil {
			return nil, err
		}
	case "nullif", "is distinct from", "is not distinct from":
		if len(args) == 2 {
			return equalityCall(name, args[0], args[1])
		}
	}
	return CallAmong(name, overloads[name], args)
}

// CallAmong is Call for a function whose overloads are given.
func CallAmong(name string, rows []*fn.Function, args []*Expr) (*Expr, error) {
	given := typesOf(args)
	f, err := resolve(name, rows, given)
	if err == nil {
		f, err = specialized(f, given)
	}
	if err != nil {
		return nil, err
	}
	e := &Expr{Kind: KindCall, Type: f.Result, Name: name, Args: make([]*Expr, len(args))}
	for i, arg := range args {
		t := f.Param(i)
		if f.As != nil {
			t = f.As[i]
		} else if t == fn.Any {
			t = cmp.Or(arg.Type, types.Text)
		}
		if e.Args[i], err = Cast(arg, t, types.Modifier{}, Assignment); err != nil {
			return nil, err
		}
	}
	if f.Check != nil {
		err = f.Check(func(at int) ([]byte, bool) {
			if arg := Fold(e.Args[at]); arg.isConst() && !arg.isNull() {
				return arg.Value.Raw, true
			}
			return nil, false
		})
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// CallLocal is CallAmong for rows that are not in the table, but belong to one statement.
// The call keeps its row, and so cannot be stored.
func CallLocal(name string, rows []*fn.Function, args []*Expr) (*Expr, error) {
	e, err := CallAmong(name, rows, args)
	if err == nil {
		e.local, err = resolve(name, rows, typesOf(e.Args))
	}
	return e, err
}

func unifiedCall(name string, args []*Expr) (*Expr, error) {
	args, err := unify(strings.ToUpper(name), args)
	if err != nil {
		return nil, err
	}
	return &Expr{Kind: KindCall, Type: args[0].Type, Name: name, Args: args}, nil
}

// equalityCall builds the forms that compare their arguments as "=" would.
func equalityCall(name string, a, b *Expr) (*Expr, error) {
	e, err := Call("=", a, b)
	if err != nil {
		return nil, err
	}
	if e.Name = name; name != "nullif" {
		return e, nil
	}
	// NULLIF has the type of the left operand of PostgreSQL's "=", which takes
	// these as they are where ours widens them.
	e.Type = e.Args[0].Type
	if a.Type == types.Float32 || isInteger(a.Type) && isInteger(e.Type) || categoryOf(a.Type) == moments && e.Type != types.Interval {
		return Cast(e, a.Type, types.Modifier{}, Assignment)
	}
	return e, nil
}

func isInteger(t types.Type) bool { return t == types.Int16 || t == types.Int32 || t == types.Int64 }

// resolve follows "Type Conversion" in PostgreSQL's manual: each rule narrows
// the candidates, until one is left.
func resolve(name string, rows []*fn.Function, given []types.Type) (*fn.Function, error) {
	exact := given
	if isSymbol(name) && len(given) == 2 {
		exact = []types.Type{cmp.Or(given[0], given[1]), cmp.Or(given[1], given[0])}
	}
	var candidates []*fn.Function
	for _, f := range rows {
		if slices.Equal(f.Params, exact) && !slices.Contains(exact, types.Unknown) {
			return f, nil
		}
	}
	for _, f := range rows {
		if accepts(f, given, convertible) {
			candidates = append(candidates, f)
		}
	}
	if len(candidates) == 0 {
		return nil, undefined(name, rows, given)
	}
	candidates = keepBest(candidates, given, func(arg, param types.Type) bool { return arg == param })
	candidates = keepBest(candidates, given, func(arg, param types.Type) bool {
		return arg == param || preferred(param) && categoryOf(param) == categoryOf(arg)
	})
	candidates = guessCategories(candidates, given)
	if len(candidates) > 1 {
		candidates = assumeKnownType(candidates, given)
	}
	if len(candidates) != 1 {
		return nil, sqlerr.New(sqlerr.AmbiguousFunction, "%s", describeCall(name, given, "is not unique")).
			WithHint("Could not choose a best candidate. You might need to add explicit type casts.")
	}
	return candidates[0], nil
}

// convertible keeps a literal from being taken for a vector, where it is meant as an array.
func convertible(arg, param types.Type) bool {
	return CanCast(arg, param, Implicit) && (arg != types.Unknown || !param.IsVector())
}

// keepBest keeps the candidates that match at the most arguments of known type.
func keepBest(candidates []*fn.Function, given []types.Type, match func(arg, param types.Type) bool) []*fn.Function {
	var best []*fn.Function
	most := 0
	for _, f := range candidates {
		n := 0
		for i, arg := range given {
			if arg != types.Unknown && match(arg, f.Param(i)) {
				n++
			}
		}
		if n > most {
			best, most = nil, n
		}
		if n == most {
			best = append(best, f)
		}
	}
	return best
}

// guessCategories takes each Unknown argument to be text if it can be, or else
// of the one category that all candidates want, and of its preferred type if
// any wants that. Where a guess cannot be made, nothing is narrowed.
func guessCategories(candidates []*fn.Function, given []types.Type) []*fn.Function {
	kept := slices.Clone(candidates)
	for i, arg := range given {
		if arg != types.Unknown {
			continue
		}
		guess, agreed := candidates[0].Param(i), true
		for _, f := range candidates {
			t := f.Param(i)
			agreed = agreed && categoryOf(t) == categoryOf(guess)
			if t == types.Text || guess != types.Text && preferred(t) {
				guess = t
			}
		}
		if !agreed && guess != types.Text {
			return candidates
		}
		kept = slices.DeleteFunc(kept, func(f *fn.Function) bool { return preferred(guess) && f.Param(i) != guess })
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

// assumeKnownType keeps the candidates that would do if the Unknown arguments
// had the type that all the others have.
func assumeKnownType(candidates []*fn.Function, given []types.Type) []*fn.Function {
	known := slices.Compact(slices.DeleteFunc(slices.Clone(given), func(t types.Type) bool { return t == types.Unknown }))
	if len(known) != 1 {
		return candidates
	}
	assumed := slices.Repeat(known, len(given))
	return slices.DeleteFunc(candidates, func(f *fn.Function) bool { return !accepts(f, assumed, convertible) })
}

func undefined(name string, known []*fn.Function, given []types.Type) error {
	switch {
	case len(known) > 0 && len(given) == 1 && isOperator(name) && !isSymbol(name):
		_, err := Condition(strings.ToUpper(name), Column(0, given[0]))
		return err
	case len(known) == 0 && slices.Contains(missingNames, name):
		return sqlerr.Unsupported("%s", describeCall(name, given, ""))
	}
	err := sqlerr.New(sqlerr.UndefinedFunction, "%s", describeCall(name, given, "does not exist"))
	if len(known) > 0 || isSymbol(name) {
		return err.WithHint("Nothing matches the given name and argument types. You might need to add explicit type casts.")
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(overloads)), func(name string) bool { return isOperator(name) || isBracketed(name) })
	if nearest := sqlerr.Nearest(name, names); nearest != "" {
		return err.WithHint("Perhaps you meant %s.", nearest)
	}
	return err
}

// describeCall words a verdict on a call as PostgreSQL does.
func describeCall(name string, given []types.Type, verdict string) string {
	words := make([]string, len(given))
	for i, t := range given {
		words[i] = t.String()
	}
	if !isSymbol(name) || len(given) == 0 {
		return strings.TrimSpace("function " + name + "(" + strings.Join(words, ", ") + ") " + verdict)
	}
	if verdict != "" {
		verdict += ": "
	}
	return "operator " + verdict + strings.Join(slices.Insert(words, len(words)-1, name), " ")
}

// missingNames are well-known functions and operators of PostgreSQL that weir
// lacks. They are reported as that, and not as misspellings.
var missingNames = strings.Fields(`
	convert currval daterange generate_series hashtext int4range int8range lastval nextval numrange parse_ident pg_size_bytes
	plainto_tsquery setseed setval similarity timeofday tsrange tstzrange to_tsquery to_tsvector ts_rank unaccent unnest websearch_to_tsquery`)
