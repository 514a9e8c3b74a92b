package types

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/weirdb/weir/sql/types/datetime"
)

// samples holds texts, valid and not, that weir and PostgreSQL read alike.
var samples = map[Type][]string{
	Bool:    split("t|TRUE|tr| yes |y|on|o|of|OFF|n|no|1|0|2|10|truex||f"),
	Int16:   split("0|-0|+5| 12 |32767|32768|-32768|-32769|1.0|1e3||-|+|1 2|007|_1|1_|1__0|0x|--1"),
	Int32:   split("2147483647|2147483648|-2147483648|-2147483649|abc"),
	Int64:   split("9223372036854775807|9223372036854775808|-9223372036854775808|-9223372036854775809|18446744073709551616|99999999999999999999999"),
	Float32: split("0|-0|1.5|0.1|100000|1000000|999999.94|1234567|0.0001|0.00001|3.4028235e38|3.5e38|1e-45|1e-46|NaN|-NaN|-inf|33554448|33554450|x"),
	Float64: split("0|-0|0e99|.5|5.|1e15|999999999999999.9|123456789012345678|1e23|9.5e21|0.0001|0.00009999|1.7976931348623157e308|1e309|" +
		"5e-324|1e-400|nan|Infinity|-INFINITY|+inf| 1 |1e|e1||1_0|0x1p-2|1,5"),
	Numeric: split("0|-0.00|1.50|123456789012345678901.000001|1e3|1e-3|999.995|NaN|Infinity|-Infinity|x|"),
	Text:    split("|a|abc|abcd|abc  |ab d|żółw|żół|😀😀😀😀|B"),
	Char:    split("|a|a |abc|abcd|abc  |ab d|żó|a\t|B"),
	UUID: split("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|A0EEBC999C0B4EF8BB6D6BB9BD380A10|{a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11}|00000000-0000-0000-0000-000000000000|" +
		"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11-|a0-eebc999c0b4ef8bb6d6bb9bd380a11|{a0eebc999c0b4ef8bb6d6bb9bd380a11| a0eebc999c0b4ef8bb6d6bb9bd380a11||g0eebc999c0b4ef8bb6d6bb9bd380a11"),
	Bytea: split(`|abc|\x|\xDEadBE|\x01 02|\x0 1|\x0|\xzz|a\\b|\001\377|\400|\9|\|é`),
	Date: split("2024-02-29|2023-02-29|1900-02-29|2024-13-01|2024-00-10|2024-1-2|2024/01/02|2024.01.02|20240102|2024-060|0001-01-01|0000-01-01|" +
		"0001-01-01 BC|0001-02-29 BC|4714-11-24 BC|4714-11-23 BC|5874897-12-31|5874898-01-01|January 8, 1999|8 Jan 1999|1999-Jan-08|08-Jan-1999|" +
		"Jan-08-1999|8 jan 69|8 jan 70|January 8, 99 BC|Fri, 8 Sept 2023|01/13/2024|03/03/2024|epoch|infinity|-infinity| 2024-01-02 |" +
		"2024-01-02 23:00-08|2024-01-02T03:04:05Z|2024-01|2024||x|2024-01-02x|2024-01-02 25:00|Jan Feb 2024|2024-01-32|99999999999-01-01|-"),
	Time: split("00:00|4:5:6|04:05:06.789|04:05:06.5|040506|0405|T04:05|04:05 PM|12:00 am|12:30 pm|13:00 pm|24:00:00|24:00:01|23:59:60|23:60|25:00|" +
		"23:59:59.9999999|01:02:03.0000005|01:02:03.0000015|04:05:06+02|04:05:06 PST|04:05 Europe/Paris|04:05:06Z|040506-08|2024-01-02 03:04:05|05:06.5|allballs|2024-01-02|4||1:2:3:4|epoch"),
	Timestamp:   timestamps,
	Timestamptz: timestamps,
	Interval: split("0|1|1.5|-1.5|1 day|24 hours|1 mon|30 days|1 year 2 months 3 days 4 hours 5 minutes 6.5 seconds|@ 1 day 2 hours ago|-1 day +02:03|" +
		"1 day -02:03:04.5|-1 year -2 mons +3 days -04:05:06|1-2|-1-2 3 4:05:06|1-12|1 2:03|1 2 hours|1 2|100:00:00|1:60|1:30.5|-00:00:01|1d 2h|1h30m|10s|5 MIN|" +
		"1.5 years|1.04 years|1.5 months|1.33 months|-1.5 weeks|0.1 days|1.5 hours|.5 s|500 ms|1.5 ms|0.5 us|1.5 us|0.6 us|1 decade 1 century 1 millennium|" +
		"1 day, 2 hours|1 day 5|- 1 day|1 day 1 day|1 hour 01:00|day|ago|1 fortnight||1..2|2147483647 days|2147483648 days|-2147483648 days|" +
		"178956970 years 7 months|178956971 years|2562047788 hours|2562047789 hours|99999999999999999999 s|" +
		"P1Y2M3DT4H5M6S|P1W|PT0S|PT1.5H|P-1Y-2M3DT-4H|P0.5Y|PT36H|P0001-02-03T04:05:06|P|P1H|P1S|p1d|00:00:00.55|-00:00:00.55"),

	ArrayOf(Int32): split(`{}| { } |{1}|{1,2,3}|{ 1 , 2 }|{NULL,null,1}|{"1"," 2 "}|{"NULL"}|{1,}|{,1}|{1,,2}|{1|1}||{1}x|{x}|{1 2}|[1:2]={1,2}|[2] = {1,2}|[1:3]={1,2}|[1:2]{1,2}`),
	ArrayOf(Text): split(`{a,b}|{""}|{"",NULL,"NULL","null",N\ULL}|{ a b , c }|{"a,b","{","}"}|{"a\"b","c\\d"}|{a\,b,c\ }|{żółw,😀}|{"a"b}|{a"b"}|{"a}|{a\|{a{}|{'a'}|{` +
		strings.Repeat("x", 126) + "," + strings.Repeat("y", 127) + "," + strings.Repeat(`\"`, 20000) + "}"),
	ArrayOf(Numeric):        split("{1.0}|{1.00}|{1,2,3,999.995}|{1,2,3,NULL}|{NaN}"),
	ArrayOf(Bool):           split("{t,f,NULL}|{yes}"),
	ArrayOf(Bytea):          split(`{"\\x00ff",abc,""}`),
	ArrayOf(Float64):        split("{0}|{-0}|{NaN,1e300}"),
	ArrayOf(Timestamptz):    split(`{2024-01-02 03:04:05.6+01,infinity}`),
	ArrayOf(Interval):       split(`{1 day}|{24:00}`),
	ArrayOf(ArrayOf(Int16)): split("{}|{{1,2},{3,4}}|{{1,2,0},{0,0,0}}|{{1,2,0,0,0,0}}|{ {1} , {NULL} }|[1:1][1:2]={{1,2}}|[1:2][1:1]={{1,2}}|{{1}{2}}|{{1},}"),

	JSONB: split(`null|[]|{}|""|"a"|"b"|"aa"|true|false|0|-0|-0.0|-0.5|1.0|1.00|1e3|1E-3|1.5e+1|-12|123456789012345678901234567890123456789012.5|1e131072|1e-16384|` +
		`[null]|[[]]|[1,2]|[2]|[1, [2, {"a": []}]]| {"b":1,"aa":2,"a":3} |{"a":1,"a":2}|{"aa":1}|{"b":1}|{"b":1.0,"c":0}|{"":{"":{}}}|` +
		`[1,2,3,4,5,6,7,8,9]|{"i":1,"h":2,"g":3,"f":4,"e":5,"d":6,"c":7,"b":8,"a":9,"h":0}|"\"\\\/\b\f\n\r\t\u0001\u001f\u007f\u00e9\ud83d\ude00é"|` +
		`"\u0000"|"\ud83d"|"\ude00"|"\ud83dx"|"\u12"|"\x"|"a|"	"||nul|nulll|TRUE|01|1.|.5|+1|-|1e|NaN|[1,]|[,1]|[1 2]|[1|{"a"}|{"a":}|{a:1}|{"a":1,}|{1:1}|1 1|[]]|'a'`),
	ArrayOf(JSONB): split(`{1,"null",NULL,"{\"a\": [1, \"b\"]}"}|{x}`),
}

