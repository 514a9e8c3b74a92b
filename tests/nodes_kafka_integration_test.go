//go:build integration

package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirdb/weir/tests/weirtest"
)

// What the actors of a source share on one server, they have to tell each other in a cluster.

func TestASourceIsOneAcrossNodes(t *testing.T) {
	const partitions = 6
	site, topic := weirtest.NewSite(t), newTopic(t, partitions)
	site.Grow(3)
	a, b, c := site.Nodes[0], site.Nodes[1], site.Nodes[2]
	for p := range int32(partitions) {
		topic.Produce(p, append(events(10*int(p), 10*int(p)+10), fmt.Sprintf(`{"id": 1%d.5}`, p))...)
	}
	a.Exec(strings.Replace(follow(topic), "CREATE SOURCE", "CREATE TABLE", 1))
	b.Expect("SELECT id FROM seen", ids(0, 60)...)
	c.Await("SELECT state, lag, dead_letters FROM weir.sources", "running|0|6")
	b.Expect("SELECT count(DISTINCT node) FROM weir.operators WHERE relation = 'events' AND actor LIKE '%source%'", "3")

	c.Exec("ALTER TABLE events REPLAY DEAD LETTERS")
	expectParts(t, strings.Join(c.Notices, "\n"), "0 replayed", "6 left")

	// A stop in one partition holds the others, on whatever node they are.
	b.Exec("ALTER TABLE events PAUSE")
	topic.Produce(4, events(60, 70)...)
	topic.Trim(4, 15)
	a.Exec("ALTER TABLE events RESUME")
	c.Await("SELECT state FROM weir.sources", "stopped")
	c.Exec("FLUSH; FLUSH")
	for p := range int32(4) {
		topic.Produce(p, events(70+int(p), 71+int(p))...)
	}
	a.Refuse("FLUSH SOURCES", "55000", "no longer has offsets")
	a.Exec("FLUSH; FLUSH")
	b.Expect("SELECT id FROM seen", ids(0, 60)...)
	b.Exec("ALTER TABLE events RESUME SKIP MISSING; FLUSH SOURCES")
	c.Expect("SELECT id FROM seen", ids(0, 60, 64, 74)...)
}

func TestAnIdlePartitionFollowsThoseOfOtherNodes(t *testing.T) {
	site, topic := weirtest.NewSite(t), newTopic(t, 3)
	site.Grow(3)
	n := site.Nodes[0]
	n.Exec("CREATE SOURCE ticks (at timestamp, WATERMARK FOR at AS at)" + from(topic, "watermark.idle.timeout = '300ms'") + `;
		CREATE MATERIALIZED VIEW closed AS SELECT window_start, count(*) FROM TUMBLE(ticks, at, INTERVAL '1 minute') GROUP BY 1 EMIT ON WINDOW CLOSE`)
	at := func(clock string) string { return `{"at": "2020-01-01 00:` + clock + `"}` }
	topic.Produce(1, at("00:10"), at("00:20"), at("01:10"))
	n.Await("SELECT * FROM closed", "2020-01-01 00:00:00|2")

	// A partition that is added takes over the promise of the others.
	topic.Grow(5)
	topic.Produce(4, at("00:30"), at("01:20"), at("02:10"))
	n.Await("SELECT * FROM closed", "2020-01-01 00:00:00|2", "2020-01-01 00:01:00|2")
	n.Expect("SELECT late_records FROM weir.sources", "1")
}

func TestABackupMovesBetweenClustersOfAnySize(t *testing.T) {
	topic, location := loseADay(t)
	grow := func(nodes int, from string) *weirtest.Site {
		site := weirtest.NewSite(t)
		restore := append([]string{"restore", "--from", from}, site.Flags()...)
		expectParts(t, weir(t, 0, restore...), "into a new cluster")
		expectParts(t, weir(t, 1, restore...), "etcd has one of that name")
		site.Grow(nodes, "--clock-offset", "25h", "--spill-threshold", "256KiB")
		for _, n := range site.Nodes {
			n.Tolerated = append(n.Tolerated, "the clock is put forward")
		}
		return site
	}

	// A day expires in one epoch, across the nodes, and only at RESUME.
	three := grow(3, location)
	n := three.Followers()[0]
	n.Exec("FLUSH")
	n.Expect("SELECT count FROM totals", fmt.Sprint(expiring+staying))
	before := s3Location(t).String()
	n.Exec("BACKUP TO '" + before + "'")
	resumed := make(chan struct{})
	go func() {
		defer close(resumed)
		_, _ = n.Connect().Try("RESUME") // the kill may come before or after its commit
	}()
	victim := three.Followers()[1]
	victim.Kill()
	<-resumed
	victim.Restart()
	three.AwaitBalance()
	n.Expect(fmt.Sprintf("SELECT count = (SELECT count(*) FROM today), count IN (%d, %d) FROM totals", staying, expiring+staying), "t|t")
	n.Exec("RESUME")
	expectToday(n.Server, expiring+staying, 0)
	after := t.TempDir()
	n.Exec("BACKUP TO '" + after + "'")
	weir(t, 0, "backup", "verify", "--from", after)
	three.Stop()

	const next = expiring + staying
	topic.Produce(0, clicks(next, next+50, 20*time.Hour)...)
	two := grow(2, before)
	two.Nodes[1].Exec("RESUME; FLUSH SOURCES")
	expectToday(two.Nodes[0].Server, next+50, 50)
	two.Stop()

	one := weirtest.NewServer(t)
	weir(t, 0, "restore", "--from", after, "--data", one.Dir)
	one.Start()
	one.Exec("RESUME; FLUSH SOURCES")
	expectToday(one, next+50, 50)
	one.Stop(syscall.SIGTERM)
}
