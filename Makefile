# The invariants tag checks the stream of every operator against its plan.
TEST := go test -tags invariants
CONCURRENT := ./barrier/... ./storage/... ./operators/kafka/... ./engine/...
# These are named first, so that the others run beside them.
SLOWEST := ./tests ./engine
# The integration tag adds tests, makes kafkatest's broker a real one, and has reads counted among more rows.
INTEGRATED = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build integration|kafkatest\.|ExpectFlatReads' .)))

# Without -trimpath, make dist shares the build cache with the other targets.
DIST_FLAGS ?= -trimpath

.PHONY: build cluster dist run test simulation race integration lint bench clean

build: ## Write bin/weir and bin/weir-bench
	go build -o bin/ ./cmd/weir ./cmd/weir-bench

dist: ## Write an archive and its checksum to dist/
	scripts/dist $(DIST_FLAGS)

run: build ## Run the demo
	bin/weir demo $(ARGS)

cluster: build ## Run three nodes, with etcd and an S3 server, until interrupted
	WEIR_SERVERS_WANTED='s3 etcd' scripts/servers run scripts/cluster

test: ## Run the tests that need nothing but Go
	$(TEST) $(SLOWEST) ./...

# Each seed mostly waits, so several share a core.
simulation: ## Run the engine through random statements, records, disk faults and power cuts
	go test -tags simulation -count 1 -timeout 2h -parallel 8 -run TestSimulation ./engine $(ARGS)

# The transcripts and the counts of reads have one client each, and would take a quarter of an hour.
race: ## Run the tests of the concurrent packages under the race detector
	$(TEST) -race -timeout 30m -skip 'TestTranscripts|ReadsFollow' $(CONCURRENT)
	WEIR_SERVERS_WANTED=etcd scripts/servers run $(TEST),integration -race -count 1 \
		-run 'OnThreeNodes/^(first_view|transactions|rebuilds|parallelism|sink_into)$$' ./engine

# One package at a time, since some tests take the broker down. The transcripts use no server.
integration: ## Run the tests against a real Apache Kafka, PostgreSQL and S3 server
	scripts/servers run $(TEST),integration -p 1 -count 1 -timeout 30m -skip '^TestTranscripts$$' $(INTEGRATED)

lint: ## Check formatting, and run go vet and the linters
	scripts/lint

bench: build ## Run Nexmark beside Flink
	scripts/servers run bin/weir-bench $(ARGS)

clean:
	rm -rf bin dist
