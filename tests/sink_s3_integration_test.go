//go:build integration

package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirdb/weir/tests/weirtest"
)

func s3Shelf(t *testing.T) shelf {
	u := s3Location(t)
	secret, _ := u.User.Password()
	return shelf{t, fmt.Sprintf(`connector = 's3', s3.bucket_name = '%s', s3.path = '%s', s3.region_name = 'us-east-1', s3.endpoint_url = '%s',
		s3.credentials.access = '%s', s3.credentials.secret = '%s'`, u.Host, u.Path, u.Query().Get("endpoint"), u.User.Username(), secret), s3Bucket(t, u)}
}

func TestKillsLeaveEachRowInOneFileOnS3(t *testing.T) { s3Shelf(t).fillThroughKills() }

func TestAWriterThatIsStillAliveAddsNoFileToS3(t *testing.T) { s3Shelf(t).fenceALivingWriter() }

func TestASinksWrongKeyIsRefusedWithoutBeingShown(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	_, err := db.Try(counter + "CREATE SINK s FROM t" + strings.Replace(s3Shelf(t).to(), "secret = '", "secret = 'mistyped", 1))
	if _, message, _ := strings.Cut(fmt.Sprint(err), "ERROR"); !strings.Contains(message, "SignatureDoesNotMatch") || strings.Contains(message+db.Log(), "mistyped") {
		t.Error(err)
	}
}
