package tests

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirdb/weir/operators/kafka/devbroker"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

const counter = "CREATE TABLE t (id int) APPEND ONLY;"

func insertIDs(db *weirtest.Server, first, end int) {
	db.Exec(fmt.Sprintf("INSERT INTO t SELECT generate_series(%d, %d)", first, end-1))
}

// ownBroker is setUp with a development broker, whose requests the test can watch.
func ownBroker(t *testing.T, partitions int) (*devbroker.Broker, *kafkatest.Topic, *weirtest.Server) {
	t.Parallel()
	broker, db := kafkatest.DevBroker(t), weirtest.Start(t)
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	return broker, kafkatest.NewTopic(t, broker.Addr(), partitions), db
}

func TestKillsBetweenASourceAndASinkLoseNothingAndRepeatNothing(t *testing.T) {
	topic, db := setUp(t, 3)
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	killsBetweenASourceAndASink(t, db, topic, *sinkKills, kafkaRoute{
		newTopic: func(partitions int) *kafkatest.Topic { return newTopic(t, partitions) }, clauses: to, disturb: func(int) {},
	})
}

// kafkaRoute is how a test makes topics, how weir reaches them, and what befalls their
// brokers before each kill.
type kafkaRoute struct {
	newTopic func(partitions int) *kafkatest.Topic
	clauses  func(topic *kafkatest.Topic, format string, options ...string) string
	disturb  func(kill int)
}

func killsBetweenASourceAndASink(t *testing.T, db *weirtest.Server, topic *kafkatest.Topic, kills int, route kafkaRoute) {
	t.Helper()
	const partitions = 3
	copies, totals, balances, to := route.newTopic(partitions), route.newTopic(1), route.newTopic(partitions), route.clauses
	bank := openBank(t, topic, partitions, 20)
	db.Exec("CREATE SOURCE transfers" + transferColumns + to(topic, "PLAIN") + ";" + ledger)
	db.Await("SELECT count(*) > 10 FROM balances", "t")
	db.Exec("CREATE SINK copies FROM transfers" + to(copies, "PLAIN"))
	db.Exec("CREATE SINK books FROM balances" + to(balances, "UPSERT", "primary_key = account"))
	db.Exec(`CREATE SINK totals AS SELECT sum(amount) AS balance, sum(abs(amount)) AS turnover
		FROM (SELECT amount FROM credits UNION ALL SELECT -amount FROM debits)` + to(totals, "PLAIN", "force_append_only = true"))
	random := rand.New(rand.NewPCG(*seed, 0))
	for kill := range kills {
		route.disturb(kill)
		const sent = "SELECT sent_changes FROM weir.sinks WHERE name = 'copies'"
		db.Await(fmt.Sprintf("SELECT (%s) > %s", sent, db.Exec(sent)[0]), "t")
		time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond))))
		db.Kill()
		db.Start("--parallelism", strconv.Itoa(1+random.IntN(4)), "--spill-threshold", []string{"0", "4KiB"}[random.IntN(2)])
	}
	bank.stop()
	db.Exec("FLUSH SOURCES; FLUSH SINKS")
	expectEachOnce(t, copies.Consume().Drain(partitions), 0, bank.sent)

	var row struct{ Account, Balance, Turnover int }
	last := 0
	for _, r := range totals.Consume().Drain(1) {
		if must(t, json.Unmarshal(r.Value, &row)); row.Balance != 0 || row.Turnover <= last {
			t.Fatalf("the sink emitted %s after a turnover of %d", r.Value, last)
		}
		last = row.Turnover
	}
	books := map[int]int{}
	for _, r := range balances.Consume().Drain(partitions) {
		must(t, json.Unmarshal(r.Value, &row))
		books[row.Account] = row.Balance
	}
	if fmt.Sprint(books) != fmt.Sprint(bank.balances) || last == 0 {
		t.Errorf("the topic has the balances\n%v\nand the bank\n%v", books, bank.balances)
	}
}

