# The tests need ONNX Runtime, which has no build for Python 3.15 yet. The demo runs on either.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: benchmarks demo screenshots test test-deploy test-opensearch lint

demo: $(VENV)/.covey
	$(BIN)/covey demo $(QUERY)

# More processes help once the kernels are cached. Until then, each would compile them.
TEST_PROCESSES ?= 2

test: $(VENV)/.test
	$(BIN)/python -m pytest -n $(TEST_PROCESSES) --dist loadgroup --no-loadscope-reorder

# .ci/install-deploy-tools installs the programs that these tests run.
test-deploy: $(VENV)/.test $(VENV)/.deploy
	PATH="$(abspath $(BIN)):$(abspath .tools/bin):$$PATH:/usr/sbin" $(BIN)/python -m pytest tests/deploy

# OpenSearch will not run as root, and no other user can read root's home.
CACHE ?= $(if $(filter 0,$(shell id -u)),/var/cache,$(HOME)/.cache)/covey
OPENSEARCH_TESTS = test-opensearch-2.19 test-opensearch-3.5
.PHONY: $(OPENSEARCH_TESTS)

test-opensearch: $(OPENSEARCH_TESTS)

$(OPENSEARCH_TESTS): test-%: $(VENV)/.test $(CACHE)/%/bin/opensearch
	COVEY_TEST_OPENSEARCH=$(CACHE)/$* $(BIN)/python -m pytest -m opensearch

# OpenSearch 2 needs Java's security manager, which Java 24 removed.
$(CACHE)/opensearch-%/bin/opensearch:
	micromamba create --yes --quiet --prefix $(CACHE)/opensearch-$* --channel conda-forge \
		opensearch=$* openjdk=21
	mkdir -p $(CACHE)/opensearch-$*/libexec/opensearch/plugins

DATA ?= data
WORK ?= work

benchmarks: $(VENV)/.bench
	$(BIN)/python benchmarks/everything.py $(DATA) $(WORK) --write

screenshots: $(VENV)/.test
	$(BIN)/python tests/screenshots.py

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/python protos/generate.py --check

$(VENV)/.covey: pyproject.toml constraints.txt .python-version
	@echo "Installing Covey in $(VENV)"
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	@touch $@

# One stamp for each dependency group of pyproject.toml.
$(VENV)/.test $(VENV)/.lint $(VENV)/.deploy $(VENV)/.bench: $(VENV)/.%: $(VENV)/.covey
	$(INSTALL) --editable ".[dask,embed,explore]" --group $*
	@touch $@
