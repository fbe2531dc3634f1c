PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: help run lint quick test bench compare known-issues generate clean lab

help:
	@echo 'make run INVENTORY=hosts [ARGS=...]   run the gate; ARGS go to ansible-playbook'
	@echo 'make run                              watch it block and pass on a practice cluster'
	@echo 'make lint                             run the linters'
	@echo 'make quick                            run the linters and the unit tests'
	@echo 'make test [ARGS=...]                  run the linters and every test; ARGS go to pytest'
	@echo 'make bench                            measure the gate against its baselines'
	@echo 'make compare OPENSHIFT_ANSIBLE=PATH   run the real playbooks of that checkout beside the gate'
	@echo 'make known-issues GRAPH_DATA=PATH     compare the table of known defects with that checkout'
	@echo 'make generate                         regenerate what follows from the registry of checks'
	@echo 'make clean                            remove what the targets above made'

ifdef INVENTORY
run: .venv/.runtime
	$(BIN)/ansible-playbook preflight.yml -i "$(INVENTORY)" $(ARGS)
else
run: .venv/.practice
	$(if $(ARGS),$(error ARGS go to a run on your cluster: add INVENTORY=hosts, or INVENTORY=localhost, for machines))
	@$(BIN)/python -m tests.lab.tools kube-1.34
	@$(BIN)/python -m tests.lab.practice
endif

lint: .venv/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	ANSIBLE_COLLECTIONS_PATH="$(CURDIR)/collections" $(BIN)/ansible-lint --offline
	$(BIN)/antsibull-docs lint-collection-docs --plugin-docs .

quick: lint
	$(BIN)/python -m tests.lab.tools python-2.7 python-3.6
	$(BIN)/pytest -n 2 -q tests/unit $(ARGS)

test: lint lab
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)

bench: lab
	$(BIN)/python -m tests.benchmarks $(ARGS)

compare: lab
	$(BIN)/python -m tests.lab.tools playbook-ansible-2.9 playbook-python-2.7
	$(BIN)/python -m tests.compare "$(OPENSHIFT_ANSIBLE)" $(ARGS)

known-issues: .venv/.runtime
	@$(BIN)/python -m tests.known_issues "$(GRAPH_DATA)"

generate: .venv/.development
	$(BIN)/python -m tests.generate
	$(BIN)/python -m tests.compare.evidence

clean:
	rm -rf .venv .lab .ansible .hypothesis .mypy_cache .pytest_cache .ruff_cache dist
	find plugins tests -name __pycache__ -prune -exec rm -rf {} +

lab: .venv/.development .lab/wheels/receipt
	tests/lab/system_packages.sh
	$(BIN)/python -m tests.lab.tools

# The test of the README's installation has no network, so it installs from these.
.lab/wheels/receipt: requirements.txt | .venv/.runtime
	$(BIN)/python -m pip wheel --quiet --disable-pip-version-check --wheel-dir .lab/wheels ansible-core -r requirements.txt
	@touch $@

# Each marker is written last, so an interrupted installation is taken up again.
.venv/.runtime: requirements.txt
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) ansible-core -r requirements.txt
	@touch $@

.venv/.practice: .venv/.runtime
	$(PIP_INSTALL) py-rattler
	@touch $@

.venv/.development: .venv/.runtime tests/requirements.txt
	$(PIP_INSTALL) -r tests/requirements.txt
	@touch $@
