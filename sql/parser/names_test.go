package parser

import (
	"slices"
	"testing"
)

func TestSearchPath(t *testing.T) {
	for value, want := range map[string][]string{
		``: {}, `""`: {""}, ` A , "$user","B ""c"", d"`: {"a", "$user", `B "c", d`}, `a,`: nil, `,a`: nil, `a b`: nil, `"a`: nil, `"a"b`: nil,
	} {
		if got, ok := SearchPath(value); ok != (want != nil) || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", value, got, ok, want)
		}
	}
}
