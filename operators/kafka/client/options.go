package client

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirdb/weir/operators/trust"
	"github.com/weirdb/weir/sql/option"
)

// OptionBrokers names the option that lists the seeds.
const OptionBrokers = "properties.bootstrap.server"

const (
	optionClientID   = "properties.client.id"
	maxClientIDBytes = 255
)

// Unbuilt lists how the options of a connection begin that other systems have and weir lacks.
var Unbuilt = []string{
	"aws.", "broker.rewrite.endpoints", "connection", "privatelink.", "properties.receive.", "properties.sasl.kerberos.",
	"properties.sasl.oauthbearer.", "properties.socket.", "properties.statistics.", "properties.sync.call.timeout",
}

var (
	topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)
	hostName  = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,253}$`)
)

// Options say how to reach a cluster.
type Options struct {
	// Seeds are some of its brokers, each a host:port.
	Seeds    []string
	ClientID string
	// TLS and login are nil where the protocol lacks them.
	TLS   *trust.Options
	login *login
}

// ReadOptions reads what the WITH clauses of sources and sinks have in common.
func ReadOptions(with *option.List) (o Options, topic string) {
	if topic = with.Required("orders", "topic", "kafka.topic"); !topicName.MatchString(topic) {
		with.Fail(option.Invalid("%q is not a valid topic name", topic).
			WithHint("Name one topic, with up to 249 letters, digits, dots, hyphens and underscores."))
	}
	var err error
	protocol := cmp.Or(with.Choice(protocols, OptionProtocol), plaintext)
	o.Seeds, err = parseBrokers(with.Required("localhost:9092", OptionBrokers, "properties.bootstrap.servers", "kafka.brokers"), protocol)
	with.Fail(err)
	o.readSecurity(with, protocol)
	if o.ClientID = cmp.Or(with.Text(optionClientID), "weir"); len(o.ClientID) > maxClientIDBytes {
		with.Fail(option.Invalid("option %q is longer than %d bytes", optionClientID, maxClientIDBytes))
	}
	return o, topic
}

// parseBrokers takes addresses as Kafka's own tools do: between commas, with or
// without a listener's scheme, and on port 9092 unless they say otherwise.
func parseBrokers(list, protocol string) (brokers []string, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		address := strings.TrimSpace(entry)
		if address == "" {
			continue
		}
		if scheme, rest, ok := strings.Cut(address, "://"); ok {
			if !strings.EqualFold(scheme, protocol) {
				return nil, option.Invalid("the address of a broker starts with %q, but option %q is %s", scheme, OptionProtocol, protocol)
			}
			address = rest
		}
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = strings.Trim(address, "[]"), "9092"
		}
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 || !hostName.MatchString(host) && net.ParseIP(host) == nil {
			return nil, option.Invalid("%q in option %q is not a host:port", address, OptionBrokers)
		}
		brokers = append(brokers, net.JoinHostPort(host, port))
	}
	if len(brokers) == 0 {
		return nil, option.Invalid("option %q names no broker", OptionBrokers)
	}
	return brokers, nil
}
