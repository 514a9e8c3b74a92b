// Package trust reads the options that set up TLS to another system. It is not part of
// weir's public API.
package trust

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/weirdb/weir/sql/option"
)

// maxFileBytes is several times a bundle of all public authorities.
const maxFileBytes = 4 << 20

// Options say whom to trust, and what to show of oneself. Files are read for each
// connection, so a renewed certificate needs no statement, and a missing one stops no start.
type Options struct {
	// SkipChain accepts any certificate, and SkipHost any that a trusted authority has signed.
	SkipChain, SkipHost bool

	authorities, certificate, key material
	password                      option.Credential
}

// material is PEM text, in an option of its own or in a file.
type material struct{ text, file option.Credential }

// Read reads the options that start with prefix, as librdkafka names them.
func Read(with *option.List, prefix string) *Options {
	read := func(name string) material {
		m := material{with.Credential(prefix + name + ".pem"), with.Credential(prefix + name + ".location")}
		if m.text.Given() && m.file.Given() {
			with.Fail(option.Invalid("give option %q or %q, not both", m.text.Name(), m.file.Name()))
		}
		return m
	}
	o := &Options{authorities: read("ca"), certificate: read("certificate"), key: read("key"), password: with.Credential(prefix + "key.password")}
	o.SkipHost = with.Choice([]string{"https", "none", ""}, prefix+"endpoint.identification.algorithm") == "none"
	if o.certificate.given() != o.key.given() {
		with.Fail(option.Invalid("a client's certificate and its key go together: %q and %q", o.certificate.name(), o.key.name()))
	} else if o.password.Given() && !o.key.given() {
		with.Fail(option.Invalid("option %q needs %q", o.password.Name(), o.key.name()))
	}
	return o
}

// In returns options that trust the authorities of one option, which is a path or PEM text.
// If that was not given, they trust the system's.
func In(authorities option.Credential) *Options {
	return &Options{authorities: material{file: authorities}}
}

// FirstGiven names one of the certificates and keys that were given, or returns "".
func (o *Options) FirstGiven() string {
	for _, m := range []material{o.authorities, o.certificate} {
		if m.given() {
			return m.name()
		}
	}
	return ""
}

func (m material) given() bool { return m.text.Given() || m.file.Given() }

func (m material) name() string {
	if m.text.Given() {
		return m.text.Name()
	}
	return m.file.Name()
}

// load names no path in its errors, since the value may be a secret that was meant as text.
func (m material) load() ([]byte, error) {
	given := m.file
	if m.text.Given() {
		given = m.text
	}
	value, err := given.Reveal()
	if err != nil {
		return nil, err
	}
	if m.text.Given() || option.IsPEM(value) {
		return tidy(value), nil
	}
	path := strings.TrimSpace(value)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe would block past any context
		return nil, fmt.Errorf("option %q does not name a regular file", m.name())
	}
	var text []byte
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		text, err = io.ReadAll(io.LimitReader(f, maxFileBytes))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read the file that option %q names: %w", m.name(), failure.Err)
	}
	return tidy(string(text)), err
}

// tidy undoes what pasting does to PEM: indented lines, a byte order mark, and \n written out.
func tidy(text string) (lines []byte) {
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), `\n`, "\n")) {
		lines = append(append(lines, strings.TrimSpace(line)...), '\n')
	}
	return lines
}

// Config returns the configuration for a connection to a host.
func (o *Options) Config(host string) (*tls.Config, error) {
	c := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12, InsecureSkipVerify: o.SkipChain || o.SkipHost}
	if o.authorities.given() {
		text, err := o.authorities.load()
		if err != nil {
			return nil, err
		}
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("option %q gives no certificate in PEM format", o.authorities.name())
		}
	}
	if o.SkipHost && !o.SkipChain {
		c.VerifyConnection = func(s tls.ConnectionState) error {
			chain := x509.VerifyOptions{Roots: c.RootCAs, Intermediates: x509.NewCertPool()}
			for _, link := range s.PeerCertificates[1:] {
				chain.Intermediates.AddCert(link)
			}
			_, err := s.PeerCertificates[0].Verify(chain)
			return err
		}
	}
	if o.certificate.given() {
		identity, err := o.identity()
		if err != nil {
			return nil, err
		}
		c.Certificates = []tls.Certificate{identity}
	}
	return c, nil
}

func (o *Options) identity() (identity tls.Certificate, err error) {
	certificate, err := o.certificate.load()
	if err != nil {
		return identity, err
	}
	key, err := o.key.load()
	if err == nil {
		key, err = o.decrypt(key)
	}
	if err != nil {
		return identity, err
	}
	if identity, err = tls.X509KeyPair(certificate, key); err != nil {
		err = fmt.Errorf("options %q and %q do not give a certificate and its key in PEM format: %w", o.certificate.name(), o.key.name(), err)
	}
	return identity, err
}

// decrypt returns a key as it is, unless it is in PKCS #8's encrypted form.
func (o *Options) decrypt(text []byte) ([]byte, error) {
	block, rest := pem.Decode(text)
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") {
		block, rest = pem.Decode(rest)
	}
	switch {
	case block != nil && block.Headers["DEK-Info"] != "":
		return nil, fmt.Errorf("the key in option %q has OpenSSL's old encryption: convert it with \"openssl pkcs8 -topk8\"", o.key.name())
	case block == nil || block.Type != "ENCRYPTED PRIVATE KEY":
		return text, nil
	}
	password, err := o.password.Reveal()
	if err != nil {
		return nil, err
	}
	key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(password))
	if err != nil {
		return nil, fmt.Errorf("the key in option %q is encrypted, and option %q does not open it", o.key.name(), o.password.Name())
	}
	plain, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain}), err
}

// Secure shakes hands over a new connection to a host:port, which it closes if that fails.
func (o *Options) Secure(ctx context.Context, conn net.Conn, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	config, err := o.Config(host)
	if err != nil {
		conn.Close()
		return nil, err
	}
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, fmt.Errorf("the TLS handshake failed: %v", err) //nolint:errorlint // so that an EOF does not pass for a stale connection
	}
	return secured, nil
}
