// Package access finds out who a client is, on the SQL port and over HTTP, by one rule. What that
// user may then do is for catalog.Subject to say. It is not part of weir's public API.
package access

import (
	"log/slog"
	"net"

	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/scram"
	"github.com/weirdb/weir/sql/sqlerr"
)

// Door admits the clients of one listener.
type Door struct {
	// Catalog returns the latest commit's.
	Catalog func() *catalog.Catalog
	// Closed, if set, returns why nobody is let in at present.
	Closed func() error
	// Trusting lets a user who has no password in, for as long as root has none.
	Trusting bool
	// Certificate is nil without TLS.
	Certificate *Certificate
	Logger      *slog.Logger
}

// PasswordsOn reports whether every client must give a password.
func PasswordsOn(c *catalog.Catalog) bool { return c.Role(catalog.Root).Verifier != "" }

// Check returns an error while the door is closed.
func (d *Door) Check() error {
	if d.Closed == nil {
		return nil
	}
	return d.Closed()
}

// Challenge returns what a user's password must match, or false if none is needed. A user who
// does not exist, or has none, gets a decoy, and so fails just as a wrong password does.
func (d *Door) Challenge(user string) (_ scram.Verifier, needed bool) {
	c, stored := d.Catalog(), ""
	if r := c.RoleNamed(user); r != nil {
		stored = r.Verifier
	}
	decoy := scram.Decoy([]byte(c.Access().DecoySecret), user)
	if v, ok := scram.Parse(stored); ok {
		return v, true
	}
	return decoy, stored != "" || PasswordsOn(c) || !d.Trusting
}

// Refuse logs a wrong password, and returns the error for it. The name is logged only if it is a
// user's, since a password is easily typed in its place.
func (d *Door) Refuse(user, client string) error {
	logged := user
	if d.Catalog().RoleNamed(user) == nil {
		logged = "(unknown)"
	}
	d.Logger.Warn("password authentication failed", "user", logged, "client", client)
	return sqlerr.New(sqlerr.InvalidPassword, "password authentication failed for user %.63q", user)
}

// IsLocal reports whether only this machine can be at an address.
func IsLocal(addr net.Addr) bool {
	if tcp, ok := addr.(*net.TCPAddr); ok {
		return tcp.IP.IsLoopback()
	}
	return addr.Network() == "unix"
}
