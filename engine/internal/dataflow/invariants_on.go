//go:build invariants

package dataflow

const invariants = true
