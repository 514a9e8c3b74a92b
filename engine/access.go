package engine

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/weirdb/weir/engine/internal/access"
	"github.com/weirdb/weir/sql/catalog"
	"github.com/weirdb/weir/sql/scram"
)

// Access says how [DB.Serve] admits clients. Calls of the DB's own methods run as root, and need none of it.
type Access struct {
	// RootPassword is given to root if that has none, or with ResetRootPassword in any case.
	// Once root has one, every client must give a password.
	RootPassword      string
	ResetRootPassword bool
	// Insecure lets Serve answer other machines though root has no password.
	Insecure bool
	// TLSCert and TLSKey name PEM files, which are read again when they change. With them HTTP
	// is HTTPS, and a SQL client must use TLS unless it is on this machine.
	TLSCert, TLSKey string
	// HTTPHosts lists the names by which HTTP clients may reach the server, besides localhost,
	// IP addresses and the names in the certificate.
	HTTPHosts []string
}

// ErrExposed refuses a listener that other machines can reach, while clients need no password.
var ErrExposed = errors.New("other machines can reach this address, and root has no password")

// secure applies all of a but the password.
func (db *DB) secure(a Access) (err error) {
	switch db.access = a; {
	case (a.TLSCert == "") != (a.TLSKey == ""):
		err = errors.New("a TLS certificate and its key go together")
	case a.ResetRootPassword && a.RootPassword == "":
		err = errors.New("resetting the password of root takes a new one")
	case a.TLSCert != "":
		db.certificate, err = access.LoadCertificate(a.TLSCert, a.TLSKey, db.logger)
	}
	db.access.RootPassword = ""
	return err
}

func (db *DB) setRootPassword(ctx context.Context, a Access) error {
	if a.RootPassword == "" {
		return nil
	}
	stored := db.backend.Catalog().Role(catalog.Root).Verifier
	if v, has := scram.Parse(stored); has && (stored == a.RootPassword || v.Matches(a.RootPassword)) {
		return nil
	} else if has && !a.ResetRootPassword {
		db.logger.Warn("root keeps the password that it has, which is not the one given at this start")
		return nil
	}
	verifier, err := scram.Hash(a.RootPassword)
	if err != nil {
		return fmt.Errorf("the password of root: %w", err)
	}
	return db.Exec(ctx, "ALTER USER "+catalog.RootName+" PASSWORD '"+verifier+"'") // a verifier has no quote in it
}

// CheckListener returns the [ErrExposed] that [DB.Serve] would return for a listener, or nil.
// A node of a cluster knows only once it is [DB.Ready].
func (db *DB) CheckListener(l net.Listener) error {
	if l != nil && !db.door(l).Trusting && !access.PasswordsOn(db.backend.Catalog()) {
		return fmt.Errorf("refusing to listen on %s: %w", l.Addr(), ErrExposed)
	}
	return nil
}

// door asks the clients of an exposed listener for passwords even if root's is taken away later.
func (db *DB) door(l net.Listener) *access.Door {
	return &access.Door{Catalog: db.backend.Catalog, Closed: db.admits, Trusting: db.access.Insecure || access.IsLocal(l.Addr()), Certificate: db.certificate, Logger: db.logger}
}

// warnExposed logs what is unsafe about a listener that is allowed.
func (db *DB) warnExposed(l net.Listener) {
	switch {
	case l == nil || access.IsLocal(l.Addr()):
	case !access.PasswordsOn(db.backend.Catalog()):
		db.logger.Warn("clients are not authenticated: anyone who can reach this address can read and change everything", "address", l.Addr())
	case db.certificate == nil:
		db.logger.Warn("there is no TLS: data, and passwords over HTTP, can be read on the network", "address", l.Addr())
	}
}
