PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo cluster bench test test-cluster test-browser lint format generate constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[offline,dev]'
	touch $@

demo: install
	$(BIN)/stream-stance demo

# docker-compose.yml without Docker. Needs Java 17 and Maven; runs Prometheus and Alertmanager if they are on PATH.
cluster: install
	exec $(BIN)/python -m deploy.local

test: install
	$(BIN)/pytest

# Needs Java 17, Maven, Prometheus and Alertmanager. Apache Kafka is fetched with Maven.
test-cluster: install
	$(BIN)/pytest -m cluster

# Needs `chromium` on PATH.
test-browser: install
	$(BIN)/pytest -m browser

# Everything in docs/benchmarks.md: about 75 minutes. Needs STANCE_DATA, Java and Maven.
bench: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(PYTHON) -m venv .venv/twarc && .venv/twarc/bin/pip install --quiet twarc==2.14.0 'setuptools<81'
	$(BIN)/python -m benchmarks.convert --twarc2 .venv/twarc/bin/twarc2
	for name in reposts bluesky classify communities detection commands model_commands pages cluster scale cluster_soak; do \
		echo "== $$name" && $(BIN)/python -m benchmarks.$$name || exit; \
	done

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Writes the dashboards and the reference pages again from the code.
generate: install
	$(BIN)/python deploy/grafana/generate.py
	$(BIN)/python docs/generate.py

# Pins every dependency, keeping the present pins where they still fit. Needs uv.
constraints:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml
