package throughput

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const (
	minEvents  = 10_000                // enough for every query to return rows
	minSpan    = 20                    // seconds of event time, in which every query closes a window
	fillLinger = 50 * time.Millisecond // long enough to fill every batch
)

// An input is a topic that holds the first events of a Nexmark stream.
type input struct {
	topic        string
	events, rate int64
	seed         uint64
}

// timedInput has the usual rate, unless it would then span less than minSpan.
func timedInput(events int64, seed uint64) input {
	return input{events: events, rate: min(nexmark.Rate, events/minSpan), seed: seed}
}

func (in input) generator() *nexmark.Generator { return nexmark.NewGenerator(in.seed, in.rate) }

// fill returns the input with its topic. That is named after a sample of its events, so that the topic
// of another seed or rate, or of an older generator, is never taken for it.
func (in input) fill(ctx context.Context, broker string) (input, error) {
	generator := in.generator()
	var sample []byte
	for n := range int64(minEvents) {
		sample = generator.Append(sample, n)
	}
	in.topic = fmt.Sprintf("nexmark-%d-%.4x", in.events, sha256.Sum256(sample))
	log.Printf("preparing topic %s, with %d events in a second of event time", in.topic, in.rate)
	producer, err := topic.Open(ctx, broker, in.topic, fillLinger)
	if err != nil {
		return input{}, err
	}
	defer producer.Close()
	return in, producer.Fill(ctx, in.events, generator.Append)
}
