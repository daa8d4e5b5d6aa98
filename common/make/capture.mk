# The libraries that `twinbench record` puts into a user's program, and the programs that test them.
# Read by build.mk.

# CUDA 12.4 is the first to tell a kernel's parameters.
CUDA_CAN_CAPTURE := $(if $(filter 1,$(WITH_CUPTI)),$(shell \
    printf '$(HASH)include <cuda.h>\n$(HASH)if CUDA_VERSION < 12040\n$(HASH)error\n$(HASH)endif\n' | \
    $(CC) $(CPPFLAGS) $(CUDA_CFLAGS) -E - >/dev/null 2>&1 && echo 1))
CAPTURED := $(filter-out $(if $(CUDA_CAN_CAPTURE),,cuda),$(APIS))
SOURCES := $(filter-out $(patsubst %,%/capture%,$(filter-out $(CAPTURED),cuda opencl)),$(SOURCES))
capture_libraries = $(patsubst %,$(BUILD)/lib/twinbench/capture/%.so,$(1))

# They bring nothing of ours along, not even a sanitizer, so they have objects of their own.
CAPTURE_CODE := -fPIC -fvisibility=hidden -pthread -ffunction-sections -fdata-sections $(CFLAGS)
CAPTURE_COMMON := $(wildcard common/capture/*.c) common/source/cubin.c common/source/includes.c \
                  $(patsubst %,common/base/%.c,arena error files host numbers text)
CAPTURE_LIBS_cuda := $(CUDA_LDFLAGS) -lcupti
capture_objects = $(patsubst %.c,$(BUILD)/capture/%.o,$(wildcard $(1)/capture/*.c) $(CAPTURE_COMMON))

.PHONY: capture
programs: capture
capture: $(call capture_libraries,$(CAPTURED) $(if $(filter cuda,$(CAPTURED)),nvrtc))
	@rm -f $(call capture_libraries,$(filter-out $(CAPTURED),cuda opencl))

$(BUILD)/capture/%.o: %.c $(BUILD)/configuration
	$(STEP) $(CC) $(call flags_for,$<) $(WARNINGS) $(CAPTURE_CODE) -MMD -MP -c -o $@ $<

$(call capture_libraries,cuda opencl): $(BUILD)/lib/twinbench/capture/%.so: $$(call capture_objects,$$*)
	$(STEP) $(CC) $(CAPTURE_CODE) $(LDFLAGS) -shared -Wl,--gc-sections,-Bsymbolic,-z,nodelete \
	    -Wl,--as-needed -o $@ $^ $(CAPTURE_LIBS_$*) -ldl -lm

# Its dlsym must end in a jump, whatever CFLAGS says.
$(BUILD)/capture/cuda/nvrtc/watch.o: CAPTURE_CODE += -O2 -foptimize-sibling-calls
$(call capture_libraries,nvrtc): $(patsubst %.c,$(BUILD)/capture/%.o,cuda/nvrtc/watch.c \
                                     $(patsubst %,common/base/%.c,arena error text))
	$(STEP) $(CC) $(CAPTURE_CODE) $(LDFLAGS) -shared -Wl,--gc-sections,-Bsymbolic,-z,nodelete \
	    -Wl,--as-needed -o $@ $^ -ldl

-include $(wildcard $(BUILD)/capture/*/*.d $(BUILD)/capture/*/*/*.d)
include tests/programs/programs.mk
