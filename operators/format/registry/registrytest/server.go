// Package registrytest is a schema registry for tests, written to Confluent's published API.
// It shares no code with the client, and checks no schema. It is not part of weir's public API.
package registrytest

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Reference names a version of a subject that a schema uses.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// Schema is one as it is registered. The type of Avro's is empty.
type Schema struct {
	Type       string      `json:"schemaType,omitempty"`
	Schema     string      `json:"schema"`
	References []Reference `json:"references,omitempty"`
}

// Server is a registry on loopback that lives as long as a test.
type Server struct {
	URL string
	// Authority is the path of its certificate, if it has one.
	Authority string

	mu             sync.Mutex
	schemas        []Schema         // by id, from 1
	subjects       map[string][]int // the ids of their versions
	user, password string
	fault          http.HandlerFunc
	requests       int
}

// Start returns a registry without TLS or credentials.
func Start(t testing.TB) *Server {
	s := &Server{subjects: map[string][]int{}}
	server := httptest.NewServer(s.routes())
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// StartGuarded returns one that has both.
func StartGuarded(t testing.TB, user, password string) *Server {
	s := &Server{subjects: map[string][]int{}, user: user, password: password, Authority: filepath.Join(t.TempDir(), "ca.pem")}
	server := httptest.NewTLSServer(s.routes())
	t.Cleanup(server.Close)
	if err := os.WriteFile(s.Authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	s.URL = server.URL
	return s
}

// Add makes a schema the last version of a subject, unless it is one, and returns its id.
func (s *Server) Add(subject string, schema Schema) int32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := 1 + slices.IndexFunc(s.schemas, func(o Schema) bool {
		return o.Type == schema.Type && o.Schema == schema.Schema && slices.Equal(o.References, schema.References)
	})
	if id == 0 {
		s.schemas = append(s.schemas, schema)
		id = len(s.schemas)
	}
	if !slices.Contains(s.subjects[subject], id) {
		s.subjects[subject] = append(s.subjects[subject], id)
	}
	return int32(id)
}

// Schema returns the one that has an id.
func (s *Server) Schema(id int32) Schema {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.schemas[id-1]
}

// Fail has a handler answer every request, until it is called with nil.
func (s *Server) Fail(fault http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Requests counts those that have come.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Refusal answers with one of the API's errors, whose first three digits are its status.
func Refusal(code int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		status, _ := strconv.Atoi(strconv.Itoa(code)[:3])
		answer(w, status, map[string]any{"error_code": code, "message": message})
	}
}

// HangUp ends the connection without an answer.
func HangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/vnd.schemaregistry.v1+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /schemas/ids/{id}", s.byID)
	mux.HandleFunc("GET /subjects/{subject}/versions/{version}", s.version)
	mux.HandleFunc("POST /subjects/{subject}/versions", s.register)
	mux.Handle("/", Refusal(404, "HTTP 404 Not Found"))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests++
		fault := s.fault
		s.mu.Unlock()
		if user, password, _ := r.BasicAuth(); fault != nil {
			fault(w, r)
		} else if user != s.user || password != s.password {
			Refusal(401, "Unauthorized")(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *Server) byID(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id, _ := strconv.Atoi(r.PathValue("id")); id < 1 || id > len(s.schemas) {
		Refusal(40403, "Schema not found")(w, r)
	} else {
		answer(w, http.StatusOK, s.schemas[id-1])
	}
}

func (s *Server) version(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	subject := r.PathValue("subject")
	ids := s.subjects[subject]
	version, err := strconv.Atoi(r.PathValue("version"))
	if r.PathValue("version") == "latest" || version == -1 {
		version, err = len(ids), nil
	}
	switch {
	case len(ids) == 0:
		Refusal(40401, "Subject '"+subject+"' not found.")(w, r)
	case err != nil || version < 1:
		Refusal(42202, "Invalid version")(w, r)
	case version > len(ids):
		Refusal(40402, "Version not found.")(w, r)
	default:
		answer(w, http.StatusOK, struct {
			Subject string `json:"subject"`
			ID      int    `json:"id"`
			Version int    `json:"version"`
			Schema
		}{subject, ids[version-1], version, s.schemas[ids[version-1]-1]})
	}
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var schema Schema
	switch err := json.NewDecoder(r.Body).Decode(&schema); {
	case !strings.HasSuffix(r.Header.Get("Content-Type"), "json"):
		Refusal(415, "HTTP 415 Unsupported Media Type")(w, r)
	case err != nil || schema.Type == "" && !json.Valid([]byte(schema.Schema)):
		Refusal(42201, "Invalid schema")(w, r)
	default:
		answer(w, http.StatusOK, map[string]int32{"id": s.Add(r.PathValue("subject"), schema)})
	}
}
