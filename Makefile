# docs/contributing.md describes these targets.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PYO3_PYTHON ?= $(BIN)/python

# The dev profile with Keelback's own crates optimized a little. It shares the dependencies' build
# with `develop`, and keeps its assertions.
CHECKED := --config profile.dev.opt-level=1

.DEFAULT_GOAL := demo
.NOTPARALLEL:
.PHONY: demo test lint format docs bench bench-startup check-wasm32 check-install develop checked release toolchain

# Which build the demo runs on.
BUILD ?= release

demo: .venv/.examples $(BUILD)
	$(BIN)/python examples/mandelbrot.py

test: .venv/.dev checked
	cargo test --workspace $(CHECKED)
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile $(ARGS)
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile --rebuilt --assert=plain --backend cranelift $(ARGS)

lint: .venv/.dev toolchain
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python scripts/list-supported.py --check

format: .venv/.dev
	cargo fmt --all
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

docs: .venv/.dev
	$(BIN)/python scripts/list-supported.py

bench: .venv/.bench release
	$(BIN)/python bench/run.py $(ARGS)

bench-startup: .venv/.bench release
	$(BIN)/python bench/startup.py $(ARGS)

check-wasm32:
	scripts/with-wasm32 cargo build --target wasm32-unknown-unknown --target-dir target/wasm32 \
		--config 'profile.dev.package."*".opt-level=0' --workspace \
		--exclude keelback-backend-native --exclude keelback-backend-tests --exclude keelback-python \
		--exclude keelback-sandbox

check-install: toolchain
	scripts/check-install

develop: .venv/.dev toolchain
	cargo build --workspace
	ln -sf ../../target/debug/lib_native.so python/keelback/_native.so

checked: toolchain
	cargo build --workspace $(CHECKED)
	ln -sf ../../target/debug/lib_native.so python/keelback/_native.so

release: toolchain
	cargo build --workspace --release
	ln -sf ../../target/release/lib_native.so python/keelback/_native.so

toolchain: | .venv/bin/python
	@scripts/install-llvm

.venv/bin/python:
	$(PYTHON) scripts/create-venv.py

# Marks that a dependency group of pyproject.toml is installed.
.venv/.%: pyproject.toml | .venv/bin/python
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
