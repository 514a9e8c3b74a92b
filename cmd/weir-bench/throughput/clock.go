package throughput

import (
	"context"
	"fmt"
	"time"

	"github.com/weirdb/weir/cmd/weir-bench/report"
	"github.com/weirdb/weir/cmd/weir-bench/server"
)

// The checks of a query that counts each bidder's bids in windows of processing time, which no two runs divide alike.
const (
	clockWindow = 10 * time.Second
	// bidderTotals is what does not depend on the clock, in the view of that query.
	bidderTotals = "SELECT bidder, sum(bids) AS bids FROM answer GROUP BY bidder"
)

// awaitLastWindow returns once the window that is open now has closed, and its rows have committed.
func awaitLastWindow(ctx context.Context, s *server.Server) error {
	if err := sleep(ctx, time.Until(time.Now().Truncate(clockWindow).Add(clockWindow))); err != nil {
		return err
	}
	return s.Exec(ctx, "FLUSH")
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// checkWindows confirms that the view has every bid, in windows that lie between began and now.
func checkWindows(ctx context.Context, s *server.Server, began time.Time, bids int64) error {
	total, err := s.Integers(ctx, fmt.Sprintf(
		"SELECT coalesce(sum(bids), 0) FROM answer WHERE window_end = window_start + INTERVAL '%v' AND window_end BETWEEN '%s' AND now()",
		clockWindow, began.Format(time.RFC3339)))
	if err == nil && total[0][0] != bids {
		return fmt.Errorf("wrong result: the run's windows hold %d of %d bids", total[0][0], bids)
	}
	return err
}

// checkRowBounds confirms that each bidder can have at least one row, and at most one for each window that the run touched.
func checkRowBounds(sink report.Run, bidders int64) error {
	if windows := int64(sink.Seconds/clockWindow.Seconds()) + 2; sink.Rows < bidders || sink.Rows > bidders*windows {
		return fmt.Errorf("wrong result: the sink got %d rows, for %d bidders in at most %d windows", sink.Rows, bidders, windows)
	}
	return nil
}
