BIN := .venv/bin
VENV := .venv/pyvenv.cfg
# The one that .venv has, or else the first that sayline supports.
PYTHON ?= $(shell for each in $(BIN)/python python3 python3.14 python3.13 python3.12 python3.11; do \
	$$each -I cli/supported.py 2>/dev/null && echo $$each && exit; done; echo python3)
# Tests of real calls mostly wait for audio to play, so three at a time fit on two cores.
JOBS ?= 3
DIST ?= dist
# Node.js comes with the dev extra, so none need be installed.
WITH_NODE := PATH="$(CURDIR)/$(BIN):$$PATH"
HAS_CHROMIUM := { command -v chromium || command -v chromium-browser; } >/dev/null

# The tests start many servers, so Python must keep what it compiles. pip would compile far more than they import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: always run test test-clients ready models lint chromium browser network-tools haproxy vsix docs

run: .venv/installed
	$(BIN)/sayline serve $(ARGS)

test: ready
	$(BIN)/pytest --numprocesses $(JOBS) --dist worksteal $(ARGS)

# The real Claude Code, Codex and an ACP agent, against a scripted model. They are 1 GB, and rest for ten minutes.
test-clients: models network-tools .venv/clients/installed
	$(BIN)/pytest --numprocesses 3 --timeout 1500 tests/clients/real_clients.py $(ARGS)

.venv/clients/installed: tests/clients/package.json $(VENV) | .venv/installed-dev
	mkdir -p $(@D) && cp $< $(@D) && cd $(@D) && $(WITH_NODE) npm install --no-package-lock --no-audit --no-fund
	touch $@

ready: node_modules/.installed .venv/programs/installed models browser haproxy

models: .venv/installed-dev
	$(BIN)/sayline models pull

lint: .venv/installed-dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for platform in Linux Darwin Windows; do $(BIN)/pyright --pythonplatform $$platform || exit; done
	$(WITH_NODE) node_modules/.bin/biome check --error-on-warnings
	$(WITH_NODE) node_modules/.bin/tsc
	$(WITH_NODE) node_modules/.bin/tsc --project web/vscode

docs: .venv/installed
	$(BIN)/python -m sayline.cli.manual

vsix: node_modules/.installed
	mkdir -p "$(DIST)"
	out="$$(cd "$(DIST)" && pwd)/sayline.vsix" && cd web/vscode && $(WITH_NODE) ../../node_modules/.bin/vsce package \
		--no-dependencies --skip-license --allow-missing-repository --out "$$out"

# The tests drive the Chromium on PATH, or else one that Playwright fetches.
browser: chromium .venv/installed-dev
	@$(HAS_CHROMIUM) || $(BIN)/playwright install chromium

# This and the next two depend on each other only because apt does one thing at a time.
chromium:
	-@$(HAS_CHROMIUM) || [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null \
		|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; }

# For the tests in network namespaces, which start a Firefox and a coturn of their own. Debian's package would leave one running.
network-tools: chromium
	@PATH="$$PATH:/usr/sbin:/sbin"; \
	missing=$$(for pair in ip:iproute2 nft:nftables turnserver:coturn firefox:firefox-esr pulseaudio:pulseaudio; do \
		command -v $${pair%:*} >/dev/null || printf '%s ' $${pair#*:}; done); \
	[ -z "$$missing" ] && exit; \
	[ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo "The tests need these packages: $$missing" >&2; exit 1; }; \
	apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing || exit; \
	case "$$missing" in *coturn*) \
		invoke-rc.d coturn stop; ! command -v systemctl >/dev/null || systemctl disable coturn;; esac

# The tests run the HAProxy on PATH, or else Debian's. That is only unpacked, since installing it starts a service.
haproxy: network-tools | $(VENV)
	@PATH="$$PATH:/usr/sbin:.venv/haproxy/usr/sbin" haproxy -v >/dev/null 2>&1 \
		|| { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && mkdir -p .venv/haproxy && cd .venv/haproxy \
			&& rm -f haproxy_*.deb && apt-get update -qq && apt-get download -qq haproxy && dpkg-deb -x haproxy_*.deb . \
			&& apt-get satisfy -y -qq --no-install-recommends "$$(dpkg-deb -f haproxy_*.deb Depends)"; } \
		|| { echo "The tests need HAProxy 2.6 or later. Install it with your package manager." >&2; exit 1; }

# Looked at in every run, and new only if .venv is missing, broken or from another Python.
$(VENV): always
	@$(PYTHON) -I cli/supported.py
	@[ "$$($(BIN)/python -V 2>&1)" = "$$($(PYTHON) -V)" ] || $(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml $(VENV)
	$(BIN)/pip install --editable '.[bench,redis]'
	touch $@

.venv/installed-dev: pyproject.toml $(VENV)
	$(BIN)/pip install --no-compile --editable '.[bench,redis,dev]'
	touch $@ .venv/installed

.venv/programs/installed: tests/programs.py $(VENV) | .venv/installed-dev
	$(BIN)/python tests/programs.py
	touch $@

node_modules/.installed: package.json | .venv/installed-dev
	$(WITH_NODE) npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@
