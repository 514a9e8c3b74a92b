package tests

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/weirdb/weir/operators/kafka/kafkatest"
	"github.com/weirdb/weir/tests/weirtest"
)

// The passwords do not compress, so that a copy in a file would be found.
const (
	password      = "q7Zr-ß'x K2v=,9mWp"
	otherPassword = "Hn4c8TyB1eLs6dGu"
	lacksKey      = "a key that the server lacks"
)

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// guardedTopic is on a broker that only weir talks to.
func guardedTopic(t *testing.T, options ...kfake.Opt) *kafkatest.Topic {
	t.Helper()
	t.Parallel()
	b := kafkatest.DevBroker(t, options...)
	must(t, b.CreateTopic("guarded", 1))
	return &kafkatest.Topic{Name: "guarded", Broker: b.Addr()}
}

func serverTLS(t *testing.T, authority *kafkatest.Identity, host string, clients tls.ClientAuthType) kfake.Opt {
	t.Helper()
	server, pool := authority.Issue(host), x509.NewCertPool()
	pair, err := tls.X509KeyPair([]byte(server.Certificate), []byte(server.Key("")))
	must(t, err)
	pool.AppendCertsFromPEM([]byte(authority.Certificate))
	return kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: pool, ClientAuth: clients})
}

func login(protocol, mechanism, user, password string) []string {
	return []string{
		"properties.security.protocol = " + protocol, "properties.sasl.mechanism = " + mechanism,
		"properties.sasl.username = " + user, "properties.sasl.password = " + password,
	}
}

// loop sends the rows of the table input through a topic, and into the view seen.
func loop(topic *kafkatest.Topic, options ...string) string {
	return "CREATE TABLE input (id bigint) APPEND ONLY; CREATE SINK s FROM input" + to(topic, "PLAIN", slices.Clone(options)...) + ";" + follow(topic, options...)
}

func expectLoop(db *weirtest.Server, last int) {
	db.Exec(fmt.Sprintf("INSERT INTO input VALUES (%d); FLUSH SINKS", last))
	db.Await("SELECT id FROM seen", ids(0, last+1)...)
}

func TestEachSASLMechanismOverTLS(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			authority := kafkatest.NewAuthority(t)
			topic := guardedTopic(t, serverTLS(t, authority, "127.0.0.1", tls.NoClientCert), kfake.EnableSASL(), kfake.Superuser(mechanism, "weir", password))
			db, ca := weirtest.Start(t), "properties.ssl.ca.location = "+literal(tempFile(t, authority.Certificate))
			// The development broker hangs up where a real one gives the reason.
			db.Refuse(follow(topic, append(login("sasl_ssl", mechanism, "weir", "wrong"), ca)...), "08006", "closed the connection")
			db.Refuse(follow(topic, login("sasl_ssl", mechanism, "weir", literal(password))...), "08006", "unknown authority")
			db.Exec(loop(topic, append(login("sasl_ssl", strings.ToLower(mechanism), "weir", literal(password)), ca)...))
			expectLoop(db, 0)
		})
	}
}

func TestMutualTLS(t *testing.T) {
	authority := kafkatest.NewAuthority(t)
	topic := guardedTopic(t, serverTLS(t, authority, "broker.example", tls.RequireAndVerifyClientCert))
	db, client := weirtest.Start(t), authority.Issue("weir")
	pasted := "\ufeff  " + strings.ReplaceAll(authority.Certificate, "\n", "\r\n    ")
	db.Exec("CREATE SECRET client_key AS " + literal(client.Key(password)))
	const ssl, anyHost = "properties.security.protocol = SSL", "properties.ssl.endpoint.identification.algorithm = none"
	ca := "properties.ssl.ca.pem = " + literal(pasted)
	identity := "properties.ssl.certificate.pem = " + literal(client.Certificate) + ", properties.ssl.key.location = SECRET client_key AS FILE"
	unlock := "properties.ssl.key.password = " + literal(password)

	db.Refuse(follow(topic), "08006", "properties.security.protocol")
	db.Refuse(follow(topic, ca), "22023", "needs properties.security.protocol")
	db.Refuse(follow(topic, ssl, ca, identity, unlock), "08006", "127.0.0.1", "x509")
	db.Refuse(follow(topic, ssl, anyHost, identity, unlock), "08006", "unknown authority")
	db.Refuse(follow(topic, ssl, anyHost, ca), "08006", "cannot read topic")
	db.Refuse(follow(topic, ssl, anyHost, ca, identity), "08006", "is encrypted")
	db.Refuse(follow(topic, ssl, "properties.ssl.ca.location = '/no/such'"), "08006", "no such file")
	db.Exec(loop(topic, ssl, anyHost, ca, identity, unlock))
	expectLoop(db, 0)
}

