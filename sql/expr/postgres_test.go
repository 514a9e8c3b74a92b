//go:build integration

package expr

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/types"
	"github.com/weirdb/weir/sql/types/datetime"
)

// ask returns PostgreSQL's answer for each expression, in the form of outcome.
func ask(t *testing.T, zone string, expressions []string) []string {
	url := os.Getenv("WEIR_TEST_POSTGRES")
	if url == "" {
		t.Fatal("WEIR_TEST_POSTGRES is not set")
	}
	conn := must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	must(conn.Exec(t.Context(), `
		BEGIN;
		SET timezone = '`+cmp.Or(zone, "UTC")+`';
		CREATE EXTENSION IF NOT EXISTS pgcrypto;
		CREATE EXTENSION IF NOT EXISTS fuzzystrmatch;
		CREATE FUNCTION pg_temp.outcome(expression text) RETURNS text LANGUAGE plpgsql AS $$
		DECLARE result text;
		BEGIN
			EXECUTE 'SELECT CASE WHEN v IS NULL THEN ''NULL'' ELSE concat(v) END FROM (SELECT ' || expression || ') t(v)' INTO result;
			RETURN result;
		EXCEPTION WHEN OTHERS THEN
			RETURN 'ERROR ' || SQLSTATE;
		END $$`))
	rows := must(conn.Query(t.Context(), `SELECT pg_temp.outcome(e) FROM unnest($1::text[]) e`, expressions))
	return must(pgx.CollectRows(rows, pgx.RowTo[string]))
}

// trial collects expressions in SQL, each with weir's answer.
type trial struct {
	zone     string
	sql, got []string
}

func (tr *trial) add(sql, got string) { tr.sql, tr.got = append(tr.sql, sql), append(tr.got, got) }

func (tr *trial) compare(t *testing.T, excused func(sql, got, want string) bool) {
	t.Logf("%d expressions", len(tr.sql))
	for i, want := range ask(t, tr.zone, tr.sql) {
		if got := tr.got[i]; got != want && (excused == nil || !excused(tr.sql[i], got, want)) {
			t.Errorf("%s = %.80s; PostgreSQL says %.80s", tr.sql[i], got, want)
		}
	}
}

func sqlLiteral(t types.Type, s string) string {
	if s != null {
		s = "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	if t == types.Unknown {
		return s
	}
	return s + "::" + t.String()
}

// twins spells, by name and arity, the functions that PostgreSQL 15 lacks.
var twins = map[string]string{
	"_pg_expandarray1": "ARRAY(SELECT information_schema._pg_expandarray($1))",

	"is at most one row1": "CASE WHEN $1 > 1 THEN (SELECT $1 > 1 FROM generate_series(1, 2)) ELSE $1 = $1 END",
	"trim1":               "btrim($1)", "trim2": "btrim($1, $2)", "coth1": "CASE WHEN $1 = 0 THEN cot($1) ELSE 1 / tanh($1) END",
	"sha11": "digest($1, 'sha1')", "encrypt3": "encrypt($1, $2, $3)", "decrypt3": "decrypt($1, $2, $3)",
	"digest2": "digest($1, $2)", "levenshtein2": "levenshtein($1, $2)",
	"inet_aton1": "$1::inet - '0.0.0.0'", "inet_ntoa1": "host('0.0.0.0'::inet + $1)",
	"array_flatten1":       "CASE WHEN $1 IS NOT NULL THEN ARRAY(SELECT unnest($1)) END",
	"generate_subscripts2": "CASE WHEN num_nulls($1, $2) = 0 THEN ARRAY(SELECT generate_subscripts($1, $2)) END",
	"generate_subscripts3": "CASE WHEN num_nulls($1, $2, $3) = 0 THEN ARRAY(SELECT generate_subscripts($1, $2, $3)) END",
	"regexp_matches2":      "CASE WHEN num_nulls($1, $2) = 0 THEN ARRAY(SELECT regexp_matches($1, $2)) END",
	"regexp_matches3":      "CASE WHEN num_nulls($1, $2, $3) = 0 THEN ARRAY(SELECT regexp_matches($1, $2, $3)) END",
	"date_add2":            "$1 + $2", "date_subtract2": "$1 - $2",
	"array_length1":   "cardinality($1)",
	"array_join2":     "array_to_string($1, $2)",
	"array_join3":     "array_to_string($1, $2, $3)",
	"array_contains2": "$1 @> $2", "array_contained2": "$1 <@ $2", "array_overlaps2": "$1 && $2",
	"array_min1":      "(SELECT x FROM " + numbered + " ORDER BY x, i LIMIT 1)",
	"array_max1":      "(SELECT x FROM " + numbered + " ORDER BY x DESC NULLS LAST, i LIMIT 1)",
	"array_sum1":      "(SELECT sum(x) FROM " + numbered + ")",
	"array_reverse1":  rearranged("ORDER BY i DESC", "true"),
	"array_distinct1": rearranged("WHERE i = array_position($1, x) ORDER BY i", "true"),
	"array_sort1":     rearranged("ORDER BY x, i", "true"),
	"array_sort2":     rearranged("ORDER BY CASE WHEN $2 THEN x END DESC, x, i", "$2 IS NOT NULL"),
	"array_sort3":     rearranged("ORDER BY (x IS NULL) <> $3, CASE WHEN $2 THEN x END DESC, x, i", "$2 = $3 IS NOT NULL"),
}

