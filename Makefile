PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test bounds tagger lint browser team-tools

run: $(READY)
	$(BIN)/slf $(ARGS)

test: $(READY) browser team-tools
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

# Between them these reach every kernel. The checked code has a cache of its own, because numba's
# cache does not tell it from the usual code; it is hardly optimised, to compile sooner.
KERNEL_TESTS := tests/compute/test_bounds.py tests/features tests/learners/test_crf.py \
	tests/learners/test_many_tags.py tests/tokens/test_text.py tests/tokens/test_accents.py \
	tests/methods/test_two_stage.py tests/model/test_matching.py tests/model/test_fused.py \
	tests/model/test_redaction.py::test_a_short_word_amid_a_name_is_likelier_and_no_other \
	tests/cli/test_command_line.py::test_the_fast_writer_and_the_general_one_agree

bounds: $(READY)
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=1 NUMBA_CACHE_DIR=$(CURDIR)/.bounds_cache \
	$(BIN)/pytest $(KERNEL_TESTS) -k 'not crfsuites and not papers_preset and not who_backs' $(ARGS)

tagger:
	PYTHON=$(PYTHON) tagger/check.sh

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The system's Chromium if there is one; else Debian's where we may install it; else Playwright's.
browser: $(READY)
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	|| $(BIN)/playwright install chromium

# Firefox and nginx; without them their tests are skipped. nginx is only unpacked, because
# installing it would start a server.
team-tools: $(READY)
	@[ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null || exit 0; set -e; \
	command -v firefox-esr >/dev/null || { apt-get update -qq; \
		apt-get install -y -qq --no-install-recommends firefox-esr openssl >/dev/null; }; \
	command -v nginx >/dev/null || [ -x $(BIN)/nginx ] || { apt-get update -qq; cd .venv; \
		apt-get download -qq nginx; dpkg -x nginx_*.deb nginx; cp nginx/usr/sbin/nginx bin; }
