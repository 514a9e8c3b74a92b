// Package barrier holds the protocol that cuts the stream into epochs, as pure
// state machines whose callers do the I/O. It is not part of weir's public API.
package barrier

// Epoch numbers the changes between two barriers. They commit together or not
// at all. Epochs count from 1.
type Epoch uint64