var timestamps = split("2024-01-02 03:04:05|2024-01-02T03:04:05Z|2024-01-02t03:04:05z|2024-01-02T03:04:05.123456789+05:30|2024-01-02T03:04:05.5-0800|" +
	"2024-01-02 03:04:05-08|2024-01-02 03:04:05 +1|2024-01-02 03:04:05+01:02:03|2024-01-02 03:04:05+16|2024-01-02 03:04:05+01:60|2024-01-02 03:04|2024-01-02|" +
	"2024-01-02 24:00:00|2024-12-31 23:59:60|2024-12-31 23:59:59.9999999|2024-01-02 03:04:61|2024-02-30 00:00:00|20240102T030405Z|20240102 030405.25|" +
	"2024-01-02 03:04:05 UTC|2024-01-02 03:04:05 GMT+0|2024-01-02 03:04:05 EST|2024-07-02 03:04:05 CET|2024-07-02 03:04:05 Europe/Berlin|" +
	"2024-07-02 03:04:05 america/new_york|2024-03-10 02:30 America/New_York|2024-11-03 01:30 America/New_York|2024-11-02 12:00 America/New_York|" +
	"1800-01-01 00:00 Europe/Paris|2024-01-02 03:04 Etc/GMT+5|2024-01-02 03:04 Japan|2024-01-02 03:04 mars/olympus|2024-01-02 03:04 Local|" +
	"Tue, 02 Jan 2024 03:04:05 GMT|Tue Jan 2 03:04:05 2024|Tue Jan 02 03:04:05 PST 2024|Tue Jan 02 03:04:05 +0100 2024|January 2, 2024 at 3:04 PM|" +
	"0044-03-15 12:00:00+00 BC|4714-11-24 00:00:00 BC|4714-11-23 23:59:59 BC|294246-12-31 23:59:59|300000-01-01|1969-12-31 23:59:59.95|1999-12-31 23:59:59.95|" +
	"2000-01-01 00:00:00.05|epoch|infinity|-Infinity|03:04:05||2024-01-02T|2024-01-02 03:04:05 x|2024-01-02 03:04:05 +01 +02|1704164645")

