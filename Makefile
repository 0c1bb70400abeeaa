# Any Python 3. It only installs uv, which finds or fetches the release named in .python-version.
PYTHON ?= python3
# picamera2 comes from apt and works only with the system's Python and NumPy, so a Pi uses those instead.
SYSTEM_PYTHON ?= /usr/bin/python3
ON_A_PI := $(shell $(SYSTEM_PYTHON) -c 'from importlib.util import find_spec as f; print(f("picamera2") or "")' 2>/dev/null)
SYSTEM_NUMPY = "numpy==$$($(SYSTEM_PYTHON) -c 'import numpy; print(numpy.__version__)')"
TOOLS := .venv-uv
DEVICE := .venv
DEV := .venv-dev
# Arguments for `lesionscope serve` or pytest, as in: make run ARGS="--camera usb"
ARGS ?=
# For `make install`, as in: make install EXTRAS=host
EXTRAS ?=
# The folder that holds the public data sets, for `make models`.
DATA ?= data
SHIPPED := device/lesionscope/models/shipped

METHODS ?= roi-glcm abcd sdp-rbm firefly-cnn alexnet-elm

# What runs on a kiosk and needs nothing from the host package. The tests of the limits are slow.
DEVICE_TESTS = $(shell grep -rL --include='test_*.py' --exclude=test_limits.py lesionscope_host \
	$(addprefix tests/,camera commands doctor features imaging models records screening segmentation web))
# It cannot run off a Pi; the tests read its source to hold their fake to its signatures.
PICAMERA2 := picamera2==0.3.36
DEVICE_TEST_TOOLS := fhirclient gpiozero hypothesis psutil pydicom pytest scikit-image scikit-learn time-machine
DEV_PYTHON := $(shell cat .python-version)
PI_PYTHON := 3.13
PI_NUMPY := 2.2.4
PI_LOCK := deploy/python$(PI_PYTHON).lock
UV := $(TOOLS)/bin/uv --quiet
# Otherwise each process that a test starts would compile NumPy and the rest anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install test test-long test-training test-arm test-deploy test-devices lint lock
.PHONY: models method-models reproduce
.PHONY: bench-encryption
.PHONY: bench bench-models bench-scenes bench-methods bench-firefly bench-files bench-kiosk bench-programme bench-server bench-training

run: $(DEVICE)/.ready
	$(DEVICE)/bin/lesionscope serve $(ARGS)

# Puts the commands in ~/.local/bin. `kit` needs pip.
install: $(TOOLS)/.ready
	$(TOOLS)/bin/uv tool install --python $(DEV_PYTHON) --reinstall-package lesionscope --with pip \
		'.$(if $(EXTRAS),[$(EXTRAS)])'

# The converter has no build for ARM, so a Pi runs the device's tests alone.
ifeq ($(ON_A_PI),)
test: $(DEV)/.ready
	$(DEV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)
else
test: $(DEVICE)/.ready
	$(DEVICE)/bin/pip install --quiet $(SYSTEM_NUMPY) $(DEVICE_TEST_TOOLS)
	$(DEVICE)/bin/python -m pytest $(DEVICE_TESTS) $(ARGS)
endif

test-long: $(DEV)/.ready
	LONG_RUN=1 $(DEV)/bin/pytest -s tests/reliability tests/web/test_one_verdict.py $(ARGS)

# Adds the tests that train for minutes each: the locator, a trunk for each fold, and two processes.
test-training: $(DEV)/.ready
	LONG_RUN=1 $(DEV)/bin/pytest tests/training $(ARGS)

# These two need root, and the Debian packages that .ci/run names.
test-arm test-deploy: test-%: $(DEV)/.ready
	$(DEV)/bin/pytest tests/$* $(ARGS)

# The device's tests with the Python and the packages that the installer gives a Pi.
test-devices: $(TOOLS)/.ready
	$(UV) venv --clear --python $(PI_PYTHON) .venv-pi
	$(UV) pip install --python .venv-pi --requirements $(PI_LOCK) $(DEVICE_TEST_TOOLS)
	$(UV) pip install --python .venv-pi --no-deps --editable . $(PICAMERA2)
	.venv-pi/bin/python -m pytest -q -p no:cacheprovider $(DEVICE_TESTS) $(ARGS)

lint: $(DEV)/.ready
	$(DEV)/bin/ruff check
	$(DEV)/bin/ruff format --check
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports --no-cache
	$(DEV)/bin/shellcheck --external-sources .ci/run deploy/*.sh deploy/screen/*.sh

models: $(DEV)/.ready
	$(DEV)/bin/lesionscope-host rebuild "$(DATA)" --out $(SHIPPED) $(ARGS)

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
	$(DEV)/bin/python tests/benchmarks/unseen_clinic.py "$(DATA)"

bench-scenes: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/cleared_cancers.py "$(DATA)" $(ARGS)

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

bench-programme: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/programme.py $(ARGS)

bench-server: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/server.py

bench-encryption: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/encryption.py $(ARGS)

bench-training: $(DEV)/.ready
	$(DEV)/bin/python tests/benchmarks/training.py $(ARGS)

# One lock for development, and one for the Pi around its NumPy. ARGS=--upgrade moves both to the latest.
# Later releases of backports.strenum exclude our Pythons, which uv overlooks and pip does not.
COMPILE = $(UV) pip compile pyproject.toml --no-header --no-annotate --constraints - $(ARGS)
lock: $(TOOLS)/.ready
	echo 'backports.strenum<1.3' | $(COMPILE) --all-extras \
		--python-version $(DEV_PYTHON) --python-platform linux --output-file requirements.lock
	printf '%s\n' 'backports.strenum<1.3' numpy==$(PI_NUMPY) | $(COMPILE) --only-binary :all: \
		--python-version $(PI_PYTHON) --python-platform aarch64-manylinux_2_40 --output-file $(PI_LOCK)

# From outside the clone, where pyenv's python3 would refuse to start without the release in .python-version.
$(TOOLS)/.ready:
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/$(TOOLS)"
	$(TOOLS)/bin/pip install --quiet uv
	touch $@

ifeq ($(ON_A_PI),)
$(DEVICE)/.ready: pyproject.toml .python-version $(TOOLS)/.ready
	$(UV) venv --clear --seed $(DEVICE)
	$(UV) pip install --python $(DEVICE) --editable .
	touch $@
else
$(DEVICE)/.ready: pyproject.toml
	$(SYSTEM_PYTHON) -m venv --clear --system-site-packages $(DEVICE)
	$(DEVICE)/bin/pip install --quiet --editable . $(SYSTEM_NUMPY)
	touch $@
endif

$(DEV)/.ready: pyproject.toml requirements.lock .python-version $(TOOLS)/.ready
	$(UV) venv --clear $(DEV)
	$(UV) pip install --python $(DEV) --constraint requirements.lock --editable '.[host,dev]'
	$(UV) pip install --python $(DEV) --no-deps $(PICAMERA2)
	touch $@