const numbered = "unnest($1) WITH ORDINALITY u(x, i)"

func rearranged(clauses, given string) string {
	return "CASE WHEN $1 IS NOT NULL AND " + given + " THEN ARRAY(SELECT x FROM " + numbered + " " + clauses + ") END"
}

func sqlCall(name string, args ...string) string {
	switch {
	case jsonCall(name, args) != "":
		return jsonCall(name, args)
	case slices.Contains([]string{"nullif", "greatest", "least", "coalesce"}, name):
		return name + "(" + strings.Join(args, ", ") + ")"
	case name == Array:
		return "ARRAY[" + strings.Join(args, ", ") + "]"
	case name == Subscript || name == Slice:
		return "(" + args[0] + ")[" + strings.Join(args[1:], ":") + "]"
	case twins[name+strconv.Itoa(len(args))] != "":
		return strings.NewReplacer("$1", args[0], "$2", args[min(1, len(args)-1)], "$3", args[len(args)-1]).Replace(twins[name+strconv.Itoa(len(args))])
	case strings.HasSuffix(name, builtin.Spread):
		return sqlCall(strings.TrimSuffix(name, builtin.Spread), append(args[:len(args)-1:len(args)-1], "VARIADIC "+args[len(args)-1])...)
	case name == "hmac" && strings.HasSuffix(args[0], "text") && strings.HasSuffix(args[1], "bytea"):
		return "hmac(" + args[1] + ", convert_to(" + args[0] + ", 'UTF8'), " + args[2] + ")"
	case name == "hmac":
		return "hmac(" + strings.Join(args, ", ") + ")"
	case !isOperator(name):
		return "pg_catalog." + name + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 2:
		return args[0] + " " + name + " " + args[1]
	case strings.HasPrefix(name, "is "):
		return args[0] + " " + name
	}
	return name + " " + args[0]
}

func hasAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// untwinned reports whether PostgreSQL 15 has nothing to compare a row with.
// TestFunctionsThatPostgresLacks has values for these.
func untwinned(f *fn.Function) bool {
	return beyondPostgres(f.Name) || slices.Contains(strings.Fields("gamma lgamma erf erfc crc32 crc32c to_bin to_oct to_ascii int8recv"), f.Name) ||
		f.Name == "reverse" && f.Result == types.Bytea || hasAny(f.Name, "date_add", "date_subtract") && len(f.Params) == 3
}

func TestEveryFunctionAgreesWithPostgres(t *testing.T) { compareFunctions(t, "", untwinned) }

func TestTimeZonesAgreeWithPostgres(t *testing.T) {
	for _, zone := range []string{"America/New_York", "Australia/Lord_Howe", "<+0530>-05:30"} {
		compareFunctions(t, zone, func(f *fn.Function) bool {
			return f.Within == nil || !f.Result.HasInstants() && !slices.ContainsFunc(f.Params, types.Type.HasInstants)
		})
	}
}

