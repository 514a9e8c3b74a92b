package kafka

import (
	"maps"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

// The options of the WITH clause.
const (
	optionConnector   = "connector"
	optionTopic       = "topic"
	optionBrokers     = "properties.bootstrap.server"
	optionClientID    = "properties.client.id"
	optionProtocol    = "properties.security.protocol"
	optionMode        = "scan.startup.mode"
	optionTimestamp   = "scan.startup.timestamp.millis"
	optionMaxFailures = "max.consecutive.errors"
	optionMaxLetters  = "max.dead.letters"
	optionIdleTimeout = "watermark.idle.timeout"
	optionMaxFuture   = "watermark.max.future"
)

const (
	// defaultMaxFailures is more bad records in a row than a stray producer
	// explains, and few enough to hold in memory.
	defaultMaxFailures = 1000
	defaultMaxLetters  = 100_000
	maxClientIDBytes   = 255
)

// spellings maps every accepted name to its option.
var spellings = map[string]string{
	optionConnector:   optionConnector,
	optionClientID:    optionClientID,
	optionProtocol:    optionProtocol,
	optionMaxFailures: optionMaxFailures,
	optionMaxLetters:  optionMaxLetters,
	optionIdleTimeout: optionIdleTimeout,
	optionMaxFuture:   optionMaxFuture,

	optionTopic: optionTopic, "kafka.topic": optionTopic,
	optionMode: optionMode, "kafka.scan.startup.mode": optionMode,
	optionBrokers: optionBrokers, "properties.bootstrap.servers": optionBrokers, "kafka.brokers": optionBrokers,
	optionTimestamp: optionTimestamp, "scan.startup.timestamp_millis": optionTimestamp, "kafka.time.offset": optionTimestamp,
}

// unbuilt lists how the options begin that other systems have and weir lacks.
var unbuilt = []string{
	"aws.", "broker.rewrite.endpoints", "connection", "group.id.prefix", "privatelink.", "source_rate_limit",
	"properties.auto.offset.reset", "properties.enable.", "properties.fetch.", "properties.group.id",
	"properties.isolation.level", "properties.message.max.bytes", "properties.queued.", "properties.receive.",
	"properties.sasl.", "properties.socket.", "properties.ssl.", "properties.statistics.", "properties.sync.call.timeout",
}

var (
	topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	hostName  = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,253}$`)
)

type options struct {
	topic    string
	brokers  []string
	clientID string
	start    client.Point
	// maxFailures is the run of bad records that stops the source, or 0 if none does.
	maxFailures int
	maxLetters  int
	// idleTimeout and maxFuture are 0 unless they are given.
	idleTimeout, maxFuture time.Duration
}

// settings holds the values of a WITH clause by option.
type settings map[string]string

func parseOptions(with map[string]string) (o options, err error) {
	if connector, ok := with[optionConnector]; ok && !strings.EqualFold(connector, "kafka") {
		return o, sqlerr.Unsupported("connector %q", connector).WithHint("The one connector for sources is 'kafka'.")
	}
	given, err := resolveSpellings(with)
	if err != nil {
		return o, err
	}
	for _, name := range []string{optionConnector, optionTopic, optionBrokers} {
		if _, ok := given[name]; !ok {
			return o, invalidOption("option %q is required", name).
				WithHint("For example: WITH (connector = 'kafka', topic = 'orders', %s = 'localhost:9092')", optionBrokers)
		}
	}
	if protocol, ok := given[optionProtocol]; ok && !strings.EqualFold(protocol, "plaintext") {
		return o, sqlerr.Unsupported("security protocol %q", protocol)
	}
	if o.topic = given[optionTopic]; !topicName.MatchString(o.topic) {
		return o, invalidOption("%q is not a valid topic name", o.topic).
			WithHint("A source reads one topic, whose name has up to 249 letters, digits, dots, hyphens and underscores.")
	}
	if o.clientID = given[optionClientID]; o.clientID == "" {
		o.clientID = "weir"
	} else if len(o.clientID) > maxClientIDBytes {
		return o, invalidOption("option %q is longer than %d bytes", optionClientID, maxClientIDBytes)
	}
	if o.brokers, err = parseBrokers(given[optionBrokers]); err != nil {
		return o, err
	}
	if o.start, err = given.start(); err != nil {
		return o, err
	}
	if o.maxFailures, err = given.count(optionMaxFailures, 0, defaultMaxFailures); err != nil {
		return o, err
	}
	if o.idleTimeout, err = given.duration(optionIdleTimeout); err != nil {
		return o, err
	}
	if o.maxFuture, err = given.duration(optionMaxFuture); err != nil {
		return o, err
	}
	o.maxLetters, err = given.count(optionMaxLetters, 1, defaultMaxLetters)
	return o, err
}

// checkEventTime refuses the options of a watermark that the relation lacks.
func (o options) checkEventTime(rel *catalog.Relation) error {
	if rel.EventTime == nil {
		if o.idleTimeout > 0 || o.maxFuture > 0 {
			return invalidOption("options %q and %q need a WATERMARK among the columns", optionIdleTimeout, optionMaxFuture)
		}
		return nil
	}
	c := rel.Columns[rel.EventTime.Column]
	if o.maxFuture > 0 && !slices.Contains([]types.Type{types.Timestamptz, types.Timestamp, types.Date}, c.Type) {
		return invalidOption("option %q cannot compare column %q of type %s with the clock", optionMaxFuture, c.Name, c.Type)
	}
	return nil
}

func invalidOption(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func resolveSpellings(with map[string]string) (settings, error) {
	given, speltAs := settings{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(with)) {
		option, ok := spellings[name]
		if !ok {
			return nil, unknownOption(name)
		}
		if other, ok := speltAs[option]; ok {
			return nil, invalidOption("%q and %q are the same option", other, name)
		}
		given[option], speltAs[option] = strings.TrimSpace(with[name]), name
	}
	return given, nil
}

func unknownOption(name string) error {
	known := slices.Sorted(maps.Keys(spellings))
	err := invalidOption("unknown option %q for connector kafka", name)
	if slices.ContainsFunc(unbuilt, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return sqlerr.Unsupported("option %q", name)
	}
	for _, guess := range []string{name, "properties." + name} {
		if nearest := sqlerr.Nearest(guess, known); nearest != "" {
			return err.WithHint("Perhaps you meant %q.", spellings[nearest])
		}
	}
	return err.WithHint("The options are %s.", strings.Join(slices.Compact(slices.Sorted(maps.Values(spellings))), ", "))
}

// parseBrokers takes addresses as Kafka's own tools do: between commas, with or
// without a listener's scheme, and on port 9092 unless they say otherwise.
func parseBrokers(list string) (brokers []string, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		address := strings.TrimSpace(entry)
		if address == "" {
			continue
		}
		if scheme, rest, ok := strings.Cut(address, "://"); ok {
			if !strings.EqualFold(scheme, "plaintext") {
				return nil, sqlerr.Unsupported("security protocol %q", scheme)
			}
			address = rest
		}
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = strings.Trim(address, "[]"), "9092"
		}
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 || !hostName.MatchString(host) && net.ParseIP(host) == nil {
			return nil, invalidOption("%q in option %q is not a host:port", address, optionBrokers)
		}
		brokers = append(brokers, net.JoinHostPort(host, port))
	}
	if len(brokers) == 0 {
		return nil, invalidOption("option %q names no broker", optionBrokers)
	}
	return brokers, nil
}

func (given settings) start() (client.Point, error) {
	millis, timed := given[optionTimestamp]
	mode, ok := given[optionMode]
	if !ok {
		if mode = "earliest"; timed {
			mode = "timestamp"
		}
	}
	modes := []string{"earliest", "latest", "timestamp"}
	switch mode = strings.ToLower(mode); {
	case !slices.Contains(modes, mode):
		return 0, invalidOption("invalid value %q for option %q", given[optionMode], optionMode).
			WithHint("The modes are %s.", strings.Join(modes, ", "))
	case timed != (mode == "timestamp"):
		return 0, invalidOption("%s = 'timestamp' and option %q go together", optionMode, optionTimestamp)
	case mode == "earliest":
		return client.Earliest, nil
	case mode == "latest":
		return client.Latest, nil
	}
	n, err := strconv.ParseInt(millis, 10, 64)
	if err != nil || n < 0 {
		return 0, invalidOption("invalid value %q for option %q", millis, optionTimestamp).
			WithHint("Give the milliseconds since 1970, such as 1767225600000.")
	}
	return client.At(time.UnixMilli(n)), nil
}

func (given settings) duration(option string) (time.Duration, error) {
	text, ok := given[option]
	if !ok {
		return 0, nil
	}
	if raw, err := types.Interval.ParseText(nil, []byte(text)); err == nil {
		if high, micros := types.Load[types.Span](raw).Total(); high == 0 && micros > 0 && micros <= math.MaxInt64/1000 {
			return time.Duration(micros) * time.Microsecond, nil
		}
	}
	return 0, invalidOption("invalid value %q for option %q", text, option).WithHint("Give an interval above zero and below 290 years, such as '1 minute'.")
}

func (given settings) count(option string, least, otherwise int) (int, error) {
	text, ok := given[option]
	if !ok {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(n) < least {
		return 0, invalidOption("invalid value %q for option %q", text, option).
			WithHint("Give a whole number from %d to %d.", least, math.MaxInt32)
	}
	return int(n), nil
}
