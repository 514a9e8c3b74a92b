// Package planner turns the binder's tree into a plan that can run. It is not
// part of weir's public API.
//
// The binder's tree has no keys, reads every column of its relations, keeps
// each join's whole condition in Condition, and shares no node. The passes
// change it in place, in the order that planner.go gives. The files:
//
//	entries          planner, table, index, outbox, deliver
//	filters          fold, pushdown, predicates, join, reorder, asof, dynamic
//	keys, columns    keys, matches, share, prune, merge, columns
//	reading less     band, and package seek
//	views            retractions, remember, clock, session, panes
//	event time       watermark, aging, closing, forget
//	distribution     exchange, aggregate
//	a node's cases   changelog, expand, topn, unnest, window
package planner
