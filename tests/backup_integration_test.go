//go:build integration

package tests

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

// s3Location returns a prefix of its own in the real server's bucket.
func s3Location(t *testing.T) *url.URL {
	t.Helper()
	u, err := url.Parse(os.Getenv("WEIR_TEST_S3"))
	if err != nil || u.Query().Get("endpoint") == "" {
		t.Fatal("WEIR_TEST_S3 is not set: run through `make integration` or `scripts/servers run`")
	}
	u.Path, u.RawQuery = "/"+rand.Text()+"/", u.RawQuery+"&"+shortLease
	return u
}

// s3Bucket opens a location with a client of the test's own.
func s3Bucket(t *testing.T, u *url.URL) *blob.Bucket {
	t.Helper()
	secret, _ := u.User.Password()
	bucket, err := s3blob.OpenBucket(t.Context(), s3.New(s3.Options{
		BaseEndpoint: new(u.Query().Get("endpoint")), Region: "us-east-1", UsePathStyle: true,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: u.User.Username(), SecretAccessKey: secret}, nil
		}),
	}), u.Host, &s3blob.Options{RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired})
	must(t, err)
	return blob.PrefixedBucket(bucket, u.Path[1:])
}

func TestS3RestoresEverythingThroughKills(t *testing.T) {
	u := s3Location(t)
	restoreThroughKills(place{t, u.String(), s3Bucket(t, u)})
}

func TestS3sRefusalsAreNamedWithoutTheKeys(t *testing.T) {
	t.Parallel()
	u := s3Location(t)
	expectParts(t, weir(t, 1, "backup", "verify", "--from", u.String()), "holds no backup")
	absent := *u
	absent.Host = "no-such-bucket"
	expectParts(t, weir(t, 1, "backup", "list", "--from", absent.String()), "NoSuchBucket")
	u.User = url.UserPassword(u.User.Username(), "mistyped")
	if output := weir(t, 1, "backup", "list", "--from", u.String()); !strings.Contains(output, "SignatureDoesNotMatch") || strings.Contains(output, "mistyped") {
		t.Error(output)
	}
}
