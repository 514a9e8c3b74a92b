//go:build integration

package optest

const manyRows = 1_000_000
