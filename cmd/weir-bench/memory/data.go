package memory

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const linger = 10 * time.Millisecond

// key returns the n-th of a series of distinct keys in no order. Each step of it can
// be undone, so no two are equal.
func key(n int64) int64 {
	x := uint64(n+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	return int64(x ^ x>>27)
}

// sumOfKeys is a checksum of a column id, and addend is one key's part in it.
const sumOfKeys = "coalesce(sum(id % 1000003), 0)"

func addend(n int64) int64 { return key(n) % 1_000_003 }

// keySum is what sumOfKeys gives for the first count keys.
func keySum(count int64) (sum int64) {
	for n := range count {
		sum += addend(n)
	}
	return sum
}

// appendNoise adds size characters that the store cannot compress.
func appendNoise(dst []byte, n int64, size int) []byte {
	var random rand.PCG
	random.Seed(uint64(n), 0)
	end := len(dst) + size
	for len(dst) < end {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], random.Uint64())
		dst = base64.RawURLEncoding.AppendEncode(dst, word[:6])
	}
	return dst[:end]
}

// documents is a source of records with the columns of documentColumns.
func documents(size int) topic.Source {
	return func(dst []byte, n int64) []byte {
		return append(appendNoise(fmt.Appendf(dst, `{"id":%d,"body":"`, key(n)), n, size), `"}`...)
	}
}

const documentColumns = "(id bigint, body text)"

// feed is a topic that lasts as long as its case.
type feed struct {
	*topic.Topic
	// clauses make a table or a source read it.
	clauses string
}

func (r *run) fill(ctx context.Context, partitions int32, count int64, source topic.Source) (feed, error) {
	t, err := topic.Open(ctx, r.Broker, fmt.Sprintf("memory-%s-%d", r.name, time.Now().UnixNano()), linger)
	if err != nil {
		return feed{}, err
	}
	r.cleanups = append(r.cleanups, func() error {
		defer t.Close()
		return t.Delete(context.WithoutCancel(ctx))
	})
	t.Partitions = partitions
	return feed{t, fmt.Sprintf(` WITH (connector = 'kafka', properties.bootstrap.server = '%s', topic = '%s', scan.startup.mode = 'earliest')
		FORMAT PLAIN ENCODE JSON;`, r.Broker, t.Name)}, t.Fill(ctx, count, source)
}
