//go:build integration

package aggregate

func init() { manyRows = 1_000_000 }
