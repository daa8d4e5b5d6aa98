# libtwinbench, its back ends, its header and its pkg-config file, laid out as they are installed.
# Read by build.mk. They share the program's objects, and the linker drops what they never call.

SONAME := libtwinbench.so.$(shell sed -n 's/.*define TWINBENCH_API_MAJOR //p' common/library/twinbench.h)
# memory_exhausted would end the process.
ONLY_WHAT_IS_USED := -shared -Wl,--gc-sections,--as-needed \
                     -Wl,--defsym=memory_exhausted=borrowing_escape
borrowing = $(patsubst %,$(BUILD)/lib/twinbench/library/%.so,$(1))

.PHONY: library
programs: library
library: $(BUILD)/lib/libtwinbench.so $(BUILD)/lib/pkgconfig/twinbench.pc \
         $(BUILD)/include/twinbench.h $(call borrowing,$(APIS))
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

$(BUILD)/lib/pkgconfig/twinbench.pc: common/library/twinbench.pc.in Makefile $(BUILD)/configuration
	$(STEP) sed 's/@VERSION@/$(VERSION)/' $< >$@
