PYTHON ?= python3
DEVICE := .venv
DEV := .venv-dev
# Arguments for `lesionscope serve` or pytest, as in: make run ARGS="--camera usb"
ARGS ?=
# The folder that holds the public data sets, for `make models`.
DATA ?= data
SHIPPED := device/lesionscope/models/shipped

METHODS ?= roi-glcm abcd sdp-rbm firefly-cnn alexnet-elm

# What runs on a kiosk and needs nothing from the host package. The tests of the limits are slow.
DEVICE_TESTS = $(shell grep -rL --include='test_*.py' --exclude=test_limits.py lesionscope_host \
	$(addprefix tests/,camera commands doctor features imaging models records screening segmentation web))
# It cannot run off a Pi; the tests read its source to hold their fake to its signatures.
PICAMERA2 := picamera2==0.3.36
UV = $(DEV)/bin/uv --quiet
# Otherwise each process that a test starts would compile NumPy and the rest anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-long test-arm test-deploy test-devices lint lock models method-models reproduce
.PHONY: bench bench-models bench-methods bench-firefly bench-files bench-kiosk bench-server bench-training

run: $(DEVICE)/.ready
	$(DEVICE)/bin/lesionscope serve $(ARGS)

test: $(DEV)/.ready
	$(DEV)/bin/pytest $(ARGS)

test-long: $(DEV)/.ready
	LONG_RUN=1 $(DEV)/bin/pytest -s tests/reliability $(ARGS)

# These two need root, and the Debian packages that .ci/run names.
test-arm test-deploy: test-%: $(DEV)/.ready
	$(DEV)/bin/pytest tests/$* $(ARGS)

# The device's tests with the packages that the installer gives each Pi OS, and with LiteRT's predecessor.
test-devices: test-device-bookworm test-device-trixie test-device-tflite
python_bookworm := 3.11
python_trixie := 3.13
python_tflite := 3.11
swap_tflite := s/^ai-edge-litert==.*/tflite-runtime==2.14.0/
test-device-%: $(DEV)/.ready
	$(UV) venv --clear --no-python-downloads --python $(python_$*) $(DEV)/$*
	sed '$(swap_$*)' deploy/python$(python_$*).lock | $(UV) pip install --python $(DEV)/$* --requirements - \
		gpiozero hypothesis pillow-heif psutil pytest scikit-image scikit-learn time-machine
	$(UV) pip install --python $(DEV)/$* --no-deps --editable . $(PICAMERA2)
	$(DEV)/$*/bin/python -m pytest -q -p no:cacheprovider $(DEVICE_TESTS) $(ARGS)

lint: $(DEV)/.ready
	$(DEV)/bin/ruff check
	$(DEV)/bin/ruff format --check
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports --no-cache
	$(DEV)/bin/shellcheck --external-sources .ci/run deploy/*.sh deploy/screen/*.sh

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

bench-models: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/robustness.py "$(DATA)"
	$(DEV)/bin/python tests/benchmarks/ablation.py "$(DATA)"

bench-methods: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/methods.py "$(DATA)" $(ARGS)

bench-firefly: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/firefly.py $(ARGS)

bench: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/pipeline.py $(ARGS)

bench-files: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/files.py $(ARGS)

bench-kiosk: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/kiosk.py $(ARGS)

bench-server: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/server.py

bench-training: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/training.py $(ARGS)

# One lock for development, and one for each Pi OS around the NumPy that it ships.
# Later releases of backports.strenum exclude Python 3.11 and up, which uv overlooks and pip does not.
numpy_3.11 := 1.24.2
numpy_3.13 := 2.2.4
COMPILE = $(UV) pip compile pyproject.toml --no-header --no-annotate
lock: lock-3.11 lock-3.13
	$(COMPILE) --all-extras --universal --python-version 3.11 --output-file requirements.lock
lock-%: $(DEV)/.ready
	printf '%s\n' numpy==$(numpy_$*) 'backports.strenum<1.3' | $(COMPILE) --constraints - --only-binary :all: \
		--python-version $* --python-platform aarch64-manylinux_2_36 --output-file deploy/python$*.lock

# On a Pi, picamera2 comes from apt and works only with the system's NumPy, so the venv shares both.
$(DEVICE)/.ready: pyproject.toml
	if $(PYTHON) -c 'import picamera2' 2>/dev/null; then \
		$(PYTHON) -m venv --system-site-packages $(DEVICE) && \
		$(DEVICE)/bin/pip install --quiet -e . "numpy==$$($(PYTHON) -c 'import numpy; print(numpy.__version__)')"; \
	else \
		$(PYTHON) -m venv $(DEVICE) && $(DEVICE)/bin/pip install --quiet -e .; \
	fi
	touch $@

$(DEV)/.ready: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/pip install --quiet uv
	$(UV) pip install --python $(DEV) --constraint requirements.lock -e '.[host,dev]'
	$(UV) pip install --python $(DEV) --no-deps $(PICAMERA2)
	touch $@
