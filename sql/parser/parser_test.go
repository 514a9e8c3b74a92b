package parser

import (
	"reflect"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/sqlerr"
)

func TestStatementsKeepTheirTextAndPosition(t *testing.T) {
	sql := "\ufeff-- é;\r\n;; SELECT ';' /* ; /* ; */ */ , $x$;$x$ -- one\r\n;\r\nFlUsH\tsources ;;\r\ndrop table \"a;\"\"b\" -- end"
	want := []string{"SELECT ';' /* ; /* ; */ */ , $x$;$x$", "FlUsH\tsources", `drop table "a;""b"`}
	statements, err := Parse(sql)
	if err != nil || len(statements) != len(want) {
		t.Fatalf("got %d statements, %v", len(statements), err)
	}
	for i, s := range statements {
		if s.Text != want[i] || !strings.HasPrefix(sql[s.Position:], s.Text) {
			t.Errorf("got %q at %d, want %q", s.Text, s.Position, want[i])
		}
	}
	if name := statements[2].Syntax.(*Drop).Names[0].Relation; name != `a;"b` {
		t.Errorf("got name %q", name)
	}
}

func TestTextWithNoStatement(t *testing.T) {
	for _, sql := range []string{"", " \r\n", ";;", "-- nothing", "\ufeff/* nothing */"} {
		if statements, err := Parse(sql); len(statements) > 0 || err != nil {
			t.Errorf("%q: got %v, %v", sql, statements, err)
		}
	}
}

func TestNamesFoldAsInQueries(t *testing.T) {
	for _, name := range []string{"Orders", `"Orders"`, "ÉTÉ", "Source", strings.Repeat("é", 40), `"` + strings.Repeat("X", 70) + `"`} {
		statements, err := Parse("describe " + name + "; table " + name)
		if err != nil {
			t.Fatal(err)
		}
		own := statements[0].Syntax.(*ShowColumns).Name.Relation
		if grammar := statements[1].Syntax.(*Standard).Node.GetSelectStmt().FromClause[0].GetRangeVar().Relname; own != grammar {
			t.Errorf("%s: read as %q, but as %q in a query", name, own, grammar)
		}
	}
}

func TestOptionsWithAndWithoutQuotes(t *testing.T) {
	want := [][2]string{{"topic", "My-topic.2"}, {"a.group.id", "127.0.0.1:9092"}, {"n", "-5"}}
	for _, list := range []string{
		"topic='My-topic.2',a.group.id='127.0.0.1:9092',n='-5'",
		"TOPIC = My-topic.2, A.Group.ID = 127.0.0.1:9092 /* local */, n=-5,",
		`"Topic" = "My-topic.2", 'a.group.id' = $$127.0.0.1:9092$$, n = E'\x2d5'`,
	} {
		statements, err := Parse("create source s (a int) with (" + list + ")")
		if err != nil {
			t.Fatal(err)
		}
		var got [][2]string
		for _, o := range statements[0].Syntax.(*Create).Options {
			got = append(got, [2]string{o.Name, o.Value})
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q", list, got)
		}
	}
}

// Each text has a ^ where its error should point.
func TestErrorsPointAtBytesOfTheWholeText(t *testing.T) {
	for marked, code := range map[string]sqlerr.Code{
		"\ufeffselect 'é'; select 'ü', ^'open":                      sqlerr.SyntaxError,
		"select 'é'; create sink k as select 'ü' ^) with (a = 1)":   sqlerr.SyntaxError,
		"flush; create table \"é\" (\"ü\" int ^int)":                sqlerr.SyntaxError,
		"flush; explain create materialized view v as select 1 +^":  sqlerr.SyntaxError,
		"alter source s resume at offsets (0 = 1, ^0 = 2)":          sqlerr.SyntaxError,
		"alter source s resume at offsets (^2147483648 = 1)":        sqlerr.SyntaxError,
		"explain ^explain select 1":                                 sqlerr.SyntaxError,
		"flush ^source":                                             sqlerr.SyntaxError,
		"select 'é^\x00'":                                           sqlerr.CharacterNotInRepertoire,
		"select '\ufffd^\xff'":                                      sqlerr.CharacterNotInRepertoire,
		"create materialized view v as select 1 ^with no data; end": sqlerr.FeatureNotSupported,
	} {
		_, err := Parse(strings.Replace(marked, "^", "", 1))
		if err == nil {
			t.Errorf("%q: no error", marked)
		} else if e := sqlerr.From(err); e.Code != code || e.Offset-1 != strings.Index(marked, "^") {
			t.Errorf("%q: got %s at byte %d: %v", marked, e.Code, e.Offset-1, e)
		}
	}
}