var modifiers = map[Type]Modifier{
	Numeric: {true, 5, 2}, Text: {true, 3, 0}, Time: {true, 0, 0},
	Timestamp: {true, 1, 0}, Timestamptz: {true, 0, 0}, Interval: {true, 1, 0},
	ArrayOf(Numeric): {true, 5, 2}, ArrayOf(Text): {true, 3, 0},
}

func split(list string) []string { return strings.Split(list, "|") }

// randomTexts returns valid values from the whole of a type's range.
func randomTexts(t Type, n int) []string {
	random := rand.New(rand.NewPCG(uint64(t.OID()), 1))
	wide := func(size int) int64 { return int64(random.Uint64()) >> (64 - size + random.IntN(size)) }
	var texts []string
	for i := range n {
		var v Value
		switch t {
		case Float32:
			v = ValueOf(t, [...]float32{math.Float32frombits(random.Uint32()), float32(wide(40)), float32(math.Ldexp(1, i%250-125))}[i%3])
		case Float64:
			v = ValueOf(t, [...]float64{math.Float64frombits(random.Uint64()), float64(wide(64)), math.Ldexp(1, i%2000-1000)}[i%3])
		case Date:
			v = ValueOf(t, int32(max(wide(31), datetime.MinDate)))
		case Time:
			v = ValueOf(t, random.Int64N(datetime.Day))
		case Timestamp, Timestamptz:
			v = ValueOf(t, max(wide(63), datetime.MinTimestamp))
		case Interval:
			v = ValueOf(t, Span{Months: int32(wide(32)), Days: int32(wide(32)), Micros: wide(63)})
			texts = append(texts, fmt.Sprintf("%.3f %s", random.NormFloat64()*20, split("years|months|weeks|days|hours|ms")[i%6]))
		default:
			return nil
		}
		texts = append(texts, v.String())
	}
	return texts
}
