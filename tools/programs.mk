# SPDX-License-Identifier: GPL-2.0
# How the C++ programs are built.

CXXFLAGS ?= -O1
CFLAGS ?= -O1
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Werror
INCLUDES := -Itools/rdmalab -Iqemu/agent -Idrivers -Iinclude/uapi -Itests
LANGUAGE := -std=c++20 $(INCLUDES) -DRDMALAB_VERSION='"$(VERSION)"'

objects = $(patsubst %,build/obj/%.o,$(basename $(1)))

TOOL := $(call objects,$(wildcard tools/rdmalab/*/*.cc) drivers/rdmasim/shape.c)
TOOL_LIBS := -lfmt -lkmod -lxxhash -lmnl -pthread
TEST_LIB := $(call objects,$(wildcard tests/lib/*.cc))
GUEST_LIBS := -lrdmacm -libverbs -lmnl -lfmt -pthread
GTEST_LIBS := -lgmock_main -lgmock -lgtest

HELPERS := $(addprefix build/libexec/,agent observe bench soak guest-tests)
TEST_PROGRAMS := $(addprefix build/,peer mix workload)
PROGRAMS := build/rdmalab $(HELPERS) build/host-tests build/planted-tests $(TEST_PROGRAMS)

build/obj/%.o: %.cc VERSION
	@mkdir -p $(@D)
	$(call say,CXX,$<)$(CXX) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

build/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC,$<)$(CC) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Templates make tests slow to optimise, and they wait for the kernel anyway.
build/obj/tests/host/%.o build/obj/tests/guest/%.o build/obj/tools/rdmalab/main.o: CXXFLAGS := -O0

build/obj/tool.a: $(TOOL)
	$(call say,AR,$@)rm -f $@; $(AR) rcsT $@ $^

build/rdmalab: $(call objects,tools/rdmalab/main.cc) build/obj/tool.a
build/rdmalab: LIBS := $(TOOL_LIBS)

build/libexec/agent: $(call objects,$(wildcard qemu/agent/*.cc))
build/libexec/agent: LIBS := -static-libstdc++ -static-libgcc -s -lmnl

build/libexec/observe: $(call objects,$(wildcard tests/observe/*.cc)) $(TEST_LIB) build/obj/tool.a
build/libexec/bench: $(call objects,$(wildcard tests/bench/*.cc)) $(TEST_LIB) build/obj/tool.a
build/libexec/soak: $(call objects,$(wildcard tests/soak/*.cc)) $(TEST_LIB) build/obj/tool.a
$(TEST_PROGRAMS): build/%: build/obj/tests/host/programs/%.o $(TEST_LIB) build/obj/tool.a
build/libexec/observe build/libexec/bench build/libexec/soak $(TEST_PROGRAMS): LIBS := $(GUEST_LIBS)

build/libexec/guest-tests: $(call objects,$(wildcard tests/guest/*.cc)) $(TEST_LIB) build/obj/tool.a
build/libexec/guest-tests: LIBS := $(GTEST_LIBS) $(GUEST_LIBS)

build/host-tests: $(call objects,$(wildcard tests/host/*.cc)) build/obj/tool.a
build/host-tests: LIBS := -lgmock -lgtest $(TOOL_LIBS)

build/planted-tests: $(call objects,tests/host/planted/planted_test.cc)
build/planted-tests: LIBS := $(GTEST_LIBS) -pthread

$(PROGRAMS):
	@mkdir -p $(@D)
	$(call say,LD,$@)$(CXX) $(LDFLAGS) -o $@.new $^ $(LIBS) && mv $@.new $@

FUZZED := tests/fuzz/decoder_fuzzer.cc $(addprefix tools/rdmalab/,util/text.cc report/table.cc \
	$(addprefix inspect/,reason.cc record.cc record_layout.cc saved_dump.cc object_view.cc))

build/decoder-fuzzer: $(FUZZED) $(wildcard tools/rdmalab/inspect/*.h) include/uapi/rdma/rdma_raw_dump.h
	@mkdir -p $(@D)
	$(call say,CLANG,$@)clang++ $(LANGUAGE) -g -O1 -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -o $@ $(FUZZED) -lfmt

-include $(shell find build/obj -name '*.d' 2>/dev/null)
