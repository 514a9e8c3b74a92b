//go:build !integration

package optest

const manyRows = 40_000
