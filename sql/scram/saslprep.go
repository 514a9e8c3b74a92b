package scram

import (
	"slices"
	"strings"

	"github.com/xdg-go/stringprep"
	"golang.org/x/text/unicode/norm"
)

// mongolianSoftHyphen is in table B.1 of RFC 3454, and missing from the library's.
const mongolianSoftHyphen = 0x1806

// prepare is SASLprep (RFC 4013) as PostgreSQL and libpq apply it: a password that it refuses is
// used as it is. They check the text before they normalise it, and not after as the RFC says, so only
// the library's tables serve. Those are of Unicode 3.2, to which any later character is unassigned.
func prepare(password string) string {
	mapped := strings.Map(func(r rune) rune {
		if stringprep.TableC1_2.Contains(r) {
			return ' '
		}
		if _, ignored := stringprep.TableB1.Map(r); ignored || r == mongolianSoftHyphen {
			return -1
		}
		return r
	}, password)
	if mapped == "" || strings.ContainsFunc(mapped, prohibited) || !oneDirection([]rune(mapped)) {
		return password
	}
	return norm.NFKC.String(mapped)
}

// prohibited covers unassigned characters, and U+FFFD, which stands for bytes that are not UTF-8.
func prohibited(r rune) bool {
	return slices.ContainsFunc(stringprep.SASLprep.Prohibits, func(s stringprep.Set) bool { return s.Contains(r) })
}

// oneDirection is the rule that text with a right-to-left character begins and ends with one,
// and has none that is left-to-right.
func oneDirection(text []rune) bool {
	rightToLeft, leftToRight := stringprep.TableD1.Contains, stringprep.TableD2.Contains
	return !slices.ContainsFunc(text, rightToLeft) ||
		rightToLeft(text[0]) && rightToLeft(text[len(text)-1]) && !slices.ContainsFunc(text, leftToRight)
}
