package meter

import (
	"bytes"
	"os"
	"runtime"
	"syscall"
	"testing"
)

func TestCPUTimeAgreesWithGetrusage(t *testing.T) {
	ticks := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			t.Fatal(err)
		}
		return (usage.Utime.Nano() + usage.Stime.Nano()) * ticksPerSecond / 1e9
	}
	before := ticks()
	for before < 10 {
		before = ticks()
	}
	got, err := cpuTicks(os.Getpid())
	// /proc rounds user and system time down separately.
	if after := ticks(); err != nil || got < before-2 || got > after {
		t.Errorf("got %d ticks, %v; want %d to %d", got, err, before, after)
	}
}

func TestPeakRSSCoversTouchedMemory(t *testing.T) {
	const size = 64 << 20
	m, err := Start(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	touched := bytes.Repeat([]byte{1}, size)
	usage, err := m.Read()
	if err != nil || usage.PeakRSS < size || usage.PeakRSS > 16*size {
		t.Errorf("got %+v, %v after touching %d bytes", usage, err, size)
	}
	runtime.KeepAlive(touched)
}
