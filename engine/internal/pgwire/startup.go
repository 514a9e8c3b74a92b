package pgwire

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirdb/weir/sql/sqlerr"
)

// A start-up packet is its length, a protocol version or one of these codes, and
// a body. They are read here because pgproto3 refuses the minor versions that it
// does not know, where the protocol wants them negotiated down.
const (
	cancelCode = 1234<<16 | 5678
	sslCode    = 1234<<16 | 5679
	gssCode    = 1234<<16 | 5680

	maxStartupBytes = 10_000 // as in PostgreSQL
)

// start takes the connection as far as its first ReadyForQuery. It leaves
// c.session nil if the client came only to cancel another's statement.
func (c *conn) start() error {
	_ = c.socket.SetReadDeadline(time.Now().Add(c.server.limits.startup))
	var requested []uint32
	for {
		packet, err := c.readStartupPacket()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return violation("no start-up message arrived within %v", c.server.limits.startup)
		} else if err != nil {
			return err
		}
		switch code := binary.BigEndian.Uint32(packet); {
		case code == cancelCode:
			var request pgproto3.CancelRequest
			if request.Decode(packet) == nil {
				c.server.cancel(request.ProcessID, request.SecretKey)
			}
			return nil
		case code == sslCode || code == gssCode:
			if slices.Contains(requested, code) || c.certificate != nil {
				return violation("encryption was requested again")
			}
			requested = append(requested, code)
			if code == sslCode && c.server.door.Certificate != nil {
				if err := c.encrypt(); err != nil {
					return err
				}
				continue
			}
			c.out = append(c.out, 'N')
			c.flush()
		case code>>16 == 3:
			return c.connect(packet)
		default:
			return sqlerr.Unsupported("protocol version %d.%d", code>>16, code&0xffff).
				WithHint("The server speaks version 3.0.")
		}
	}
}

// readStartupPacket returns a packet without its length.
func (c *conn) readStartupPacket() ([]byte, error) {
	var length uint32
	if err := binary.Read(c.link, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	if length < 8 || length > maxStartupBytes {
		return nil, violation("invalid length of start-up message").
			WithHint("This port speaks the PostgreSQL protocol, in which TLS starts with an SSLRequest.")
	}
	packet := make([]byte, length-4)
	_, err := io.ReadFull(c.link, packet)
	return packet, err
}

func (c *conn) connect(packet []byte) error {
	newer := binary.BigEndian.Uint32(packet) != pgproto3.ProtocolVersion30
	binary.BigEndian.PutUint32(packet, pgproto3.ProtocolVersion30)
	var message pgproto3.StartupMessage
	if err := message.Decode(packet); err != nil {
		return violation("malformed start-up message")
	}
	settings, err := parseOptions(message.Parameters["options"])
	if err != nil {
		return err
	}
	var extensions []string
	for name, value := range message.Parameters {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
		} else if name != "user" && name != "database" && name != "options" {
			settings[strings.ToLower(name)] = wireString(value) // SQL can read it as text
		}
	}
	if newer || extensions != nil {
		slices.Sort(extensions)
		// Despite the field's name, libpq expects the whole version number.
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions})
	}
	user := message.Parameters["user"]
	if user == "" {
		return sqlerr.New(sqlerr.InvalidAuthorization, "the start-up message names no user")
	}
	if err := c.authenticate(user); errors.Is(err, os.ErrDeadlineExceeded) {
		return violation("the login did not finish within %v", c.server.limits.startup)
	} else if err != nil {
		return err
	}
	_ = c.socket.SetReadDeadline(time.Time{})
	_, _ = rand.Read(c.secret[:]) // it never fails
	if err := c.server.admit(c); err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationOk{})
	session, err := c.server.backend.Connect(user, message.Parameters["database"], settings, c)
	if err != nil {
		return err
	}
	c.session = session
	c.send(&pgproto3.BackendKeyData{ProcessID: c.id, SecretKey: c.secret[:]})
	c.ready()
	return nil
}

// parseOptions reads the settings of PGOPTIONS: "-c name=value --name=value".
func parseOptions(options string) (map[string]string, error) {
	settings := map[string]string{}
	for words := splitOptions(options); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-c" && len(words) > 1 {
			words = words[1:]
			word += words[0]
		}
		name, value, ok := strings.Cut(word, "=")
		if !ok || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid connection option %q", word).
				WithHint("Write it as -c name=value.")
		}
		settings[strings.ToLower(strings.ReplaceAll(name[2:], "-", "_"))] = value
	}
	return settings, nil
}

// splitOptions splits at white space. A backslash protects the next character.
func splitOptions(options string) []string {
	var words []string
	var word strings.Builder
	escaped := false
	for _, r := range options + " " {
		switch {
		case !escaped && r == '\\':
			escaped = true
		case escaped || !unicode.IsSpace(r):
			escaped = false
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	return words
}
