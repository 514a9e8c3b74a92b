// Package kafka turns a topic into rows, exactly once. It is not part of weir's
// public API.
//
// A Connector stands for one source, and has a Source on each of its actors. A
// Source reads the partitions whose vnodes it owns, and writes how far it got
// into a state table, so that offsets commit with the rows that they explain.
// What the engine asks about a source is answered from that committed state.
//
// Each partition has a history: it begins at the declared start and is broken
// by the jumps that ALTER SOURCE made. The head cursor extends the history, for
// all the readers that are up to date. A later reader replays it on a cursor of
// its own until it meets the head, and so gets the same rows under the same ids.
//
// A record passes through these files, in order, under Source.Poll:
//
//	watch     the topic is described
//	lanes     each cursor's feed is given to a lane, which has one request at a time
//	fetch     an answer is queued, as a chunk for each partition
//	pace      the rate limit says how many records may be read
//	consume   the chunks are read, and the cursors move
//	emitter   records are decoded into a batch, which goes to the readers
//
// The other files:
//
//	an actor's share   source, requests, workspace, partition, progress
//	all actors         connector, options, schemas, spread
//	event time         eventtime, board
//	bad records        deadletters, replay, sieve
//	stops              check, stop, resume, move
//	questions          status, freshness, targets, peek, group
package kafka
