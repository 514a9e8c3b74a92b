// Package keyring encrypts the credentials that the catalog holds. It is not part of
// weir's public API.
//
// A sealed value is AES-256-GCM under a key derived by HKDF-SHA256:
//
//	version (1) | nonce (12) | ciphertext | tag (16)
//
// It does not name its key. There are few, and the tag tells which one fits.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/weirdb/weir/operators/durable"
)

const (
	// MinKeyBytes keeps out the passphrases that could be guessed, as the derivation is fast.
	MinKeyBytes = 32
	// localName is the file in the data directory that holds a key of weir's own making.
	localName = "SECRET_KEY"
	version   = 1
)

// Keyring holds the operator's keys and then, if there is one, the data directory's. The
// first seals, and all open. It is safe for concurrent use.
type Keyring struct {
	dir string
	// Supplied is set if the operator has given a key.
	Supplied bool

	mu   sync.Mutex
	keys []cipher.AEAD
}

// Check refuses keys that are too short.
func Check(keys []string) error {
	for i, key := range keys {
		if len(key) < MinKeyBytes {
			return fmt.Errorf("secret key %d has %d bytes and needs %d: make one with \"openssl rand -hex 32\"", i+1, len(key), MinKeyBytes)
		}
	}
	return nil
}

// Open returns the keyring of a data directory.
func Open(dir string, keys []string) (*Keyring, error) {
	k := &Keyring{dir: dir, Supplied: len(keys) > 0}
	for _, key := range keys {
		k.add([]byte(key))
	}
	local, err := os.ReadFile(filepath.Join(dir, localName))
	if errors.Is(err, fs.ErrNotExist) {
		return k, nil
	}
	k.add(local)
	return k, err
}

// Shared returns the keyring of a cluster's node, in which the cluster's key takes the place of the directory's.
func Shared(keys []string, cluster string) *Keyring {
	k := &Keyring{Supplied: len(keys) > 0}
	for _, key := range keys {
		k.add([]byte(key))
	}
	k.add([]byte(cluster))
	return k
}

// add cannot fail, since the lengths are fixed.
func (k *Keyring) add(material []byte) {
	key, _ := hkdf.Key(sha256.New, material, nil, "weir credentials", 32)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	k.keys = append(k.keys, aead)
}

// Seal encrypts a value. If there is no key, it makes the data directory's.
func (k *Keyring) Seal(value string) ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.keys) == 0 {
		local := []byte(rand.Text() + rand.Text() + "\n")
		if err := k.store(local); err != nil {
			return nil, fmt.Errorf("storing a key for credentials: %w", err)
		}
		k.add(local)
	}
	return k.seal(value), nil
}

func (k *Keyring) seal(value string) []byte {
	return k.keys[0].Seal([]byte{version}, nil, []byte(value), nil)
}

// store makes the file durable, whole and private before anything is sealed under it.
func (k *Keyring) store(key []byte) error {
	f, err := os.CreateTemp(k.dir, localName)
	if err != nil {
		return err
	}
	return durable.Replace(filepath.Join(k.dir, localName), key, f)
}

// Unseal reports false if none of the keys fits.
func (k *Keyring) Unseal(sealed []byte) (string, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	value, key := k.unseal(sealed)
	return value, key >= 0
}

func (k *Keyring) unseal(sealed []byte) (value string, key int) {
	for i := 0; i < len(k.keys) && len(sealed) > 0 && sealed[0] == version; i++ {
		if plain, err := k.keys[i].Open(nil, nil, sealed[1:], nil); err == nil {
			return string(plain), i
		}
	}
	return "", -1
}

// Reseal returns a value under the first key, or nil if it is already or cannot be opened.
func (k *Keyring) Reseal(sealed []byte) []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	if value, key := k.unseal(sealed); key > 0 {
		return k.seal(value)
	}
	return nil
}
