# build and test need only Go. The tools that lint and bench use are put into bin/ on first use.
BIN := $(CURDIR)/bin
LINT_VERSION := 2.12.2
LINT := $(BIN)/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
BUILT_OPA := $(BIN)/opa-v1.22.4/opa
READY_OPA := $(BIN)/opa-1.17.0/bin/opa
PYTHON_TOOLS := $(BIN)/ruff-0.17.8-mypy-2.5.0
PYTHON_SDK := $(BIN)/python-sdk
PLAYWRIGHT := $(BIN)/playwright
AXE_VERSION := 4.14.1
AXE := $(BIN)/axe-core-$(AXE_VERSION)

# golangci-lint and OPA take minutes to compile, so they come ready-built where there is micromamba.
MICROMAMBA := $(shell command -v micromamba)
ready_built = $(MICROMAMBA) create --quiet --yes --override-channels --channel conda-forge --prefix $(dir $(@D)) $(1)
CHECK_OPA := $(if $(MICROMAMBA),$(READY_OPA),$(BUILT_OPA))

.PHONY: build dist test test-dist test-python test-stack test-mcp test-browser test-model test-planted fuzz race race-build tutorial tools lint bench bench-check

build:
	CGO_ENABLED=0 go build -trimpath -o $(BIN)/writ ./cmd/writ

# Each target but this machine's takes minutes to compile. Pick some as in: make dist TARGETS=linux/amd64 VERSION=v1.2.0
TARGETS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION ?= $(shell git describe --tags --always --dirty 2> /dev/null || echo devel)
PACK = CGO_ENABLED=0 go run -trimpath ./internal/dist -version '$(VERSION)'
dist:
	$(PACK) -out dist $(TARGETS)

# Builds this machine's archive apart from dist/, unpacks it, and follows the docs with it. It needs curl.
test-dist:
	set -e; out=$$(mktemp -d); trap 'rm -rf "$$out"' EXIT; $(PACK) -out "$$out" "$$(go env GOHOSTOS)/$$(go env GOHOSTARCH)"; \
	WRIT_TEST_DIST=$$out WRIT_TEST_VERSION='$(VERSION)' go test -tags dist -count 1 -run TheArchive ./internal/manual

test:
	go test ./...

test-python: $(PYTHON_SDK)
	$(PYTHON_SDK)/bin/pytest -q sdk/python

# The race detector also needs a C compiler. It would spend minutes on these packages, which start no goroutine,
# take turns as the simulation does or, as the manual does, only run the binary again.
RACE_PACKAGES = $(shell go list ./... | grep -Ev '/(evaluator(/.*)?|schemas|grammar|importer|layout|manual|report|simulation|state|suggest|value)$$')
# SQLite, translated from C, is all unsafe pointers, so the checks of them that come with -race are slow there.
RACE_FLAGS := -race -gcflags='modernc.org/...=-d=checkptr=0 -dwarf=false'
# These are slow for the size of their input or the number of their processes, and add no concurrency to the rest.
RACE_SKIP := TestNoChangedByteOf|TestQueryResultIsBounded|TestAReportFitsAComment|TestADamaged(Ledger|Projection|Snapshot)|TestATornWrite|TestScripts/^(apply|auditor|contracts|drafts|folder|hostile|policy|registry|usage)$$
race:
	CGO_ENABLED=1 go test $(RACE_FLAGS) -skip '$(RACE_SKIP)' $(RACE_PACKAGES)

# Compiles for race, and runs nothing.
race-build:
	CGO_ENABLED=1 go list $(RACE_FLAGS) -test -export $(RACE_PACKAGES) > /dev/null

# Starts real Kafka and ClickHouse in a folder of their own for the rest of a recipe's line.
# It is made under STACK_PARENT, or else among the temporary files.
WITH_STACK = set -e; export WRIT_STACK=$$(mktemp -d -p "$(STACK_PARENT)"); trap 'deploy/local/down --kill; rm -rf "$$WRIT_STACK"' EXIT; \
	exports=$$(deploy/local/up); eval "$$exports";

