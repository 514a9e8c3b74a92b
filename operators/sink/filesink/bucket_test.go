package filesink

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/option"
)

func bucketAt(t *testing.T, endpoint, keyID, secret, name, prefix string) *bucket {
	with := option.Read("", map[string]string{"endpoint": endpoint, "key": keyID, "secret": secret})
	b := &bucket{name: name, prefix: prefix, region: "us-east-1", endpoint: with.Credential("endpoint"), keyID: with.Credential("key"), secret: with.Credential("secret")}
	t.Cleanup(b.close)
	return b
}

func TestAServerThatIgnoresConditionsIsRefused(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("ETag", `"1"`) }))
	defer server.Close()
	if err := bucketAt(t, server.URL, "k", "s", "b1", "").prepare(t.Context(), private); err == nil || !strings.Contains(err.Error(), "ignores If-Match") {
		t.Errorf("got %v", err)
	}
}

func TestAListingGoesOnPastAnEmptyPage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := "<IsTruncated>true</IsTruncated><NextContinuationToken>next</NextContinuationToken>"
		if r.URL.Query().Get("continuation-token") == "next" {
			page = "<Contents><Key>_weir/left.staged</Key></Contents>"
		}
		fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", page)
	}))
	defer server.Close()
	b := bucketAt(t, server.URL, "k", "s", "b1", "")
	must(t, b.connect())
	if names, err := b.list(t.Context(), private); err != nil || !slices.Equal(names, []string{"left.staged"}) {
		t.Errorf("got %q and %v", names, err)
	}
}
