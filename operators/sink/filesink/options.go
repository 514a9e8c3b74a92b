package filesink

import (
	"math"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/weirdb/weir/operators/format/parquet"
	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
	"github.com/weirdb/weir/storage/s3client"
)

const (
	defaultRollover = 10 // seconds
	defaultFileSize = 128 << 20
	// largestFile stays under the 5 GB that S3 takes or copies in one request.
	largestFile = 4 << 30
	optionSize  = "max_file_size"
)

// unbuilt lists how the options begin that other systems have and weir lacks.
var unbuilt = []string{"path_partition_prefix", "s3.assume_role", "enable_config_load"}

// awkward matches what a sink's name may have and a file's had better not. Readers pass over
// a file whose name begins with a dot or an underscore.
var awkward = regexp.MustCompile(`^[_-]|[^a-zA-Z0-9_-]`)

// OpenDirectory checks the declaration of a sink whose connector is fs. It does no I/O.
func OpenDirectory(r *catalog.Relation, account *budget.Account) (sink.Destination, error) {
	with := sink.Options(r.Delivery)
	path := with.Required("/var/lib/exports/orders", "fs.path")
	if !filepath.IsAbs(path) {
		with.Refuse("fs.path", path, "Give an absolute path on the server's machine.")
	}
	return open(r, account, with, &directory{root: filepath.Clean(path)})
}

// OpenBucket is OpenDirectory for the connector s3.
func OpenBucket(r *catalog.Relation, account *budget.Account) (sink.Destination, error) {
	with := sink.Options(r.Delivery)
	b := &bucket{name: with.Required("exports", "s3.bucket_name"), keyID: with.Credential("s3.credentials.access"), secret: with.Credential("s3.credentials.secret")}
	if !s3client.IsBucket(b.name) {
		with.Refuse("s3.bucket_name", b.name, "Give the bucket's name alone. A prefix goes in s3.path.")
	}
	if b.prefix = strings.Trim(with.Text("s3.path"), "/"); strings.Contains(b.prefix, "://") {
		with.Fail(option.Invalid(`option "s3.path" is a prefix within the bucket, not a URL`))
	} else if b.prefix != "" {
		b.prefix += "/"
	}
	b.region, b.endpoint = with.Required("us-east-1", "s3.region_name", "s3.region"), with.Credential("s3.endpoint_url", "s3.endpoint")
	for _, key := range []option.Credential{b.keyID, b.secret} {
		if !key.Given() {
			with.Fail(option.Invalid("option %q is required", key.Name()).WithHint("A sink takes no keys from the environment or the machine."))
		}
	}
	return open(r, account, with, b)
}

func open(r *catalog.Relation, account *budget.Account, with *option.List, to place) (_ sink.Destination, err error) {
	delivery := r.Delivery
	if delivery.Format != catalog.FormatPlain {
		return nil, sqlerr.Unsupported("FORMAT %s for a sink to files", delivery.Format).WithHint("Use FORMAT PLAIN, with force_append_only or a changelog.")
	} else if delivery.Encoding != "" && delivery.Encoding != "PARQUET" {
		return nil, sqlerr.Unsupported("ENCODE %s for a sink to files", delivery.Encoding).WithHint("Use ENCODE PARQUET.")
	} else if delivery.KeyEncoding != "" {
		return nil, option.Invalid("a sink to files takes no KEY ENCODE")
	}
	d := &Destination{
		ledger: ledger{place: to, sink: awkward.ReplaceAllString(delivery.Identity, "x")}, account: account,
		rollover: time.Duration(with.Count(0, defaultRollover, "rollover_seconds")) * time.Second,
		maxRows:  int64(with.Count(1, math.MaxInt, "max_row_count")), maxBytes: with.Size(defaultFileSize, optionSize),
	}
	if d.maxBytes > largestFile {
		with.Refuse(optionSize, with.Text(optionSize), "Give at most %s.", option.FormatSize(largestFile))
	}
	encoding := option.Read("ENCODE PARQUET", delivery.FormatOptions)
	encoding.Text(catalog.OptionForceAppend)
	with.Fail(encoding.Err())
	if err = with.Err(unbuilt...); err == nil {
		d.writer, err = parquet.NewWriter(r.Visible())
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}
