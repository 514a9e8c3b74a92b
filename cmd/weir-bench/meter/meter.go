// Package meter measures a running process through Linux's /proc, so that
// every engine is measured in the same way and none reports on itself.
//
// It is not part of weir's public API.
package meter

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// ticksPerSecond is USER_HZ, the unit of the times in /proc.
const ticksPerSecond = 100

// Usage is what a process used over a stretch of time.
type Usage struct {
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`    // user and system, over all threads
	PeakRSS    int64   `json:"peak_rss_bytes"` // since the process began
}

// A Meter measures one process from the moment of Start.
type Meter struct {
	pid   int
	start time.Time
	ticks int64
}

// Start starts measuring process pid.
func Start(pid int) (Meter, error) {
	ticks, err := cpuTicks(pid)
	return Meter{pid: pid, start: time.Now(), ticks: ticks}, err
}

// Read returns the usage so far.
func (m Meter) Read() (Usage, error) {
	elapsed := time.Since(m.start)
	ticks, err := cpuTicks(m.pid)
	if err != nil {
		return Usage{}, err
	}
	peak, err := peakRSS(m.pid)
	return Usage{elapsed.Seconds(), float64(ticks-m.ticks) / ticksPerSecond, peak}, err
}

func cpuTicks(pid int) (int64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// Field 2 is the command in parentheses, which may hold spaces; utime and stime are 14 and 15.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system int64
	if _, err := fmt.Sscan(fields[14-3]+" "+fields[15-3], &user, &system); err != nil {
		return 0, fmt.Errorf("CPU time of process %d: %w", pid, err)
	}
	return user + system, nil
}

// BytesRead returns what the process has read since it began, from sockets and files alike.
func (m Meter) BytesRead() (int64, error) { return counter(m.pid, "io", "rchar:") }

// RSS returns the bytes that the process has resident now.
func (m Meter) RSS() (int64, error) {
	kib, err := counter(m.pid, "status", "VmRSS:")
	return kib << 10, err
}

// Descriptors counts the files and sockets that the process has open.
func (m Meter) Descriptors() (int64, error) {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", m.pid))
	return int64(len(open)), err
}

// peakRSS reads VmHWM. The ru_maxrss that wait returns would not do: a child
// inherits its parent's peak.
func peakRSS(pid int) (int64, error) {
	kib, err := counter(pid, "status", "VmHWM:")
	return kib << 10, err
}

// counter returns the number that follows a label in one of a process's files.
func counter(pid int, file, label string) (n int64, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, err
	}
	_, value, _ := strings.Cut(string(text), label)
	if _, err := fmt.Sscan(value, &n); err != nil {
		return 0, fmt.Errorf("process %d has no %s %w", pid, label, err)
	}
	return n, nil
}
