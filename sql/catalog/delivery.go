package catalog

import "github.com/weirdb/weir/sql/plan"

// Delivery is where a sink's changes go, and its right to send them there.
type Delivery struct {
	// Connector is in lower case, like the names of Options, which is the WITH clause.
	Connector string
	Options   map[string]string
	// Format is always set. Encoding is set if the statement has a FORMAT clause.
	Format        string
	Encoding      string            `json:",omitempty"`
	FormatOptions map[string]string `json:",omitempty"`
	// KeyEncoding is set if the keys are not in the Encoding.
	KeyEncoding string `json:",omitempty"`
	// Key lists the columns that identify a row at the destination, if any do.
	Key []int `json:",omitempty"`
	// MaxBacklog is how many bytes may wait, not counting the first Exempt that were
	// written: those of the rows that there were when the sink caught up.
	MaxBacklog, Exempt int64

	// Identity names the sink at its destination. Renames and restores keep it.
	Identity string
	// Claim is when the sink was created, resynchronised or told to take over, in µs
	// since 1970. Of two databases that have one sink, the later claim may write.
	Claim int64
	// Since is the epoch up to which the changes had been delivered at that time.
	Since uint64 `json:",omitempty"`
	// Held is set by a restore, until the sink is told to take over.
	Held bool `json:",omitempty"`
	// Fork is set if the undelivered changes began as a copy of another database's.
	Fork *Fork `json:",omitempty"`
}

// Fork says that a sink's changes, through Epoch, are those that were sent under Claim.
type Fork struct {
	Claim int64
	Epoch uint64
}

// FormatPlain is the Format whose records are rows, and FormatDebezium the one whose
// records are changes.
const (
	FormatPlain    = "PLAIN"
	FormatDebezium = "DEBEZIUM"
)

// Outbox returns the root of the plan of a subscription, or of a sink that has a Delivery.
func (r *Relation) Outbox() *plan.Outbox { return r.Plan.Op.(*plan.Outbox) }

// WithDelivery returns a copy of r whose Delivery change has edited.
func (r *Relation) WithDelivery(change func(*Delivery)) *Relation {
	edited, delivery := *r, *r.Delivery
	change(&delivery)
	edited.Delivery = &delivery
	return &edited
}

// The options of the WITH clause that every sink with a destination has.
const (
	OptionConnector   = "connector"
	OptionType        = "type"
	OptionPrimaryKey  = "primary_key"
	OptionForceAppend = "force_append_only"
	OptionSnapshot    = "snapshot"
	OptionMaxBacklog  = "max.backlog"
)

// SinkOptions lists them.
var SinkOptions = []string{OptionConnector, OptionType, OptionPrimaryKey, OptionForceAppend, OptionSnapshot, OptionMaxBacklog}
