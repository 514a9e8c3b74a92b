package access

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
)

// Section 4.1 of RFC 5929: the hash is the signature's, but SHA-256 in place of MD5 and SHA-1.
func TestBindingTakesTheHashOfTheSignature(t *testing.T) {
	for algorithm, bits := range map[x509.SignatureAlgorithm]int{
		x509.MD5WithRSA: 256, x509.SHA1WithRSA: 256, x509.ECDSAWithSHA1: 256, x509.SHA256WithRSAPSS: 256,
		x509.ECDSAWithSHA384: 384, x509.SHA512WithRSA: 512, x509.PureEd25519: 0,
	} {
		if got := 8 * len(Binding(&tls.Certificate{Leaf: &x509.Certificate{SignatureAlgorithm: algorithm}})); got != bits {
			t.Errorf("%v: the binding has %d bits, want %d", algorithm, got, bits)
		}
	}
}
