package kafkatest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/youmark/pkcs8"
)

// Identity is a certificate and its key.
type Identity struct {
	// Certificate is in PEM format.
	Certificate string

	t      testing.TB
	parsed *x509.Certificate
	key    *ecdsa.PrivateKey
}

// NewAuthority returns an identity that has signed itself, and can sign others.
func NewAuthority(t testing.TB) *Identity {
	return (&Identity{t: t}).sign(&x509.Certificate{Subject: pkix.Name{CommonName: "authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
}

// Issue returns the identity of a client or a server, whose host is a name or an address.
func (a *Identity) Issue(host string) *Identity {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: host}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	return a.sign(template)
}

func (a *Identity) sign(template *x509.Certificate) *Identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.must(err)
	signer := a
	if a.key == nil {
		signer = &Identity{parsed: template, key: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	signed, err := x509.CreateCertificate(rand.Reader, template, signer.parsed, key.Public(), signer.key)
	a.must(err)
	parsed, err := x509.ParseCertificate(signed)
	a.must(err)
	return &Identity{Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), t: a.t, parsed: parsed, key: key}
}

// Key returns the key in PEM format, encrypted unless the password is empty.
func (a *Identity) Key(password string) string {
	block := pem.Block{Type: "PRIVATE KEY"}
	if password != "" {
		block.Type = "ENCRYPTED PRIVATE KEY"
	}
	var err error
	block.Bytes, err = pkcs8.MarshalPrivateKey(a.key, []byte(password), nil)
	a.must(err)
	return string(pem.EncodeToMemory(&block))
}

func (a *Identity) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}
