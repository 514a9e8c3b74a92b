package scram

import (
	"cmp"
	"testing"
)

// passwords has what each is prepared to, or nothing if it is refused and so stays as it is.
// Those have a character that would otherwise change.
var passwords = map[string]string{
	"I\u00adX\u1806":           "IX",
	"\u2168\u00a0\u200b":       "IX  ",
	"a\u0301":                  "\u00e1",
	"\u00ad":                   "", // nothing would be left
	"\u00aa\u0007":             "", // a control character
	"\u00aa\ue000":             "", // for private use
	"\u00aa\u2ff0":             "", // graphic, yet prohibited
	"\u00aa\u0221":             "", // assigned since Unicode 3.2
	"\u00aa\U0001f600":         "",
	"\u1d2c":                   "", // unassigned, though its normal form is not
	"a\u0340":                  "", // prohibited, though its normal form is not
	"\u0627\u00a01\u0628":      "\u0627 1\u0628",
	"\u0627\u00a01":            "", // ends in no right-to-left character
	"1\u00a0\u0627":            "",
	"\u05d0\u00aa\u05d1":       "", // has both directions
	"\u00ad\u05d0\u05d1\u00ad": "\u05d0\u05d1",
	"\u05d0\ufb1d":             "\u05d0\u05d9\u05b4", // only its normal form breaks the rule
	"a\u2135":                  "a\u05d0",
}

func TestSASLprep(t *testing.T) {
	for password, want := range passwords {
		if got, want := prepare(password), cmp.Or(want, password); got != want {
			t.Errorf("%+q gives %+q, want %+q", password, got, want)
		}
	}
	if invalid := "\u00aa\xff"; prepare(invalid) != invalid {
		t.Errorf("%+q gives %+q", invalid, prepare(invalid))
	}
}
