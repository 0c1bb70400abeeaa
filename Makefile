PYTHON ?= python3
DEVICE := .venv
DEV := .venv-dev
# Arguments for `lesionscope serve` or pytest, as in: make run ARGS="--camera usb"
ARGS ?=
# The folder that holds the public data sets, for `make models`.
DATA ?= data
SHIPPED := device/lesionscope/models/shipped

METHODS ?= roi-glcm abcd sdp-rbm firefly-cnn alexnet-elm

.PHONY: run test lint models method-models reproduce bench-methods bench-firefly bench bench-kiosk bench-training lock

run: $(DEVICE)/.ready
	$(DEVICE)/bin/lesionscope serve $(ARGS)

test: $(DEV)/.ready
	$(DEV)/bin/pytest $(ARGS)

lint: $(DEV)/.ready
	$(DEV)/bin/ruff check
	$(DEV)/bin/ruff format --check
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports --no-cache

models: $(DEV)/.ready
	$(DEV)/bin/lesionscope-host rebuild "$(DATA)" --out $(SHIPPED)

# After `models`, since the published methods use the default bundles' locator.
method-models: $(DEV)/.ready
	for recipe in $(METHODS); do \
		$(DEV)/bin/lesionscope-host rebuild "$(DATA)" --recipe $$recipe --out $(SHIPPED) || exit; \
	done

data_roi-glcm := ham10000
data_abcd := waterloo
data_sdp-rbm := isic2017
data_firefly-cnn := oral
data_alexnet-elm := isic2017 ham10000
reproduce: $(addprefix reproduce-,$(METHODS))
reproduce-%: $(DEV)/.ready
	$(DEV)/bin/lesionscope-host reproduce $* $(foreach name,$(data_$*),"$(DATA)/$(name)") $(ARGS)

bench-methods: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/methods.py "$(DATA)" $(ARGS)

bench-firefly: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/firefly.py $(ARGS)

bench: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/pipeline.py $(ARGS)

bench-kiosk: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/kiosk.py $(ARGS)

bench-training: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/training.py $(ARGS)

lock: $(DEV)/.ready
	$(DEV)/bin/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

# On a Pi, picamera2 comes from apt and works only with the system's NumPy, so the venv shares both.
$(DEVICE)/.ready: pyproject.toml
	if $(PYTHON) -c 'import picamera2' 2>/dev/null; then \
		$(PYTHON) -m venv --system-site-packages $(DEVICE) && \
		$(DEVICE)/bin/pip install --quiet -e . "numpy==$$($(PYTHON) -c 'import numpy; print(numpy.__version__)')"; \
	else \
		$(PYTHON) -m venv $(DEVICE) && $(DEVICE)/bin/pip install --quiet -e .; \
	fi
	touch $@

# picamera2 cannot run off a Pi; the tests read its source to hold their fake to its signatures.
$(DEV)/.ready: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/pip install --quiet uv
	$(DEV)/bin/uv pip install --quiet --python $(DEV) --constraint requirements.lock -e '.[host,dev]'
	$(DEV)/bin/uv pip install --quiet --python $(DEV) --no-deps picamera2==0.3.36
	touch $@
