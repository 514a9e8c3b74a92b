package filesink

import (
	"net/http"
	"net/http/httptest"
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
