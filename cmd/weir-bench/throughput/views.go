package throughput

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
	"github.com/weirdb/weir/cmd/weir-bench/server"
	"github.com/weirdb/weir/cmd/weir-bench/topic"
)

const (
	offsetPoll   = 100 * time.Millisecond
	catchUpLimit = 10 * time.Minute
	// settleTime lets the last commit's flush and garbage collection end before the server counts as idle.
	settleTime = 2 * time.Second
)

// sharing is a run of many views over one source.
type sharing struct {
	views, events int64
	idle          time.Duration
}

func viewsCommand(weir *string) *cobra.Command {
	var sh sharing
	cmd := &cobra.Command{
		Use:   "views",
		Short: "Measure what many views over one source fetch, and what they cost when idle",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sh.views < 1 || sh.events < minEvents || sh.idle < time.Second {
				return fmt.Errorf("--views must be at least 1, --events at least %d, and --idle at least 1s", minEvents)
			}
			return sh.run(cmd.Context(), *weir, cmd.OutOrStdout())
		},
	}
	cmd.Flags().Int64Var(&sh.views, "views", 200, "the number of views")
	cmd.Flags().Int64Var(&sh.events, "events", 1_000_000, "the number of events")
	cmd.Flags().DurationVar(&sh.idle, "idle", 30*time.Second, "how long to measure the idle server")
	return cmd
}

func (sh *sharing) run(ctx context.Context, weir string, out io.Writer) (err error) {
	broker, err := server.Kafka()
	if err != nil {
		return err
	}
	events, err := topic.Open(ctx, broker, fmt.Sprint("views-", os.Getpid()), fillLinger)
	if err != nil {
		return err
	}
	defer events.Close()
	if err := events.Create(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, events.Delete(context.WithoutCancel(ctx))) }()

	return server.With(ctx, weir, func(s *server.Server) error {
		log.Printf("creating %d views (SQL on %s, HTTP on %s)", sh.views, s.Listen, s.HTTP)
		err := s.CreateSource(ctx, nexmark.Table, nexmark.Columns(nexmark.Weir), broker, events.Name)
		for i := int64(0); i < sh.views && err == nil; i++ {
			err = s.Exec(ctx, fmt.Sprintf(`CREATE MATERIALIZED VIEW share_%d AS
				SELECT auction, count(*) AS bids, max(price) AS price FROM %s WHERE auction %% %d = %[1]d GROUP BY auction`, i, nexmark.Table, sh.views))
		}
		if err != nil {
			return err
		}
		if err := sh.measureFetch(ctx, s, events, out); err != nil {
			return err
		}
		if err := sh.checkViews(ctx, s); err != nil {
			return err
		}
		return sh.measureIdle(ctx, s, out)
	})
}

func (sh *sharing) measureFetch(ctx context.Context, s *server.Server, events *topic.Topic, out io.Writer) error {
	before, err := s.Life.BytesRead()
	if err != nil {
		return err
	}
	generator, size := timedInput(sh.events, 1).generator(), 0
	err = events.Produce(ctx, 0, sh.events, func(dst []byte, n int64) []byte {
		dst = generator.Append(dst, n)
		size += len(dst)
		return dst
	})
	if err := errors.Join(err, events.Flush(ctx)); err != nil {
		return err
	}
	for deadline := time.Now().Add(catchUpLimit); ; {
		if committed, err := committedEvents(ctx, s); err != nil {
			return err
		} else if committed >= sh.events {
			break
		} else if time.Now().After(deadline) {
			return fmt.Errorf("%d of %d events were committed after %v", committed, sh.events, catchUpLimit)
		}
		if err := sleep(ctx, offsetPoll); err != nil {
			return err
		}
	}
	after, err := s.Life.BytesRead()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%d views read %d bytes, %.2f times the %d of the topic's events\n", sh.views, after-before, float64(after-before)/float64(size), size)
	return err
}

// checkViews confirms that the views, which divide the auctions among them, have every bid.
func (sh *sharing) checkViews(ctx context.Context, s *server.Server) error {
	var total int64
	for i := range sh.views {
		bids, err := s.Integers(ctx, fmt.Sprintf("SELECT coalesce(sum(bids), 0) FROM share_%d", i))
		if err != nil {
			return err
		}
		total += bids[0][0]
	}
	if want := nexmark.Bids(sh.events); total != want {
		return fmt.Errorf("wrong result: the views hold %d of %d bids", total, want)
	}
	return nil
}

func (sh *sharing) measureIdle(ctx context.Context, s *server.Server, out io.Writer) error {
	if err := sleep(ctx, settleTime); err != nil {
		return err
	}
	usage, err := s.During(func() error { return sleep(ctx, sh.idle) })
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "idle for %v: %.2f%% of a core\n", sh.idle, 100*usage.CPUSeconds/usage.Seconds)
	return err
}
