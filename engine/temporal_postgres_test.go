//go:build integration

package engine_test

import (
	"fmt"
	"testing"
)

func TestMovingViewsEqualPostgreSQL(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			followMovingViews(t, seed, postgres(t))
		})
	}
}
