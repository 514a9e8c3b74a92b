package otlp

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	tracesdk "go.opentelemetry.io/otel/sdk/trace"
)

// DefaultShare is the share of epochs and queries that are traced.
const DefaultShare = 0.01

// Config says what goes where. The exporters read the variables for headers, TLS, compression
// and timeouts themselves. They would also read those for the endpoint, but take a mistake there
// to mean localhost.
type Config struct {
	// A signal without a URL is not sent.
	metricsURL, tracesURL string
	// sampler is nil if OTEL_TRACES_SAMPLER chooses it.
	sampler tracesdk.Sampler
}

// Configure joins the values of --otlp and --trace-sample, which may be empty, to the standard variables.
func Configure(endpoint, share string, getenv func(string) string) (c Config, err error) {
	if share != "" || getenv("OTEL_TRACES_SAMPLER") == "" {
		ratio, err := strconv.ParseFloat(cmp.Or(share, fmt.Sprint(DefaultShare)), 64)
		if within := ratio >= 0 && ratio <= 1; err != nil || !within {
			return c, fmt.Errorf("--trace-sample must be a number from 0 to 1, not %q", share)
		}
		c.sampler = sampler{tracesdk.TraceIDRatioBased(ratio)}
	}
	if c.metricsURL, err = signalURL("metrics", endpoint, getenv); err != nil {
		return c, err
	}
	c.tracesURL, err = signalURL("traces", endpoint, getenv)
	return c, err
}

func signalURL(signal, flag string, getenv func(string) string) (string, error) {
	name := strings.ToUpper(signal)
	own, shared := "OTEL_EXPORTER_OTLP_"+name+"_", "OTEL_EXPORTER_OTLP_"
	switch {
	case strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true"), getenv("OTEL_"+name+"_EXPORTER") == "none":
		return "", nil
	case flag != "":
		return checkedURL("--otlp", flag, "v1", signal)
	case getenv(own+"ENDPOINT") == "" && getenv(shared+"ENDPOINT") == "":
		return "", nil
	}
	if protocol := cmp.Or(getenv(own+"PROTOCOL"), getenv(shared+"PROTOCOL"), "http/protobuf"); protocol != "http/protobuf" {
		return "", fmt.Errorf("the OTLP protocol %q is not supported: set %sPROTOCOL to http/protobuf, and the endpoint to the collector's HTTP port", protocol, shared)
	}
	if whole := getenv(own + "ENDPOINT"); whole != "" {
		return checkedURL(own+"ENDPOINT", whole)
	}
	return checkedURL(shared+"ENDPOINT", getenv(shared+"ENDPOINT"), "v1", signal)
}

// checkedURL never repeats the text, which may hold a credential.
func checkedURL(setting, text string, path ...string) (string, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return "", fmt.Errorf("%s must be a URL such as http://localhost:4318", setting)
	case u.User != nil || u.RawQuery != "":
		return "", fmt.Errorf("%s cannot have a user or a query: credentials go in OTEL_EXPORTER_OTLP_HEADERS", setting)
	}
	return u.JoinPath(path...).String(), nil
}

// sampler takes every backfill and backup, which are few, and a share of the other traces.
type sampler struct{ tracesdk.Sampler }

// ShouldSample implements tracesdk.Sampler.
func (s sampler) ShouldSample(p tracesdk.SamplingParameters) tracesdk.SamplingResult {
	if p.Name == "backfill" || p.Name == "backup" {
		return tracesdk.AlwaysSample().ShouldSample(p)
	}
	return s.Sampler.ShouldSample(p)
}
