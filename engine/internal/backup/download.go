package backup

import (
	"context"

	"gocloud.dev/blob"
)

// maxBreaks is how often a body may break off at the same offset.
const maxBreaks = 3

// download reads one object. S3's client repeats a request only until its answer begins, so a
// body that breaks off is asked for again here, from where it broke. One lost connection would
// otherwise end a restore of any size. A name is written once, so the pieces fit together.
type download struct {
	size int64

	from   func(offset int64) (*blob.Reader, error)
	body   *blob.Reader
	offset int64
	breaks int
}

// download returns the location's own errors. The caller closes the result.
func (r *Repository) download(ctx context.Context, key string) (_ *download, err error) {
	d := &download{from: func(offset int64) (*blob.Reader, error) { return r.bucket.NewRangeReader(ctx, key, offset, -1, nil) }}
	if d.body, err = d.from(0); err != nil {
		return nil, err
	}
	d.size = d.body.Size()
	return d, nil
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if d.offset += int64(n); n > 0 {
		d.breaks = 0
	}
	if err == nil || d.offset >= d.size {
		return n, err
	}
	if d.breaks++; d.breaks >= maxBreaks {
		return n, err
	}
	rest, err := d.from(d.offset)
	if err == nil {
		d.Close()
		d.body = rest
	}
	return n, err
}

func (d *download) Close() { _ = d.body.Close() } // nothing was written, so its error says nothing
