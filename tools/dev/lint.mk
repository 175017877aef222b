# SPDX-License-Identifier: GPL-2.0
# The linters. Only clang-tidy is slow enough to need stamps.

find = $(sort $(shell find $(1) -type f \( $(2) \) 2>/dev/null))
CXX_SOURCES = $(call find,tools qemu tests,-name '*.cc')
CXX_HEADERS = $(call find,tools qemu tests,-name '*.h')

.PHONY: lint-all lint-layers lint-format lint-shell lint-python lint-docs lint-kernel format

lint-all: lint-layers lint-format lint-shell lint-python lint-docs lint-kernel $(UNITS:%=build/tidy/%.ok)
	@echo 'lint: clean'

format:
	@clang-format -i $(CXX_SOURCES) $(CXX_HEADERS)

lint-layers:
	$(call say,LAYERS,includes)tools/dev/lint-layers.sh . $(LAYERS)

lint-format:
	$(call say,FORMAT,C++)clang-format --dry-run --Werror $(CXX_SOURCES) $(CXX_HEADERS)

lint-shell:
	$(call say,SHELLCHECK,scripts)shellcheck -x .ci/run $(call find,tools examples,-name '*.sh' -o -name '*.bash')

lint-python:
	$(call say,PYTHON,mypy and flake8)mypy --strict --cache-dir build/mypy --no-error-summary qemu/unittest && \
		flake8 --max-line-length 100 qemu/unittest

lint-docs:
	$(call say,RST,Documentation)for page in Documentation/*.rst; do rst2html --strict $$page >/dev/null || exit; done

lint-kernel: build/rdmalab
	$(call say,CHECKPATCH,and sparse)tools/dev/lint-kernel.sh

# The object stands for the headers that the sources include.
$(UNITS:%=build/tidy/%.ok): build/tidy/%.ok: build/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	$(call say,TIDY,$*)clang-tidy --quiet $(lastword $(SOURCES_$*)) -- $(LANGUAGE) \
		$(filter-out $(lastword $(SOURCES_$*)),$(call sources_of,$*)) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@