func expectNoPasswords(t *testing.T, db *weirtest.Server, dirs ...string) {
	t.Helper()
	_, metrics := db.Get("/metrics")
	texts := map[string][]byte{"the log": []byte(db.Log()), "the metrics": []byte(metrics)}
	for _, sql := range []string{
		"SHOW CREATE SOURCE events", "SHOW CREATE SINK s", "SHOW SECRETS", "TABLE weir.sources", "TABLE weir.sinks", "TABLE weir.views", "TABLE weir.secrets", "TABLE weir.waits",
	} {
		texts[sql] = []byte(strings.Join(db.Exec(sql), "\n"))
	}
	for _, dir := range dirs {
		must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.Name() != "BALLAST" && d.Type().IsRegular() {
				texts[path], _ = os.ReadFile(path) // it may have been compacted away
			}
			return nil
		}))
	}
	for where, text := range texts {
		if bytes.Contains(text, []byte(password[len(password)-9:])) || bytes.Contains(text, []byte(otherPassword)) {
			t.Errorf("%s has a password", where)
		}
	}
}

func twoUsers() []kfake.Opt {
	return []kfake.Opt{kfake.EnableSASL(), kfake.Superuser("PLAIN", "one", password), kfake.Superuser("PLAIN", "two", otherPassword)}
}

func TestAWrittenPasswordIsNeverShownOrStored(t *testing.T) {
	topic, backups := guardedTopic(t, twoUsers()...), t.TempDir()
	db := weirtest.Start(t)
	db.Exec(loop(topic, login("SASL_PLAINTEXT", "PLAIN", "one", literal(password))...))
	db.Exec("ALTER SOURCE events ADD note text")
	expectLoop(db, 0)
	for _, kind := range []string{"SOURCE events", "SINK s"} {
		db.Exec("ALTER " + kind + " CONNECTOR WITH (properties.sasl.username = two, properties.sasl.password = " + otherPassword + ")")
	}
	db.Crash()
	expectLoop(db, 1)
	weir(t, 0, "backup", "--addr", db.Addr, "--to", backups)
	expectNoPasswords(t, db, db.Dir, backups)

	_, shown, _ := strings.Cut(db.Exec("SHOW CREATE SOURCE events")[0], "|")
	db.Refuse(strings.Replace(shown, "events", "again", 1), "22023", "[REDACTED] stands for")
	for _, broken := range []string{"CREATE SECRET s '%s'", "CREATE SECRET s AS '%s", "ALTER SOURCE events CONNECTOR WITH (properties.sasl.password '%s')"} {
		if _, err := db.PG.Exec(t.Context(), fmt.Sprintf(broken, otherPassword)); err == nil || strings.Contains(err.Error(), otherPassword) {
			t.Errorf("%s: got %v", broken, err)
		}
	}
}

