package types

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirdb/weir/sql/sqlerr"
)

func mustName(name string) Type {
	t, ok := named(name)
	if !ok {
		panic("no type " + name)
	}
	return t
}

var awkwardText = rapid.OneOf(rapid.StringOfN(rapid.RuneFrom([]rune(`a {}(),:"\<>[]é`)), 0, 4, -1), rapid.Just("null"))

func drawType(t *rapid.T, depth int) (typ Type) {
	switch rapid.IntRange(0, min(depth, 1)*3).Draw(t, "form") {
	case 1:
		return ArrayOf(drawType(t, depth-1))
	case 2:
		typ, _ = MapOf(rapid.SampledFrom([]Type{Text, Int32}).Draw(t, "key"), drawType(t, depth-1))
	case 3:
		fields := make([]Field, rapid.IntRange(0, 3).Draw(t, "fields"))
		for i := range fields {
			fields[i] = Field{awkwardText.Draw(t, "name"), drawType(t, depth-1)}
		}
		typ, _ = StructOf(fields)
	default:
		typ = rapid.SampledFrom([]Type{Text, Text, Int32, JSONB, Time}).Draw(t, "scalar")
	}
	return typ
}

func drawValue(t *rapid.T, typ Type) (raw []byte) {
	parts := len(typ.Fields())
	switch {
	case typ == Text:
		return []byte(awkwardText.Draw(t, "text"))
	case typ == JSONB:
		of := drawType(t, 1)
		raw, _ = of.AppendJSONB(nil, Element{Raw: drawValue(t, of)})
		return raw
	case !typ.IsNested():
		return Store(nil, rapid.Int64Range(0, 3).Draw(t, "number"))[:typ.Width()]
	case !typ.IsStruct():
		parts = 2 * rapid.IntRange(0, 2).Draw(t, "pairs")
	}
	for i := range parts {
		isKey := typ.IsMap() && i%2 == 0
		raw = AppendElement(raw, Element{drawValue(t, typ.Part(i)), !isKey && rapid.IntRange(0, 4).Draw(t, "null") == 0})
	}
	if typ.IsMap() {
		raw, _ = typ.FinishMap(raw, 0)
	}
	return raw
}

func TestNestedValuesAndTheirTypesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			typ := drawType(t, 4)
			if back, ok := named(typ.String()); !ok || back != typ {
				t.Fatalf("%s is read as %s", typ, back)
			}
			raw := drawValue(t, typ)
			text := typ.AppendText(nil, raw)
			if back, err := typ.ParseText(nil, text); err != nil || !bytes.Equal(back, raw) {
				t.Fatalf("%s %s is read as %x, %v, want %x", typ, text, back, err, raw)
			}
			if typ.CheckBinary(raw) == nil && !strings.Contains(typ.String(), "[][]") { // which lose their shape if empty
				wire := typ.AppendBinary(nil, raw)
				if back, err := typ.ParseBinary(nil, wire); err != nil || !bytes.Equal(back, raw) {
					t.Fatalf("%s %s through binary is %x, %v, want %x", typ, text, back, err, raw)
				}
				if _, err := typ.ParseBinary(nil, wire[:max(len(wire)-1, 0)]); err == nil && typ.IsNested() {
					t.Fatalf("%s %s is read without its last byte", typ, text)
				}
			}
			if len(text) > 0 {
				text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte(`{}(),:"\ `)).Draw(t, "damage")
				if _, err := typ.ParseText(nil, text); err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
					t.Fatalf("%s %s: %v", typ, text, err)
				}
			}
		}
	})
}

func TestNestedLiterals(t *testing.T) {
	for _, c := range [][3]string{
		{"struct<a integer, b text>", ` ( 1 ,a"b,""c"\)) `, `(1,"ab,""c)")`},
		{"struct<a integer, b text>", `(,"")`, `(,"")`},
		{"struct<a integer, b text>", `(1)`, `malformed record literal`},
		{"struct<a integer, b text>", `(1,a,b)`, `malformed record literal`},
		{"struct<a integer, b text>", `(1,a)x`, `malformed record literal`},
		{"struct<>", `()`, `()`},
		{"map(integer,text)", `{ 10 : a:b , 9:NULL, -1:"null" }`, `{-1:"null",9:NULL,10:a:b}`},
		{"map(text,integer[])", `{"a:b":{1,2},c:"{3}"}`, `{"a:b":{1,2},c:{3}}`},
		{"map(text,integer)", `{a:1,a:2}`, `map keys must be unique`},
		{"map(text,integer)", `{NULL:1}`, `map keys must not be NULL`},
		{"map(text,integer)", `{a}`, `malformed map literal`},
	} {
		typ := mustName(c[0])
		raw, err := typ.ParseText(nil, []byte(c[1]))
		if err != nil && !strings.HasPrefix(err.Error(), c[2]) || err == nil && string(typ.AppendText(nil, raw)) != c[2] {
			t.Errorf("%s %s: got %q, %v, want %s", typ, c[1], raw, err, c[2])
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	typ, raw := Text, []byte(`"`)
	for range MaxDepth {
		typ, _ = RowOf(typ)
		raw = AppendElement(nil, Element{Raw: raw})
	}
	if _, err := RowOf(ArrayOf(typ)); err == nil {
		t.Error("a type is deeper than MaxDepth")
	}
	if text, err := typ.Print(nil, raw); err == nil {
		t.Errorf("printed billions of quotes in %d bytes", len(text))
	}
	for _, text := range []string{strings.Repeat("[", 1001) + strings.Repeat("]", 1001), "[" + strings.Repeat("1e-16000,", 1100) + "1]"} {
		if _, err := JSONB.ParseText(nil, []byte(text)); err == nil || !strings.HasPrefix(string(sqlerr.From(err).Code), "54") {
			t.Errorf("%.20s: got %v", text, err)
		}
	}
}

func TestUnusedTypesAreForgotten(t *testing.T) {
	kept, _ := StructOf([]Field{{"kept", Text}})
	dropped, _ := StructOf([]Field{{"dropped", Text}})
	entry, _ := composed.Load(dropped.String())
	runtime.GC()
	if again, _ := StructOf(kept.Fields()); again != kept {
		t.Error("a type in use was made anew")
	}
	if entry.(interface{ Value() *descriptor }).Value() != nil {
		t.Error("an unused type is still held")
	}
	if _, ok := named(kept.String() + ">"); ok {
		t.Error("a damaged name is read")
	}
}
