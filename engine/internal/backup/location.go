package backup

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/s3client"
)

const (
	defaultLease = 30 * time.Second
	// minLease is well above the second to which S3 rounds its times.
	minLease = 3 * time.Second
	maxLease = time.Hour
)

// Location is a place for backups. Printed, it shows no credentials.
type Location struct {
	// dir is set for a directory, and s3 for a bucket.
	dir   string
	s3    *s3Location
	lease time.Duration
}

type s3Location struct {
	bucket, prefix string
	s3client.Server
}

func (l Location) String() string {
	if l.s3 != nil {
		return strings.TrimSuffix("s3://"+l.s3.bucket+"/"+l.s3.prefix, "/")
	}
	return (&url.URL{Scheme: "file", Path: l.dir}).String()
}

// Below returns a location within l.
func (l Location) Below(name string) Location {
	if l.s3 == nil {
		l.dir = filepath.Join(l.dir, name)
	} else {
		l.s3 = new(*l.s3)
		l.s3.prefix += name + "/"
	}
	return l
}

// Revealed is a Location as plain data, with its credentials, for another node.
type Revealed struct {
	Dir, Bucket, Prefix string
	Server              s3client.Server
	Lease               time.Duration
}

// Reveal must not reach a log or a client.
func (l Location) Reveal() Revealed {
	if l.s3 == nil {
		return Revealed{Dir: l.dir, Lease: l.lease}
	}
	return Revealed{Bucket: l.s3.bucket, Prefix: l.s3.prefix, Server: l.s3.Server, Lease: l.lease}
}

// Location is the reverse of Reveal.
func (r Revealed) Location() Location {
	if r.Dir != "" {
		return Location{dir: r.Dir, lease: r.Lease}
	}
	return Location{s3: &s3Location{r.Bucket, r.Prefix, r.Server}, lease: r.Lease}
}

// invalidLocation must not be given the URL, or any part that could be a secret.
func invalidLocation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid backup location: "+format, args...)
}

// ParseLocation reads a path, a file:// URL or an s3:// URL. What the last leaves out
// comes from the environment, and from nowhere else. It does no I/O.
func ParseLocation(text string) (Location, error) {
	const forms = "Write file:///directory or s3://bucket/prefix?endpoint=https://host, and percent-encode any / ? # or % in a key."
	if text = strings.TrimSpace(text); text == "" {
		return Location{}, invalidLocation("it is empty").WithHint("%s", forms)
	}
	if first, _, _ := strings.Cut(text, "/"); !strings.Contains(first, ":") {
		dir, err := filepath.Abs(text)
		return Location{dir: dir, lease: defaultLease}, err
	}
	u, err := url.Parse(text)
	var query url.Values
	if err == nil {
		query, err = url.ParseQuery(u.RawQuery)
	}
	if err != nil || u.Opaque != "" || u.Fragment != "" {
		return Location{}, invalidLocation("it is not a URL").WithHint("%s", forms)
	}
	l, p := Location{}, parameters{given: query}
	switch u.Scheme {
	case "file":
		if u.User != nil || u.Host != "" && u.Host != "localhost" || u.Path == "" {
			return Location{}, invalidLocation("a file URL needs an absolute path, and so three slashes: file:///directory")
		}
		l.dir = filepath.Clean(u.Path)
	case "s3":
		if !s3client.IsBucket(u.Host) || strings.Contains(u.Path, "@") {
			return Location{}, invalidLocation("it does not name a bucket").WithHint("%s", forms)
		}
		if l.s3, err = parseS3(u, &p); err != nil {
			return Location{}, err
		}
	default:
		return Location{}, sqlerr.Unsupported("a backup location of scheme %.20q", u.Scheme).WithHint("%s", forms)
	}
	if l.lease, err = time.ParseDuration(cmp.Or(p.take("lease"), defaultLease.String())); err != nil || l.lease < minLease || l.lease > maxLease {
		return Location{}, invalidLocation("lease must be a duration from %v to %v", minLease, maxLease)
	}
	l.lease = l.lease.Truncate(time.Second)
	return l, p.checkAllTaken()
}

func parseS3(u *url.URL, p *parameters) (*s3Location, error) {
	s := &s3Location{bucket: u.Host}
	s.Region = cmp.Or(p.take("region"), environment("REGION"), "us-east-1")
	if s.prefix = strings.Trim(u.Path, "/"); s.prefix != "" {
		s.prefix += "/"
	}
	var err error
	if s.PathStyle, err = strconv.ParseBool(cmp.Or(p.take("use_path_style"), "true")); err != nil {
		return nil, invalidLocation("use_path_style must be true or false")
	}
	s.Endpoint = cmp.Or(p.take("endpoint"), environment("ENDPOINT_URL"))
	if !s3client.IsEndpoint(s.Endpoint) {
		return nil, invalidLocation("S3 needs an endpoint, as https://host[:port]: add ?endpoint= to the URL, or set WEIR_S3_ENDPOINT_URL")
	}
	// The three belong together, so they all come from one place.
	s.KeyID = u.User.Username()
	s.Secret, _ = u.User.Password()
	for _, prefix := range variablePrefixes {
		if s.KeyID == "" && s.Secret == "" {
			s.KeyID, s.Secret, s.Token = os.Getenv(prefix+"ACCESS_KEY_ID"), os.Getenv(prefix+"SECRET_ACCESS_KEY"), os.Getenv(prefix+"SESSION_TOKEN")
		}
	}
	if s.KeyID == "" || s.Secret == "" {
		return nil, invalidLocation("S3 needs a key and its secret: set WEIR_S3_ACCESS_KEY_ID and WEIR_S3_SECRET_ACCESS_KEY, or write s3://KEY:SECRET@bucket")
	}
	return s, nil
}

var variablePrefixes = []string{"WEIR_S3_", "AWS_"}

func environment(name string) (value string) {
	for _, prefix := range variablePrefixes {
		value = cmp.Or(value, os.Getenv(prefix+name))
	}
	return value
}

// parameters is a URL's query, which notices what nobody asked for.
type parameters struct {
	given url.Values
	known []string
}

func (p *parameters) take(name string) string {
	p.known = append(p.known, name)
	return p.given.Get(name)
}

func (p *parameters) checkAllTaken() error {
	for _, name := range slices.Sorted(maps.Keys(p.given)) {
		if !slices.Contains(p.known, name) {
			return invalidLocation("unknown parameter %.40q (known: %s)", name, strings.Join(p.known, ", "))
		} else if len(p.given[name]) > 1 {
			return invalidLocation("parameter %q is given more than once", name)
		}
	}
	return nil
}
