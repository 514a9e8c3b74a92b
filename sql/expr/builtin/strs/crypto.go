package strs

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"hash"
	"regexp"
	"strings"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
)

var (
	hashes = map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}
	cipherName = regexp.MustCompile(`^(?i:aes(?:-(cbc|ecb))?(?:/pad:(pkcs|none))?)$`)

	errKeySize   = sqlerr.New(sqlerr.InvalidParameterValue, "an AES key must have 16, 24 or 32 bytes")
	errBlockSize = sqlerr.New(sqlerr.InvalidParameterValue, "data is not a multiple of the block size")
	errPadding   = sqlerr.New(sqlerr.InvalidParameterValue, "wrong key or corrupt data")
)

func sum(dst []byte, h hash.Hash, data []byte) []byte {
	h.Reset()
	h.Write(data)
	return h.Sum(dst)
}

func findHash(name []byte) (func() hash.Hash, error) {
	if newHash := hashes[strings.ToLower(string(name))]; newHash != nil {
		return newHash, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, `no such hash algorithm: "%.63s"`, name)
}

func digesting() fn.RowFunc {
	byName := fn.Remembering(func(name []byte) (hash.Hash, error) {
		newHash, err := findHash(name)
		if err != nil {
			return nil, err
		}
		return newHash(), nil
	})
	return func(dst []byte, r fn.Row) ([]byte, error) {
		h, err := byName(r.Raw(1))
		if err != nil {
			return nil, err
		}
		return sum(dst, h, r.Raw(0)), nil
	}
}

// authenticating is hmac with its data and its key at the given arguments.
func authenticating(data, key int) func() fn.RowFunc {
	return func() fn.RowFunc {
		byName := fn.Remembering(func(name []byte) (func([]byte) (hash.Hash, error), error) {
			newHash, err := findHash(name)
			return fn.Remembering(func(key []byte) (hash.Hash, error) { return hmac.New(newHash, key), nil }), err
		})
		return func(dst []byte, r fn.Row) ([]byte, error) {
			byKey, err := byName(r.Raw(2))
			if err != nil {
				return nil, err
			}
			h, err := byKey(r.Raw(key))
			return sum(dst, h, r.Raw(data)), err
		}
	}
}

type cipherMode struct{ chained, padded bool }

func parseCipher(name []byte) (cipherMode, error) {
	parts := cipherName.FindStringSubmatch(strings.ToLower(string(name)))
	if parts == nil {
		return cipherMode{}, sqlerr.New(sqlerr.InvalidParameterValue, `no such cipher: "%.63s"`, name).WithHint("Use aes[-cbc|-ecb][/pad:pkcs|/pad:none].")
	}
	return cipherMode{parts[1] != "ecb", parts[2] != "none"}, nil
}

// ciphering is encrypt or decrypt. As in pgcrypto, a chain starts from zeros.
func ciphering(encrypt bool) func() fn.RowFunc {
	return func() fn.RowFunc {
		byName, byKey := fn.Remembering(parseCipher), fn.Remembering(aes.NewCipher)
		return func(dst []byte, r fn.Row) ([]byte, error) {
			mode, err := byName(r.Raw(2))
			if err != nil {
				return nil, err
			}
			block, err := byKey(r.Raw(1))
			switch {
			case err != nil:
				return nil, errKeySize
			case len(r.Raw(0))%aes.BlockSize != 0 && (!encrypt || !mode.padded):
				return nil, errBlockSize
			case encrypt:
				return mode.encrypt(dst, r.Raw(0), block), nil
			}
			return mode.decrypt(dst, r.Raw(0), block)
		}
	}
}

func (m cipherMode) encrypt(dst, data []byte, block cipher.Block) []byte {
	const size = aes.BlockSize
	out, padding := append(dst, data...), size-len(data)%size
	for range padding * fn.Count(m.padded) {
		out = append(out, byte(padding))
	}
	for at := len(dst); at < len(out); at += size {
		if m.chained && at > len(dst) {
			subtle.XORBytes(out[at:], out[at:], out[at-size:at])
		}
		block.Encrypt(out[at:], out[at:])
	}
	return out
}

func (m cipherMode) decrypt(dst, data []byte, block cipher.Block) ([]byte, error) {
	const size = aes.BlockSize
	out := append(dst, data...)
	plain := out[len(dst):]
	for at := 0; at < len(plain); at += size {
		if block.Decrypt(plain[at:], plain[at:]); m.chained && at > 0 {
			subtle.XORBytes(plain[at:], plain[at:], data[at-size:at])
		}
	}
	if !m.padded || len(plain) == 0 {
		return out, nil
	}
	padding := int(plain[len(plain)-1])
	if padding > size || padding == 0 || bytes.Count(plain[len(plain)-padding:], plain[len(plain)-1:]) != padding {
		return nil, errPadding
	}
	return out[:len(out)-padding], nil
}