# It also needs kcat, and runs only what test does not. Packages take turns, since the fault tests load the machine.
STACK_FILES = $(shell grep -rl --include='*_test.go' --exclude-dir=bin '^//go:build stack' .)
STACK_TESTS = $(shell sed -nE 's/^func ((Test|Example|Fuzz)[[:alnum:]_]*).*/\1/p' $(STACK_FILES) | paste -sd '|' -)
test-stack:
	@$(WITH_STACK) go test -tags stack -count 1 -p 1 -parallel 4 -timeout 20m -run '^($(STACK_TESTS))$$' $(sort $(dir $(STACK_FILES)))

# The gateway between the official clients and servers, which it installs with npm and pip.
test-mcp:
	go test -tags mcp -count 1 -p 1 -run 'Official|GatewaysGuide' ./internal/mcp ./internal/manual

# The console in the Chromium on the PATH. With WRIT_SCREENSHOTS=FOLDER it saves each page, wide and narrow.
test-browser: build $(PLAYWRIGHT) $(AXE)
	WRIT_BIN=$(BIN)/writ WRIT_AXE=$(AXE)/node_modules/axe-core/axe.min.js $(PLAYWRIGHT)/bin/pytest -q internal/console/browser

# Guards, ask and author against a real small model on loopback. It needs micromamba, curl and Python.
MODEL ?= $(BIN)/model
test-model:
	deploy/model/install $(MODEL)
	WRIT_TEST_MODEL=$(abspath $(MODEL)) go test -tags model -count 1 -timeout 30m -v -run ARealModel ./cmd/writ

# Plants bugs in the gate, one at a time, and fails unless the simulation finds each. It needs patch.
test-planted:
	internal/simulation/testdata/planted

# Fuzzes each target in turn, and names those that failed. Go leaves such an input in the package's testdata/fuzz,
# where test runs it from then on. FUZZ is a pattern for FOLDER:TARGET, as in: make fuzz FUZZ=hook: FUZZTIME=1m
FUZZTIME ?= 10m
FUZZ ?= .
FUZZ_TARGETS = $(shell grep -rEo --include='*_test.go' --exclude-dir=bin '^func Fuzz\w+' . | sed 's|/[^/]*:func |:|' | grep -E '$(FUZZ)' | sort)
fuzz:
	@failed=; for target in $(or $(FUZZ_TARGETS),$(error no fuzz target matches $(FUZZ))); do \
		echo "== $$target"; \
		go test -run '^$$' -fuzz "^$${target#*:}$$" -fuzztime $(FUZZTIME) $(FUZZFLAGS) "$${target%:*}" || failed="$$failed $$target"; \
	done; [ -z "$$failed" ] || { echo "failed:$$failed"; exit 1; }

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
OPA := $(BUILT_OPA)
bench: build $(OPA)
	@$(WITH_STACK) go run -C internal/bench . -writ $(BIN)/writ -opa $(OPA) $(BENCH)

# Too short for its figures to mean anything: it checks that Writ and its peers agree. So any OPA will do.
bench-check:
	$(MAKE) bench OPA=$(CHECK_OPA) BENCH="-rounds 1 -spell 200ms -calls 20000 -warehouse-calls 20000 -events 20000 -soak 3s"

# Installs ahead of time what test-python, test-mcp, test-browser, lint and bench-check need.
tools: $(LINT) $(CHECK_OPA) $(PYTHON_TOOLS) $(PYTHON_SDK) $(PLAYWRIGHT) $(AXE)
	internal/mcp/testdata/install

$(LINT):
ifdef MICROMAMBA
	$(call ready_built,golangci-lint=$(LINT_VERSION))
else
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
endif

$(PYTHON_TOOLS):
	python3 -m venv $@ && $@/bin/pip install -q --no-compile ruff==0.17.8 mypy==2.5.0 || { rm -rf $@; exit 1; }

$(PYTHON_SDK): sdk/python/pyproject.toml
	python3 -m venv --clear $@ && $@/bin/pip install -q --no-compile -e './sdk/python[test]' || { rm -rf $@; exit 1; }

$(PLAYWRIGHT): internal/console/browser/requirements.txt
	python3 -m venv --clear $@ && $@/bin/pip install -q --no-compile -r $< || { rm -rf $@; exit 1; }

$(AXE):
	npm install --silent --prefix $@ axe-core@$(AXE_VERSION) || { rm -rf $@; exit 1; }

$(BUILT_OPA):
	GOBIN=$(@D) go install github.com/open-policy-agent/opa@v1.22.4

$(READY_OPA):
	$(call ready_built,opa=1.17.0)
