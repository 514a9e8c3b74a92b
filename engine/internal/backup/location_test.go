package backup

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func clearEnvironment(t *testing.T) {
	for _, prefix := range variablePrefixes {
		for _, name := range []string{"ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "REGION", "ENDPOINT_URL"} {
			t.Setenv(prefix+name, "")
		}
	}
}

func TestLocationsAreReadOrRefusedWithoutShowingASecret(t *testing.T) {
	clearEnvironment(t)
	const endpoint = "?endpoint=https://s3.invalid"
	for text, want := range map[string]string{
		"/var/my backups/":                         "file:///var/my%20backups",
		" file:///var/my%20backups?lease=1m\n":     "file:///var/my%20backups",
		"FILE://localhost/var/a:b":                 "file:///var/a:b",
		"s3://key:hush@bucket" + endpoint:          "s3://bucket",
		"s3://key:hush%2F@bucket//a/b/" + endpoint: "s3://bucket/a/b",
		"":                                     "it is empty",
		"file://backups":                       "three slashes",
		"file:backups":                         "not a URL",
		"file:///b?lease=1s":                   "lease must be",
		"file:///b?region=x":                   `unknown parameter "region"`,
		"gs://key:hush@bucket":                 `scheme "gs" is not supported`,
		"s3://key:hush/hush@bucket" + endpoint: "not a URL",
		"s3://key:12/hush@bucket" + endpoint:   "does not name a bucket",
		"s3://key:hush#hush@bucket" + endpoint: "not a URL",
		"s3://key:hush@bucket":                 "needs an endpoint",
		"s3://key:hush@bucket?endpoint=s3.invalid:9000":        "needs an endpoint",
		"s3://key:hush@bucket?endpoint=http://a:hush@invalid":  "needs an endpoint",
		"s3://bucket" + endpoint:                               "needs a key",
		"s3://key:hush@bucket" + endpoint + "&secret=hush":     `unknown parameter "secret"`,
		"s3://key:hush@bucket" + endpoint + "&region&region=b": "more than once",
	} {
		l, err := ParseLocation(text)
		got := fmt.Sprintf("%+v", l)
		if err != nil {
			got = err.Error()
		}
		if err == nil && got != want || !strings.Contains(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestCredentialsComeWholeFromOnePlace(t *testing.T) {
	clearEnvironment(t)
	t.Setenv("AWS_ENDPOINT_URL", "https://s3.invalid")
	expect := func(text, want string) {
		t.Helper()
		l, err := ParseLocation(text)
		must(t, err)
		if got := l.s3.KeyID + " " + l.s3.Secret + " " + l.s3.Token; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "a")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "b")
	t.Setenv("AWS_SESSION_TOKEN", "c")
	expect("s3://bucket", "a b c")
	t.Setenv("WEIR_S3_ACCESS_KEY_ID", "d")
	t.Setenv("WEIR_S3_SECRET_ACCESS_KEY", "e")
	expect("s3://bucket", "d e ")
	expect("s3://f:g%2Fh@bucket", "f g/h ")
}

func TestIDsAscendWhenTheClockGoesBack(t *testing.T) {
	now, lineage := time.Now(), NewLineage()
	first := nextID(lineage, now, "")
	for _, at := range []time.Time{now, now.Add(-time.Hour), now.Add(time.Hour)} {
		if next := nextID(lineage, at, first); next <= first || Lineage(next) != lineage {
			t.Errorf("%s follows %s", next, first)
		}
	}
}
