package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"time"

	"github.com/weirdb/weir/operators/format/protobuf"
	"github.com/weirdb/weir/operators/format/registry"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
)

// downloadPatience is how long a web server has to send one file.
const downloadPatience = 10 * time.Second

// readLocation reads the schema's file, after those that it imports from beside or below it.
// An import that is not there may be one that the compiler knows.
func (o *options) readLocation(ctx context.Context) (files catalog.SchemaFiles, err error) {
	root, err := url.Parse(o.location)
	if filepath.IsAbs(o.location) {
		root, err = &url.URL{Scheme: "file", Path: o.location}, nil
	}
	switch {
	case err == nil && root.Scheme == "s3":
		return nil, sqlerr.Unsupported("a schema on S3").WithHint("Copy it to a file. It is read only once.")
	case err != nil || root.Scheme != "http" && root.Scheme != "https" && (root.Scheme != "file" || root.Host != "" || root.Opaque != ""):
		return nil, option.Invalid("option %q is neither an absolute path nor a URL of a file", optionLocation).
			WithHint("For example: %s = 'file:///etc/weir/order.avsc'", optionLocation)
	}
	seen := map[string]bool{}
	var add func(u *url.URL, name string) error
	add = func(u *url.URL, name string) error {
		seen[name] = true
		content, err := readURL(ctx, u)
		if err != nil {
			return fmt.Errorf("cannot read the schema: %w", err)
		}
		file := catalog.SchemaFile{Name: name, Content: content}
		for _, imported := range o.importsOf(file) {
			if len(seen) > registry.MaxFiles {
				return registry.ErrTooLarge
			} else if seen[imported] || !fs.ValidPath(imported) {
				continue
			}
			if err := add(root.ResolveReference(&url.URL{Path: imported}), imported); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if files = append(files, file); files.Size() > registry.MaxSchemaBytes {
			return registry.ErrTooLarge
		}
		return nil
	}
	err = add(root, path.Base(root.Path))
	return files, err
}

func (o *options) importsOf(file catalog.SchemaFile) []string {
	if o.encoding != encodeProtobuf {
		return nil
	}
	return protobuf.Imports(file)
}

func readURL(ctx context.Context, u *url.URL) ([]byte, error) {
	if u.Scheme == "file" {
		return registry.ReadFile(u.Path)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := (&http.Client{Timeout: downloadPatience}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, registry.MaxSchemaBytes+1))
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", u.Redacted(), fs.ErrNotExist)
	}
	return nil, fmt.Errorf("%s: HTTP status %d", u.Redacted(), response.StatusCode)
}
