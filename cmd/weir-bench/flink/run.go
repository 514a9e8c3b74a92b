// Package flink measures Apache Flink on a Nexmark query, through the Java
// harness in this directory.
//
// It is not part of weir's public API.
package flink

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/weirdb/weir/cmd/weir-bench/meter"
	"github.com/weirdb/weir/cmd/weir-bench/nexmark"
)

// A Backend is where Flink keeps its state.
type Backend string

const (
	RocksDB Backend = "rocksdb"
	HashMap Backend = "hashmap"
)

// Before it is measured, the query runs in the same JVM until it reaches either of these.
// The compiler needs time rather than events, and a fast query has those in a few seconds.
const (
	warmUpEvents  = 2_000_000
	warmUpSeconds = 20
)

//go:embed flink.properties
var properties string

var jvmFlags = []string{
	"-Xms3g", "-Xmx6g", "-Xmn1g", "-XX:+UseParallelGC", "-XX:+UseTransparentHugePages",
	"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
}

// A Job is one query over one filled topic.
type Job struct {
	Query   nexmark.Query
	Backend Backend
	Broker  string
	Topic   string
	Events  int64
	// Output, if set, is a topic to write exactly once, in the place of a blackhole.
	Output string
}

// Run runs the job in a new JVM, and returns the usage from its first record
// to the checkpoint that holds its last.
func (h Harness) Run(ctx context.Context, job Job) (meter.Usage, error) {
	dir, err := os.MkdirTemp("", "weir-bench-flink-")
	if err != nil {
		return meter.Usage{}, err
	}
	defer os.RemoveAll(dir)
	if err := job.write(dir); err != nil {
		return meter.Usage{}, err
	}

	var log bytes.Buffer
	java := exec.CommandContext(ctx, "java", jvmFlags...)
	java.Args = append(java.Args, "-Djava.io.tmpdir="+dir, "-cp", h.classPath(), "weir.bench.Harness",
		fmt.Sprint(min(job.Events, warmUpEvents)), fmt.Sprint(warmUpSeconds), fmt.Sprint(job.Events))
	java.Dir, java.Stderr = dir, &log
	if _, err := java.StdinPipe(); err != nil { // open for as long as the harness must stay
		return meter.Usage{}, err
	}
	progress, err := java.StdoutPipe()
	if err != nil {
		return meter.Usage{}, err
	}
	if err := java.Start(); err != nil {
		return meter.Usage{}, err
	}
	usage, err := follow(progress, java.Process.Pid, job.Events)
	_ = java.Process.Kill()
	_ = java.Wait()
	if ctx.Err() != nil {
		return meter.Usage{}, ctx.Err()
	}
	if err != nil {
		return meter.Usage{}, fmt.Errorf("%w; Flink's log:\n%s", err, &log)
	}
	return usage, nil
}

// write writes the harness's input files.
func (j Job) write(dir string) error {
	settings := fmt.Sprintf("%sstate.backend.type=%s\nexecution.checkpointing.dir=file://%s/checkpoints\n",
		properties, j.Backend, dir)
	for name, content := range map[string]string{
		"flink.properties": settings,
		"query.sql":        j.Query.SQL(nexmark.Flink),
		"source.sql":       j.source(),
		"setup.sql":        j.Query.Setup(nexmark.Flink),
		"sink.properties":  j.sink(),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// source shortens the broker's wait on an empty fetch. Otherwise a partition
// that is at its end holds up the others for half a second at a time.
func (j Job) source() string {
	return fmt.Sprintf(`CREATE TABLE %s %s WITH (
		'connector' = 'kafka', 'format' = 'json', 'properties.bootstrap.servers' = '%s', 'topic' = '%s',
		'scan.startup.mode' = 'earliest-offset', 'properties.fetch.max.wait.ms' = '10')`,
		nexmark.Table, nexmark.Columns(nexmark.Flink), j.Broker, j.Topic)
}

// sink gives the producer batches as large as weir's, which its defaults would not.
func (j Job) sink() string {
	if j.Output == "" {
		return "connector=blackhole"
	}
	return strings.Join([]string{
		"connector=kafka", "format=json", "topic=" + j.Output, "properties.bootstrap.servers=" + j.Broker,
		"sink.delivery-guarantee=exactly-once", "sink.transactional-id-prefix=" + j.Output, "properties.transaction.timeout.ms=600000",
		"properties.batch.size=524288", "properties.linger.ms=20",
	}, "\n")
}

// follow measures process pid between the two lines that Harness.java
// describes. Other lines are the JVM's own.
func follow(progress io.Reader, pid int, events int64) (meter.Usage, error) {
	lines := bufio.NewScanner(progress)
	await := func(prefix string) (string, error) {
		for lines.Scan() {
			if rest, ok := strings.CutPrefix(lines.Text(), prefix); ok {
				return rest, nil
			}
		}
		return "", errors.New("the harness ended early")
	}
	if _, err := await("started"); err != nil {
		return meter.Usage{}, err
	}
	m, err := meter.Start(pid)
	if err != nil {
		return meter.Usage{}, err
	}
	records, err := await("committed ")
	if err != nil {
		return meter.Usage{}, err
	}
	// A plan that scans the topic twice would reach the count when it was half done.
	if records != fmt.Sprint(events) {
		return meter.Usage{}, fmt.Errorf("the job read %s records, not %d", records, events)
	}
	return m.Read()
}