func compareFunctions(t *testing.T, zone string, skip func(*fn.Function) bool) {
	tr, setting := trial{zone: zone}, &Setting{Zone: must(datetime.SettingZone(zone))}
	for _, f := range slices.DeleteFunc(implemented(), skip) {
		e := Within(apply(t, f), setting)
		if f.Name == Slice {
			e = must(Call(Slice, e.Args[:3]...))
		}
		rows := combinations(f, e)
		shown := Within(op("concat", e), setting)
		for i, got := range outcomes(e, makeBatch(typesOf(e.Args), rows...)) {
			if e.Type.HasInstants() && got != null && !hasAny(got, "ERROR") {
				got = outcomes(shown, makeBatch(typesOf(e.Args), rows[i]))[0]
			}
			args := make([]string, len(e.Args))
			for at, arg := range e.Args {
				if args[at] = sqlLiteral(arg.Type, rows[i][at]); arg.Type == types.Timestamptz {
					args[at] = sqlLiteral(arg.Type, show(*literal(arg.Type, rows[i][at]).Value))
				}
			}
			if e.Kind == KindCast {
				tr.add(args[0]+"::"+e.Type.String(), got)
			} else {
				tr.add(sqlCall(f.Name, args...), got)
			}
		}
	}
	tr.compare(t, knownDifference)
}

// nearlyEqual compares floats to 14 digits.
func nearlyEqual(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return errA == nil && errB == nil && math.Abs(x-y) < 1e-14*math.Abs(y)
}

// knownDifference excuses the places where weir departs on purpose.
func knownDifference(sql, got, want string) bool {
	switch {
	case hasAny(sql, "'null'::jsonb::"): // an error until PostgreSQL 18
		return got == null
	case hasAny(sql, "cbrt(", "||/", "sin", "cos", "tan", "cot", "'julian'") && nearlyEqual(got, want):
		return true
	case hasAny(sql, "sind(", "tand(", "atan2d(", "tanh(") && hasAny(sql, "5e-324"): // few digits are left
		return true
	case hasAny(sql, "width_bucket("): // it may round an operand that is just inside into the bucket beyond the last
		n, err := strconv.Atoi(got)
		return err == nil && hasAny(sql, "'"+got+"'::integer)") && (want == strconv.Itoa(n+1) || want == "ERROR 22003") ||
			hasAny(sql, "1e308", "'2147483647'") && want == "-2147483648" || hasAny(sql, "{3,0,1,3}", "{2.5,1.00,1}", "{NaN,1}") // its product overflows; thresholds must ascend
	case hasAny(sql, "to_char(") && hasAny(got, "#", "Inf"): // it has several ways to say that a number does not fit
		return hasAny(sql, "'RN'", "'FMrn'") && hasAny(want, "ERROR") || hasAny(sql, "Infinity'::real", "Infinity'::double")
	case hasAny(sql, "to_char('178956970 years'"): // its count of days overflows
		return hasAny(sql, "DDD")
	case hasAny(sql, "decrypt("):
		return got == "ERROR 22023" && want == "ERROR 39000"
	case hasAny(sql, "regexp_", "Nowhere/Land"): // of two bad arguments it reports the other, and it reads no zone for an infinity
		return hasAny(got, "ERROR 2201B", "ERROR 22023") && hasAny(want, "ERROR 22023", "ERROR 22008", "infinity")
	case got == "ERROR 22008" && hasAny(sql, "age(") && hasAny(sql, "infinity"): // it takes an infinity for the last timestamp
		return true
	case got == "ERROR 22008" && hasAny(sql, "'4714-11-24 00:00:00+00 BC'"): // west of Greenwich the clocks then show a time out of range
		return true
	case hasAny(sql, "right("): // PostgreSQL negates the least integer, and overflows
		return hasAny(sql, "'-2147483648'") && got == ""
	case hasAny(sql, "integer[][]") && hasAny(sql, "||", "array_cat("): // its result may be no deeper than the flat argument, and is never ragged
		return want == "ERROR 2202E" || got == "{"+want+"}"
	case hasAny(sql, "array_position("): // it gives up on finding a NULL before it looks at where to start
		return got == "ERROR 22004" && want == null
	case hasAny(sql, "extract(", "date_part(", "date_trunc("): // it checks the unit only for finite values
		return hasAny(sql, "infinity'") && hasAny(sql, "'timezone", "date_trunc(") && hasAny(got, "ERROR 0A000", "ERROR 22023") && !hasAny(want, "ERROR")
	}
	return sql == "'100%'::text::interval" // it ignores stray punctuation
}

