package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/weirdb/weir/operators/format/registry/registrytest"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
)

// connect takes names and values in turn.
func connect(t *testing.T, urls string, options ...string) *Client {
	given := map[string]string{OptionURL: urls}
	for ; len(options) > 0; options = options[2:] {
		given[options[0]] = options[1]
	}
	list := option.Read("a test", given)
	c := New(ReadOptions(list))
	if err := list.Err(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func names(s Schema) (files []string) {
	for _, f := range s.Files {
		files = append(files, f.Name+"="+string(f.Content))
	}
	return files
}

func TestReferencesComeOnceAndFirst(t *testing.T) {
	server := registrytest.Start(t)
	add := func(subject, text string, uses ...string) int32 {
		s := registrytest.Schema{Type: Protobuf, Schema: text}
		for _, name := range uses {
			s.References = append(s.References, registrytest.Reference{Name: name, Subject: "dir/" + name, Version: 1})
		}
		return server.Add(subject, s)
	}
	add("dir/base", "base 1", "left") // a cycle, which a real registry cannot have
	add("dir/base", "base 2")
	add("dir/left", "left", "base")
	add("dir/right", "right", "base")
	id := add("a b?", "top", "left", "right")
	c := connect(t, server.URL+"/")
	byID, err := c.ByID(t.Context(), id)
	if got := fmt.Sprint(names(byID)); err != nil || got != "[base=base 1 left=left right=right schema 5=top]" || byID.Type != Protobuf {
		t.Errorf("got %s of type %s, %v", got, byID.Type, err)
	}
	if latest, err := c.Latest(t.Context(), "a b?"); err != nil || latest.ID != id || len(latest.Files) != 4 {
		t.Errorf("got %+v, %v", latest, err)
	}
	for _, id := range []int32{add("broken", "top", "missing"), 99, -1} {
		if _, err := c.ByID(t.Context(), id); !NotFound(err) {
			t.Errorf("schema %d: %v", id, err)
		}
	}
}

func TestRegisterGivesOneIDToOneSchema(t *testing.T) {
	server := registrytest.Start(t)
	c := connect(t, server.URL)
	for i, want := range []int32{1, 2, 1} {
		schema := []string{`"int"`, `"long"`}[i%2]
		if id, err := c.Register(t.Context(), "t-value", Avro, schema); id != want || err != nil || server.Schema(id).Schema != schema {
			t.Errorf("got %d, %v; want %d", id, err, want)
		}
	}
	if s, err := c.Latest(t.Context(), "t-value"); err != nil || s.ID != 2 || s.Type != Avro {
		t.Errorf("got %+v, %v", s, err)
	}
	expectRefusal := func(code int, schema string) {
		_, err := c.Register(t.Context(), "t-value", Avro, schema)
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Code != code {
			t.Errorf("got %v, want error %d", err, code)
		}
	}
	expectRefusal(42201, "{")
	server.Fail(registrytest.Refusal(409, "Schema being registered is incompatible with an earlier schema"))
	expectRefusal(409, `"string"`)
}

func TestFailuresAreNotTakenForAMissingSchema(t *testing.T) {
	server := registrytest.Start(t)
	id := server.Add("s", registrytest.Schema{Schema: `"int"`})
	c := connect(t, server.URL)
	page := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body) // the client may have left
		}
	}
	for want, fault := range map[string]http.HandlerFunc{
		"cannot be reached":           registrytest.HangUp,
		"backend data store":          registrytest.Refusal(50001, "Error in the backend data store"),
		"(error 42901)":               registrytest.Refusal(42901, "Too many requests"),
		"(error 404)":                 registrytest.Refusal(404, "HTTP 404 Not Found"),
		"refuses the credentials":     registrytest.Refusal(40301, "User is denied operation Read"),
		"HTTP status 404":             page(404, "<html>"),
		"HTTP status 502":             page(502, ""),
		"not answer as a registry":    page(200, "<html>"),
		"answer as a registry does":   page(200, "{}"),
		"a schema may have 1 MiB in ": page(200, `{"schema":"`+strings.Repeat(" ", 4<<20)+`"}`),
	} {
		server.Fail(fault)
		if _, err := c.ByID(t.Context(), id); err == nil || NotFound(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	server.Fail(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := c.ByID(ctx, id); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestAServerThatFailsIsPassedOver(t *testing.T) {
	down, up := registrytest.Start(t), registrytest.Start(t)
	down.Fail(registrytest.Refusal(50003, "Error while forwarding the request to the leader"))
	id := up.Add("s", registrytest.Schema{Schema: `"int"`})
	c := connect(t, down.URL+", "+up.URL)
	for range 3 {
		if _, err := c.ByID(t.Context(), id); err != nil || down.Requests() != 1 {
			t.Fatalf("%v, after %d requests to the one that is down", err, down.Requests())
		}
	}
}

func TestRedirectsKeepTheRequestAndItsProtection(t *testing.T) {
	front, guarded, server := registrytest.Start(t), registrytest.StartGuarded(t, "ann", "secret"), registrytest.Start(t)
	to := func(target *registrytest.Server, status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, target.URL+r.RequestURI, status) }
	}
	expectFailure := func(want string, err error) {
		t.Helper()
		if err == nil || NotFound(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	guarded.Fail(to(server, http.StatusTemporaryRedirect))
	_, err := connect(t, guarded.URL, optionCA, guarded.Authority, optionUsername, "ann", OptionPassword, "secret").ByID(t.Context(), 1)
	if expectFailure("without TLS", err); server.Requests() > 0 {
		t.Error("the password was sent in the clear")
	}

	c := connect(t, front.URL)
	front.Fail(to(server, http.StatusMovedPermanently))
	_, err = c.Register(t.Context(), "s", Avro, `"int"`)
	expectFailure("redirects a POST to "+server.URL, err)
	front.Fail(to(front, http.StatusFound))
	_, err = c.ByID(t.Context(), 1)
	expectFailure("more than 10 times", err)

	front.Fail(to(server, http.StatusPermanentRedirect))
	id, err := c.Register(t.Context(), "s", Avro, `"int"`)
	if err == nil {
		front.Fail(to(server, http.StatusMovedPermanently))
		_, err = c.ByID(t.Context(), id)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestTLSAndCredentials(t *testing.T) {
	const password = " p@ss:word"
	server := registrytest.StartGuarded(t, "ann", password)
	id := server.Add("s", registrytest.Schema{Schema: `"int"`})
	inURL := func(user string) string { return strings.Replace(server.URL, "//", "//"+user+":%20p%40ss%3Aword@", 1) }
	for _, c := range []struct {
		client *Client
		code   sqlerr.Code
	}{
		{connect(t, server.URL, optionCA, server.Authority, optionUsername, "ann", OptionPassword, password), ""},
		{connect(t, inURL("ann"), optionCA, server.Authority), ""},
		{connect(t, inURL("bo"), optionCA, server.Authority), sqlerr.InvalidAuthorization},
		{connect(t, server.URL, optionCA, server.Authority), sqlerr.InvalidAuthorization},
		{connect(t, inURL("ann")), sqlerr.ConnectionFailure},
		{connect(t, inURL("ann"), optionCA, t.TempDir()), sqlerr.ConnectionFailure},
	} {
		_, err := c.client.ByID(t.Context(), id)
		if (err == nil) != (c.code == "") || err != nil && (sqlerr.From(err).Code != c.code || strings.Contains(err.Error(), "word")) {
			t.Errorf("got %v, want %q", err, c.code)
		}
	}
}
