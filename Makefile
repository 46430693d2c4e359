# These work in the active environment. `make install` comes first.
PYTHON ?= python

.PHONY: install build test lint docs clean

install:
	$(PYTHON) -m pip install -e ".[test,lint,docs]" "Cython>=3.1" "setuptools>=77.0.3"

# After a change to the Cython sources.
build:
	$(PYTHON) setup.py -q build_ext --inplace

test:
	$(PYTHON) -m pytest

lint:
	ruff check .
	ruff format --check .
	find skdnn -name "*.pyx" -o -name "*.px[di]" | xargs cython-lint
	mypy

docs:
	sphinx-build -W docs docs/_build

clean:
	rm -rf build dist docs/_build docs/generated
	find skdnn -name "*.so" -delete
