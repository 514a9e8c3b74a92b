package strs

import (
	"unicode/utf8"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
)

// maxDistanceLength bounds the arguments of levenshtein, whose time is their product.
const maxDistanceLength = 255

var errDistanceLength = sqlerr.New(sqlerr.InvalidParameterValue, "levenshtein argument exceeds maximum length of %d characters", maxDistanceLength)

// editDistance counts the characters to insert, delete or replace.
func editDistance() func(a, b []byte) (int32, error) {
	// row[j] is the distance from what has been read of a to the first j characters of b.
	var row [maxDistanceLength + 1]int
	return func(a, b []byte) (int32, error) {
		m, n := utf8.RuneCount(a), utf8.RuneCount(b)
		switch {
		case m == 0 || n == 0:
			return int32(m + n), nil
		case max(m, n) > maxDistanceLength:
			return 0, errDistanceLength
		}
		for j := range n + 1 {
			row[j] = j
		}
		for _, x := range string(a) {
			diagonal, j := row[0], 0
			row[0]++
			for _, y := range string(b) {
				j++
				diagonal, row[j] = row[j], min(row[j]+1, row[j-1]+1, diagonal+fn.Count(x != y))
			}
		}
		return int32(row[n]), nil
	}
}
