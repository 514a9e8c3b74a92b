package expr

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/expr/builtin"
	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

const null = "NULL"

var timestampSamples = "2024-02-29 13:04:05.678901|2021-01-03 00:00:00|1969-12-31 23:59:59.999999|2000-12-31 12:00:00|" +
	"2024-12-30 00:09:00.05|0001-12-31 01:02:03 BC|0101-03-01 BC|4714-11-24 00:00:00 BC|12345-05-31|2023-11-05 01:30|2023-11-05 06:30|2023-03-12 02:30|2023-03-11 07:30|infinity|-infinity"

// edges holds the values that every function is tried on.
var edges = map[types.Type]string{
	types.Bool:  "t|f",
	types.Int16: "3|0|1|-1|-7|182|32767|-32768",
	types.Int32: "3|0|1|-1|2|-2|33|46341|2147483647|-2147483648",
	types.Int64: "3|0|1|-1|-7|3037000500|-4294967296|2147483648|9223372036854775807|-9223372036854775808",
	types.Numeric: "2.5|0|0.000|1|-1|1.00|-0.5|0.908|1.05|17|-3|0.5|10|100|9999|10000|0.00001234|32767.5|-9223372036854775808.4|" +
		"340282366920938463463374607431768211455|1e50|1e-50|123456789.123456789|NaN|Infinity|-Infinity",
	types.Float32:     "2.5|0|-0|1|-1.5|0.1|1234567|2147483648|3e38|1e-44|NaN|Infinity|-Infinity",
	types.Float64:     "2.5|0|-0|1|-1|-3.5|0.1|3|1700000000.1234565|9223372036854775808|1e308|5e-324|NaN|Infinity|-Infinity",
	types.Text:        `a,b,,c||a|,|A| a |aaa|aa|日本€a|€|1|true|2024-01-02|%|_|a%|%a|%a_%c|_本%|%_%_|\%|a\_|100%`,
	types.Bytea:       `abc||b|\x00|\xff00|\xe282ac`,
	types.Char:        "ab|| |ab  |a|a\t|€ |1 ",
	types.UUID:        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|00000000-0000-0000-0000-000000000000|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a10",
	types.Date:        "2024-02-29|2021-01-03|1969-12-31|2000-01-31|0001-01-01 BC|4714-11-24 BC|infinity|-infinity",
	types.JSONB:       jsonbSamples,
	types.ObjectID:    "3|0|1259|2147483648|4294967295",
	types.Letter:      `r||v|R|é|\351`,
	types.Time:        "12:34:56.789012|00:00|23:59:59.999999|24:00",
	types.Timestamp:   timestampSamples,
	types.Timestamptz: timestampSamples,
	types.Interval: "1 mon 2 days 03:04:05.678|0|1 day|24 hours|30 days|1 mon|-1 year -5 mons|-1 days +25:00:00.5|" +
		"1234 years 11 mons|-00:00:00.000001|-100:30:01.5|178956970 years",

	types.ArrayOf(types.Int32):    "{3,0,1,3}|{}|{3}|{NULL}|{-1,NULL,3,NULL}|{1,3}|{2147483647,2147483647}",
	types.ArrayOf(types.Numeric):  "{2.5,1.00,1}|{}|{NULL,NaN}|{1.0}|{0.000,17,NULL,0}",
	types.ArrayOf(types.Text):     `{b,a,"a,b,,c"}|{}|{NULL,"",A}|{a}|{"NULL","\"",€}`,
	types.ArrayOf(types.Float32):  "{2.5,NULL,1}|{}|{3e38,3e38}",
	types.ArrayOf(types.Float64):  "{2.5,-0,NULL}|{}|{0}|{NaN,1}|{1e308,1e308}",
	types.ArrayOf(types.Interval): "{1 day,24:00,NULL}|{}|{178956970 years,178956970 years}",

	types.ArrayOf(types.ArrayOf(types.Int32)): "{{3,0},{1,3}}|{}|{{3,NULL}}|{{1,3},{3,3},{0,0}}",
}

