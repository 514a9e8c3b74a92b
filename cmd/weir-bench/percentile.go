package main

import (
	"fmt"
	"math"
	"time"
)

// percentile returns the least of the sorted values that has p percent of them at or below it.
func percentile[T any](sorted []T, p float64) T {
	return sorted[int(math.Ceil(p*float64(len(sorted))/100))-1]
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
