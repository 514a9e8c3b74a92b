package strs

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"

	"github.com/weirdb/weir/sql/expr/fn"
	"github.com/weirdb/weir/sql/sqlerr"
	"github.com/weirdb/weir/sql/types"
)

var (
	errBitValue = sqlerr.New(sqlerr.InvalidParameterValue, "new bit must be 0 or 1")
	errIPv4     = sqlerr.New(sqlerr.InvalidParameterValue, "invalid IPv4 address")
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
)

// Binary returns the functions that encode, hash and take apart bytes.
func Binary() fn.Family {
	t, b, n, long := types.Text, types.Bytea, types.Int32, types.Int64
	fs := []*fn.Function{
		fn.Builder("encode", t, encode, b, t), fn.Builder("decode", b, decode, t, t),
		fn.ScratchBuilder("convert_from", t, converting(true), b, t), fn.ScratchBuilder("convert_to", b, converting(false), t, t),
		fn.Scalar("get_byte", fn.Integer, getBits(8), b, n), fn.Builder("set_byte", b, setBits(8), b, n, n),
		fn.Scalar("get_bit", fn.Integer, getBits(1), b, long), fn.Builder("set_bit", b, setBits(1), b, long, n),
		fn.Total1("bit_count", fn.Bytea, fn.Bigint, func(s []byte) (ones int64) {
			for _, c := range s {
				ones += int64(bits.OnesCount8(c))
			}
			return ones
		}),
		fn.Builder("reverse", b, func(dst []byte, r fn.Row) ([]byte, error) {
			out := append(dst, r.Raw(0)...)
			slices.Reverse(out[len(dst):])
			return out, nil
		}, b).NeverFails(),
		fn.Total1("crc32", fn.Bytea, fn.Bigint, func(s []byte) int64 { return int64(crc32.ChecksumIEEE(s)) }),
		fn.Total1("crc32c", fn.Bytea, fn.Bigint, func(s []byte) int64 { return int64(crc32.Checksum(s, castagnoli)) }),
		fn.ScratchBuilder("hmac", b, authenticating(1, 0), t, b, t), fn.ScratchBuilder("hmac", b, authenticating(0, 1), b, b, t),
		fn.ScratchBuilder("hmac", b, authenticating(0, 1), t, t, t),
		fn.ScratchBuilder("encrypt", b, ciphering(true), b, b, t), fn.ScratchBuilder("decrypt", b, ciphering(false), b, b, t),
		fn.ScratchBuilder("digest", b, digesting, b, t), fn.ScratchBuilder("digest", b, digesting, t, t),
		sending("int2send", types.Int16), sending("int4send", n), sending("int8send", long),
		sending("float4send", types.Float32), sending("float8send", types.Float64), sending("uuid_send", types.UUID),
		fn.Builder("int8recv", long, func(dst []byte, r fn.Row) ([]byte, error) { return long.ParseBinary(dst, r.Raw(0)) }, b),
		fn.Unary("inet_aton", fn.Text, fn.Bigint, parseIPv4), fn.Builder("inet_ntoa", t, printIPv4, long),
	}
	for _, name := range []string{"sha1", "sha224", "sha256", "sha384", "sha512"} {
		fs = append(fs, fn.ScratchBuilder(name, b, func() fn.RowFunc {
			h := hashes[name]()
			return func(dst []byte, r fn.Row) ([]byte, error) { return sum(dst, h, r.Raw(0)), nil }
		}, b).NeverFails())
	}
	return fn.NewFamily("Bytes, encodings and hashes", "`encode` and `decode` take `hex`, `base64` and `escape`. `convert_from` and `convert_to` take `UTF8`, "+
		"`SQL_ASCII`, `LATIN1`, `LATIN2`, `LATIN9` and `WIN1250` to `WIN1252`. `digest` takes the data and the name of a hash. `hmac` takes the data, the key and the name of a hash, as in pgcrypto; "+
		"given `text` and `bytea`, it takes the key first, as in RisingWave. `encrypt` and `decrypt` take `aes[-cbc|-ecb][/pad:pkcs|/pad:none]`, as in pgcrypto.",
		fs, radix("to_hex", 16), radix("to_oct", 8), radix("to_bin", 2))
}

func sending(name string, t types.Type) *fn.Function {
	return fn.Builder(name, types.Bytea, func(dst []byte, r fn.Row) ([]byte, error) { return t.AppendBinary(dst, r.Raw(0)), nil }, t).NeverFails()
}

func radix(name string, base int) []*fn.Function {
	return []*fn.Function{
		fn.Builder(name, types.Text, func(dst []byte, r fn.Row) ([]byte, error) {
			return strconv.AppendUint(dst, uint64(uint32(r.Integer(0))), base), nil
		}, types.Int32).NeverFails(),
		fn.Builder(name, types.Text, func(dst []byte, r fn.Row) ([]byte, error) {
			return strconv.AppendUint(dst, uint64(fn.Arg[int64](r, 0)), base), nil
		}, types.Int64).NeverFails(),
	}
}

// locate returns the byte, and the shift within it, of a field of 1 or 8 bits.
func locate(r fn.Row, width int64) (at, shift int64, err error) {
	index, count := int64(r.Integer(1)), int64(len(r.Raw(0)))*8/width
	if width == 1 {
		index = fn.Arg[int64](r, 1)
	}
	if index < 0 || index >= count {
		return 0, 0, sqlerr.New(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", index, count-1)
	}
	return index * width / 8, index * width % 8, nil
}

func getBits(width int64) func(fn.Row) (int32, error) {
	return func(r fn.Row) (int32, error) {
		at, shift, err := locate(r, width)
		if err != nil {
			return 0, err
		}
		return int32(r.Raw(0)[at]) >> shift & (1<<width - 1), nil
	}
}

func setBits(width int64) fn.RowFunc {
	return func(dst []byte, r fn.Row) ([]byte, error) {
		at, shift, err := locate(r, width)
		if err != nil {
			return nil, err
		}
		if width == 1 && r.Integer(2)&^1 != 0 {
			return nil, errBitValue
		}
		out := append(dst, r.Raw(0)...)
		c := &out[len(dst)+int(at)]
		*c = *c&^byte((int(1)<<width-1)<<shift) | byte(r.Integer(2)<<shift)
		return out, nil
	}
}

func parseIPv4(s []byte) (int64, error) {
	address, err := netip.ParseAddr(string(s))
	if err != nil || !address.Is4() {
		return 0, errIPv4
	}
	parts := address.As4()
	return int64(binary.BigEndian.Uint32(parts[:])), nil
}

func printIPv4(dst []byte, r fn.Row) ([]byte, error) {
	n := fn.Arg[int64](r, 0)
	if n>>32 != 0 {
		return nil, errIPv4
	}
	return netip.AddrFrom4([4]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}).AppendTo(dst), nil
}