const (
	unitSamples = "year|microseconds|MS|second|minute|hours|day|week|month|quarter|decade|century|millennium|" +
		"epoch|isoyear|dow|isodow|doy|timezone|timezone_hour|julian|timezone_minute|fortnight"
	timePatterns = "Y YY YYY YYYY Y,YYY I IY IYY IYYY CC J Q MM WW W DDD DD RM rm IW IDDD ID D Month Mon Day Dy BC a.d. AM p.m. " +
		"HH HH12 HH24 MI SS SSSS MS US FF1 FF2 FF3 FF4 FF5 FF6 TZ TZH TZM OF"
	formatSamples = `YYYY-MM-DD||HH24:MI:SS.US|yyyy-mm-dd"T"hh24:mi:ss.ms|HH:MI AM am pm|HH12 FMHH12 FMMM FMYYYY FMMS YY|` +
		`Month MONTH month FMMonth Mon MON mon|Day DAY fmday Dy DY dy|Q WW DDD D|TZ tz|"Y\"Y" \"DD\ 日|"open|FM-DD FM|` +
		`DDth FMDDTH YYYYth TMMonth FXDDSP FMRM|Y YYY Y,YYY CC Q WW W DDD RM SSSS FF2 FF5 FMHH24|` + timePatterns
	numberFormats = `9999.99||999|0999|FM999.990|FM9.99|FM0.00|S9G999D9|9,999S|999MI|MI999|PL99|SG99|99PR|FM99.9PR|99V99|RN|FMrn|999th|` +
		`9.99EEEE|9EEEE|L99|"x"99 9|.999|FM.99|S0.0|99.|90.09|FMS99.9|FM99.9S|9.9.9|S9MI|FM999,999,999,999|99999999999999999999.9999999`
	numberTexts = "12.5||-12|12-|+3|<12>| 1,234.567|1234567|$4|x12 3|.5|12th|abc|  7"
	readFormats = `YYYY-MM-DD||YYYYMMDD|DD Mon YYYY|YY-MM-DD HH24:MI:SS.MS|YYYY-MM-DD HH12:MI:SS.US AM|YYYY-MM-DD"T"HH24:MI:SS.FF2TZH:TZM|` +
		`IYYY-IW-ID|YYYY-DDD|IYYY-IDDD|YYYY WW|YYYY MM W|FXYYYY MM DD|Day, Month DDth YYYY BC|J|CC YY|CC|Y,YYY RM|YYYY-IW|MM MM|SSSS|YYY|YYYY TZ`
	readTexts = "2024-02-29||20240229|2023-02-29|05 dec 2000|24-1-2 13:04:05.6|2024/01/02 12:04:05.678 am|2024-01-02T03:04:05.678-05:30|" +
		"2006-42-4|2006-291|  2000    6 2|Monday, March 3rd 44 BC|2460000|21 05|1,999 xii|-44-03-15|95|x"
	patternSamples = `a||,|(a)(b)?|^a|c$|a*|a+?|[^a,]|\s*|\ya|(.)\1|a(?=,)|(?<!a),|(?i)A|.|€|(|a{2,1}|[[:upper:]]`
	zoneSamples    = "America/New_York|utc|PST|Asia/Kolkata|australia/lord_howe|UTC+3|-05:30|Nowhere/Land"
)

