// Package scram is the server's side of SCRAM-SHA-256 (RFC 5802 and 7677), with verifiers
// in PostgreSQL's format. It is not part of weir's public API.
package scram

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirdb/weir/sql/sqlerr"
)

const (
	// iterations and saltBytes are PostgreSQL's.
	iterations = 4096
	saltBytes  = 16
	// maxIterations bounds a verifier that a client has made, since the server pays them for each HTTP request.
	maxIterations = 100_000
	// maxPasswordBytes is far above any passphrase or token.
	maxPasswordBytes = 1024
)

// Verifier is what checks a password, and cannot stand in for it.
type Verifier struct {
	iterations                 int
	salt, storedKey, serverKey []byte
}

var (
	encode       = base64.StdEncoding.EncodeToString
	decode       = base64.StdEncoding.DecodeString
	verifierForm = regexp.MustCompile(`^SCRAM-SHA-256\$(\d+):([^$:]+)\$([^$:]+):([^$:]+)$`)
	md5Form      = regexp.MustCompile(`^md5[0-9a-f]{32}$`)
)

// Hash returns the text of a new verifier of a password. As in PostgreSQL, one that is a
// verifier already stays as it is, so a client need never send the password.
func Hash(password string) (string, error) {
	switch {
	case password == "" || len(password) > maxPasswordBytes:
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "a password must have from 1 to %d bytes", maxPasswordBytes)
	case md5Form.MatchString(password):
		return "", sqlerr.Unsupported("a password that is hashed with MD5").WithHint("Give the password itself, or its SCRAM-SHA-256 verifier.")
	case strings.HasPrefix(password, Mechanism+"$"):
		if _, ok := Parse(password); !ok {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "the password is no valid SCRAM-SHA-256 verifier of %d to %d iterations", iterations, maxIterations)
		}
		return password, nil
	}
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // it never fails
	v, err := derive(password, salt, iterations)
	return fmt.Sprintf("%s$%d:%s$%s:%s", Mechanism, v.iterations, encode(v.salt), encode(v.storedKey), encode(v.serverKey)), err
}

// Parse reads what Hash has returned.
func Parse(text string) (v Verifier, ok bool) {
	parts := verifierForm.FindStringSubmatch(text)
	if parts == nil {
		return v, false
	}
	var err error
	v.iterations, err = strconv.Atoi(parts[1])
	for i, field := range []*[]byte{&v.salt, &v.storedKey, &v.serverKey} {
		if err == nil {
			*field, err = decode(parts[2+i])
		}
	}
	return v, err == nil && v.iterations >= iterations && v.iterations <= maxIterations && len(v.storedKey) == sha256.Size && len(v.serverKey) == sha256.Size
}

// Decoy returns a verifier that no password matches. To a client that lacks the secret it
// looks like a true one: its salt is always the same for one user, and differs between two.
func Decoy(secret []byte, user string) Verifier {
	return Verifier{iterations, sign(secret, user)[:saltBytes], make([]byte, sha256.Size), make([]byte, sha256.Size)}
}

// Matches checks a password that has been sent as it is.
func (v Verifier) Matches(password string) bool {
	given, err := derive(password, v.salt, v.iterations)
	return err == nil && hmac.Equal(given.storedKey, v.storedKey)
}

func derive(password string, salt []byte, iterations int) (Verifier, error) {
	salted, err := pbkdf2.Key(sha256.New, prepare(password), salt, iterations, sha256.Size)
	stored := sha256.Sum256(sign(salted, "Client Key"))
	return Verifier{iterations, salt, stored[:], sign(salted, "Server Key")}, err
}

func sign(key []byte, message string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(message))
	return mac.Sum(nil)
}
