// Package registry is a client of a schema registry that has Confluent's API. It is not
// part of weir's public API.
package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// MaxSchemaBytes bounds a schema with all that it refers to. It is what hosted registries allow.
	MaxSchemaBytes = 1 << 20
	// MaxFiles bounds the files of a schema, each of which takes a request.
	MaxFiles = 256
	// maxAnswerBytes leaves room for a schema's quotes and newlines to be escaped.
	maxAnswerBytes = 3 * MaxSchemaBytes
	maxRedirects   = 10
	// patience is how long one server has for one request.
	patience    = 10 * time.Second
	contentType = "application/vnd.schemaregistry.v1+json"
)

// The types of schema.
const (
	Avro     = "AVRO"
	Protobuf = "PROTOBUF"
)

// Schema is a registered schema with those that it refers to.
type Schema struct {
	ID    int32
	Type  string
	Files catalog.SchemaFiles
}

// ErrTooLarge refuses a schema that is beyond the limits.
var ErrTooLarge error = sqlerr.New(sqlerr.ProgramLimitExceeded, "with all that it refers to, a schema may have %d MiB in %d files", MaxSchemaBytes>>20, MaxFiles)

// Error is a registry's own refusal, as opposed to a failure to reach it.
type Error struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("%.300s (error %d)", e.Message, e.Code) }

// The first and the last of the codes for what a registry lacks.
const NoSubject, noSchema = 40401, 40403

// NotFound reports whether a registry has said that it lacks a subject, a version or a schema.
// A bare 404 may be a proxy's, or come from a wrong URL, and does not count.
func NotFound(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && NoSubject <= e.Code && e.Code <= noSchema
}

// Client makes each request of one server after another, until one answers. It neither
// caches nor waits between tries. It is safe for concurrent use.
type Client struct {
	options *Options
	// preferred is the server that answered last.
	preferred atomic.Int32

	mu   sync.Mutex
	http *http.Client
}

// New does no I/O.
func New(options *Options) *Client { return &Client{options: options} }

// Close drops the connections. A later request makes new ones.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.http != nil {
		c.http.CloseIdleConnections()
		c.http = nil
	}
}

// entry is a schema as the API has it.
type entry struct {
	ID         int32  `json:"id,omitempty"`
	Type       string `json:"schemaType,omitempty"`
	Schema     string `json:"schema"`
	References []struct {
		Name, Subject string
		Version       int
	} `json:"references,omitempty"`
}

// ByID returns the schema that records name by an id.
func (c *Client) ByID(ctx context.Context, id int32) (Schema, error) {
	s, err := c.schema(ctx, fmt.Sprintf("/schemas/ids/%d", id), fmt.Sprintf("schema %d", id))
	s.ID = id
	return s, err
}

// Latest returns the last version of a subject.
func (c *Client) Latest(ctx context.Context, subject string) (Schema, error) {
	return c.schema(ctx, versions(subject)+"/latest", fmt.Sprintf("subject %q", subject))
}

// Register adds a schema without references to a subject, unless it is there, and returns its id.
func (c *Client) Register(ctx context.Context, subject, schemaType, schema string) (id int32, err error) {
	if schemaType == Avro {
		schemaType = "" // as registries from before there were others need it
	}
	body, _ := json.Marshal(entry{Type: schemaType, Schema: schema}) // it has only strings
	answer, err := c.ask(ctx, http.MethodPost, versions(subject), body)
	if err != nil {
		return 0, fmt.Errorf("registering subject %q: %w", subject, err)
	}
	return answer.ID, nil
}

func versions(subject string) string { return "/subjects/" + url.PathEscape(subject) + "/versions" }

