package weirtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
)

// Brokers is how many a Cluster has. They are numbered from 1, and the first is the controller too.
const Brokers = 3

// Cluster is Apache Kafka, run from the jars that scripts/servers has fetched. Each broker
// has a plain listener for the test, one with SCRAM over TLS, and one with mutual TLS.
type Cluster struct {
	// Plain, SCRAM and Mutual are the addresses of the first broker's listeners.
	Plain, SCRAM, Mutual string
	// Authority has signed the brokers' certificate, and they trust it.
	Authority *kafkatest.Identity

	t         testing.TB
	dir, jars string
	processes map[int]*exec.Cmd
}

// clusterSettings makes every broker of a cluster quick to start, to fail over and to take
// its partitions back.
const clusterSettings = `
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAIN
listener.security.protocol.map=PLAIN:PLAINTEXT,SCRAM:SASL_SSL,MUTUAL:SSL,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.scram.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.mutual.ssl.client.auth=required
ssl.keystore.type=PEM
ssl.truststore.type=PEM
auto.create.topics.enable=false
default.replication.factor=3
min.insync.replicas=2
offsets.topic.num.partitions=3
transaction.state.log.num.partitions=3
transaction.abort.timed.out.transaction.cleanup.interval.ms=500
leader.imbalance.check.interval.seconds=1
unclean.leader.election.interval.ms=1000
broker.heartbeat.interval.ms=500
replica.fetch.backoff.ms=100
log.cleaner.dedupe.buffer.size=4194304
num.network.threads=1
num.io.threads=2
background.threads=2
`

// StartCluster returns a cluster that lives as long as the test, with one SCRAM-SHA-512 user.
func StartCluster(t testing.TB, user, password string) *Cluster {
	t.Helper()
	servers := os.Getenv("WEIR_SERVERS")
	if servers == "" {
		t.Fatal("WEIR_SERVERS is not set: run the tests through scripts/servers")
	}
	c := &Cluster{t: t, dir: t.TempDir(), jars: filepath.Join(servers, "jars", "*"), Authority: kafkatest.NewAuthority(t), processes: map[int]*exec.Cmd{}}
	t.Cleanup(c.close)
	identity, addresses := c.Authority.Issue("127.0.0.1"), c.freeAddresses(1+3*Brokers)
	keys := c.write("keys.pem", identity.Key("")+identity.Certificate)
	trusted := c.write("trusted.pem", c.Authority.Certificate)
	c.Plain, c.SCRAM, c.Mutual = addresses[1], addresses[2], addresses[3]
	var formatting []*exec.Cmd
	for id := 1; id <= Brokers; id++ {
		own := addresses[3*id-2:]
		roles, listeners := "broker", fmt.Sprintf("PLAIN://%s,SCRAM://%s,MUTUAL://%s", own[0], own[1], own[2])
		if id == 1 {
			roles, listeners = "broker,controller", listeners+",CONTROLLER://"+addresses[0]
		}
		config := c.write(fmt.Sprint(id, ".properties"), clusterSettings+strings.Join([]string{
			fmt.Sprint("node.id=", id), "process.roles=" + roles, "listeners=" + listeners, "controller.quorum.voters=1@" + addresses[0],
			"log.dirs=" + c.path(fmt.Sprint(id)), "ssl.keystore.location=" + keys, "ssl.truststore.location=" + trusted,
		}, "\n"))
		formatting = append(formatting, c.java(id, "kafka.tools.StorageTool", "format", "--config", config, "--cluster-id", "d2Vpci10ZXN0LWJyb2tlcg",
			"--add-scram", fmt.Sprintf("SCRAM-SHA-512=[name=%s,password=%s]", user, password)))
	}
	for _, format := range formatting {
		c.must(format.Wait())
	}
	c.Start(1, 2, 3)
	return c
}

// freeAddresses returns ports below the ephemeral range, which no outgoing connection
// takes while a broker is down.
func (c *Cluster) freeAddresses(n int) (addresses []string) {
	for port := 12000 + os.Getpid()%400*20; len(addresses) < n; port++ {
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			addresses = append(addresses, l.Addr().String())
			c.must(l.Close())
		}
	}
	return addresses
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) write(name, text string) (path string) {
	c.must(os.WriteFile(c.path(name), []byte(text), 0o600))
	return c.path(name)
}

func (c *Cluster) java(id int, args ...string) *exec.Cmd {
	log, err := os.OpenFile(c.path(fmt.Sprint(id, ".log")), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	c.must(err)
	defer log.Close()
	process := exec.Command("java", append([]string{
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xmx512m", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir=" + c.dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", c.jars,
	}, args...)...)
	process.Stdout, process.Stderr, process.SysProcAttr = log, log, dieWithParent()
	c.must(process.Start())
	return process
}

// Start starts brokers, and returns once the cluster counts on all that run.
func (c *Cluster) Start(ids ...int) {
	c.t.Helper()
	for _, id := range ids {
		c.processes[id] = c.java(id, "kafka.Kafka", c.path(fmt.Sprint(id, ".properties")))
	}
	kafkatest.AwaitBrokers(c.t, c.Plain, len(c.processes))
}

// Stop returns once a broker has handed its partitions over and ended.
func (c *Cluster) Stop(id int) {
	c.t.Helper()
	c.must(c.processes[id].Process.Signal(syscall.SIGTERM))
	_ = c.processes[id].Wait() // its status is that of the signal
	delete(c.processes, id)
}

func (c *Cluster) close() {
	for _, process := range c.processes {
		_, _ = process.Process.Kill(), process.Wait()
	}
	for id := 1; id <= Brokers && c.t.Failed(); id++ {
		log, _ := os.ReadFile(c.path(fmt.Sprint(id, ".log")))
		c.t.Logf("the end of broker %d's log:\n%s", id, log[max(len(log)-2000, 0):])
	}
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
