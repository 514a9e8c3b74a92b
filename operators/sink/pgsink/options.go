package pgsink

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/weirdb/weir/operators/sink"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/storage/budget"
)

const (
	defaultPort   = 5432
	defaultSchema = "public"
	optionURL     = "jdbc.url"
	optionRoot    = "ssl.root.cert"
	optionCreate  = "create_table_if_not_exists"
	exampleURL    = "jdbc:postgresql://localhost:5432/shop"
)

// unbuilt lists how the options begin that other systems have and weir lacks.
var unbuilt = []string{"max_batch_rows", "tcp.keepalive.", "jdbc.query.", "jdbc.auto.", "batch.insert."}

// Open checks the declaration of a sink whose connector is postgres. It does no I/O.
func Open(r *catalog.Relation, account *budget.Account) (sink.Destination, error) {
	with := sink.Options(r.Delivery)
	s := server{host: strings.Trim(with.Required("localhost", "host"), "[]"), port: with.Count(1, defaultPort, "port")}
	if s.host == "" || strings.ContainsAny(s.host, "/@, ") {
		with.Fail(option.Invalid(`option "host" must be one name or address`).WithHint("For example: host = 'localhost'"))
	}
	if s.port > math.MaxUint16 {
		with.Refuse("port", strconv.Itoa(s.port), "Give a number from 1 to %d.", math.MaxUint16)
	}
	s.database, s.mode = with.Required("shop", "database"), modes[with.Choice(slices.Sorted(maps.Keys(modes)), "ssl_mode", "ssl.mode")]
	l := readLogin(with)
	if !l.user.Given() {
		with.Required("postgres", l.user.Name())
	}
	t := newTable(r, cmp.Or(with.Text("schema"), defaultSchema), with.Required("totals", "table"))
	return open(r, account, with, t, func() (server, error) { return l.complete(s) })
}

// OpenJDBC is Open for the connector jdbc. Its URL may be a secret, and so is not looked
// at until there is a connection to make.
func OpenJDBC(r *catalog.Relation, account *budget.Account) (sink.Destination, error) {
	with := sink.Options(r.Delivery)
	address, l := with.Credential(optionURL), readLogin(with)
	if !address.Given() {
		with.Required(exampleURL, optionURL)
	}
	t := newTable(r, cmp.Or(with.Text("schema.name"), defaultSchema), with.Required("totals", "table.name"))
	return open(r, account, with, t, func() (s server, _ error) {
		text, err := address.Reveal()
		if err == nil {
			s, err = parseJDBC(text)
		}
		if err != nil {
			return s, err
		}
		return l.complete(s)
	})
}

func open(r *catalog.Relation, account *budget.Account, with *option.List, t *table, locate func() (server, error)) (sink.Destination, error) {
	d := &Destination{table: t, ledger: newLedger(r.Delivery.Identity, t), locate: locate, account: account, create: with.Bool(false, optionCreate)}
	switch {
	case r.Delivery.Format == catalog.FormatDebezium:
		return nil, sqlerr.Unsupported("Debezium's format for a %s sink", r.Delivery.Connector).WithHint("Use type = 'upsert'.")
	case r.Delivery.Encoding != "":
		return nil, option.Invalid("a %s sink takes no FORMAT or ENCODE", r.Delivery.Connector).WithHint("Use type = 'upsert' or 'append-only'.")
	}
	if err := with.Err(unbuilt...); err != nil {
		return nil, err
	}
	return d, nil
}

// login has the options that may be secrets.
type login struct{ user, password, root option.Credential }

func readLogin(with *option.List) login {
	return login{with.Credential("user", "username"), with.Credential("password"), with.Credential(optionRoot)}
}

// complete returns s with those that were given.
func (l login) complete(s server) (server, error) {
	for given, value := range map[option.Credential]*string{l.user: &s.user, l.password: &s.password} {
		revealed, err := given.Reveal()
		if err != nil {
			return s, err
		}
		*value = cmp.Or(revealed, *value)
	}
	if l.root.Given() {
		s.root = l.root
	}
	switch {
	case s.user == "":
		return s, option.Invalid("option %q is required", l.user.Name())
	case s.root.Given() && s.mode < required:
		return s, option.Invalid("option %q has no effect unless TLS is required", s.root.Name()).WithHint("Set the SSL mode to verify-full or verify-ca.")
	}
	return s, nil
}

// parseJDBC quotes no part of the URL in its errors, since any might belong to a password.
func parseJDBC(text string) (s server, _ error) {
	invalid := func(what string) error {
		return option.Invalid("option %q %s", optionURL, what).
			WithHint("Write it as %s?sslmode=verify-full, and percent-encode any & ; # + or %% in a value.", exampleURL)
	}
	rest, isJDBC := strings.CutPrefix(strings.TrimSpace(text), "jdbc:")
	if isJDBC && !strings.HasPrefix(rest, "postgresql:") {
		return s, sqlerr.Unsupported("a JDBC sink to a database other than PostgreSQL")
	}
	u, err := url.Parse(rest)
	var query url.Values
	if err == nil {
		query, err = url.ParseQuery(u.RawQuery)
	}
	if !isJDBC || err != nil || u.Fragment != "" || u.Hostname() == "" || strings.Contains(u.Host, ",") || len(u.Path) < 2 {
		return s, invalid("is not a JDBC URL of one host and a database")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), strconv.Itoa(defaultPort)), 10, 16)
	if err != nil || port == 0 {
		return s, invalid("has an invalid port")
	}
	s = server{host: u.Hostname(), port: int(port), database: u.Path[1:], user: u.User.Username()}
	s.password, _ = u.User.Password()
	given := map[string]string{}
	for name := range query {
		given[name] = query.Get(name)
	}
	parameters := option.Read(optionURL, given)
	if parameters.Bool(false, "ssl") {
		s.mode = verifyFull
	}
	if mode := parameters.Choice(slices.Collect(maps.Keys(modes)), "sslmode"); mode != "" {
		s.mode = modes[mode]
	}
	password, _ := parameters.Verbatim("password")
	s.user, s.password, s.root = cmp.Or(parameters.Text("user"), s.user), cmp.Or(password, s.password), parameters.Credential("sslrootcert")
	parameters.Choice([]string{"unspecified"}, "stringtype") // which is how text is always sent
	if parameters.Err() != nil {
		return s, invalid("has an invalid parameter, or one other than user, password, ssl, sslmode and sslrootcert")
	}
	return s, nil
}
