package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirdb/weir/operators/kafka/client"
	"github.com/weirdb/weir/operators/kafka/internal/intake"
)

const (
	// longPoll is how long a broker holds a fetch that finds nothing. A record
	// ends the wait at once, so this sets only what an idle source costs.
	longPoll = 3 * time.Second
	// shortPoll is for lagging cursors, whose records should be there already.
	shortPoll = 100 * time.Millisecond

	// laneDepth is how many answers a lane may have in memory: one being
	// decoded, and one on its way.
	laneDepth = 2
	// A fetch is as large as memory allows between these sizes. Beyond the
	// larger, the cost of the request itself no longer shows.
	smallestFetch = 64 << 10
	largestFetch  = 4 << 20
	// framingBytes is what an answer may have around the largest record batch.
	framingBytes = 64 << 10
)

// fetchSize returns the size of a lane's next fetch, or 0 if it must wait for
// its queue to drain. It is planned as if the connector had the intake to itself.
func (s *Source) fetchSize(l *lane) int {
	in := s.shared.intake
	if contended, _ := in.Answers.Pressure(); l.queued >= laneDepth || l.queued > 0 && contended {
		return 0
	}
	var actors int
	s.shared.locked(func() { actors = len(s.shared.sources) })
	share := in.Answers.Size() / actors / len(s.lanes) / laneDepth
	return max(min(share*3/4, in.BatchBytes/2, largestFetch), smallestFetch) // a buffer is rounded up
}

func (s *Source) fetch(l *lane) {
	size := s.fetchSize(l)
	if size == 0 {
		return
	}
	feeds := l.takeTurn()
	request := client.Fetch{Topic: s.watch.topic, MaxBytes: size, PartitionBytes: size, Wait: longPoll}
	if s.shared.options.idleTimeout > 0 {
		request.Wait = idlePoll
	}
	// After a failure, a prompt answer is what shows that all is well again.
	if l.job == catchingUp || slices.ContainsFunc(feeds, func(f *feed) bool { return f.partition.retry.failing() }) {
		request.Wait = shortPoll
	}
	if i := slices.IndexFunc(feeds, func(f *feed) bool { return f.oversized }); i >= 0 {
		feeds, request.Wait = feeds[i:i+1], 0
	}
	for _, f := range feeds {
		request.From = append(request.From, client.Position{Partition: f.partition.id, Offset: f.next})
	}
	a := &answer{lane: l, asked: time.Now()}
	request.Buffer = func(ctx context.Context, size int) ([]byte, error) { return s.allocate(ctx, a, size) }
	var parts []client.Fetched
	var throttle time.Duration
	var err error
	s.send(l, feeds, func(ctx context.Context) {
		parts, throttle, err = s.shared.client.Fetch(ctx, request)
	}, func() {
		switch {
		case errors.Is(err, client.ErrTooLarge):
			s.isolate(feeds)
		case err != nil && !errors.Is(err, context.Canceled) && !a.starved:
			s.failedAll(feeds, err)
		}
		l.throttled = time.Now().Add(throttle)
		for i := range parts {
			if feeds[i].oversized = false; feeds[i].live() {
				s.receive(feeds[i], &parts[i], a)
			}
		}
		if a.chunks > 0 {
			l.queued++
		} else {
			s.free(a)
		}
	})
}

// allocate gives an answer its buffer. It runs on the request's goroutine.
func (s *Source) allocate(ctx context.Context, a *answer, size int) (_ []byte, err error) {
	s.free(a)
	a.came = time.Now()
	if size > s.shared.intake.BatchBytes+framingBytes {
		return nil, client.ErrTooLarge
	}
	a.buffer, a.claim, err = s.shared.intake.Buffer(ctx, size)
	a.starved = err != nil
	s.memory.Add(int64(len(a.buffer)))
	return a.buffer, err
}

func (s *Source) free(a *answer) {
	if a.claim != nil {
		s.memory.Add(-int64(len(a.buffer)))
		s.shared.intake.Recycle(a.buffer, a.claim)
		a.buffer, a.claim = nil, nil
	}
}

// isolate follows an answer that was too large to be read, and so does not say
// whose batch it had. Each feed is fetched alone until the one at fault is found.
func (s *Source) isolate(feeds []*feed) {
	if f := feeds[0]; f.oversized && f.live() {
		s.blocked = f
	}
	for _, f := range feeds {
		f.oversized = true
	}
}

func (s *Source) tooLarge(from, to int64) stop {
	return stop{Cause: oversized, From: from, To: to, Detail: fmt.Sprintf("%d bytes", s.shared.intake.BatchBytes)}
}

// receive takes in one partition's part of an answer.
func (s *Source) receive(f *feed, part *client.Fetched, a *answer) {
	p := f.partition
	if errors.Is(part.Err, kerr.OffsetOutOfRange) {
		f.checked, f.outOfRange = client.Partition{}, true
		return
	}
	if part.Err != nil {
		s.failed(&p.retry, part.Err)
		return
	}
	p.retry = backoff{}
	if part.End < 0 {
		return // the broker throttles, which is no sign that the partition is idle
	}
	s.sawEnd(p, part.End, a.came)
	p.silence.heard(part.End, a.asked)
	next, epoch, filled := part.Span()
	if !filled {
		return
	}
	if part.Compacted() {
		f.cursor.Whole = part.End
	}
	s.served++
	f.next, f.epoch, f.served = next, epoch, s.served
	f.queued++
	a.chunks++
	s.queue.chunks = append(s.queue.chunks, chunk{feed: f, part: part, answer: a})
}

func (s *Source) sawEnd(p *partition, end int64, at time.Time) {
	if end >= p.end {
		p.end = end
		s.shared.sawEnd(p.id, end, at)
	}
}

// answer is the buffer of a fetch, and the number of chunks that point into it.
type answer struct {
	lane    *lane
	asked   time.Time
	came    time.Time
	buffer  []byte
	claim   *intake.Claim
	starved bool // the request ended while it waited for the buffer, through no fault of the broker
	chunks  int
}

// chunk is the records of one partition in one answer.
type chunk struct {
	feed   *feed
	part   *client.Fetched
	answer *answer
}

// queue holds the chunks in the order of their arrival.
type queue struct {
	chunks []chunk
	// records is within the first chunk if opened is set.
	records client.Records
	opened  bool
}

// dequeue is done with the first chunk.
func (s *Source) dequeue() {
	q := &s.queue
	first := q.chunks[0]
	q.chunks[0] = chunk{}
	q.chunks, q.opened = q.chunks[1:], false
	q.records.Reset(&client.Fetched{}, 0)
	first.feed.queued--
	a := first.answer
	if a.chunks--; a.chunks > 0 {
		return
	}
	a.lane.queued--
	s.free(a)
}