func (c *Client) schema(ctx context.Context, path, name string) (s Schema, err error) {
	seen, size := map[string]bool{}, 0
	// add puts a file after those that it refers to. Root is added last, so its id stays.
	var add func(path, name string) error
	add = func(path, name string) error {
		e, err := c.ask(ctx, http.MethodGet, path, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if size += len(e.Schema); size > MaxSchemaBytes || len(seen) >= MaxFiles {
			return fmt.Errorf("%s: %w", name, ErrTooLarge)
		}
		for _, r := range e.References {
			if seen[r.Name] {
				continue
			}
			seen[r.Name] = true
			// A version that is deleted, but not for good, still serves those that refer to it.
			if err := add(fmt.Sprintf("%s/%d?deleted=true", versions(r.Subject), r.Version), r.Name); err != nil {
				return err
			}
		}
		s.ID, s.Type, s.Files = e.ID, cmp.Or(e.Type, Avro), append(s.Files, catalog.SchemaFile{Name: name, Content: []byte(e.Schema)})
		return nil
	}
	err = add(path, name)
	return s, err
}

func (c *Client) ask(ctx context.Context, method, path string, body []byte) (e entry, err error) {
	servers, first := c.options.servers, int(c.preferred.Load())
	if c.options.locked != nil {
		return e, c.options.locked
	}
	for i := range servers {
		at := (first + i) % len(servers)
		var answered bool
		if e, answered, err = c.askOne(ctx, servers[at], method, path, body); answered {
			c.preferred.Store(int32(at))
			break
		}
	}
	if ctx.Err() != nil {
		return e, context.Cause(ctx)
	}
	return e, err
}

// askOne reports whether the server has settled the matter, for better or worse.
func (c *Client) askOne(ctx context.Context, s server, method, path string, body []byte) (e entry, answered bool, _ error) {
	failed := func(code sqlerr.Code, format string, args ...any) error {
		return sqlerr.New(code, "the schema registry at %s %s", s.base, fmt.Sprintf(format, args...))
	}
	status, answer, err := c.exchange(ctx, s, method, path, body)
	var refusal Error
	switch {
	case err != nil:
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return e, false, failed(sqlerr.ConnectionFailure, "cannot be reached: %v", err)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return e, false, failed(sqlerr.InvalidAuthorization, "refuses the credentials: HTTP status %d", status)
	case status == http.StatusOK && len(answer) > maxAnswerBytes && answer[0] == '{':
		return e, true, ErrTooLarge
	case status == http.StatusOK:
		if json.Unmarshal(answer, &e) != nil || method == http.MethodGet && e.Schema == "" || method == http.MethodPost && e.ID == 0 {
			return e, false, failed(sqlerr.ProtocolViolation, "does not answer as a registry does")
		}
		return e, true, nil
	case json.Unmarshal(answer, &refusal) != nil || refusal.Code == 0:
		return e, false, failed(sqlerr.ConnectionFailure, "answers with HTTP status %d", status)
	case NotFound(&refusal) || status == http.StatusConflict || status == http.StatusUnprocessableEntity:
		return e, true, &refusal
	}
	return e, false, failed(sqlerr.ConnectionFailure, "fails: %v", &refusal)
}

func (c *Client) exchange(ctx context.Context, s server, method, path string, body []byte) (status int, answer []byte, _ error) {
	client, err := c.connect()
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, s.base+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if request.Header.Set("Accept", contentType+", application/json"); body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	if s.user != nil {
		password, _ := s.user.Password()
		request.SetBasicAuth(s.user.Username(), password)
	}
	response, err := client.Do(request)
	if err != nil {
		c.Close() // the certificates may have been renewed
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	return response.StatusCode, answer, err
}

// connect reads the certificates at the first request, and at each that follows a failure.
func (c *Client) connect() (*http.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.http != nil {
		return c.http, nil
	}
	config, err := c.options.trusted.Config("") // the transport names each host
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute, TLSClientConfig: config, ForceAttemptHTTP2: true}
	c.http = &http.Client{Transport: transport, Timeout: patience, CheckRedirect: checkRedirect}
	return c.http, nil
}

// checkRedirect refuses what net/http would do unasked: send the password on without TLS, or
// repeat a POST as a GET, whose "not found" would pass for the answer.
func checkRedirect(next *http.Request, via []*http.Request) error {
	switch last := via[len(via)-1]; {
	case last.URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("it redirects to a URL without TLS")
	case next.Method != last.Method:
		return fmt.Errorf("it redirects a %s to %s with HTTP status %d, which drops the body", last.Method, next.URL.Redacted(), next.Response.StatusCode)
	case len(via) > maxRedirects:
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	return nil
}

// ReadFile reads a file that an option names. It must be a regular one, of at most MaxSchemaBytes.
func ReadFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxSchemaBytes:
		return nil, ErrTooLarge
	}
	return os.ReadFile(path)
}

// frameBytes is what comes before the data in a record: a zero byte, and the id of its schema.
const frameBytes = 5

// AppendFrame begins a record that a schema wrote.
func AppendFrame(dst []byte, id int32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0), uint32(id))
}

// CutFrame reports whether a record begins so, and returns the id and the rest.
func CutFrame(record []byte) (id int32, rest []byte, framed bool) {
	if len(record) < frameBytes || record[0] != 0 {
		return 0, nil, false
	}
	return int32(binary.BigEndian.Uint32(record[1:])), record[frameBytes:], true
}
