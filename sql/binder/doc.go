// Package binder gives a parsed statement its meaning: it resolves names and
// types, builds a tree of plan nodes and has it planned. No parser node gets
// past it. It is not part of weir's public API.
//
// Statements, queries and expressions contain each other, so they are all bound by methods of
// one binder. Bind enters at statement, in authorize.go, which passes to dispatch. The files:
//
//	shared       binder, errors, limits, names, scope, tree
//	queries      query, select, setop, corresponding, cte, recursive, order, limit, lookup
//	FROM         from, join_kind, view, sets, records, eventtime, gapfill
//	conditions   filter, subquery
//	grouping     aggregate, aggregate_call, grouping_sets
//	OVER         window, window_frame, window_function
//	expressions  expression, operator, typename, array, struct, nested, indirection
//	calls        function, call, inline, system
//	writes       write, conflict, copy
//	tables       create, alter, derive, default, generated, check, connector
//	other DDL    index, sink, into, subscription, routine, schema, secret, maintenance, tuning
//	access       authorize, grant
//	the rest     session, setting, explain, utility
package binder
