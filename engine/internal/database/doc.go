// Package database ties the store, the catalog and the dataflow together. It
// drives the epochs, recovers from failures, and carries out the statements that
// change something. It is not part of weir's public API.
//
// An epoch passes through these files, in order:
//
//	request   a statement queues what it wants, and waits
//	driver    the coordinator says that a barrier is due
//	epoch     the requests become that barrier, and the state after it
//	crew      a Shift takes it: solo's, or the cluster's
//	hand      each node injects it into its graph, whose actors seal their tables
//	commit    the committer awaits the seals, and has the Shift write them to the store
//	version   the commit becomes visible, and then the requests are answered
//
// The other files:
//
//	lifetime     database, tenure, cluster
//	failures     recovery, suspend
//	writes       write, arbiter
//	DDL          caller, create, job, alter, drop, function, secrets, pause
//	connectors   sources, steer, replay, reconnect, staleness, sinks, subscriptions
//	backups      backup, schedule
//	observing    underway, history
package database
