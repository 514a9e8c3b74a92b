package backup

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirdb/weir/sql/sqlerr"
)

// FuzzManifest takes its input both as a stored manifest and, under a right checksum, as the body of one.
func FuzzManifest(f *testing.F) {
	const id = "20260102T030405.678Z-0123456789ab"
	l, err := ParseLocation(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	r, err := l.Create(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(r.Close)
	sealed := func(body []byte) []byte {
		return fmt.Appendf(nil, `{"weir_backup":1,"sha256":%q,"manifest":%s}`, checksum(body), body)
	}
	sound := fmt.Appendf(nil, `{"id":%q,"epoch":7,"weir_format":1,"vnodes":64,"parts":[{"vnodes":"18446744073709551615",`+
		`"files":[{"name":"000004.sst","size":10,"sha256":%q,"copied_by":%[1]q}]}]}`, id, checksum(nil))
	if _, err := r.decode(id, sealed(sound)); err != nil {
		f.Fatal(err)
	}
	f.Add(sound)
	f.Add(sealed(sound))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, stored := range [][]byte{input, sealed(input)} {
			m, err := r.decode(id, stored)
			if err != nil {
				if code := sqlerr.From(err).Code; code != sqlerr.DataCorrupted && code != sqlerr.FeatureNotSupported {
					t.Fatalf("%s: %v", code, err)
				}
				continue
			}
			for _, file := range m.Files() {
				if !filepath.IsLocal(file.Name) || strings.Contains(file.Name, "/") || filepath.Dir(file.key())+"/" != filesDir {
					t.Fatalf("%+v lies outside its directory", file)
				}
			}
		}
	})
}