// The broker carries out each request after its sender has been killed, and the next life
// of the server is killed in the same way while it recovers.
func TestACrashAtEachStepOfASinksCommitConverges(t *testing.T) {
	broker, topic, db := ownBroker(t, 2)
	db.Exec(counter + "CREATE SINK s FROM t" + to(topic, "PLAIN"))
	var fatal atomic.Int32
	reached, killed := make(chan struct{}), make(chan struct{})
	broker.Cluster().Control(func(r kmsg.Request) (kmsg.Response, error, bool) {
		if fatal.CompareAndSwap(int32(r.Key())+1, 0) {
			reached <- struct{}{}
			<-killed
		}
		return nil, nil, false
	})
	killAt := func(step kmsg.Key, provoke func()) {
		fatal.Store(int32(step) + 1)
		provoke()
		select {
		case <-reached:
		case <-time.After(time.Minute):
			t.Fatalf("no %s came", step.Name())
		}
		db.Kill()
		killed <- struct{}{}
	}
	recovery := []kmsg.Key{kmsg.OffsetFetch, kmsg.InitProducerID, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn}
	commit := []kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn}
	for i, step := range commit {
		db.Await("SELECT count(*) FROM weir.waits WHERE waiter LIKE 'sink%'", "0")
		killAt(step, func() { insertIDs(db, 100*i, 100*(i+1)) })
		killAt(recovery[i], func() { db.Launch() })
		db.Start()
		db.Exec("FLUSH SINKS")
	}
	expectEachOnce(t, topic.Consume().Drain(2), 0, 100*len(commit))
}

func TestAWriterThatIsStillAliveIsFencedAndGivesUp(t *testing.T) {
	topic, old := setUp(t, 1)
	c, fresh := topic.Consume(), weirtest.NewServer(t)
	old.Tolerated = append(old.Tolerated, cannotDeliver)
	old.Exec(counter + "CREATE SINK s FROM t" + to(topic, "PLAIN"))
	insertIDs(old, 0, 10)
	old.Stop(syscall.SIGTERM)
	must(t, os.CopyFS(fresh.Dir, os.DirFS(old.Dir)))
	old.Start()
	old.Exec("FLUSH SINKS")
	old.Await("SELECT count(*) FROM weir.waits WHERE waiter LIKE 'sink%'", "0")

	unseat(old, fresh, 10)
	expectEachOnce(t, c.Drain(1), 0, 30)

	old.Crash() // its changes are not those that the topic has
	old.Await("SELECT state, last_error LIKE '%old copy%' FROM weir.sinks", "stopped|t")
}

func TestALargeViewReachesASlowBrokerOnceAcrossARestart(t *testing.T) {
	const rows = 30_000
	broker, topic, db := ownBroker(t, 2)
	db.Exec("CREATE TABLE t (id int PRIMARY KEY, pad text); CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t")
	db.Exec(fmt.Sprintf("INSERT INTO t SELECT g, repeat('x', 400) FROM generate_series(0, %d) g", rows-1))
	broker.Cluster().ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		broker.Cluster().SleepControl(func() { time.Sleep(400 * time.Millisecond) })
		return nil, nil, false
	})
	// The snapshot is one epoch, which takes longer than a transaction may.
	db.Exec("CREATE SINK s FROM t" + to(topic, "UPSERT", "properties.transaction.timeout.ms = 2000"))
	db.Await("SELECT sent_changes > 0 FROM weir.sinks", "t")
	db.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d)", rows))
	db.Expect("SELECT count, backlog_changes > 1 FROM n, weir.sinks", fmt.Sprint(rows+1, "|t"))
	db.Crash()
	db.Exec("FLUSH SINKS")
	expectEachOnce(t, topic.Consume().Drain(2), 0, rows+1)
}

func TestARejectedRowHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	broker := kafkatest.DevBroker(t)
	input, db := kafkatest.NewTopic(t, broker.Addr(), 1), weirtest.Start(t)
	narrow := kafkatest.NewTopic(t, kafkatest.Broker(t), 1, "max.message.bytes", "2000")
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	db.Exec(follow(input) + `; CREATE TABLE t (id int, v text) APPEND ONLY; CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t;
		CREATE SINK s FROM t` + to(narrow, "PLAIN"))
	db.Exec("INSERT INTO t SELECT generate_series(0, 199), 'fits, but not all in one batch'")
	db.Exec("FLUSH SINKS; INSERT INTO t VALUES (200, repeat('x', 5000))")
	broker.Close()
	db.Crash()
	db.Await("SELECT state, last_error LIKE '%a record of 5%max.message.bytes%', backlog_changes FROM weir.sinks", "retrying|t|1")
	expectRefusal(t, db, "max.message.bytes")
	db.Await("SELECT last_error IS NOT NULL FROM weir.sources", "t")
	db.Exec("INSERT INTO t VALUES (201, '')")
	db.Expect("SELECT * FROM n", "202")
	db.Exec("DROP SINK s; DROP SOURCE events CASCADE")
	expectEachOnce(t, narrow.Consume().Drain(1), 0, 200)
}

func TestABrokersOtherRefusalsOfABatchAreUnderstood(t *testing.T) {
	const segmentBytes = 2000
	broker, topic, db := ownBroker(t, 1)
	var compacted atomic.Bool
	broker.Cluster().ControlKey(kmsg.Produce.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		broker.Cluster().KeepControl()
		var outcome kmsg.ProduceResponseTopicPartition
		if compacted.Load() {
			outcome.ErrorCode, outcome.ErrorMessage = kerr.InvalidRecord.Code, new("it has no key")
		} else if len(r.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records) > segmentBytes {
			outcome.ErrorCode = kerr.RecordListTooLarge.Code
		}
		response := r.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: topic.Name, Partitions: []kmsg.ProduceResponseTopicPartition{outcome}}}
		return response, nil, outcome.ErrorCode != 0
	})
	db.Exec(counter + "CREATE SINK s FROM t" + to(topic, "PLAIN"))
	insertIDs(db, 0, 300)
	db.Exec("FLUSH SINKS")
	compacted.Store(true)
	insertIDs(db, 300, 301)
	expectRefusal(t, db, "it has no key")
	compacted.Store(false)
	db.Await("SELECT sent_changes FROM weir.sinks", "301")
	expectEachOnce(t, topic.Consume().Drain(1), 0, 301)
}

func TestASinkThatIsTooFarBehindIsSuspendedAndCanBeResynchronised(t *testing.T) {
	broker, topic, db := ownBroker(t, 1)
	db.Tolerated = append(db.Tolerated, "too far behind")
	var refusing atomic.Bool
	refusing.Store(true)
	broker.Cluster().ControlKey(kmsg.InitProducerID.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		broker.Cluster().KeepControl()
		response := r.ResponseKind().(*kmsg.InitProducerIDResponse)
		response.ErrorCode = kerr.TransactionalIDAuthorizationFailed.Code
		return response, nil, refusing.Load()
	})
	db.Exec("CREATE TABLE t (id int PRIMARY KEY)")
	insertIDs(db, 0, 1000) // a snapshot does not count
	db.Exec("CREATE SINK s FROM t" + to(topic, "UPSERT", "max.backlog = '2KiB'"))
	db.Await("SELECT state, backlog_changes, last_error LIKE '%AUTHORIZATION%' FROM weir.sinks", "retrying|1000|t")
	insertIDs(db, 1000, 2000)
	db.Await("SELECT state, last_error LIKE '%over its max.backlog of 2KiB, and %AUTHORIZATION%' FROM weir.sinks", "suspended|t")
	insertIDs(db, 2000, 2010)
	db.Expect("SELECT backlog_changes FROM weir.sinks", "2000")
	db.Exec("ALTER SINK s RESYNC")
	refusing.Store(false)
	db.Exec("FLUSH SINKS")
	expectEachOnce(t, topic.Consume().Drain(1), 0, 2010)
}