// ownSamples has, by a function's name and a parameter's number or type, the
// values that suit it better than edges.
var ownSamples = map[string]string{
	"to_char text": formatSamples, "extract text": unitSamples, "date_part text": unitSamples, "date_trunc text": unitSamples, "date_trunc 2": zoneSamples,
	"repeat integer": sizeSamples, "lpad integer": sizeSamples, "rpad integer": sizeSamples, "array_fill 1": "{3}|{}|{0}|{-1}|{NULL}",
	"factorial 0": "3|0|1|-1|25|40000", "chr 0": "65|0|-1|233|8364|55296|1114112",
	"to_number 0": numberTexts, "to_number 1": numberFormats, "to_date 0": readTexts, "to_date 1": readFormats,
	"timezone text": zoneSamples, "timezone interval": "-05:30|0|1 day|3 hours", "date_add text": zoneSamples, "date_subtract text": zoneSamples,
	"date_bin 0": "15 minutes|1 day 1 us|0|-1 hour|1 mon", "make_interval integer": "3|0|-100|14", "make_interval 6": "2.5|0|-61.0000005",
	"make_date 0": yearSamples, "make_timestamp 0": yearSamples, "make_timestamptz 0": yearSamples,
	"make_date integer": fieldSamples, "make_time integer": fieldSamples, "make_timestamp integer": fieldSamples, "make_timestamptz integer": fieldSamples,
	"make_timestamptz 6": zoneSamples, "normalize 1": "NFC|nfkd|x", "is_normalized 1": "NFC|nfkd|x", "normalize 0": accentSamples, "is_normalized 0": accentSamples,
	"encode 1": encodingSamples, "decode 1": encodingSamples, "decode 0": `6162||61 62|616|YWI=|YW I=|YWI|a\\b\001|a\9|\x41`,
	"encode 0":       `abc||\x00ff5c0a|` + strings.Repeat("a", 57) + "|" + strings.Repeat("b", 120),
	"convert_from 1": "UTF8|latin1|WIN1252", "convert_to 1": "UTF8|latin1|WIN1252",
	"unistr 0": `d\0061t\+000061||\u00e9\U0001F600|\D83D\DE00|\D83D|\DE00x|\\|\|\00|\wxyz|\0000|\+110000|\-001`,
	"digest 1": "sha256|MD5|sha1|x", "jsonb_set_lax 4": "delete_key|return_target|use_json_null|raise_exception|x",
	"hmac 2": "sha256|MD5|sha1|x", "encrypt 2": cipherSamples, "decrypt 2": cipherSamples, "encrypt bytea": blockSamples, "decrypt bytea": blockSamples,
	"inet_aton 0": "1.2.3.4|255.255.255.255", "inet_ntoa 0": "3|0|4294967295",
	"quote_ident 0": `a||A|a b|a"b|select|name|between|_1|1a`, "quote_literal 0": `a||it''s|a\b`,
	"format 0": formatStrings, "format variadic 0": formatStrings, "similar_to_escape 0": `a%_||(ab).|[%_]%|[^]%][[:alpha:]_]_|a#"b#"c|a\"b\"c\"|\%^$|#`,
	"similar_to_escape 1": `#||\|ab`,
}

const (
	sizeSamples     = "3|0|1|-1|2|100"
	yearSamples     = "2024|0|-44|1|1000000"
	fieldSamples    = "3|0|2|12|24|29|60|-1"
	accentSamples   = "a||\u00e9|e\u0301|\ufb01"
	encodingSamples = "hex|BASE64|escape|x"
	cipherSamples   = "aes|aes-ecb|aes-cbc/pad:none"
	blockSamples    = "0123456789abcdef|0123456789abcdef0123456789ABCDEF"
	formatStrings   = "a||%s|%s, %s%%|%I %L|%2$s %s|%5s.%-5s.|%*s.|%-*2$s.|%1$*1$s|%0$s|%|%x|%*1s"
)

// samples returns the texts of the values for a parameter, a commonplace one first.
func samples(f *fn.Function, param int) []string {
	t := cmp.Or(f.Param(param), types.Text)
	list := cmp.Or(ownSamples[f.Name+" "+strconv.Itoa(param)], ownSamples[f.Name+" "+t.String()], edges[t])
	searches := strings.HasPrefix(f.Name, "regexp_") || slices.Contains([]string{"~", "!~", "~*", "!~*", "substring"}, f.Name)
	switch {
	case jsonSamples(f, param) != "":
		list = jsonSamples(f, param)
	case f.Name == "to_char" && param == 1 && categoryOf(f.Params[0]) == numbers:
		list = numberFormats
	case f.Name == "to_timestamp" && t == types.Text:
		list = []string{readTexts, readFormats}[param]
	case f.Name == "substring" && t == types.Text && len(f.Params) == 3 && f.Params[2] == t && param > 0:
		list = []string{`%#"a#"%|a_#"%#"_|#"a*#"a*|a%|(|#"#"#"`, "#||ab"}[param-1]
	case f.Name == "width_bucket" && t == types.ArrayOf(types.Text):
		list = "{A,a,b}|{}|{NULL}"
	case searches && t == types.Text && param == 1:
		return append(strings.Split(patternSamples, "|"), "(a|,)+", null)
	case searches && t == types.Text && param == 2 && f.Name == "regexp_replace":
		list = `x||<\1\&\\\x>`
	case searches && t == types.Text && param > 1:
		list = "i||g|n|xq|z"
	case strings.HasPrefix(f.Name, "regexp_") && t == types.Int32:
		list = "1|2|0|7|100"
	}
	return append(strings.Split(list, "|"), null)
}

