package types

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
)

// checkRoundTrip checks that a text is either refused with a SQL error or
// survives being printed and read again, in both formats.
func checkRoundTrip(t *testing.T, typ Type, text string) {
	raw, err := typ.ParseText(nil, []byte(text))
	if err != nil {
		if sqlerr.From(err).Code == sqlerr.InternalError || !utf8.ValidString(err.Error()) || len(raw) > 0 {
			t.Errorf("%s %q: got %x, %q", typ, text, raw, err)
		}
		return
	}
	printed := typ.AppendText(nil, raw)
	unsigned := func(back []byte) bool { return string(printed) == "NaN" && typ.Compare(back, raw) == 0 } // as PostgreSQL prints it
	if back, err := typ.ParseText(nil, printed); err != nil || !bytes.Equal(back, raw) && !unsigned(back) {
		t.Errorf("%s %q through text: got %x, %v, want %x", typ, text, back, err, raw)
	}
	if back, err := typ.ParseBinary(nil, typ.AppendBinary(nil, raw)); err != nil || !bytes.Equal(back, raw) {
		t.Errorf("%s %q through binary: got %x, %v, want %x", typ, text, back, err, raw)
	}
}

func TestValuesRoundTrip(t *testing.T) {
	for typ, texts := range samples {
		for _, text := range slices.Concat(texts, randomTexts(typ, 3000)) {
			checkRoundTrip(t, typ, text)
		}
	}
}

func TestSystemTypesRoundTrip(t *testing.T) {
	for _, typ := range slices.Concat(Vectors, References) {
		for _, text := range []string{"", "0", "1 2 3"} {
			checkRoundTrip(t, typ, text)
		}
	}
}

func FuzzParseText(f *testing.F) {
	for typ, texts := range samples {
		for _, text := range texts {
			f.Add(typ.OID(), text)
		}
	}
	f.Fuzz(func(t *testing.T, oid uint32, text string) {
		if typ, ok := ByOID(oid); ok {
			checkRoundTrip(t, typ, text)
		}
	})
}

// These are the cases that cannot be checked against PostgreSQL 15.
func TestDeparturesFromPostgres15(t *testing.T) {
	for _, c := range []struct {
		typ        Type
		text, want string
	}{
		{Int32, "1_000", "1000"},
		{Int32, "-0x8000_0000", "-2147483648"},
		{Int16, "0b101", "5"},
		{Date, "13/01/2024", "2024-01-13"},
		{Date, "01/02/2024", `"01/02/2024" is ambiguous: the day and the month`},
		{Date, "01.02.03", `"01.02.03" is ambiguous: more than one`},
		{Date, "today", `the relative time "today" is not supported`},
		{Timestamp, "294247-01-01", "timestamp out of range"},
		{Timestamptz, "2024-01-02 03:04:05,25+01", "2024-01-02 02:04:05.25+00"},
		{Timestamptz, "2024-01-02 03:04 GMT+0100", `"2024-01-02 03:04 GMT+0100" is ambiguous`},
		{Text, "a\x00", `invalid byte sequence for encoding "UTF8": 0x00`},
		{Int32, "1\xff", `invalid byte sequence for encoding "UTF8": 0xff`},
		{Unknown, "any", "any"},
		{ArrayOf(ArrayOf(Int32)), "{{1},NULL,{},{2,3}}", "{{1},NULL,{},{2,3}}"},
		{ArrayOf(ArrayOf(Int32)), "{1}", "the array does not have the dimensions of type integer[][]"},
		{ArrayOf(Int32), "{{1}}", "the array does not have the dimensions of type integer[]"},
		{ArrayOf(Int32), "[0:1]={1,2}", "an array with a lower bound other than 1 is not supported"},
	} {
		raw, err := c.typ.ParseText(nil, []byte(c.text))
		if err != nil && !strings.HasPrefix(err.Error(), c.want) || err == nil && (Value{Type: c.typ, Raw: raw}).String() != c.want {
			t.Errorf("%s %q: got %x, %v, want %s", c.typ, c.text, raw, err, c.want)
		}
	}
}

func TestAssignedTextLosesOnlySpaces(t *testing.T) {
	if got, err := Text.Fit(nil, []byte("żół  "), modifiers[Text], false); err != nil || string(got) != "żół" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Text.Fit(nil, []byte("żółw"), modifiers[Text], false); err == nil || sqlerr.From(err).Code != sqlerr.StringDataRightTruncation {
		t.Errorf("got %v", err)
	}
}

func TestBadBinaryIsRefused(t *testing.T) {
	for typ, wire := range map[Type]string{
		Int32: "\x00\x01", Bool: "", Text: "\xc3", Numeric: "\x00",
		Date: "\x7f\xff\xff\xfe", Time: strings.Repeat("\xff", 8), Timestamp: "\x7f" + strings.Repeat("\xfe", 7),
	} {
		if raw, err := typ.ParseBinary(nil, []byte(wire)); err == nil {
			t.Errorf("%s %x read as %x", typ, wire, raw)
		}
	}
}

func TestLookup(t *testing.T) {
	for typ := range samples {
		var stored Type
		err := stored.UnmarshalText([]byte(typ.String()))
		named, _ := ByName(typ.Leaf().String())
		numbered, _ := ByOID(typ.OID())
		if err != nil || stored != typ || named != typ.Leaf() || numbered != typ && typ.Dimensions() < 2 {
			t.Errorf("%s is found as %s, %s and %s: %v", typ, stored, named, numbered, err)
		}
	}
	if _, ok := ByName(RowID.String()); ok {
		t.Error("SQL can name a row id")
	}
	if typ, ok := ByOID(0); !ok || typ != Unknown {
		t.Errorf("OID 0 is %s", typ)
	}
}

func TestConversionsDoNotAllocate(t *testing.T) {
	raw, out := make([]byte, 0, 1<<17), make([]byte, 0, 1<<17)
	for typ, texts := range samples {
		for _, sample := range texts {
			text := []byte(sample)
			if _, err := typ.ParseText(raw, text); err != nil {
				continue
			}
			if n := testing.AllocsPerRun(5, func() {
				value, _ := typ.ParseText(raw, text)
				typ.AppendBinary(typ.AppendText(out, value), value)
			}); n > 0 {
				t.Errorf("%s %q allocates %v times", typ, sample, n)
			}
		}
	}
}

func TestDamagedBinaryArraysAreRefused(t *testing.T) {
	typ := ArrayOf(ArrayOf(Text))
	raw, _ := typ.ParseText(nil, []byte("{{a,NULL},{bc,d}}"))
	wire := typ.AppendBinary(nil, raw)
	for n := range wire {
		if got, err := typ.ParseBinary(nil, wire[:n]); err == nil {
			t.Errorf("the first %d bytes read as %x", n, got)
		}
		damaged := slices.Clone(wire)
		damaged[n] ^= 0x80
		if got, err := typ.ParseBinary(nil, damaged); err == nil && n/4 != 1 { // the flags mean nothing
			t.Errorf("with byte %d changed, read as %x", n, got)
		}
	}
}

func TestArrayIsNarrowedInPlace(t *testing.T) {
	typ := ArrayOf(Numeric)
	raw, _ := typ.ParseText(make([]byte, 0, 256), []byte("{100,200,NULL,0.125}"))
	raw, err := typ.Fit(raw[:0], raw, modifiers[typ], false)
	if got := (Value{Type: typ, Raw: raw}).String(); err != nil || got != "{100.00,200.00,NULL,0.13}" {
		t.Errorf("got %s, %v", got, err)
	}
}
