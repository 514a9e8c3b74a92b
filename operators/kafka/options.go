package kafka

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// The options of the WITH clause, besides those of package client.
const (
	optionConnector   = "connector"
	optionMode        = "scan.startup.mode"
	optionTimestamp   = "scan.startup.timestamp.millis"
	optionMaxFailures = "max.consecutive.errors"
	optionMaxLetters  = "max.dead.letters"
	optionIdleTimeout = "watermark.idle.timeout"
	optionMaxFuture   = "watermark.max.future"
	optionRate        = "source_rate_limit"
	optionGroup       = "properties.group.id"
	optionGroupPrefix = "group.id.prefix"
)

const (
	// defaultMaxFailures is more bad records in a row than a stray producer
	// explains, and few enough to hold in memory.
	defaultMaxFailures = 1000
	defaultMaxLetters  = 100_000
)

// unbuilt lists how the options begin that other systems have and weir lacks.
var unbuilt = slices.Concat(client.Unbuilt, []string{
	"properties.auto.offset.reset", "properties.fetch.", "properties.isolation.level", "properties.message.max.bytes", "properties.queued.",
})

type options struct {
	cluster client.Options
	topic   string
	start   client.Point
	// maxFailures is the run of bad records that stops the source, or 0 if none does.
	maxFailures int
	maxLetters  int
	// idleTimeout and maxFuture are 0 unless they are given.
	idleTimeout, maxFuture time.Duration
	// rate is in records a second.
	rate int
	// announces is set if the progress goes to a consumer group. Group is "" unless it is given.
	announces          bool
	group, groupPrefix string
}

func parseOptions(given map[string]string) (options, error) {
	o, with := readOptions(given)
	return o, with.Err(unbuilt...)
}

func readOptions(given map[string]string) (o options, with *option.List) {
	with = option.Read("connector kafka", given)
	if connector := with.Required("kafka", optionConnector); !strings.EqualFold(connector, "kafka") {
		with.Fail(sqlerr.Unsupported("connector %q", connector).WithHint("The one connector for sources is 'kafka'."))
	}
	o.cluster, o.topic = client.ReadOptions(with)
	o.start = readStart(with)
	o.maxFailures = with.Count(0, defaultMaxFailures, optionMaxFailures)
	o.maxLetters = with.Count(1, defaultMaxLetters, optionMaxLetters)
	o.idleTimeout = with.Duration(0, optionIdleTimeout)
	o.maxFuture = with.Duration(0, optionMaxFuture)
	if o.rate = unlimited; !strings.EqualFold(with.Text(optionRate), "default") {
		o.rate = with.Count(0, unlimited, optionRate)
	}
	o.announces = with.Bool(true, "properties.enable.auto.commit")
	o.group, o.groupPrefix = with.Text(optionGroup), with.Text(optionGroupPrefix)
	if o.group != "" && o.groupPrefix != "" {
		with.Fail(option.Invalid("give option %q or %q, not both", optionGroup, optionGroupPrefix))
	}
	o.groupPrefix = cmp.Or(o.groupPrefix, "weir")
	return o, with
}

func readStart(with *option.List) client.Point {
	millis, timed := with.Lookup(optionTimestamp, "scan.startup.timestamp_millis", "kafka.time.offset")
	mode := with.Choice([]string{"earliest", "latest", "timestamp"}, optionMode, "kafka.scan.startup.mode")
	switch {
	case timed != (mode == "timestamp") && mode != "":
		with.Fail(option.Invalid("%s = 'timestamp' and option %q go together", optionMode, optionTimestamp))
	case mode == "latest":
		return client.Latest
	case timed:
		n, err := strconv.ParseInt(millis, 10, 64)
		if err == nil && n >= 0 {
			return client.At(time.UnixMilli(n))
		}
		with.Refuse(optionTimestamp, millis, "Give the milliseconds since 1970, such as 1767225600000.")
	}
	return client.Earliest
}

// checkEventTime refuses the options of a watermark that the relation lacks.
func (o options) checkEventTime(rel *catalog.Relation) error {
	if rel.EventTime == nil {
		if cmp.Or(o.idleTimeout, o.maxFuture) > 0 {
			return option.Invalid("options %q and %q need a WATERMARK among the columns", optionIdleTimeout, optionMaxFuture)
		}
		return nil
	}
	c := rel.Columns[rel.EventTime.Column]
	if o.maxFuture > 0 && !slices.Contains([]types.Type{types.Timestamptz, types.Timestamp, types.Date}, c.Type) {
		return option.Invalid("option %q cannot compare column %q of type %s with the clock", optionMaxFuture, c.Name, c.Type)
	}
	return nil
}