// deepShapes are the ways to nest: a text to repeat, a middle, and another to repeat.
var deepShapes = [][4]string{
	{"select a", "[1]", "", ""},
	{"table t", " union corresponding table t", "", ""},
	{"select ", "(", "1", ")"},
	{"select ", "1+", "1", ""},
	{"select ", "- ", "a", ""},
	{"select ", "not ", "a", ""},
	{"select ", "", "1", "::int"},
	{"select ", "", "a", " isnull"},
	{"select ", "", "a", " between 1 and 2 is true"},
	{"select ", "", "a", " at time zone 'UTC'"},
	{"select ", "", "a", ` collate "C"`},
	{"select ", "t.and + t.or + ", "1", ""},
	{"select ", "t.when || ", "1", ""},
	{"select ", "case when a then 1 end + ", "1", ""},
	{"select ", "case when a then t.end else ", "1", " end"},
	{"select ", "f(1, ", "1", ")"},
	{"select ", "f(1, 2) + ", "1", ""},
	{"select array", "[", "1", "]"},
	{"select ", "(select ", "1", ")"},
	{"", "with w as (", "select 1", ") table w"},
	{"", "select 1, 2 union ", "select 1, 2", ""},
	{"", "select 1 case, 1 end intersect ", "select 1, 2", ""},
	{"select * from t", "", "", " join t on a and b"},
	{"create materialized view v as select ", "1+", "1", ""},
	{"create table t (a int default ", "1+", "1)", ""},
}

func TestDepthIsBounded(t *testing.T) {
	for _, shape := range deepShapes {
		nest := func(n int) error {
			_, err := Parse(shape[0] + strings.Repeat(shape[1], n) + shape[2] + strings.Repeat(shape[3], n))
			return err
		}
		if err := nest(100); err != nil {
			t.Errorf("%q, 100 deep: %v", shape, err)
		}
		for _, n := range []int{MaxDepth/3 - 2, MaxDepth/2 - 2, MaxDepth - 4} {
			if err := nest(n); err != nil && sqlerr.From(err).Code != sqlerr.StatementTooComplex {
				t.Errorf("%q, %d deep: %v", shape, n, err)
			}
		}
		if err := nest(MaxDepth + 1); err == nil || sqlerr.From(err).Code != sqlerr.StatementTooComplex || sqlerr.From(err).Offset == 0 {
			t.Errorf("%q, past the limit: %v", shape, err)
		}
	}
}

func TestChainsBetweenBracketsAddUp(t *testing.T) {
	_, err := Parse("select " + strings.Repeat("(", 300) + "1" + strings.Repeat(")"+strings.Repeat("+1", 300), 300))
	if err == nil || sqlerr.From(err).Code != sqlerr.StatementTooComplex {
		t.Errorf("got %v", err)
	}
}

func TestLongListsAreNotDeep(t *testing.T) {
	for _, shape := range [][3]string{
		{"insert into t values (0, '')", ", (-1, 'a'::text)", ""},
		{"select 1 where a in (0", ", 1 + 1", ")"},
		{"select 1 where true", " and a between 1 and 2 or not b", ""},
		{"select case", " when a = 1 then 2", " end"},
	} {
		if _, err := Parse(shape[0] + strings.Repeat(shape[1], 3*MaxDepth) + shape[2]); err != nil {
			t.Errorf("%q: %v", shape, err)
		}
	}
}

func TestSizeIsBounded(t *testing.T) {
	for _, sql := range []string{strings.Repeat(" ", MaxTextBytes+1), "select " + strings.Repeat("1,", MaxTokens/2)} {
		if _, err := Parse(sql); err == nil || sqlerr.From(err).Code != sqlerr.ProgramLimitExceeded {
			t.Errorf("%d bytes: got %v", len(sql), err)
		}
	}
	if _, err := Parse("select '" + strings.Repeat("é", 1<<16)); err == nil || len(err.Error()) > 2*maxMessageBytes {
		t.Error("an unterminated string must give a short error")
	}
}

func TestASyntaxErrorNamesPastedTypography(t *testing.T) {
	for sql, want := range map[string]string{
		"select\u00a01":               "U+00A0",
		"select 1 where a = ‘b c’":    "U+2018",
		"select '\u00a0', \"’\" from": "",
	} {
		_, err := Parse(sql)
		if hint := sqlerr.From(err).Hint; !strings.Contains(hint, want) || want == "" && hint != "" {
			t.Errorf("%s: the hint is %q, want one with %q", sql, hint, want)
		}
	}
}
