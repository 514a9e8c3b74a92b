package storage

import (
	"testing"

	"github.com/cockroachdb/pebble/vfs"

	"github.com/weirdb/weir/storage/budget"
)

func TestANewDirectoryOutlastsAPowerCut(t *testing.T) {
	for _, dir := range []string{"/data/", "/var/lib/weir"} {
		memory := vfs.NewStrictMem()
		options := Options{Budget: budget.New(32 << 20), FS: memory, Logger: quiet}
		s, err := Open(dir, options)
		must(t, err)
		must(t, commitKeys(s, 1, 10, false))
		memory.SetIgnoreSyncs(true)
		must(t, s.Close())
		memory.ResetToSyncedState()
		s, err = Open(dir, options)
		must(t, err)
		if got := count(t, s, 1); got != 10 {
			t.Errorf("%d of 10 keys are left in %s", got, dir)
		}
		must(t, s.Close())
	}
}
