# build and test need only Go. The tools that lint and bench use are built into bin/ on first use.
BIN := $(CURDIR)/bin
LINT := $(BIN)/golangci-lint-v2.15.0/golangci-lint
OPA := $(BIN)/opa-v1.22.4/opa
PYTHON_TOOLS := $(BIN)/ruff-0.17.8-mypy-2.5.0
PYTHON_SDK := $(BIN)/python-sdk

.PHONY: build test test-python test-stack test-mcp test-model race tutorial tools lint bench bench-check

# The tag leaves out gRPC's debug pages, whose templates keep the linker from dropping unused methods.
build:
	CGO_ENABLED=0 go build -tags grpcnotrace -trimpath -o $(BIN)/writ ./cmd/writ

test:
	go test ./...

test-python: $(PYTHON_SDK)
	$(PYTHON_SDK)/bin/pytest -q sdk/python

# The race detector also needs a C compiler. It would spend minutes on these packages, which start no goroutine
# or, as the manual does, only run the binary again.
race:
	CGO_ENABLED=1 go test -race $$(go list ./... | grep -Ev '/(evaluator(/.*)?|schemas|grammar|importer|manual|report|state|suggest|value)$$')

# Starts real Kafka and ClickHouse in a folder of their own for the rest of a recipe's line.
WITH_STACK = set -e; export WRIT_STACK=$$(mktemp -d); trap 'deploy/local/down --kill; rm -rf "$$WRIT_STACK"' EXIT; \
	exports=$$(deploy/local/up); eval "$$exports";

# It also needs kcat. Packages take turns, since the fault tests load the machine.
STACK_PACKAGES = $(shell grep -rl --include='*_test.go' '^//go:build stack' . | xargs -n1 dirname | sort -u)
test-stack:
	@$(WITH_STACK) go test -tags stack -count 1 -p 1 -timeout 20m $(STACK_PACKAGES)

# The gateway between the official clients and servers, which it installs with npm and pip.
test-mcp:
	go test -tags mcp -count 1 -p 1 -run 'Official|GatewaysGuide' ./internal/mcp ./internal/manual

# Guards, ask and author against a real small model on loopback. It needs micromamba, curl and Python.
MODEL ?= $(BIN)/model
test-model:
	deploy/model/install $(MODEL)
	WRIT_TEST_MODEL=$(abspath $(MODEL)) go test -tags model -count 1 -timeout 30m -v -run ARealModel ./cmd/writ

# Runs every command of the tutorial, which also needs curl.
tutorial:
	go test -tags tutorial -run Tutorial ./internal/manual

lint: $(LINT) $(PYTHON_TOOLS) $(PYTHON_SDK)
	$(PYTHON_TOOLS)/bin/ruff check --no-cache .
	$(PYTHON_TOOLS)/bin/mypy --strict --cache-dir $(BIN)/mypy deploy/local/clickhouse.py
	$(PYTHON_TOOLS)/bin/mypy --strict --cache-dir $(BIN)/mypy --ignore-missing-imports deploy/model/convert.py
	$(PYTHON_TOOLS)/bin/mypy --strict --cache-dir $(BIN)/mypy --python-executable $(PYTHON_SDK)/bin/python sdk/python examples/python
	go mod tidy -diff
	$(LINT) run
	cd internal/bench && go mod tidy -diff && $(LINT) run

# Pass flags in BENCH, as in: make bench BENCH="-only decide"
bench: build $(OPA)
	@$(WITH_STACK) go run -C internal/bench . -writ $(BIN)/writ -opa $(OPA) $(BENCH)

# Too short for its figures to mean anything: it checks that Writ and its peers agree.
bench-check:
	$(MAKE) bench BENCH="-rounds 1 -spell 200ms -calls 20000 -warehouse-calls 20000"

tools: $(LINT) $(OPA)

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(PYTHON_TOOLS):
	python3 -m venv $@ && $@/bin/pip install -q ruff==0.17.8 mypy==2.5.0 || { rm -rf $@; exit 1; }

$(PYTHON_SDK): sdk/python/pyproject.toml
	python3 -m venv --clear $@ && $@/bin/pip install -q -e './sdk/python[test]' || { rm -rf $@; exit 1; }

$(OPA):
	GOBIN=$(@D) go install github.com/open-policy-agent/opa@v1.22.4