func TestASecretIsRotatedWhileItIsInUse(t *testing.T) {
	topic := guardedTopic(t, twoUsers()...)
	db := weirtest.Start(t)
	db.Tolerated = append(db.Tolerated, cannotDeliver, "consumer group")
	db.Exec("CREATE SECRET who WITH (backend = 'meta') AS 'one'; CREATE SECRET word AS " + literal(password))
	db.Exec(loop(topic, login("SASL_PLAINTEXT", "PLAIN", "SECRET who", "SECRET word")...))
	expectLoop(db, 0)
	db.Exec("ALTER SECRET word AS " + literal(otherPassword) + "; INSERT INTO input VALUES (1)")
	db.Await("SELECT state FROM weir.sources UNION ALL SELECT state FROM weir.sinks", "retrying", "retrying")
	expectNoPasswords(t, db, db.Dir)
	db.Exec("ALTER SECRET who AS 'two'")
	expectLoop(db, 2)

	db.Refuse("DROP SECRET word", "2BP01", `source "events"`)
	db.Refuse("TABLE word", "42809", "secret")
	db.Refuse("CREATE SECRET word AS 'x'", "42P07", "already exists")
	db.Refuse("CREATE SECRET v WITH (backend = 'hashicorp_vault') AS 'x'", "0A000", "hashicorp_vault")
	db.Refuse("ALTER SOURCE events CONNECTOR WITH (topic = SECRET word)", "0A000", `"topic"`)
	db.Refuse("ALTER SOURCE events CONNECTOR WITH (properties.sasl.password = SECRET nothing)", "42704", "nothing")
	db.Expect("DROP SECRET word CASCADE; SHOW SECRETS", "who")
}

func TestABackupRestoresWithItsKeyOrWithout(t *testing.T) {
	topic, backups := guardedTopic(t, twoUsers()...), t.TempDir()
	old, key := strings.Repeat("0a", 32), strings.Repeat("1b", 32)
	db := weirtest.Start(t)
	db.Exec("CREATE SECRET word AS " + literal(password))
	expectParts(t, strings.Join(db.Notices, "\n"), "backups leave out")
	db.Exec(loop(topic, login("SASL_PLAINTEXT", "PLAIN", "one", "SECRET word")...))
	for last, keys := range []string{old + "\r\n", "# newest first\n" + key + "\n\n" + old} {
		db.Stop(syscall.SIGTERM)
		db.Start("--secret-key-file", tempFile(t, keys))
		expectLoop(db, last)
	}
	weir(t, 0, "backup", "--addr", db.Addr, "--to", backups)
	db.Stop(syscall.SIGTERM)
	expectParts(t, weir(t, 1, db.Args("--secret-key-file", tempFile(t, "short"))...), "needs 32")
	expectParts(t, weir(t, 0, "restore", "--from", backups, "--dry-run"), "--secret-key-file")
	expectParts(t, weir(t, 0, "restore", "--from", backups, "--dry-run", "--secret-key-file", tempFile(t, key)), "Kafka still has its offsets")

	with, without := weirtest.NewServer(t), weirtest.NewServer(t)
	weir(t, 0, "restore", "--from", backups, "--data", with.Dir)
	with.Start("--secret-key-file", tempFile(t, key))
	with.Expect("RESUME; FLUSH SOURCES; SELECT name, readable FROM weir.secrets", "word|t")

	weir(t, 0, "restore", "--from", backups, "--data", without.Dir)
	without.Tolerated = append(without.Tolerated, lacksKey)
	without.Start()
	without.Expect("RESUME; SELECT readable FROM weir.secrets", "f")
	without.Await("SELECT state, last_error LIKE '%enter the value again%' FROM weir.sources", "retrying|t")
	without.Exec("ALTER SECRET word AS " + literal(password) + "; ALTER SINK s TAKE OVER")
	expectLoop(without, 2)
}

func TestSecretsAndSubscriptionsMoveWithTheirSchema(t *testing.T) {
	t.Parallel()
	db := weirtest.Start(t)
	db.Exec(`CREATE SCHEMA a; SET search_path = a; CREATE SECRET word AS 'x'; CREATE TABLE t (id int);
		CREATE SUBSCRIPTION sub FROM t WITH (retention = '1h'); RESET search_path; ALTER SCHEMA a RENAME TO b; ALTER TABLE b.t RENAME TO u`)
	db.Expect("SHOW CREATE SECRET b.word", "b.word|CREATE SECRET b.word AS '[REDACTED]'")
	db.Expect("SHOW CREATE SUBSCRIPTION b.sub", "b.sub|CREATE SUBSCRIPTION b.sub FROM b.u WITH (retention = '1h')")
	db.Expect("SELECT relname FROM pg_class WHERE relnamespace = 'b'::regnamespace", "u")
	db.Expect("DROP SCHEMA b CASCADE; SELECT name FROM weir.secrets UNION ALL SELECT name FROM weir.subscriptions")
}
