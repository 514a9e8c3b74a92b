package json

import (
	"bytes"
	standard "encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// members splits an object with encoding/json, and picks the value for each name.
func members(record []byte, names ...string) (values []standard.RawMessage, ok bool) {
	record = bytes.TrimPrefix(record, []byte("\uFEFF"))
	decoder := standard.NewDecoder(bytes.NewReader(record))
	if opener, _ := decoder.Token(); opener != standard.Delim('{') || !standard.Valid(record) || !utf8.Valid(record) {
		return nil, false
	}
	values, exact := make([]standard.RawMessage, len(names)), make([]bool, len(names))
	for decoder.More() {
		token, _ := decoder.Token()
		var value standard.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, false
		}
		for i, name := range names {
			if key := token.(string); key == name || !exact[i] && strings.ToLower(key) == name {
				values[i], exact[i] = value, key == name
			}
		}
	}
	return values, true
}

// expectText is what a text column makes of a value.
func expectText(value standard.RawMessage) (string, bool) {
	var s string
	var compact bytes.Buffer
	switch {
	case value == nil || value[0] == 'n':
		return "NULL", true
	case value[0] != '"':
		err := standard.Compact(&compact, value)
		return compact.String(), err == nil
	}
	// encoding/json puts U+FFFD for half a pair, so real ones are masked to tell.
	masked := replacementCharacter.ReplaceAll(value, []byte(`\u0041`))
	if standard.Unmarshal(masked, &s) != nil || strings.ContainsAny(s, "\x00\uFFFD") {
		return "", false
	}
	err := standard.Unmarshal(value, &s)
	return s, err == nil
}

var replacementCharacter = regexp.MustCompile(`\x{FFFD}|\\u(?i:fffd)`)

func addRecords(f *testing.F) {
	for _, c := range append(refusedValues, acceptedValues...) {
		f.Add(fmt.Appendf(nil, `{"a":%s, "x" :%[1]s,"B":"b"}`, c.json))
	}
	f.Add([]byte("\uFEFF {\"A\":1,\n\"a\":[{\"b\":2}],\"b\":null,\"b\":\"\\ufffd\"} "))
}

func FuzzRecordsAgreeWithEncodingJSON(f *testing.F) {
	addRecords(f)
	f.Fuzz(func(t *testing.T, record []byte) {
		if bytes.Count(record, []byte("["))+bytes.Count(record, []byte("{")) > maxDepth {
			return
		}
		values, ok := members(record, "a", "b")
		var want []string
		for _, value := range values {
			text, valid := expectText(value)
			want, ok = append(want, text), ok && valid
		}
		h := newHarness(t, "a text, b text", "")
		h.accepts(`{"a":"", "x" :0,"B":"b"}`, "|b") // so that there are predictions to get wrong
		if got, err := h.decode(record); (err == nil) != ok || ok && got != strings.Join(want, "|") {
			t.Fatalf("%q: got %q, %v, want %q, %v", record, got, err, want, ok)
		}
	})
}

// FuzzValues checks that the short cuts give what conversion gives, and that
// numbers are those of math/big and strconv.
func FuzzValues(f *testing.F) {
	for _, c := range append(refusedValues, acceptedValues...) {
		f.Add(c.json)
	}
	columns := strings.Split("bool,int2,int8,float8,numeric,numeric 5 2,text,text 3,timestamp,bytea,date,time,interval", ",")
	f.Fuzz(func(t *testing.T, value string) {
		record := []byte(`{"u":0,"v":` + value + `}`)
		rows := map[string]string{}
		for _, column := range columns {
			fast, slow := newHarness(t, "u int4, v "+column, ""), newHarness(t, "u int4, v "+column, "")
			slow.decoder.fields[1].direct = direct{}
			fast.accepts(`{"u":0,"v":null}`, "0|NULL") // so that v is predicted
			got, err := fast.decode(record)
			if want, wantErr := slow.decode(record); got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("%s %q: got %q, %v, want %q, %v", column, value, got, err, want, wantErr)
			}
			if err == nil && !standard.Valid(record) {
				t.Fatalf("%s accepts %q", column, record)
			}
			rows[column] = strings.TrimPrefix(got, "0|")
		}
		float, err := strconv.ParseFloat(value, 64)
		exact, ok := new(big.Rat).SetString(value)
		if err != nil || !ok || float == 0 || !standard.Valid(record) {
			return
		}
		whole := ""
		if exact.IsInt() && exact.Num().IsInt64() {
			whole = exact.Num().String()
		}
		gotFloat, _ := strconv.ParseFloat(rows["float8"], 64)
		if got, ok := new(big.Rat).SetString(rows["numeric"]); !ok || got.Cmp(exact) != 0 || rows["int8"] != whole || gotFloat != float {
			t.Fatalf("%s is read as %v", value, rows)
		}
	})
}
