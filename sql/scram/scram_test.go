package scram

import (
	"errors"
	"strings"
	"testing"
)

// The exchange in section 3 of RFC 7677.
const (
	rfcFirst = "n,,n=user,r=rOprNGfwEbeRWgbNEkqO"
	rfcNonce = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
	rfcFinal = "c=biws,r=rOprNGfwEbeRWgbNEkqO" + rfcNonce + ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="
)

func rfcExchange(t *testing.T, password string) *Exchange {
	t.Helper()
	salt, _ := decode("W22ZaJ0SNY7soEsUEjb6gQ==")
	v, err := derive(password, salt, iterations)
	e := &Exchange{Verifier: v}
	if _, failure := e.challenge(Mechanism, rfcFirst, rfcNonce); err != nil || failure != nil {
		t.Fatal(err, failure)
	}
	return e
}

func TestTheExchangeOfTheRFC(t *testing.T) {
	if got, err := rfcExchange(t, "pencil").Verify(rfcFinal); got != "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := rfcExchange(t, "pen").Verify(rfcFinal); !errors.Is(err, ErrMismatch) {
		t.Errorf("with another password: %v", err)
	}
}

func TestMalformedMessagesAreRefused(t *testing.T) {
	for _, first := range []string{"", "n,,", "n,,n=,r=", "n,a=other,n=,r=x", "n,,m=more,n=,r=x", "p=tls-server-end-point,,n=,r=x", "y,,n=,r=x"} {
		if _, err := (&Exchange{Binding: []byte("hash")}).Challenge(Mechanism, first); err == nil {
			t.Errorf("%q was accepted", first)
		}
	}
	if _, err := (&Exchange{}).Challenge(BoundMechanism, "p=tls-server-end-point,,n=,r=x"); err == nil {
		t.Error("a channel was bound without a certificate")
	}
	for _, final := range []string{"", ",p=", rfcFinal[:len(rfcFinal)-4], strings.Replace(rfcFinal, "biws", "eSws", 1), strings.Replace(rfcFinal, "k0", "k1", 1)} {
		if _, err := rfcExchange(t, "pencil").Verify(final); err == nil || errors.Is(err, ErrMismatch) {
			t.Errorf("%q: %v", final, err)
		}
	}
}

func TestVerifiers(t *testing.T) {
	text, err := Hash("I\u00adX\u00a0\u212b")
	v, ok := Parse(text)
	if err != nil || !ok || !v.Matches("\u2168 A\u030a") || v.Matches("IX A") {
		t.Errorf("%q, %v: it must match the same password in any normal form, and no other", text, err)
	}
	if again, err := Hash(text); again != text || err != nil {
		t.Errorf("a verifier became %q, %v", again, err)
	}
	for _, password := range []string{"", "md5" + strings.Repeat("0", 32), text[:len(text)-4], strings.Replace(text, "$4096:", "$999999999:", 1)} {
		if _, err := Hash(password); err == nil {
			t.Errorf("%q was accepted", password)
		}
	}
}
