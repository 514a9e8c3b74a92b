package backup

import (
	"context"
	"io"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

// idleConnections is as many as a cluster has requests under way.
const idleConnections = 16

func (r *Repository) openS3(ctx context.Context) error {
	l := r.s3
	client, disconnect := l.New(idleConnections)
	bucket, err := s3blob.OpenBucket(ctx, client, l.bucket, nil)
	if err != nil {
		return err
	}
	r.bucket, r.disconnect = blob.PrefixedBucket(bucket, l.prefix), disconnect
	// One request streams a whole file, so a kill leaves no parts to be paid for.
	r.upload = func(ctx context.Context, key string, content *io.SectionReader) error {
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &l.bucket, Key: new(l.prefix + key), Body: content, ContentLength: new(content.Size())})
		return err
	}
	r.remove = func(ctx context.Context, key string) error {
		_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &l.bucket, Key: new(l.prefix + key)})
		return err
	}
	return nil
}
