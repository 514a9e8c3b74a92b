package plan

// Outbox is the root of a sink that has a destination. It stores each epoch's changes
// to its input's first Visible columns, until they have been delivered.
type Outbox struct {
	Visible int
	// Key identifies a row at the destination.
	Key []int
	// Net merges an epoch's changes to each Key. It is not set if there can only be one.
	// The input is then distributed by Distribution, a part of Key.
	Net          bool  `json:",omitempty"`
	Distribution []int `json:",omitempty"`
	// InsertsOnly drops the net deletes, and makes an insert of each update.
	InsertsOnly bool `json:",omitempty"`
	// ChangesOnly leaves out the rows that there are when the sink has caught up.
	ChangesOnly bool `json:",omitempty"`
	// Retained marks a subscription's. What it lacks, from before it began too, counts as delivered.
	Retained bool `json:",omitempty"`

	// Pages holds the changes. Written and Trimmed count what has entered and left it.
	Pages, Written, Trimmed TableID
}

func (*Outbox) name() string { return "Outbox" }
