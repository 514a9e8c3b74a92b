package tests

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weirdb/weir/operators/format/registry/registrytest"
	"github.com/weirdb/weir/operators/kafka/devbroker"
	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

// standIns are the servers and files that one page of the docs gets for those that it names.
type standIns struct {
	t *testing.T
	// places maps a literal of the docs to the SQL that takes its place. Each is made when it is first named.
	places  map[string]func() string
	brokers []*devbroker.Broker
	topics  []string
	// hangUps counts the connections to the stand-in for PostgreSQL.
	hangUps atomic.Int64
}

func newStandIns(t *testing.T) *standIns {
	s := &standIns{t: t}
	authority := sync.OnceValue(func() *kafkatest.Identity { return kafkatest.NewAuthority(t) })
	kafka := sync.OnceValue(func() string { return s.broker() })
	s.places = map[string]func() string{
		"'localhost:9092'": kafka,
		"'kafka-2:9092'":   kafka, // another address of the same cluster
		"'mirror:9092'":    sync.OnceValue(func() string { return s.broker() }),
		"'kafka-1:9093'": sync.OnceValue(func() string {
			return s.broker(serverTLS(t, authority(), "127.0.0.1", tls.NoClientCert), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "weir", "s3cret"))
		}),
		"'/etc/weir/ca.pem'":        sync.OnceValue(func() string { return literal(tempFile(t, authority().Certificate)) }),
		"'http://localhost:8081'":   sync.OnceValue(func() string { return literal(registrytest.Start(t).URL) }),
		"'/var/lib/exports/orders'": sync.OnceValue(func() string { return literal(t.TempDir()) }),
		"'localhost'":               sync.OnceValue(s.postgres),
	}
	return s
}

// broker starts one. Every broker has every topic that the page has named.
func (s *standIns) broker(options ...kfake.Opt) string {
	b := kafkatest.DevBroker(s.t, options...)
	for _, topic := range s.topics {
		must(s.t, b.CreateTopic(topic, 2))
	}
	s.brokers = append(s.brokers, b)
	return literal(b.Addr())
}

func (s *standIns) addTopic(topic string) {
	if slices.Contains(s.topics, topic) {
		return
	}
	for _, b := range s.brokers {
		must(s.t, b.CreateTopic(topic, 2))
	}
	s.topics = append(s.topics, topic)
}

// postgres listens and hangs up, since make test has no PostgreSQL. A sink dials only
// once it is bound and its options are checked, so that much of its example is tested.
func (s *standIns) postgres() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.hangUps.Add(1)
			conn.Close()
		}
	})
	s.t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
	})
	return fmt.Sprint("'127.0.0.1', port = ", listener.Addr().(*net.TCPAddr).Port)
}

var (
	// namedPlace matches, in its second group, the value of an option that names a server or
	// a file however that is written, and in its third any other URL or absolute path.
	namedPlace = regexp.MustCompile(`(?i)((?:\.servers?|\.brokers|\.registry|\.location|\.cert|[._]path|jdbc\.url|_url|\bhost|\bport)"?\s*=\s*|\bBACKUP\s+TO\s*)` +
		`('[^']*'|[^,)]+)|('(?:[a-z0-9:]+://|/)[^']*')`)
	namedConnector = regexp.MustCompile(`(?i)\bconnector"?\s*=\s*'?([\w-]*)`)
	namedTopic     = regexp.MustCompile(`\btopic = '([^']*)'`)
	// explicitConnectors reach only what their options name. That for S3 has a default.
	explicitConnectors = []string{"kafka", "postgres", "fs", "blackhole"}
)

// redirect puts stand-ins into a statement, and refuses one that could reach anything else.
func (s *standIns) redirect(sql string) (string, error) {
	var unknown []string
	for _, connector := range namedConnector.FindAllStringSubmatch(sql, -1) {
		if !slices.Contains(explicitConnectors, connector[1]) {
			unknown = append(unknown, "the connector "+connector[1])
		}
	}
	sql = namedPlace.ReplaceAllStringFunc(sql, func(match string) string {
		parts := namedPlace.FindStringSubmatch(match)
		option, value := parts[1], parts[2]+parts[3]
		if standIn, ok := s.places[value]; ok {
			return option + standIn()
		}
		unknown = append(unknown, value)
		return match
	})
	if len(unknown) > 0 {
		return "", fmt.Errorf("there is no stand-in for %s", strings.Join(unknown, " or "))
	}
	return sql, nil
}

// run runs one statement of an example.
func (s *standIns) run(db *weirtest.Conn, sql string) ([]string, error) {
	sql, err := s.redirect(sql)
	if err != nil {
		return nil, err
	}
	for _, topic := range namedTopic.FindAllStringSubmatch(sql, -1) {
		s.addTopic(topic[1])
	}
	before := s.hangUps.Load()
	rows, err := db.Try(sql)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "08006" && s.hangUps.Load() > before {
		return nil, nil
	}
	return rows, err
}

func TestDocsExamplesReachOnlyStandIns(t *testing.T) {
	s := newStandIns(t)
	for _, sql := range []string{
		"WITH (connector = 'kafka', properties.bootstrap.server = 'broker.invalid')",
		"WITH (connector = 'kafka', KAFKA.BROKERS=broker.invalid:9092)",
		"WITH (connector = 'postgres', host = db)",
		"WITH (connector = 'postgres', host = 'localhost', port = 5432)",
		"WITH (connector = 's3', s3.bucket_name = 'b')",
		"WITH (connector = 'fs', fs.path = 'relative')",
		"CONNECTOR WITH (jdbc.url = SECRET url)",
		"ENCODE AVRO (schema.registry = 'registry.invalid')",
		"WITH (new.option = 'https://elsewhere.invalid')",
		"BACKUP TO 'backups'",
	} {
		if redirected, err := s.redirect(sql); err == nil {
			t.Errorf("%s would run as %s", sql, redirected)
		}
	}
}