func TestFloatsAgreeWithPostgres(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 14))
	var tr trial
	for range 1000 {
		x, y := strconv.FormatFloat(100*r.Float64(), 'f', r.IntN(4), 64), strconv.FormatFloat(40*r.Float64()-20, 'f', r.IntN(4), 64)
		a, b := literal(types.Float64, x), literal(types.Float64, y)
		x, y = sqlLiteral(types.Float64, x), sqlLiteral(types.Float64, y)
		tr.add(sqlCall("ln", x), outcome(Call("ln", a)))
		tr.add(sqlCall("exp", y), outcome(Call("exp", b)))
		tr.add(sqlCall("power", x, y), outcome(Call("power", a, b)))
	}
	// The C library misses the nearest float once in a while.
	allowance := len(tr.sql) / 200
	tr.compare(t, func(_, got, want string) bool {
		x, _ := strconv.ParseFloat(got, 64)
		y, _ := strconv.ParseFloat(want, 64)
		allowance--
		return allowance >= 0 && x != y && math.Nextafter(x, y) == y
	})
}

func TestNumericAgreesWithPostgres(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	digits := func(limit int) string {
		s := ""
		for range r.IntN(limit) {
			s += strconv.Itoa(r.IntN(10))
		}
		return s
	}
	number := func(size int) string {
		return fmt.Sprintf("%s0%s.%se%d", []string{"", "", "-"}[r.IntN(3)], digits(size), digits(size), r.IntN(size)-size/2)
	}
	var tr trial
	for range 400 {
		for _, c := range []struct {
			name  string
			sizes []int
		}{
			{"/", []int{6, 6}}, {"/", []int{30, 30}}, {"%", []int{30, 20}}, {"*", []int{30, 30}},
			{"sqrt", []int{30}}, {"ln", []int{3}}, {"ln", []int{30}}, {"exp", []int{3}}, {"power", []int{5, 2}},
		} {
			var args []*Expr
			var texts []string
			for _, size := range c.sizes {
				s := number(size)
				args, texts = append(args, literal(types.Numeric, s)), append(texts, sqlLiteral(types.Numeric, s))
			}
			tr.add(sqlCall(c.name, texts...), outcome(Call(c.name, args...)))
		}
	}
	tr.compare(t, nil)
}

func TestModifiersAgreeWithPostgres(t *testing.T) {
	var tr trial
	for _, typ := range []types.Type{types.Numeric, types.Text, types.Char, types.Time, types.Timestamptz} {
		m := types.Modifier{Set: true, Size: 2, Scale: fn.Count(typ == types.Numeric)}
		for s := range strings.SplitSeq(edges[typ], "|") {
			tr.add(sqlLiteral(typ, s)+"::"+typ.Format(m), outcome(Cast(literal(typ, s), typ, m, Explicit)))
		}
	}
	tr.compare(t, nil)
}

