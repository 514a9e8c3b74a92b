package backup

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

const (
	// Each request is tried three times, and each try waits this long to connect,
	// and then for the answer to begin.
	connectTimeout = 10 * time.Second
	answerTimeout  = time.Minute
)

// openS3 builds its client by hand. The SDK's own configuration would look for
// credentials in files and on the network.
func (r *Repository) openS3(ctx context.Context) error {
	l := r.s3
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, ResponseHeaderTimeout: answerTimeout,
		MaxIdleConnsPerHost: fetchers, DisableCompression: true,
	}
	client := s3.New(s3.Options{
		BaseEndpoint: &l.endpoint, Region: l.region, UsePathStyle: l.pathStyle,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: l.keyID, SecretAccessKey: l.secret, SessionToken: l.token}, nil
		}),
		HTTPClient: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		// Not every server knows the SDK's own checksums, and the manifest has better.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})
	bucket, err := s3blob.OpenBucket(ctx, client, l.bucket, nil)
	if err != nil {
		return err
	}
	r.bucket, r.disconnect = blob.PrefixedBucket(bucket, l.prefix), transport.CloseIdleConnections
	// One request streams a whole file, so a kill leaves no parts to be paid for.
	r.upload = func(ctx context.Context, key string, content *io.SectionReader) error {
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &l.bucket, Key: new(l.prefix + key), Body: content, ContentLength: new(content.Size())})
		return err
	}
	return nil
}

// refusalOfS3 returns what the server said, or why it said nothing, without the
// layers of the SDK. It returns "" for an error of another origin.
func refusalOfS3(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimSuffix(refusal.ErrorCode()+": "+refusal.ErrorMessage(), ": ")
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Error()
	}
	return ""
}
