package sqlerr

import "strings"

// Nearest returns the known word that word most likely misspells, or "" if
// none is close.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	best, limit := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= limit {
			continue
		}
		if d := editDistance(word, strings.ToLower(candidate)); d < limit && d < len(candidate) {
			best, limit = candidate, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
