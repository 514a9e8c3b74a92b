package parser

import (
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/sqlerr"
)

var respelled = []string{
	`select sum(v) over (order by t session with gap (array[1])[1]) from r`,
	`with c as changelog from r select * except (a) from c asof join d for system_time as of proctime() on true union corresponding by (a) select 1`,
	`select a::struct<x int,"Y" struct<z map(text, struct<>[])>>[], cast(b as STRUCT < from double precision >)`,
	`select x::struct<a struct<b int>>=y, map {1: map{}, 'é': a[1:2]}['k'], f(a)[1], array[1][1]`,
	`select map_filter(m, |k, v|-v > 0), a | b, g(a, b | c)`,
	`create table map (struct int, s struct<a int, b text>, m map(int, int) as map {1: struct}, t as row(1, 2)::struct<a int, b int>,)`,
	`insert into map(a, b) select struct < a, struct <> b from t as map(a, b) where struct < 3 and b > 4`,
}

func TestTheDialectsFormsAreRead(t *testing.T) {
	for _, sql := range respelled {
		if statements, err := Parse(sql); err != nil || statements[0].Text != sql {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestErrorsPointIntoTheTextAsWritten(t *testing.T) {
	for _, c := range [][2]string{
		{`select 'é'::struct<a int, b struct<c int>> from from t`, `from t`},
		{`select 1::struct<a int, b>`, `>`},
		{`select 1::struct<a int, 5 int>`, `5 int>`},
		{`select (1::struct<a int)`, `)`},
		{`select 1::map(int,)`, `)`},
		{`select 1::struct<f( a)[1]>`, `( a)[1]>`},
		{`select map {1: 2, 3}`, `}`},
		{`select map {1: }`, `}`},
		{`create table t (s struct<a int, b int>, g as map {1: 2} + * 3)`, `* 3)`},
	} {
		_, err := Parse(c[0])
		if e := sqlerr.From(err); err == nil || c[0][e.Offset-1:] != c[1] || !strings.Contains(e.Message, `"`+strings.Fields(c[1])[0]+`"`) {
			t.Errorf("%s: got %+v, want an error at %s", c[0], e, c[1])
		}
	}
}

func FuzzRespelledStatementsFailInPlace(f *testing.F) {
	for _, sql := range respelled {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if _, err := Parse(sql); err != nil && (sqlerr.From(err).Code == sqlerr.InternalError || sqlerr.From(err).Offset > len(sql)+1) {
			t.Errorf("%q: %+v", sql, sqlerr.From(err))
		}
	})
}
