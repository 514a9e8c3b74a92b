package json

import (
	"testing"

	"github.com/weirdb/weir/sql/batch"
	"github.com/weirdb/weir/sql/catalog"
)

func TestArraysAreReadElementByElement(t *testing.T) {
	h := newHarness(t, "n int[][], s varchar[] 7, at timestamp[], price numeric[] 5 2", "")
	h.accepts(`{"n": [ [1 , "2", 3.0] , [ ], null, [null] ]}`, "{{1,2,3},{},NULL,{NULL}}|NULL|NULL|NULL")
	h.accepts(`{"n":[],"s":["a,b","\u00e9",null,"null","",{"k": 1},[1]]}`, `{}|{"a,b",é,NULL,"null","","{\"k\":1}",[1]}|NULL|NULL`)
	h.accepts(`{"n":null,"at":[1704164645,"2024-01-02"],"price":[100,0.125]}`, `NULL|NULL|{"2024-01-02 03:04:05","2024-01-02 00:00:00"}|{100.00,0.13}`)
	h.refuses(`{"n":[[1],[2,"x"]]}`, `field "n": element 2: element 2: invalid input syntax for type integer`)
	h.refuses(`{"n":[1]}`, "element 1: a number cannot be read as type integer[]")
	h.refuses(`{"n":[[[1]]]}`, "an array cannot be read as type integer")
	h.refuses(`{"s":"a"}`, "a string cannot be read as type text[]")
	h.refuses(`{"s":["too many"]}`, "value too long")
	h.refuses(`{"n":[[1,]]}`, "invalid JSON")
}

func nestedHarness(t *testing.T, names ...string) *harness {
	columns := make([]catalog.Column, len(names))
	for i, name := range names {
		columns[i].Name = string(rune('a' + i))
		if err := columns[i].Type.UnmarshalText([]byte(name)); err != nil {
			t.Fatal(err)
		}
	}
	return harnessOf(t, columns, "")
}

func TestStructsAreReadAsRecordsAre(t *testing.T) {
	h := nestedHarness(t, "struct<n integer, s struct<at date, tags text[]>>", "struct<x bigint>[]", "integer", "struct<>")
	for range 2 { // the second time, the keys are predicted
		h.accepts(`{"a":{"n":1,"s":{"at":"2024-01-02","tags":["x"]}},"c":3}`, `(1,"(2024-01-02,{x})")|NULL|3|NULL`)
		h.accepts(`{"a": { "S": {}, "other": [{}], "N": "2" } ,"b":[{"x":1},null,{}],"d":{"y":1}}`, `(2,"(,)")|{(1),NULL,()}|NULL|()`)
		h.accepts(`{"a":{"n":"bad"},"a":{"n":"bad","n":4,"N":5,"s":null}}`, `(4,)|NULL|NULL|NULL`)
		h.refuses(`{"a":{"n":1,"s":{"at":"x"}}}`, `field "a": field "s": field "at": invalid input syntax`)
		h.refuses(`{"b":[{"x":true}]}`, `field "b": element 1: field "x": a boolean cannot be read`)
		h.refuses(`{"a":[1]}`, "an array cannot be read as type struct<n")
		h.refuses(`{"a":{"n":1}`, "invalid JSON")
		h.refuses(`{"a":{"n":1,}}`, "invalid JSON")
	}
}

func TestMapsAndJSONBAreRead(t *testing.T) {
	h := nestedHarness(t, "map(text,struct<x integer>)", "map(integer,text)", "jsonb")
	h.accepts(`{"a":{"z":{"x":1}, "\u00e9":null,"b":{},"z":{"x":2}},"b":{"10":"x","9":1},"c":{"bb":1.50,"c":[null, "\n"]}}`,
		`{b:(),z:(2),é:NULL}|{9:1,10:x}|{"c": [null, "\n"], "bb": 1.50}`)
	h.accepts(`{"a":{ },"c":"[1]"}`, `{}|NULL|"[1]"`)
	h.accepts(`{"c":null}`, `NULL|NULL|NULL`)
	h.refuses(`{"b":{"x":"y"}}`, `field "b": key "x": invalid input syntax for type integer`)
	h.refuses(`{"c":["\u0000"]}`, "unsupported Unicode escape")
}

func TestNestedValuesDoNotAllocate(t *testing.T) {
	h := nestedHarness(t, "struct<n integer, m map(text,jsonb), l struct<s text>[]>")
	record := []byte(`{"a":{"n":1,"m":{"z":{"b":1e2,"a":[true]},"y":2},"l":[{"s":"x\n"},{"s":"y"}]}}`)
	into := []*batch.Column{batch.NewColumn(h.decoder.fields[0].Type)}
	if n := testing.AllocsPerRun(100, func() {
		into[0].Reset()
		if err := h.decoder.Decode(record, into); err != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("a record allocates %v times", n)
	}
}
