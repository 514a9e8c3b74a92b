package memory

import (
	"context"
	"errors"
	"fmt"

	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const (
	upsertKeys     = 50_000_000
	keysPerRewrite = 10
	// From levelFrom keys on, the live heap may rise by heapSlack. It swings by more
	// than that within an epoch, so means are compared.
	levelFrom = 5_000_000
	heapSlack = 24 << 20
)

// upserts writes distinct keys in no order to a table, and then a tenth of them again.
func upserts(ctx context.Context, r *run) error {
	const stride = keysPerRewrite * topic.Partitions
	keys := (r.scaled(upsertKeys)/stride + 1) * stride
	end := keys + keys/keysPerRewrite
	// subject says whose key record n has. A key's records share a partition, and so have an order.
	subject := func(n int64) int64 {
		if n < keys {
			return n
		}
		return (n-keys)/topic.Partitions*stride + n%topic.Partitions
	}
	records, err := r.fill(ctx, topic.Partitions, end, func(dst []byte, n int64) []byte {
		return fmt.Appendf(dst, `{"id":%d,"n":%d}`, key(subject(n)), n)
	})
	if err != nil {
		return err
	}
	sum := keys * (keys - 1) / 2
	for n := keys; n < end; n++ {
		sum += n - subject(n)
	}
	return r.serve(ctx, "load", func(s *server.Server) error {
		var heap []int64
		err := during(ctx, s, "CREATE TABLE latest (id bigint PRIMARY KEY, n bigint)"+records.clauses, func() (bool, error) {
			read, err := integer(ctx, s, "SELECT coalesce(sum(next_offset), 0) FROM weir.source_partitions")
			if err != nil || read < levelFrom {
				return false, err
			}
			live, err := s.Metric(ctx, "weir_heap_live_bytes")
			heap = append(heap, live)
			return false, err
		})
		if err != nil {
			return err
		}
		if keys >= 2*levelFrom {
			err = r.checkLevel(heap)
		}
		return errors.Join(err, expect(ctx, s, "SELECT count(*), "+sumOfKeys+", sum(n) FROM latest", keys, keySum(keys), sum))
	})
}

// checkLevel compares the first quarter of some samples of the heap with the others.
func (r *run) checkLevel(heap []int64) error {
	var means [4]int64
	size := len(heap) / len(means)
	if size == 0 {
		return fmt.Errorf("%d samples of the heap are too few", len(heap))
	}
	for i, live := range heap[:size*len(means)] {
		means[i/size] += live / int64(size)
	}
	r.report("mean live heap from %d keys on, by quarter: %d, %d, %d, %d MiB", levelFrom, means[0]>>20, means[1]>>20, means[2]>>20, means[3]>>20)
	if max(means[1], means[2], means[3]) > means[0]+heapSlack {
		return errors.New("the live heap grows with the keys")
	}
	return nil
}
