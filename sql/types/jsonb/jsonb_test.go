package jsonb

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// beyondJSONB finds what may be JSON and yet no jsonb: NUL, half a surrogate pair,
// a huge exponent or deep nesting.
var beyondJSONB = regexp.MustCompile(`(?i)\\u(0000|d[89a-f])|e[-+]?\d{3}|(?s:.{999})`)

func FuzzParseAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"b":[1,-0.50,2e3,null],"a":{"a":1,"a":"\u00e9\n"}}`, `[1,]`, `"\ud83d\ude00"`, ` true `, `01`, "\"\xff\"", `[1,2,3,4,5,6,7,8,{}]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		raw, err := Parse(nil, text)
		if valid := json.Valid(text) && utf8.Valid(text); err == nil && !valid || err != nil && valid && !beyondJSONB.Match(text) {
			t.Fatalf("%q: got %v", text, err)
		}
		if err != nil {
			return
		}
		printed := Value(raw).AppendText(nil)
		if back, err := Parse(nil, printed); err != nil || !bytes.Equal(back, raw) {
			t.Fatalf("%q prints as %q, which reads as %x, %v", text, printed, back, err)
		}
		var got, want any
		if json.Unmarshal(text, &want) == nil && (json.Unmarshal(printed, &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%q prints as %q", text, printed)
		}
	})
}

func TestLookupsWithAndWithoutAnIndex(t *testing.T) {
	for n := range 5 * maxScanned {
		var elements, members []string
		for i := range n {
			elements, members = append(elements, fmt.Sprint(i)), append(members, fmt.Sprintf(`"%d":%[1]d`, n-1-i))
		}
		array, _ := Parse(nil, []byte("["+strings.Join(elements, ",")+"]"))
		object, _ := Parse(nil, []byte("{"+strings.Join(members, ",")+"}"))
		for i := range n + 1 {
			want := fmt.Sprint(i)
			for _, got := range []Value{Value(array).Index(i), Value(object).Get([]byte(want))} {
				if (got == nil) != (i == n) || got != nil && string(got.Bytes()) != want {
					t.Fatalf("item %d of %d is %q", i, n, got)
				}
			}
		}
	}
}