func TestResolutionAgreesWithPostgres(t *testing.T) {
	var tr trial
	try := func(name string, given ...types.Type) {
		var args []*Expr
		var texts []string
		for _, typ := range given {
			args, texts = append(args, literal(typ, null)), append(texts, sqlLiteral(typ, null))
		}
		e, err := Call(name, args...)
		if name == "coalesce" {
			e, err = Coalesce(args...)
		}
		switch sql := "pg_typeof(" + sqlCall(name, texts...) + ")"; {
		case err != nil:
			tr.add(sql, showError(err))
		case outcome(e, nil) == "ERROR XX000":
			t.Errorf("%s does not compile", sql)
		default:
			tr.add(sql, strings.Replace(e.Type.String(), "bpchar", "character", 1))
		}
	}
	all := append(slices.Clone(builtin.UserTypes), types.Unknown, types.ArrayOf(types.Int32), types.ArrayOf(types.Text))
	for _, name := range append(slices.Sorted(maps.Keys(overloads)), "coalesce") {
		if isBracketed(name) || hasAny(name, "json", "@?", "@@") || IsVolatile(name) || slices.ContainsFunc(overloads[name], untwinned) || strings.HasSuffix(name, builtin.Spread) || twins[name+"1"]+twins[name+"2"] != "" {
			continue
		}
		takes := func(n int) bool {
			return slices.ContainsFunc(overloads[name], func(f *fn.Function) bool { return len(f.Params) == n || f.Variadic })
		}
		for _, a := range all {
			if takes(1) {
				try(name, a)
			}
			for _, b := range all {
				if takes(2) || name == "coalesce" {
					try(name, a, b)
				}
			}
		}
	}
	tr.compare(t, func(sql, got, want string) bool {
		refused := got == "ERROR 0A000" && !hasAny(want, "ERROR 42883") && hasAny(sql, "to_char", "to_timestamp", "substring", " ~ ", "bytea")
		nests := want == "ERROR 42704" && hasAny(sql, "[]") // it has no type for an array of arrays
		ambiguous := got == "ERROR 42725" && hasAny(sql, "array_cat(NULL, NULL)")
		ranges := want == "ERROR 42725" && hasAny(sql, "<@ NULL)", "(NULL @>", "(NULL ->", "(NULL #>", "(NULL ?|")
		lacked := hasAny(want, "time with time zone") || want == "ERROR 42725" && hasAny(sql, "bit_count(NULL)", "get_bit(NULL,")
		evaluated := hasAny(sql, "array_fill(") && (want == "ERROR 22004" || want == "ERROR 42804" && hasAny(sql, "(NULL,"))
		return refused || lacked || evaluated || nests || ambiguous || ranges || sql == "pg_typeof(pg_catalog.trunc(NULL))" // these involve types that weir lacks
	})
}

func TestAnyAndAllAgreeWithPostgres(t *testing.T) {
	var tr trial
	for _, pair := range [][2]types.Type{
		{types.Int32, types.ArrayOf(types.Int32)}, {types.Int64, types.ArrayOf(types.ArrayOf(types.Int32))},
		{types.Numeric, types.ArrayOf(types.Int32)}, {types.Int32, types.ArrayOf(types.Numeric)}, {types.Text, types.ArrayOf(types.Text)},
	} {
		for _, kind := range []Kind{KindAny, KindAll} {
			for _, operator := range []string{"=", "<>", ">", "~~", "+"} {
				for array := range strings.SplitSeq(edges[pair[1]]+"|"+null, "|") {
					for x := range strings.SplitSeq(edges[pair[0]]+"|"+null, "|") {
						sql := fmt.Sprintf("%s %s %s (%s)", sqlLiteral(pair[0], x), operator, kind, sqlLiteral(pair[1], array))
						for _, right := range []*Expr{Column(1, pair[1]), literal(pair[1], array)} {
							if e, err := Quantified(kind, operator, Column(0, pair[0]), right); err != nil {
								tr.add(sql, showError(err))
							} else {
								tr.add(sql, outcomes(e, makeBatch(pair[:], []string{x, array}))[0])
							}
						}
					}
				}
			}
		}
	}
	tr.compare(t, nil)
}

func TestRegularExpressionsAgreeWithPostgres(t *testing.T) {
	r := rand.New(rand.NewPCG(17, 18))
	random := func(most int, alphabet ...string) (s string) {
		for range r.IntN(most) {
			s += alphabet[r.IntN(len(alphabet))]
		}
		return s
	}
	pieces := strings.Fields(`a a b b . [ab] [^a] [a-] []a] \w \W \s \d [\D] (a) (b|ab) (a*) (?:ab) (?:a|) ( ) | * + ? *? +? {2} {1,2} {1,}? {0} { ^ $ ` +
		`\A \Z \m \M \y \Y (?=a) (?!b) (?<=a+) (?<!b) \n \x61 \141 \. \q [[:alpha:]] [[:no:]] [b-a] [ (?#x) B`)
	var tr trial
	for range 8000 {
		text, flags := random(9, "a", "a", "b", "b", " ", "\n", "1", "A"), random(2, "i", "n", "p", "w", "x")
		pattern := random(2, `(a|b)\1`, `(.+)b\1`, "", "", "", "") + random(6, pieces...)
		tr.add(sqlCall("regexp_replace", sqlLiteral(types.Text, text), sqlLiteral(types.Text, pattern), `'<\&>'`, "'g"+flags+"'"),
			outcome(Call("regexp_replace", untyped(text), untyped(pattern), untyped(`<\&>`), untyped("g"+flags))))
	}
	tr.compare(t, nil)
}
