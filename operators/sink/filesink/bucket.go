package filesink

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/s3client"
)

// An upload is given up after a time that is enough at the slowest rate, in bytes a second.
const (
	uploadPatience = time.Minute
	slowestUpload  = 64 << 10
)

// bucket is a place under a prefix on S3. The version of an object is its ETag.
//
// A file is written to a temporary one and sent in a single request, so it takes no memory
// and a kill leaves no parts to be paid for.
type bucket struct {
	name, prefix, region    string
	endpoint, keyID, secret option.Credential

	client     *s3.Client
	disconnect func()
}

func (b *bucket) String() string { return strings.TrimSuffix("s3://"+b.name+"/"+b.prefix, "/") }

// connect makes the client. Each use of a place begins with prepare or read, which call it.
func (b *bucket) connect() error {
	if b.client != nil {
		return nil
	}
	s := s3client.Server{Region: b.region, PathStyle: b.endpoint.Given()}
	for given, value := range map[option.Credential]*string{b.endpoint: &s.Endpoint, b.keyID: &s.KeyID, b.secret: &s.Secret} {
		revealed, err := given.Reveal()
		if *value = strings.TrimSpace(revealed); err != nil {
			return err
		}
	}
	if b.endpoint.Given() && !s3client.IsEndpoint(s.Endpoint) {
		return option.Invalid("option %q is not an address", b.endpoint.Name()).WithHint("Write it as https://host[:port].")
	}
	b.client, b.disconnect = s.New(1)
	return nil
}

func (b *bucket) close() {
	if b.client != nil {
		b.disconnect()
	}
}

// prepare tries each kind of request. Some servers accept a condition and then ignore it.
func (b *bucket) prepare(ctx context.Context, folder string) error {
	if err := b.connect(); err != nil {
		return err
	}
	spool, err := b.create("")
	if err != nil {
		return err
	}
	spool.Close()
	probe, moved := folder+"probe"+stagedSuffix, folder+"moved"+stagedSuffix
	if err := b.remove(ctx, probe); err != nil {
		return err
	}
	first, err := b.replace(ctx, probe, "", []byte("first"))
	if err == nil {
		_, err = b.replace(ctx, probe, first, []byte("second"))
	}
	if err != nil {
		return err
	}
	for _, stale := range []string{"", first} {
		if _, err := b.replace(ctx, probe, stale, []byte("third")); err == nil {
			return cmp.Or(b.remove(ctx, probe), error(sqlerr.Unsupported("a server of S3 that ignores If-Match or If-None-Match on a write")))
		} else if !errors.Is(err, errSuperseded) {
			return err
		}
	}
	if _, err := b.list(ctx, folder); err != nil {
		return err
	}
	return cmp.Or(b.move(ctx, probe, moved), b.remove(ctx, moved))
}

func (b *bucket) read(ctx context.Context, key string) ([]byte, string, error) {
	if err := b.connect(); err != nil {
		return nil, "", err
	}
	ctx, cancel := context.WithTimeout(ctx, uploadPatience)
	defer cancel()
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: new(b.prefix + key)})
	if s3client.Refused(err, "NoSuchKey") {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	defer object.Body.Close()
	content, err := io.ReadAll(io.LimitReader(object.Body, maxEntryBytes))
	return content, aws.ToString(object.ETag), err
}

func (b *bucket) replace(ctx context.Context, key, version string, content []byte) (string, error) {
	request := &s3.PutObjectInput{Bucket: &b.name, Key: new(b.prefix + key), Body: bytes.NewReader(content), IfMatch: &version}
	if version == "" {
		request.IfMatch, request.IfNoneMatch = nil, new("*")
	}
	written, err := b.client.PutObject(ctx, request)
	if s3client.Refused(err, "PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey") {
		return "", errSuperseded
	} else if err != nil {
		return "", err
	}
	return aws.ToString(written.ETag), nil
}

// create returns a file without a name, which no kill can leave behind.
func (b *bucket) create(string) (*os.File, error) {
	f, err := os.CreateTemp("", "weir-sink-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (b *bucket) stage(ctx context.Context, key string, f *os.File) error {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, uploadPatience+time.Duration(size/slowestUpload)*time.Second)
	defer cancel()
	_, err = b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: new(b.prefix + key), Body: io.NewSectionReader(f, 0, size), ContentLength: &size})
	return err
}

func (b *bucket) move(ctx context.Context, from, to string) error {
	source := &s3.HeadObjectInput{Bucket: &b.name, Key: new(b.prefix + from)}
	escaped := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(b.name + "/" + *source.Key))
	if _, err := b.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &b.name, Key: new(b.prefix + to), CopySource: &escaped}); err != nil {
		// Servers differ in how they refuse to copy what is not there.
		if _, absent := b.client.HeadObject(ctx, source); s3client.Refused(absent, "NotFound", "NoSuchKey") {
			return nil
		}
		return err
	}
	return b.remove(ctx, from)
}

func (b *bucket) remove(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: new(b.prefix + key)})
	return err
}

// list follows the pages, however few the objects. A bucket with versions keeps a marker for
// each staged file that was deleted, and a page may end among those with nothing on it.
func (b *bucket) list(ctx context.Context, folder string) (names []string, _ error) {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: new(b.prefix + folder)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			names = append(names, strings.TrimPrefix(aws.ToString(object.Key), b.prefix+folder))
		}
	}
	return names, nil
}