func TestATopicThatIsMadeAgainStopsTheSink(t *testing.T) {
	topic, db := setUp(t, 1)
	db.Tolerated = append(db.Tolerated, cannotDeliver)
	db.Exec(counter + "CREATE SINK s FROM t" + to(topic, "PLAIN"))
	insertIDs(db, 0, 10)
	db.Await("SELECT sent_changes, backlog_bytes FROM weir.sinks", "10|0")
	db.Stop(syscall.SIGTERM)
	topic.Delete()
	topic.Create(1)
	db.Start()
	insertIDs(db, 10, 20)
	db.Refuse("FLUSH SINKS", "55000", "no record of the changes")
	db.Exec("ALTER SINK s TAKE OVER; FLUSH SINKS")
	expectEachOnce(t, topic.Consume().Drain(1), 10, 20)
}

// Until a commit's marker reaches the group's coordinator, that gives the offsets from before
// to whoever does not ask for stable ones.
func TestACommitThatShowsLateDoesNotStopTheSink(t *testing.T) {
	broker, topic, db := ownBroker(t, 1)
	db.Exec(counter + "CREATE SINK s FROM t" + to(topic, "PLAIN"))
	insertIDs(db, 0, 10)
	db.Await("SELECT sent_changes, backlog_bytes FROM weir.sinks", "10|0")
	db.Stop(syscall.SIGTERM)
	broker.Cluster().ControlKey(kmsg.OffsetFetch.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		broker.Cluster().KeepControl()
		response := r.ResponseKind().(*kmsg.OffsetFetchResponse)
		response.Topics = []kmsg.OffsetFetchResponseTopic{{Topic: topic.Name, Partitions: []kmsg.OffsetFetchResponseTopicPartition{{Offset: -1}}}}
		return response, nil, !r.(*kmsg.OffsetFetchRequest).RequireStable
	})
	db.Start()
	insertIDs(db, 10, 20)
	db.Exec("FLUSH SINKS")
	expectEachOnce(t, topic.Consume().Drain(1), 0, 20)
}

func TestADrillLeavesTheOriginalsTopicAloneUntilItTakesOver(t *testing.T) {
	input, original := setUp(t, 1)
	output, location, drill := newTopic(t, 1), t.TempDir(), weirtest.NewServer(t)
	original.Tolerated = append(original.Tolerated, cannotDeliver)
	c := output.Consume()
	pass := func(db *weirtest.Server, first, end int) {
		input.Produce(0, events(first, end)...)
		db.Exec("FLUSH SOURCES; FLUSH SINKS")
	}
	original.Exec(follow(input) + "; CREATE SINK s FROM seen" + to(output, "PLAIN"))
	pass(original, 0, 10)
	weir(t, 0, "backup", "--addr", original.Addr, "--to", location)
	pass(original, 10, 17)
	expectParts(t, weir(t, 0, "restore", "--from", location, "--dry-run"), "send 0 changes that wait in the backup, and about 7 again")

	weir(t, 0, "restore", "--from", location, "--data", drill.Dir)
	drill.Start()
	drill.Exec("RESUME")
	pass(original, 17, 20)
	drill.Exec("FLUSH SOURCES")
	drill.Refuse("FLUSH SINKS", "55000", "held")
	drill.Expect("SELECT state FROM weir.sinks", "held")
	expectEachOnce(t, c.Drain(1), 0, 20)

	drill.Exec("ALTER SINK s TAKE OVER; FLUSH SINKS")
	pass(drill, 20, 25)
	original.Exec("FLUSH SOURCES")
	original.Refuse("FLUSH SINKS", "55000", "taken the destination over")
	expectEachOnce(t, c.Drain(1), 0, 25, 10, 20)
}

// unseat starts a server on a copy of a running one's directory. It delivers 20 ids from
// first on, and in the midst of them the old server must find that it has lost its place.
func unseat(old, fresh *weirtest.Server, first int) {
	fresh.Start()
	insertIDs(fresh, first, first+10)
	fresh.Exec("FLUSH SINKS")
	insertIDs(old, 1000, 1010)
	old.Refuse("FLUSH SINKS", "55000", "another server")
	insertIDs(fresh, first+10, first+20)
	fresh.Exec("FLUSH SINKS")
}
