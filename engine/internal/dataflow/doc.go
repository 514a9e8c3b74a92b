// Package dataflow runs the plans of all relations as one graph of actors.
// It is not part of weir's public API.
//
// Rows enter at an actor that polls a source, or at a table's entrance. An actor pushes a batch
// through its operators, whose root emits to its outputs. Those copy each row for the actor that
// owns its vnode, which takes it from its inbox. A barrier enters at Graph.Inject and follows the
// same edges. The files:
//
//	running         graph, actor, barrier, activity
//	building        build, connect, operator, site
//	edges           output, inbox; between nodes border, conduit
//	writes          write, entrance, draft
//	on a barrier    promise (watermarks), feed (what backfills owe)
//	measuring       meter, stopwatch, progress, reading
//	invariants      check
package dataflow
