package json

import (
	"bytes"
	"strings"
	"testing"
)

// FuzzPlainRuns checks each way to scan a string against one that takes a byte at a time.
func FuzzPlainRuns(f *testing.F) {
	for c := range 256 {
		f.Add(append(bytes.Repeat([]byte("x"), c%(3*vectorBytes)), byte(c), ' ', '!', '#'))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var s scanner
		s.load(text)
		p, want := s.padded(), len(text)
		for at := len(text); at >= 0; at-- {
			if c := s.data[at]; c < ' ' || c == '"' || c == '\\' || c >= 0x80 {
				want = at
			}
			if got, words := p.skipPlain(at), p.skipPlainWords(at); got != want || words != want {
				t.Fatalf("%q from %d: got %d, and by words %d, want %d", text, at, got, words, want)
			}
			if !hasVectors {
				continue
			}
			room := want - at + vectorBytes
			dst := bytes.Repeat([]byte{0xaa}, room+vectorBytes)
			if n := copyPlain(&dst[0], p.pointer(at)); !bytes.Equal(dst[:n], text[at:want]) || bytes.Count(dst[room:], []byte{0xaa}) != vectorBytes {
				t.Fatalf("%q from %d: copied %d bytes, as %q", text, at, n, dst)
			}
		}
	})
}

// A record that is read in place is followed by other records, which could complete it.
func TestNothingBeyondARecordIsTaken(t *testing.T) {
	const record = `{"a":12345,"t":"2024-01-02 03:04:05.678Z","s":"a string of more than one vector, \u00e9","b":true,"n":null}`
	h := newHarness(t, "a int8, t timestamp, s text, b bool, n int4", "")
	want, err := h.decode([]byte(record))
	if err != nil {
		t.Fatal(err)
	}
	for n := range len(record) + 1 {
		for _, rest := range []string{record[n:], record[min(n+1, len(record)):]} {
			fetched := []byte(record[:n] + "\x00" + rest + strings.Repeat(`"}`, padding))
			if got, err := h.decode(fetched[:n]); (err == nil) != (n == len(record)) || err == nil && got != want {
				t.Errorf("%q: got %q, %v", record[:n], got, err)
			}
		}
	}
}

func TestTimestampsOfOneMinuteAreReadLikeAnyOther(t *testing.T) {
	fast, slow := newHarness(t, "v timestamptz", ""), newHarness(t, "v timestamptz", "")
	slow.decoder.fields[0].direct = direct{}
	for _, minute := range []string{"1970-01-01T00:00", "1969-12-31 23:59", "2024-02-29T12:34", "2023-02-29T12:34", "2024-02-29T12:60"} {
		for _, rest := range []string{
			":00", ":59.999999", ":07.5Z", ":07.05", ":59.9999999", ":01", ":60", ":61", ":1", ":0a", ":01.", ":01.5+02", ":02Z", ":01-03:30", ":03", ":01ZZ", "", "Z",
		} {
			record := []byte(`{"v":"` + minute + rest + `"}`)
			got, err := fast.decode(record)
			if want, wantErr := slow.decode(record); got != want || (err == nil) != (wantErr == nil) {
				t.Errorf("%s: got %q, %v, want %q, %v", record, got, err, want, wantErr)
			}
		}
	}
}
