// Package s3client makes clients of S3 that use the keys they are given and no others.
// It is not part of weir's public API.
package s3client

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

const (
	// Each request is tried three times, and each try waits this long to connect,
	// and then for each next byte to be sent or to arrive.
	connectTimeout = 10 * time.Second
	stallTimeout   = time.Minute
)

var bucketName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{1,254}$`)

// IsBucket reports whether a bucket could have this name.
func IsBucket(name string) bool { return bucketName.MatchString(name) }

// IsEndpoint reports whether text is an HTTP address without credentials or a query.
func IsEndpoint(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil && u.RawQuery == ""
}

// Server says where requests go, and who signs them.
type Server struct {
	// Endpoint is empty for Amazon's own in the Region.
	Endpoint, Region     string
	PathStyle            bool
	KeyID, Secret, Token string
}

// New returns a client that keeps up to so many idle connections, and what drops them.
// It builds it by hand. The SDK's own configuration would look for credentials in files
// and on the network.
func (s Server) New(connections int) (_ *s3.Client, disconnect func()) {
	return s.over((&net.Dialer{Timeout: connectTimeout}).DialContext, connections)
}

func (s Server) over(dial func(ctx context.Context, network, address string) (net.Conn, error), connections int) (_ *s3.Client, disconnect func()) {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: connections, IdleConnTimeout: stallTimeout / 2, DisableCompression: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return impatientConn{conn}, nil
		},
	}
	options := s3.Options{
		Region: s.Region, UsePathStyle: s.PathStyle,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: s.KeyID, SecretAccessKey: s.Secret, SessionToken: s.Token}, nil
		}),
		HTTPClient: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		// Not every server knows the SDK's own checksums.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}
	if s.Endpoint != "" {
		options.BaseEndpoint = &s.Endpoint
	}
	return s3.New(options), transport.CloseIdleConnections
}

// impatientConn fails once nothing has moved either way for stallTimeout. The transport's own
// timeouts leave out the bodies. It reads all through an upload, so a write extends that wait too.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	c.extend()
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	c.extend()
	return c.Conn.Write(p)
}

func (c impatientConn) extend() {
	_ = c.SetDeadline(time.Now().Add(stallTimeout)) // it fails only if closed, as the next call will
}

// Refused reports whether the server answered with one of some codes.
func Refused(err error, codes ...string) bool {
	refusal, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode())
}

// Refusal returns what the server said, or why it said nothing, without the layers of the
// SDK. It returns "" for an error of another origin.
func Refusal(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimSuffix(refusal.ErrorCode()+": "+refusal.ErrorMessage(), ": ")
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Error()
	}
	return ""
}
