package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestLikeAgreesWithRegularExpressions(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	random := func(alphabet ...string) (s string) {
		for range r.IntN(8) {
			s += alphabet[r.IntN(len(alphabet))]
		}
		return s
	}
	translate := strings.NewReplacer(`\%`, "%", "%", ".*", "_", ".")
	for range 2000 {
		source := random("a", "a", "€", "%", "%", "_", `\%`)
		p, err := appendPattern(nil, []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		re := regexp.MustCompile("^" + translate.Replace(source) + "$")
		for range 30 {
			if s := random("a", "a", "€", "%"); p.matches([]byte(s)) != re.MatchString(s) {
				t.Fatalf("%q LIKE %q is not %v", s, source, re.MatchString(s))
			}
		}
	}
}
