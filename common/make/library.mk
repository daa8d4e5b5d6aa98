# libtwinbench, its back ends, its header and its files for pkg-config and CMake, laid out as they
# are installed. Read by build.mk. They share the program's objects, and the linker drops what they
# never call.

SONAME := libtwinbench.so.$(shell sed -n 's/.*define TWINBENCH_API_MAJOR //p' common/library/twinbench.h)
# memory_exhausted would end the process.
ONLY_WHAT_IS_USED := -shared -Wl,--gc-sections,--as-needed \
                     -Wl,--defsym=memory_exhausted=borrowing_escape
borrowing = $(patsubst %,$(BUILD)/lib/twinbench/library/%.so,$(1))
FINDERS := $(addprefix $(BUILD)/lib/,pkgconfig/twinbench.pc cmake/twinbench/twinbench-config.cmake \
                                     cmake/twinbench/twinbench-config-version.cmake)

.PHONY: library
programs: library
library: $(BUILD)/lib/libtwinbench.so $(FINDERS) $(BUILD)/include/twinbench.h $(call borrowing,$(APIS))
	@rm -f $(call borrowing,$(filter-out $(APIS),cuda opencl))

$(BUILD)/lib/$(SONAME): $(call objects,$(wildcard common/library/*.c)) $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) $(ONLY_WHAT_IS_USED) -Wl,-soname,$(SONAME) -o $@ $^ \
	    -ljansson -ldl -lm

$(BUILD)/lib/libtwinbench.so: $(BUILD)/lib/$(SONAME)
	$(STEP) ln -sf $(SONAME) $@

BORROWED_cuda := $(CUDA_LDFLAGS) -lcudart
BORROWED_opencl := -lOpenCL
borrowing_sources = $(1)/borrowing.c $(filter-out %/backend.c %fft.c,$(call backend_sources,$(1)))
$(call borrowing,cuda opencl): $(call borrowing,%): \
        $$(call objects,$$(call borrowing_sources,$$*)) $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) $(ONLY_WHAT_IS_USED) -o $@ $^ $(BORROWED_$*) -ldl -lm

$(BUILD)/include/twinbench.h: common/library/twinbench.h $(BUILD)/configuration
	$(STEP) cp $< $@

$(FINDERS): common/library/$$(@F).in common/library/twinbench.h Makefile $(BUILD)/configuration
	$(STEP) sed 's/@VERSION@/$(VERSION)/; s/@SONAME@/$(SONAME)/' $< >$@
