package strs

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestAFieldIsAPartOfTheSplit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		s := make([]byte, r.IntN(30))
		for i := range s {
			s[i] = "//.0a\x00\xaf"[r.IntN(7)] // some differ from the delimiter in one bit
		}
		for i, want := range append(bytes.Split(s, []byte("/")), nil, nil) {
			if got := field(s, '/', i+1); !bytes.Equal(got, want) {
				t.Fatalf("field %d of %q is %q, want %q", i+1, s, got, want)
			}
		}
	}
}
