package client

import (
	"context"
	"errors"
	"fmt"
	"strings"

	kafkago "github.com/segmentio/kafka-go"
	kafkasasl "github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/weirdb/weir/operators/trust"
	"github.com/weirdb/weir/sql/option"
	"github.com/weirdb/weir/sql/sqlerr"
)

// OptionProtocol names the option that says whether there is TLS, SASL or both.
const OptionProtocol = "properties.security.protocol"

const (
	optionMechanism = "properties.sasl.mechanism"
	plaintext       = "PLAINTEXT"
)

var (
	protocols  = []string{plaintext, "SSL", "SASL_PLAINTEXT", "SASL_SSL"}
	mechanisms = []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}
)

// ErrAuthentication is a broker's refusal of a user name and a password.
var ErrAuthentication = errors.New("it refused the user name or the password")

// readSecurity refuses what the protocol would not use, so that nobody believes a
// connection to be protected when it is not.
func (o *Options) readSecurity(with *option.List, protocol string) {
	t := trust.Read(with, "properties.ssl.")
	t.SkipChain = !with.Bool(true, "properties.enable.ssl.certificate.verification")
	if strings.HasSuffix(protocol, "SSL") {
		o.TLS = t
	} else if name := t.FirstGiven(); name != "" {
		with.Fail(option.Invalid("option %q needs %s = 'SSL' or 'SASL_SSL'", name, OptionProtocol))
	}
	if other := strings.ToUpper(with.Text(optionMechanism, "properties.sasl.mechanisms")); other == "GSSAPI" || other == "OAUTHBEARER" || other == "AWS_MSK_IAM" {
		with.Fail(sqlerr.Unsupported("SASL mechanism %s", other).WithHint("The mechanisms are %s.", strings.Join(mechanisms, ", ")))
	}
	l := &login{
		mechanism: with.Choice(mechanisms, optionMechanism, "properties.sasl.mechanisms"),
		user:      with.Credential("properties.sasl.username"),
		password:  with.Credential("properties.sasl.password"),
	}
	switch uses := strings.HasPrefix(protocol, "SASL"); {
	case uses && l.mechanism != "" && l.user.Given() && l.password.Given():
		o.login = l
	case uses:
		with.Fail(option.Invalid("security protocol %s needs the options %q, %q and %q", protocol, optionMechanism, l.user.Name(), l.password.Name()))
	case l.mechanism != "" || l.user.Given() || l.password.Given():
		with.Fail(option.Invalid("the options of SASL need %s = 'SASL_SSL' or 'SASL_PLAINTEXT'", OptionProtocol))
	}
}

// login gives kafka-go's transport franz-go's mechanisms. Like Kafka's own, those take a
// password as it is, where kafka-go's would normalise it and quote it in errors.
type login struct {
	mechanism      string
	user, password option.Credential
}

func (l *login) Name() string { return l.mechanism }

func (l *login) Start(ctx context.Context) (kafkasasl.StateMachine, []byte, error) {
	user, err := l.user.Reveal()
	if err != nil {
		return nil, nil, err
	}
	password, err := l.password.Reveal()
	if err != nil {
		return nil, nil, err
	}
	m := plain.Auth{User: user, Pass: password}.AsMechanism()
	switch salted := (scram.Auth{User: user, Pass: password}); l.mechanism {
	case "SCRAM-SHA-256":
		m = salted.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		m = salted.AsSha512Mechanism()
	}
	session, first, err := m.Authenticate(ctx, "")
	return handshake{session}, first, err
}

type handshake struct{ sasl.Session }

func (h handshake) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	return h.Challenge(challenge)
}

// explain puts a failure of SASL in a user's words.
func (l *login) explain(err error) error {
	switch {
	case errors.Is(err, kafkago.SASLAuthenticationFailed):
		return ErrAuthentication
	case errors.Is(err, kafkago.UnsupportedSASLMechanism):
		return fmt.Errorf("it does not offer the SASL mechanism %s", l.mechanism)
	case errors.Is(err, kafkago.IllegalSASLState):
		return errors.New("its listener does not use SASL")
	}
	return err
}
