# Only Go is needed. The tools that lint and bench use are built into bin/ on first use.
BIN := $(CURDIR)/bin
LINT := $(BIN)/golangci-lint-v2.15.0/golangci-lint
OPA := $(BIN)/opa-v1.22.4/opa

.PHONY: build test race tutorial lint bench bench-check

build:
	CGO_ENABLED=0 go build -trimpath -o $(BIN)/writ ./cmd/writ

test:
	go test ./...

# The race detector also needs a C compiler.
race:
	go test -race ./...

# Runs every command of the tutorial, which also needs curl.
tutorial:
	go test -tags tutorial -run Tutorial ./internal/manual

lint: $(LINT)
	go mod tidy -diff
	$(LINT) run
	cd internal/bench && go mod tidy -diff && $(LINT) run

# Pass flags in BENCH, as in: make bench BENCH="-only decide"
bench: build $(OPA)
	go run -C internal/bench . -writ $(BIN)/writ -opa $(OPA) $(BENCH)

# Too short for its figures to mean anything: it checks that Writ and its peers agree.
bench-check:
	$(MAKE) bench BENCH="-rounds 1 -spell 200ms -calls 10000"

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(OPA):
	GOBIN=$(@D) go install github.com/open-policy-agent/opa@v1.22.4
