# SPDX-License-Identifier: GPL-2.0
# How the C++ programs are built.
#
# The sources of a folder are compiled as one unit, because most of the time would otherwise go to
# the same headers, again and again. So two files of a folder cannot use one name for two things.

CXXFLAGS ?= -O1
CFLAGS ?= -O1
CCACHE ?= $(shell command -v ccache)
# CI sets WERROR. A user's newer compiler may warn of more, and must still build the tool.
WARNINGS := -Wall -Wextra -Wshadow -Wconversion $(if $(WERROR),-Werror)
LANGUAGE := -std=c++20 -Itools/rdmalab -Iqemu -Idrivers -Iinclude/uapi -Itests -DRDMALAB_VERSION='"$(VERSION)"'

# From the top down. A folder of tools/rdmalab may include only those after it.
LAYERS := cli report experiment suite lab fabric disturbance vm backport modules series kernel live base

# All that the programs in guests share with the tool.
COMMON := $(addprefix tools/rdmalab/,base/files.cc base/process.cc base/text.cc live/nldev.cc) \
	qemu/workloads/table.cc
PROTOCOL := qemu/agent/protocol.cc

# unit NAME, SOURCES
define unit
UNITS += $(1)
SOURCES_$(1) := $(sort $(2))
build/obj/$(1).o build/tidy/$(1).ok: $(2)
endef
in = $(filter-out $(COMMON) $(PROTOCOL),$(wildcard $(1)/*.cc))
units = $(patsubst %,build/obj/%.o,$(1))
sources_of = $(addprefix -include ,$(filter-out $(lastword $(SOURCES_$(1))),$(SOURCES_$(1)))) $(lastword $(SOURCES_$(1)))

TEST_PROGRAMS := $(basename $(notdir $(wildcard tests/host/programs/*.cc)))
$(foreach name,$(LAYERS),$(eval $(call unit,$(name),$(call in,tools/rdmalab/$(name)))))
$(foreach name,agent lib observe bench soak workloads careless,$(eval $(call unit,$(name),$(call in,qemu/$(name)))))
$(foreach name,guest host,$(eval $(call unit,$(name)-tests,$(call in,tests/$(name)))))
$(foreach name,$(TEST_PROGRAMS),$(eval $(call unit,$(name),tests/host/programs/$(name).cc)))
$(eval $(call unit,common,$(COMMON)))
$(eval $(call unit,protocol,$(PROTOCOL)))
$(eval $(call unit,backport-tests,$(call in,tests/host/backport)))
$(eval $(call unit,planted-tests,$(call in,tests/host/planted)))
$(eval $(call unit,fuzzer,$(call in,tests/fuzz)))

# The other units only wait for child processes and guests, and optimising triples their build time.
OPTIMISED := common live backport bench soak agent protocol careless
$(call units,$(filter-out $(OPTIMISED),$(UNITS))): CXXFLAGS := -O0

$(call units,$(UNITS)): build/obj/%.o: VERSION tools/programs.mk
	@mkdir -p $(@D)
	$(call say,CXX,$*)$(CCACHE) $(CXX) $(LANGUAGE) $(WARNINGS) -Wno-subobject-linkage $(CPPFLAGS) $(CXXFLAGS) \
		-pipe -MMD -MP -MF $(@:.o=.deps) -c -o $@ $(call sources_of,$*)

build/obj/spec.o: drivers/rdmasim/spec.c drivers/rdmasim/spec.h
	@mkdir -p $(@D)
	$(call say,CC,$<)$(CC) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

TOOL := $(call units,common live $(filter-out cli live,$(LAYERS)) protocol)
TOOL_LIBS := -larchive -ldw -lfmt -lfuse3 -licuuc -lkmod -lmnl -lpugixml -lxxhash -pthread
GUEST := $(call units,common lib)
GUEST_LIBS := -lrdmacm -libverbs -lmnl -lfmt -pthread

HELPERS := $(addprefix build/libexec/,agent observe bench soak workload careless.so guest-tests)
# The largest units come first, so that none is left to compile alone.
PROGRAMS := build/host-tests build/libexec/guest-tests build/rdmalab $(filter-out %/guest-tests,$(HELPERS)) \
	build/planted-tests $(addprefix build/,$(TEST_PROGRAMS))

build/rdmalab: $(call units,cli spec) $(TOOL)
build/rdmalab: LIBS := $(TOOL_LIBS)

build/libexec/agent: $(call units,agent protocol)
build/libexec/agent: LIBS := -static-libstdc++ -static-libgcc -s -lmnl -pthread

$(addprefix build/libexec/,observe bench soak): build/libexec/%: build/obj/%.o $(GUEST)
$(addprefix build/,$(TEST_PROGRAMS)): build/%: build/obj/%.o $(GUEST)
build/libexec/workload: $(call units,workloads) $(GUEST)
$(addprefix build/,libexec/observe libexec/bench libexec/soak libexec/workload $(TEST_PROGRAMS)): LIBS := $(GUEST_LIBS)

build/libexec/careless.so: $(call units,careless)
build/libexec/workload: LIBS += -lmlx5
build/libexec/careless.so: LIBS := -shared -Wl,--as-needed
$(call units,careless): WARNINGS += -fPIC -fno-exceptions

build/libexec/guest-tests: $(call units,guest-tests) $(GUEST)
build/libexec/guest-tests: LIBS := -lgmock_main -lgmock -lgtest -libmad $(GUEST_LIBS)

build/host-tests: $(call units,host-tests backport-tests) $(TOOL)
build/host-tests: LIBS := -lgmock -lgtest $(TOOL_LIBS)

build/planted-tests: $(call units,planted-tests)
build/planted-tests: LIBS := -lgtest_main -lgtest -pthread

# Of a template's copies the linker takes the first, so the optimised ones go first.
$(PROGRAMS):
	@mkdir -p $(@D)
	$(call say,LD,$@)$(CXX) $(LDFLAGS) -o $@.new $(filter $(call units,$(OPTIMISED)),$^) \
		$(filter-out $(call units,$(OPTIMISED)),$^) $(LIBS) && mv $@.new $@

FUZZED := $(SOURCES_fuzzer) $(addprefix tools/rdmalab/,base/codec.cc base/files.cc base/text.cc \
	report/table.cc report/object_view.cc $(addprefix live/,record.cc record_layout.cc saved_dump.cc))

build/decoder-fuzzer: $(FUZZED) $(wildcard tools/rdmalab/live/*.h) include/uapi/rdma/rdma_raw_dump.h
	@mkdir -p $(@D)
	$(call say,CLANG,$@)clang++ $(LANGUAGE) -g -O1 -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -o $@ $(FUZZED) -larchive -lfmt -licuuc

-include $(wildcard build/obj/*.deps)
# Those name the sources of the last build, of which one may have been renamed since.
%.cc: ;
