package expr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var (
	flagColumn, intColumn, textColumn = Column(0, types.Bool), Column(1, types.Int32), Column(2, types.Text)
	columnNames                       = []string{"ok", "n", "s"}
)

func TestFoldAndFormat(t *testing.T) {
	one, zero, yes := literal(types.Int32, "1"), literal(types.Int32, "0"), literal(types.Bool, "t")
	narrowed := must(Cast(op("-", intColumn), types.Numeric, types.Modifier{Set: true, Size: 5, Scale: 2}, Explicit))
	for want, e := range map[string]*Expr{
		"n * 2":                                op("*", intColumn, op("+", one, one)),
		"n + (1 / 0)":                          op("+", intColumn, op("/", one, zero)),
		"ok AND (n IS NULL OR NOT ok)":         And(flagColumn, yes, Or(op("is null", intColumn), op("not", flagColumn))),
		"true":                                 Or(flagColumn, yes),
		"CASE WHEN ok THEN 'it''s' ELSE s END": must(Case(untyped(null), textColumn, flagColumn, untyped("it's"), yes, textColumn)),
		"coalesce(n, 1)":                       must(Coalesce(untyped(null), intColumn, one, zero)),
		"(- n)::numeric(5,2)":                  narrowed,
		"s || n::text":                         op("||", textColumn, intColumn),
		"#3 < '2024-01-02'::date":              op("<", Column(3, types.Date), untyped("2024-01-02")),
	} {
		before := e.String()
		if got := Fold(e).Format(columnNames); got != want || e.String() != before {
			t.Errorf("%s became %s and folded to %s, want %s", before, e, got, want)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	describe := func(_ *Expr, err error) string {
		e := sqlerr.From(err)
		return fmt.Sprint(e.Code, " ", e.Message, ". ", e.Hint)
	}
	at := Column(0, types.Timestamp)
	for want, got := range map[string]string{
		"42883 operator does not exist: integer = text":                     describe(Call("=", intColumn, textColumn)),
		"42883 function lowr(text) does not exist. Perhaps you meant lower": describe(Call("lowr", textColumn)),
		"42725 operator is not unique: unknown + unknown":                   describe(Call("+", untyped("1"), untyped("2"))),
		`22P02 invalid input syntax for type integer: "x"`:                  describe(Call("+", intColumn, untyped("x"))),
		"42804 argument of NOT must be type boolean, not type integer":      describe(Call("not", intColumn)),
		"42804 CASE types text and integer cannot be matched":               describe(Case(flagColumn, intColumn, textColumn)),
		"42804 expression is of type text, not integer":                     describe(Cast(textColumn, types.Int32, types.Modifier{}, Assignment)),
		"42846 cannot cast type boolean to date":                            describe(Cast(flagColumn, types.Date, types.Modifier{}, Explicit)),
		"2201B invalid regular expression: parentheses":                     describe(Call("~", textColumn, untyped("(a"))),
		`22023 time zone "Mars" not recognized`:                             describe(Call("timezone", untyped("Mars"), at)),
		`22023 unit "fortnight" not recognized`:                             describe(Call("date_trunc", untyped("fortnight"), at)),
		"22025 LIKE pattern must not end with escape character":             describe(Call("~~", textColumn, untyped(`a\`))),
		"0A000 function setseed() is not supported":                         describe(Call("setseed")),
	} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParameterReportsItsFirstType(t *testing.T) {
	var reported []types.Type
	p := Parameter(func(t types.Type) { reported = append(reported, t) })
	op("=", intColumn, p)
	op("lower", p)
	if !slices.Equal(reported, []types.Type{types.Int32}) {
		t.Errorf("reported %v", reported)
	}
}

func TestOnlyWrittenCastsTruncate(t *testing.T) {
	m := types.Modifier{Set: true, Size: 2}
	written, implied := must(Cast(untyped("abc"), types.Text, m, Explicit)), must(Cast(untyped("abc"), types.Text, m, Assignment))
	if a, b := outcome(written, nil), outcome(implied, nil); a != "ab" || b != "ERROR 22001" || Equal(written, implied) {
		t.Errorf("got %s and %s", a, b)
	}
}

func TestTreeOperations(t *testing.T) {
	e := And(op("<", intColumn, intColumn), nil, And(flagColumn, op("is null", textColumn)))
	shifted := e.Substitute(func(col int, t types.Type) *Expr { return Column(5-col, t) })
	if got := fmt.Sprint(e.Columns(), shifted.Columns(), Conjuncts(shifted), Conjuncts(And())); got != "[0 1 2] [3 4 5] [#4 < #4 #5 #3 IS NULL] []" {
		t.Error(got)
	}
	if Equal(e, shifted) || e.MayFail() || !op("-", intColumn).MayFail() {
		t.Error("wrong verdict of Equal or MayFail")
	}
}

func TestExpressionsSurviveJSON(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(9, 10))}
	for range 200 {
		e, b := g.expr(generatedTypes[g.IntN(4)], 2), g.batch(5)
		var loaded *Expr
		if err := json.Unmarshal(must(json.Marshal(e)), &loaded); err != nil || !Equal(e, loaded) || !slices.Equal(outcomes(e, b), outcomes(loaded, b)) {
			t.Fatalf("%s came back as %s, %v", e, loaded, err)
		}
	}
}

func TestCaseFollowsUnicode(t *testing.T) {
	got := []string{outcome(Call("upper", untyped("éß"))), outcome(Call("lower", untyped("ΣÀ"))), outcome(Call("~~*", untyped("École"), untyped("é%E")))}
	if !slices.Equal(got, []string{"Éß", "σà", "t"}) {
		t.Error(got)
	}
}

// The values are from the functions' standards and from the manual of PostgreSQL 18.
func TestFunctionsThatPostgresLacks(t *testing.T) {
	check := literal(types.Bytea, "123456789")
	at, day := literal(types.Timestamptz, "2021-10-31 00:00+02"), literal(types.Interval, "1 day")
	for want, e := range map[string]*Expr{
		"3421780262":             op("crc32", check),
		"3808858755":             op("crc32c", check),
		"120":                    op("gamma", untyped("6")),
		"5905.220423209181":      op("lgamma", untyped("1000")),
		"0.8427007929497149":     op("erf", untyped("1")),
		"0.15729920705028513":    op("erfc", untyped("1")),
		"37777775456":            op("to_oct", literal(types.Int32, "-1234")),
		"101":                    op("to_bin", literal(types.Int64, "5")),
		"Karel 日":                op("to_ascii", untyped("Kárél 日")),
		`\xcdab`:                 op("reverse", literal(types.Bytea, `\xabcd`)),
		"258":                    op("int8recv", untyped(`\x0000000000000102`)),
		"2021-10-31 23:00:00+00": op("date_add", at, day, untyped("Europe/Warsaw")),
		"2021-10-29 22:00:00+00": op("date_subtract", at, day, untyped("Europe/Warsaw")),
	} {
		if got := outcome(e, nil); got != want {
			t.Errorf("%s = %s, want %s", e, got, want)
		}
	}
}

func TestRegularExpressionsHaveBoundedWork(t *testing.T) {
	text := untyped(strings.Repeat("a", 5000))
	for pattern, want := range map[string]string{
		`(a*)*b`: "f", `^(a|aa)+$`: "t", `(a*)*(a*)*\1\2b`: "ERROR 54000",
		`((a{255}){255}){255}`: "ERROR 2201B", strings.Repeat("(", 5000): "ERROR 2201B", strings.Repeat(`\W`, 5000): "ERROR 2201B",
	} {
		if got := outcome(Call("~", text, untyped(pattern))); got != want {
			t.Errorf("%.40s gives %s, want %s", pattern, got, want)
		}
	}
}

func TestVolatileCallsRunOncePerRow(t *testing.T) {
	b := makeBatch(nil, nil, nil, nil)
	if got := outcomes(op("gen_random_uuid"), b); got[0] == got[1] || !regexp.MustCompile(`^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$`).MatchString(got[2]) {
		t.Errorf("got %v", got)
	}
	difference := Let(0, op("random"), func(x *Expr) *Expr { return op("-", x, x) })
	if got := outcomes(difference, b); !slices.Equal(got, []string{"0", "0", "0"}) {
		t.Errorf("x - x gives %v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Constant(Within(op("pg_sleep", untyped("1e30")), &Setting{Statement: ctx})); !errors.Is(err, context.Canceled) {
		t.Errorf("a canceled sleep gives %v", err)
	}
}
