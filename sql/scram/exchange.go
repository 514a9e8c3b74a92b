package scram

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
)

// The names of the mechanisms. BoundMechanism also proves that both ends see one TLS certificate.
const (
	Mechanism      = "SCRAM-SHA-256"
	BoundMechanism = Mechanism + "-PLUS"
)

// ErrMismatch ends an exchange that was well formed, with a client that lacks the password.
var ErrMismatch = errors.New("the proof does not match")

// Exchange is one login:
//
//	client  flag,,n=,r=nonce
//	server  r=nonce+more,s=salt,i=iterations     from Challenge
//	client  c=binding,r=nonce+more,p=proof
//	server  v=signature                          from Verify
type Exchange struct {
	Verifier Verifier
	// Binding is the hash of the server's certificate (RFC 5929), or nil if there is none.
	Binding []byte

	// channel is what the client's c= must encode, and transcript the messages so far.
	channel, nonce, transcript string
}

func malformed(why string) error {
	return sqlerr.New(sqlerr.ProtocolViolation, "malformed SCRAM message: %s", why)
}

// Mechanisms lists those on offer, the better first.
func (e *Exchange) Mechanisms() []string {
	if e.Binding != nil {
		return []string{BoundMechanism, Mechanism}
	}
	return []string{Mechanism}
}

// Challenge answers the client's first message. The user's name in that is ignored, as in PostgreSQL.
func (e *Exchange) Challenge(mechanism, first string) (string, error) {
	return e.challenge(mechanism, first, rand.Text())
}

func (e *Exchange) challenge(mechanism, first, nonce string) (string, error) {
	parts := strings.Split(first, ",")
	if len(parts) < 4 || parts[1] != "" || !strings.HasPrefix(parts[2], "n=") || !strings.HasPrefix(parts[3], "r=") || parts[3] == "r=" {
		return "", malformed("expected a flag, no other identity, a name and a nonce")
	}
	header := parts[0] + ",,"
	switch flag := parts[0]; {
	case mechanism == BoundMechanism && e.Binding != nil && flag == "p=tls-server-end-point":
		e.channel = header + string(e.Binding)
	case mechanism == Mechanism && (flag == "n" || flag == "y" && e.Binding == nil): // with y, the client saw no offer to bind
		e.channel = header
	default:
		return "", malformed("the mechanism and its channel binding are not among those offered")
	}
	e.nonce = parts[3] + nonce
	challenge := fmt.Sprintf("%s,s=%s,i=%d", e.nonce, encode(e.Verifier.salt), e.Verifier.iterations)
	e.transcript = first[len(header):] + "," + challenge
	return challenge, nil
}

// Verify checks the client's last message, and returns the server's own proof.
func (e *Exchange) Verify(final string) (string, error) {
	signed, written, _ := strings.Cut(final, ",p=")
	proof, err := decode(written)
	switch parts := strings.Split(signed, ","); {
	case err != nil || len(proof) != sha256.Size || len(parts) < 2:
		return "", malformed("expected a channel binding, a nonce and a proof")
	case parts[0] != "c="+encode([]byte(e.channel)):
		return "", sqlerr.New(sqlerr.InvalidAuthorization, "SCRAM channel binding check failed")
	case parts[1] != e.nonce:
		return "", malformed("the nonce does not match")
	}
	transcript := e.transcript + "," + signed
	subtle.XORBytes(proof, proof, sign(e.Verifier.storedKey, transcript))
	if stored := sha256.Sum256(proof); !hmac.Equal(stored[:], e.Verifier.storedKey) {
		return "", ErrMismatch
	}
	return "v=" + encode(sign(e.Verifier.serverKey, transcript)), nil
}
