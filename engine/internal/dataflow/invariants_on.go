//go:build invariants || simulation

package dataflow

const invariants = true
