package pgwire

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/engine/internal/access"
	"github.com/weirdb/weir/sql/scram"
	"github.com/weirdb/weir/sql/sqlerr"
)

// tlsBytes estimates what TLS holds for a connection: a record in each direction, and its keys.
const tlsBytes = 40 << 10

// encrypt accepts an SSLRequest. Nothing reads ahead during start-up, so no byte that came
// before the handshake can pass for one that came after.
func (c *conn) encrypt() error {
	c.out = append(c.out, 'S')
	c.flush()
	certificate := c.server.door.Certificate.Current()
	config := access.Config(func() *tls.Certificate { return certificate }, "postgresql")
	config.SessionTicketsDisabled = true // a resumed session has no certificate to bind to
	secured := tls.Server(c.socket, config)
	if err := secured.HandshakeContext(c.ctx); err != nil {
		c.server.log.Debug("a TLS handshake failed", "client", c.socket.RemoteAddr(), "error", err)
		c.cancel() // there is no way left to tell the client
		return err
	}
	c.socket, c.certificate = secured, certificate
	c.fixed += tlsBytes
	c.tab.account.Add(tlsBytes)
	return nil
}

// authenticate returns nil once the client has proved to be the user, or need not.
func (c *conn) authenticate(user string) error {
	door := c.server.door
	if err := door.Check(); err != nil {
		return err
	}
	if door.Certificate != nil && c.certificate == nil && !access.IsLocal(c.socket.RemoteAddr()) {
		return sqlerr.New(sqlerr.InvalidAuthorization, "the server accepts other machines only over TLS").WithHint("Connect with sslmode=verify-full.")
	}
	verifier, needed := door.Challenge(user)
	if !needed {
		return nil
	}
	exchange := &scram.Exchange{Verifier: verifier}
	if c.certificate != nil {
		exchange.Binding = access.Binding(c.certificate)
	}
	var first pgproto3.SASLInitialResponse
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: exchange.Mechanisms()}, &first); err != nil {
		return err
	}
	challenge, err := exchange.Challenge(first.AuthMechanism, string(first.Data))
	if err != nil {
		return err
	}
	var final pgproto3.SASLResponse
	if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &final); err != nil {
		return err
	}
	signature, err := exchange.Verify(string(final.Data))
	if errors.Is(err, scram.ErrMismatch) {
		return door.Refuse(user, c.socket.RemoteAddr().String())
	} else if err == nil {
		c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	}
	return err
}

// ask sends a step of the login, and reads the client's answer.
func (c *conn) ask(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.send(question)
	c.flush()
	var header [headerBytes]byte
	if _, err := io.ReadFull(c.link, header[:]); err != nil {
		return err
	}
	length := binary.BigEndian.Uint32(header[1:])
	if header[0] != 'p' || length < 4 || length > maxStartupBytes {
		return violation("expected a SASL response")
	}
	body := make([]byte, length-4)
	if _, err := io.ReadFull(c.link, body); err != nil {
		return err
	}
	if answer.Decode(body) != nil {
		return violation("malformed SASL response")
	}
	return nil
}
