package otlp

import (
	"strings"
	"testing"
)

func TestConfigure(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://a:1"
	for _, c := range []struct{ flag, share, env, want string }{
		{want: " "},
		{flag: "https://b/x/", env: endpoint, want: "https://b/x/v1/metrics https://b/x/v1/traces"},
		{env: endpoint, want: "http://a:1/v1/metrics http://a:1/v1/traces"},
		{env: "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://a:1/t", want: " http://a:1/t"},
		{env: endpoint + " OTEL_TRACES_EXPORTER=none", want: "http://a:1/v1/metrics "},
		{flag: "http://b", env: "OTEL_SDK_DISABLED=true", want: " "},
		{env: "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", want: " "},
		{env: endpoint + " OTEL_EXPORTER_OTLP_PROTOCOL=grpc", want: `the OTLP protocol "grpc" is not supported`},
		{env: "OTEL_EXPORTER_OTLP_ENDPOINT=a:4318", want: "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL"},
		{flag: "http://user:hunter2@b", want: "--otlp cannot have a user"},
		{share: "NaN", want: "--trace-sample must be"},
		{share: "1.5", want: "--trace-sample must be"},
	} {
		env := map[string]string{}
		for pair := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = value
		}
		config, err := Configure(c.flag, c.share, func(name string) string { return env[name] })
		if err != nil && (!strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2")) || err == nil && config.metricsURL+" "+config.tracesURL != c.want {
			t.Errorf("%+v: got %+v and error %v", c, config, err)
		}
	}
}
