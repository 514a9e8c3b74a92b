package jsonpath

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types/jsonb"
)

func FuzzPathsGiveValuesOrSQLErrors(f *testing.F) {
	for _, seed := range []string{
		`strict $.a[0, 1 to last - 1].**{1 to last} ? (@ like_regex "^a" flag "i" || !(@.size() > -$b))`, `(exists($.*)) is unknown`,
		`$.keyvalue()."\u{1F600}\ud83d\ude00\x41" /* c */`, `-$.a[*].double().floor() % 2e1`, `$ starts with $"b"`, `((`, `$[`, `"\`,
	} {
		f.Add(seed)
	}
	value, _ := jsonb.Parse(nil, []byte(`{"a": [1, "2.5", {"a": [null]}], "b": 2}`))
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return // text is always UTF-8
		}
		var items []jsonb.Value
		path, err := Parse([]byte(text))
		if err == nil {
			items, err = new(Machine).Run(path, value, value)
		}
		if err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
			t.Fatalf("%q: %v", text, err)
		}
		for _, item := range items {
			if back, err := jsonb.Parse(nil, item.AppendText(nil)); err != nil || jsonb.Compare(back, item) != 0 {
				t.Fatalf("%q gives %x", text, item)
			}
		}
	})
}

func TestWorkIsBounded(t *testing.T) {
	if _, err := Parse([]byte(strings.Repeat("(", 1<<20))); sqlerr.From(err).Code != sqlerr.StatementTooComplex {
		t.Errorf("a million parentheses: %v", err)
	}
	value, _ := jsonb.Parse(nil, []byte(strings.Repeat("[", 100)+strings.Repeat("]", 100)))
	path, _ := Parse([]byte("$" + strings.Repeat(".**", 20)))
	if _, err := new(Machine).Run(path, value, nil); !errors.Is(err, errTooLong) {
		t.Errorf("an exponential path: %v", err)
	}
}
