# docs/contributing.md describes these targets.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PYO3_PYTHON ?= $(BIN)/python

# The dev profile with Keelback's own crates optimized a little. It shares the dependencies' build
# with `develop`, and keeps its assertions.
CHECKED := --config profile.dev.opt-level=1

WEB_CRATE := --package keelback-web --profile web --target wasm32-unknown-unknown
# The command must have the same version as the crate.
BINDGEN_VERSION := $(shell sed -n 's/^wasm-bindgen = "=\(.*\)"/\1/p' web/compiler/Cargo.toml)
BINDGEN_ROOT := .tools/wasm-bindgen-$(BINDGEN_VERSION)
BINDGEN := $(BINDGEN_ROOT)/bin/wasm-bindgen

.DEFAULT_GOAL := demo
.NOTPARALLEL:
.PHONY: demo test lint format docs bench bench-startup web playground check-web check-install develop checked release toolchain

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

web: web/node_modules $(BINDGEN)
	scripts/with-wasm32 cargo rustc $(WEB_CRATE) -- -Clink-arg=--keep-section=target_features
	$(BINDGEN) --target web --omit-default-module-path --out-dir web/bindings --out-name compiler \
		target/wasm32-unknown-unknown/web/keelback_web.wasm
	cd web && npx vite build

playground: web
	cd web && npx vite preview

check-web: web
	scripts/with-wasm32 cargo clippy $(WEB_CRATE) -- -D warnings
	command -v "$${CHROMIUM:-chromium}" || scripts/apt-install chromium fonts-dejavu-core
	cd web && npx tsc && npx biome ci --error-on-warnings && npx playwright test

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

$(BINDGEN):
	CARGO_PROFILE_DEV_DEBUG=false cargo install wasm-bindgen-cli --version $(BINDGEN_VERSION) \
		--debug --bin wasm-bindgen --root $(BINDGEN_ROOT)

web/node_modules: web/package.json
	cd web && npm install --no-audit --no-fund
	touch $@

.venv/bin/python:
	$(PYTHON) scripts/create-venv.py

# Marks that a dependency group of pyproject.toml is installed.
.venv/.%: pyproject.toml | .venv/bin/python
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
