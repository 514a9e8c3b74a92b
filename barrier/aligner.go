package barrier

import "fmt"

// Aligner makes an actor's inputs agree on where an epoch ends. An input that
// has delivered the barrier is not read again until all have, so no operator
// sees the next epoch before it has finished this one.
type Aligner struct {
	arrived []bool
	count   int
	epoch   Epoch
}

// NewAligner aligns the given number of inputs.
func NewAligner(inputs int) *Aligner { return &Aligner{arrived: make([]bool, inputs)} }

// Add adds an input, after the others, from which the barrier in hand is yet to come.
func (a *Aligner) Add() { a.arrived = append(a.arrived, false) }

// Open reports whether an input may be read.
func (a *Aligner) Open(input int) bool { return !a.arrived[input] }

// Waiting reports whether some input is held back for another.
func (a *Aligner) Waiting() bool { return a.count > 0 }

// Arrive records the barrier of epoch e on an open input. If that was the last
// one missing it returns true, and all inputs are open again.
func (a *Aligner) Arrive(input int, e Epoch) (aligned bool) {
	if a.arrived[input] || a.count > 0 && e != a.epoch || a.count == 0 && e <= a.epoch {
		panic(fmt.Sprintf("barrier: epoch %d arrived on input %d out of turn, during epoch %d", e, input, a.epoch))
	}
	a.arrived[input], a.epoch = true, e
	if a.count++; a.count < len(a.arrived) {
		return false
	}
	clear(a.arrived)
	a.count = 0
	return true
}