// implemented returns the rows of the table that have code and that a query can reach.
func implemented() []*fn.Function {
	var fs []*fn.Function
	for _, family := range families {
		for _, f := range family.Functions {
			if f.Derive != nil || f.Takes != nil { // the transcripts try those of structs and maps
				continue
			}
			if f.Instance == nil {
				fs = append(fs, f)
				continue
			}
			for _, t := range []types.Type{types.Int32, types.Numeric, types.Text, types.Float64} {
				instance := must(f.Instance(t))
				if !slices.ContainsFunc(instance.Params, func(t types.Type) bool { return edges[t] == "" }) {
					fs = append(fs, instance)
				}
			}
		}
	}
	fs = append(fs, builtin.CastBetween(types.ArrayOf(types.Numeric), types.ArrayOf(types.Int16)))
	for _, from := range []types.Type{types.ArrayOf(types.Int32), types.ArrayOf(types.Numeric), types.ArrayOf(types.Text)} {
		fs = append(fs, builtin.CastBetween(from, types.Text), builtin.CastBetween(types.Text, from), builtin.CastBetween(from, types.ArrayOf(types.Float64)))
	}
	return slices.DeleteFunc(append(fs, builtin.Casts()...), func(f *fn.Function) bool {
		return f.Kernel == nil || f.Volatile || slices.ContainsFunc(f.Params, unsampled) || f.Name == "" && f.Params[0] == types.Unknown
	})
}

// unsampled reports whether a type is left to the transcripts, or has no literals.
func unsampled(t types.Type) bool { return t == types.RowID || t.IsReference() || t.IsVector() }

// apply builds a call of f, or the cast that it is, on columns.
func apply(t testing.TB, f *fn.Function) *Expr {
	var args []*Expr
	for i := range len(f.Params) + fn.Count(f.Variadic) {
		typ := f.Param(i)
		if typ == fn.Any {
			typ = types.Text
		}
		args = append(args, Column(i, typ))
	}
	if f.Name == "" {
		return must(Cast(args[0], f.Result, types.Modifier{}, Explicit))
	}
	e := must(Call(f.Name, args...))
	if !slices.Equal(e.Args, args) {
		t.Fatalf("%s did not resolve to its own row", e)
	}
	return e
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// literal returns a constant of type t, given as text.
func literal(t types.Type, s string) *Expr {
	unknown := Const(types.Value{Raw: []byte(s), Null: s == null})
	return must(Cast(unknown, t, types.Modifier{}, Explicit))
}

func makeBatch(columns []types.Type, rows ...[]string) *batch.Batch {
	b := batch.New(columns)
	for _, texts := range rows {
		values := make([]types.Value, len(texts))
		for i, s := range texts {
			values[i] = *literal(columns[i], s).Value
		}
		b.AppendValues(batch.Insert, values...)
	}
	return b
}

// maxCombinations bounds the rows that one function is tried on.
const maxCombinations = 1000

// combinations returns the ways to pick one sample for each argument of e. If
// there are too many, it picks at random, and favours the commonplace ones.
func combinations(f *fn.Function, e *Expr) [][]string {
	choices, total := make([][]string, len(e.Args)), 1
	for i := range choices {
		choices[i] = samples(f, i)
		total *= len(choices[i])
	}
	r, rows := rand.New(rand.NewPCG(1, 2)), make([][]string, min(total, maxCombinations))
	for i := range rows {
		rest := i
		for _, list := range choices {
			if total > len(rows) {
				rest = r.IntN(len(list)) * min(r.IntN(4), 1)
			}
			rows[i], rest = append(rows[i], list[rest%len(list)]), rest/len(list)
		}
	}
	return rows
}

func show(v types.Value) string {
	if v.Null {
		return null
	}
	return string(v.Type.AppendText(nil, v.Raw))
}

func showError(err error) string { return "ERROR " + string(sqlerr.From(err).Code) }

// outcomes returns, for each row of b, e's value or its first failure.
func outcomes(e *Expr, b *batch.Batch) []string {
	failures := map[int]error{}
	p := must(Compile(e, func(row int, err error) error {
		if failures[row] == nil {
			failures[row] = err
		}
		return nil
	}))
	column := must(p.Eval(b))
	out := make([]string, column.Len())
	for i := range out {
		if out[i] = show(column.Value(i)); failures[i] != nil {
			out[i] = showError(failures[i])
		}
	}
	return out
}

// outcome returns the value of a constant expression, or the error of building it.
func outcome(e *Expr, err error) string {
	var v types.Value
	if err == nil {
		v, err = Constant(e)
	}
	if err != nil {
		return showError(err)
	}
	return show(v)
}
