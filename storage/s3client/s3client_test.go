package s3client

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	pieces     = 8
	pieceBytes = 32 << 10
)

// slowServer moves so many pieces of a body, with a pause before each, and then falls silent.
// All the pauses together are far longer than stallTimeout.
func slowServer(ctx context.Context, conn net.Conn, moved int) {
	defer conn.Close()
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	const header = "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n"
	upload, piece := request.Method == http.MethodPut, make([]byte, pieceBytes)
	if !upload {
		fmt.Fprintf(conn, header, pieces*pieceBytes)
	}
	for range moved {
		if time.Sleep(stallTimeout / 3); upload {
			_, _ = io.ReadFull(request.Body, piece)
		} else {
			_, _ = conn.Write(piece)
		}
	}
	if upload && moved == pieces {
		fmt.Fprintf(conn, header, 0)
	}
	<-ctx.Done()
}

func TestABodyMayBeSlowButMayNotStall(t *testing.T) {
	for name, transfer := range map[string]func(context.Context, *s3.Client) error{
		"upload": func(ctx context.Context, client *s3.Client) error {
			_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: new("bucket"), Key: new("key"), Body: bytes.NewReader(make([]byte, pieces*pieceBytes))})
			return err
		},
		"download": func(ctx context.Context, client *s3.Client) error {
			object, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: new("bucket"), Key: new("key")})
			if err != nil {
				return err
			}
			defer object.Body.Close()
			_, err = io.Copy(io.Discard, object.Body)
			return err
		},
	} {
		for _, moved := range []int{pieces, pieces / 2} {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				server := Server{Endpoint: "http://localhost", Region: "us-east-1", PathStyle: true, KeyID: "key", Secret: "secret"}
				client, disconnect := server.over(func(context.Context, string, string) (net.Conn, error) {
					near, far := net.Pipe()
					go slowServer(ctx, far, moved)
					return near, nil
				}, 1)
				defer disconnect()
				err := transfer(ctx, client)
				if moved == pieces && err != nil || moved < pieces && (err == nil || ctx.Err() != nil) {
					t.Errorf("%s: moving %d of %d pieces gave %v", name, moved, pieces, err)
				}
			})
		}
	}
}
