//go:build integration

package filesink

import (
	"crypto/rand"
	"net/url"
	"os"
	"testing"
)

func TestRivalsOnS3PublishEachFileOnce(t *testing.T) {
	u, err := url.Parse(os.Getenv("WEIR_TEST_S3"))
	if err != nil || u.Query().Get("endpoint") == "" {
		t.Fatal("WEIR_TEST_S3 is not set: run through `make integration` or `scripts/servers run`")
	}
	secret, _ := u.User.Password()
	checkRivals(t, bucketAt(t, u.Query().Get("endpoint"), u.User.Username(), secret, u.Host, rand.Text()+"/a b+é=1/"), 80)
}
