package backup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/weirdb/weir/sql/sqlerr"
)

// servedBy opens a bucket whose server is a handler.
func servedBy(t *testing.T, handle http.HandlerFunc) *Repository {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	l, err := ParseLocation("s3://key:secret@bucket/prefix?endpoint=" + server.URL)
	must(t, err)
	r, err := l.Open(t.Context())
	must(t, err)
	t.Cleanup(r.Close)
	return r
}

func TestADeleteIsOneRequest(t *testing.T) {
	var mu sync.Mutex
	var requests []string
	r := servedBy(t, func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, request.Method+" "+request.URL.Path)
		w.WriteHeader(http.StatusNoContent)
	})
	must(t, r.Remove(t.Context(), "segments/1"))
	mu.Lock()
	defer mu.Unlock()
	if !slices.Equal(requests, []string{"DELETE /bucket/prefix/segments/1"}) {
		t.Errorf("the requests were %q", requests)
	}
}

func TestOnlyAMissingKeyIsAMissingObject(t *testing.T) {
	for body, missing := range map[string]bool{
		"<Error><Code>NoSuchKey</Code></Error>":    true,
		"<Error><Code>NoSuchBucket</Code></Error>": false,
		"<html>no such page</html>":                false,
	} {
		r := servedBy(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, http.StatusNotFound) })
		if _, err := r.Get(t.Context(), "CLUSTER"); err == nil || errors.Is(err, ErrMissing) != missing {
			t.Errorf("%s: a read gave %v", body, err)
		}
		if err := r.fetch(t.Context(), &Manifest{}, File{}, io.Discard); err == nil || (sqlerr.From(err).Code == sqlerr.DataCorrupted) != missing {
			t.Errorf("%s: a fetch gave %v", body, err)
		}
		if err := r.Remove(t.Context(), "CLUSTER"); (err == nil) != missing {
			t.Errorf("%s: a delete gave %v", body, err)
		}
	}
}

func TestABodyThatBreaksOffIsResumedWhileItGetsFurther(t *testing.T) {
	content := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	// Each answer has at most so many bytes of those that it promises.
	breakingAfter := func(limit int) *Repository {
		return servedBy(t, func(w http.ResponseWriter, request *http.Request) {
			from, status := 0, http.StatusOK
			if _, err := fmt.Sscanf(request.Header.Get("Range"), "bytes=%d-", &from); err == nil {
				status = http.StatusPartialContent
				w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", from, len(content)-1, len(content)))
			}
			w.Header().Set("Content-Length", fmt.Sprint(len(content)-from))
			w.WriteHeader(status)
			_, _ = w.Write(content[from:min(from+limit, len(content))])
		})
	}
	file, r := File{Size: int64(len(content)), SHA256: checksum(content)}, breakingAfter(9_000)
	must(t, r.fetch(t.Context(), &Manifest{}, file, io.Discard))
	if got, err := r.Get(t.Context(), "segments/1"); err != nil || !bytes.Equal(got, content) {
		t.Errorf("got %d other bytes, and %v", len(got), err)
	}
	wantError(t, breakingAfter(0).fetch(t.Context(), &Manifest{}, file, io.Discard), "cannot copy", "unexpected EOF")
}
