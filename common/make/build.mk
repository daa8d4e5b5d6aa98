# Compiles the program, its two back ends and the tests. Run by the top-level Makefile.

include common/make/detect.mk

CFLAGS ?= -O2 -g
SANITIZERS := $(if $(SANITIZE),-fsanitize=address$(shell echo ,)undefined -fno-sanitize-recover=all)
WARNINGS := -Wall -Wextra -Wconversion
LANGUAGE := -std=c11 -D_GNU_SOURCE -Icommon $(CPPFLAGS)
CODE := -fPIC -fvisibility=hidden -ffunction-sections -pthread $(SANITIZERS) $(CFLAGS)
LIBS := -ljansson -lfftw3_threads -lfftw3 -ldl -lm

# One line for the whole build, with a dot for every few files; or with V=1, the commands.
PROGRESS := $(BUILD)/progress.$(shell echo $$PPID)
STEP = $(if $(V),,@common/make/progress.sh step $(PROGRESS);) mkdir -p $(@D);

NAME_NVCC := -DBUILD_NVCC='"$(abspath $(NVCC_PATH))"'
FLAGS_cuda := $(CUDA_CFLAGS) -DWITH_VKFFT=$(WITH_CUDA_VKFFT) -DWITH_CUPTI=$(WITH_CUPTI) \
              $(NAME_NVCC)
FLAGS_opencl := -DCL_TARGET_OPENCL_VERSION=120 -DWITH_VKFFT=$(WITH_VKFFT)
FLAGS_tests := -Itests $(NAME_NVCC)
LIBS_cuda := $(CUDA_LDFLAGS) -lcudart -lcufft $(if $(filter 1,$(WITH_CUDA_VKFFT)),-lnvrtc) \
             $(if $(filter 1,$(WITH_CUPTI)),-lcupti)
LIBS_opencl := -lclFFT -lOpenCL
flags_for = $(LANGUAGE) $(FLAGS_$(firstword $(subst /, ,$(1)))) \
            $(if $(filter $(READER) tests/fuzz/%,$(1)),$(CLANG_CFLAGS)) \
            $(if $(filter common/source/cuda_compiler.c,$(1)),$(NAME_NVCC)) \
            $(if $(filter cuda/nvrtc/%,$(1)),-DBUILD_INCLUDES='"$(CUDA_INCLUDES)"')

APIS := $(if $(filter 1,$(WITH_CUDA)),cuda) $(if $(filter 1,$(WITH_OPENCL)),opencl)
COMMON := $(filter-out common/command/main.c,$(wildcard common/*/*.c))
READER := $(wildcard common/source/reader/*.c)
SOURCES := $(READER) $(wildcard common/*/*.c $(APIS:%=%/*.c) $(APIS:%=%/*/*.c))
NVRTC_RUNNER := $(if $(filter 11,$(WITH_CUDA)$(call toolkit_has,nvrtc.h)),$(BUILD)/lib/twinbench/run-nvrtc)
SOURCES := $(filter-out $(if $(NVRTC_RUNNER),,cuda/nvrtc/main.c),$(SOURCES))
TEST_SOURCES := $(wildcard tests/unit/*.c tests/device/*.c)
SUPPORT := $(wildcard tests/support/*.c)
KERNELS := $(sort $(basename $(notdir $(wildcard kernels/*.cl)))) dead_code.unoptimised
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
backends = $(patsubst %,$(BUILD)/lib/twinbench/%.so,$(1))
backend_sources = $(filter-out $(1)/borrowing.c,$(wildcard $(1)/*.c))
LIBRARY := $(BUILD)/obj/common.a

.PHONY: finish programs tests lint FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

programs: $(BUILD)/bin/twinbench $(BUILD)/lib/twinbench/read-source $(call backends,$(APIS)) \
          $(NVRTC_RUNNER)
	@rm -f $(call backends,$(filter-out $(APIS),cuda opencl))
	@mkdir -p $(BUILD)/share/twinbench # laid out as an installed copy is
	@ln -sfrt $(BUILD)/share/twinbench kernels/examples results

include common/make/library.mk

# The last goal, which ends the line of progress.
finish: $(filter-out finish,$(MAKECMDGOALS))
	@common/make/progress.sh end $(PROGRESS)

tests: $(patsubst tests/%.c,$(BUILD)/tests/%,$(TEST_SOURCES))
	@ln -sfn ../lib $(BUILD)/tests/lib # where the device tests look for the back ends

# Puts $@.new in place only if it differs, so that what depends on it is rebuilt only then.
KEEP_IF_SAME = cmp -s $@.new $@ && rm $@.new || mv $@.new $@
quoted = '$(subst ','\'',$(1))'

$(BUILD)/configuration: FORCE
	@mkdir -p $(@D)
	@echo $(call quoted,$(CC) $(LANGUAGE) $(CODE) $(LDFLAGS) $(APIS) $(FLAGS_cuda) \
	                    $(FLAGS_opencl) $(NVCCFLAGS) $(LLVM)) >$@.new; $(KEEP_IF_SAME)

$(BUILD)/generated/build.c: $(BUILD)/configuration FORCE
	@mkdir -p $(@D)
	@common/make/identify.sh $< >$@.new; $(KEEP_IF_SAME)

$(BUILD)/kernels/%.fatbin: kernels/%.cu $(BUILD)/configuration
	$(STEP) $(NVCC) $(NVCCFLAGS) $(KERNEL_FLAGS) -fatbin -o $@ $<

# These include the host's rules, and must round as the host does. An OpenCL compiler gets each as
# one text.
RULED := $(BUILD)/kernels/pass $(BUILD)/kernels/resident
$(RULED:%=%.fatbin) $(RULED:%=%.cl): $(wildcard common/rules/*.h)
$(RULED:%=%.fatbin): KERNEL_FLAGS := -Icommon -fmad=false
$(RULED:%=%.cl): $(BUILD)/%: %
	$(STEP) $(CC) -E -P -undef -nostdinc -D__OPENCL_VERSION__ -Icommon -x c -o $@ $<

# -G is how nvcc turns optimisation off in device code.
$(BUILD)/kernels/%.unoptimised.fatbin: kernels/%.cu $(BUILD)/configuration
	$(STEP) $(NVCC) $(NVCCFLAGS) -G -fatbin -o $@ $<

$(BUILD)/generated/kernels.c: common/make/embed.sh $(BUILD)/configuration \
        $(filter-out kernels/pass.% kernels/resident.%,$(wildcard kernels/*.cl kernels/*.cu)) \
        $(RULED:%=%.cl) \
        $(wildcard $(addprefix kernels/examples/lessons/*.,c cu)) \
        results/lessons.json \
        $(if $(filter cuda,$(APIS)),$(KERNELS:%=$(BUILD)/kernels/%.fatbin))
	$(STEP) $< $(filter %.c %.cl %.cu %.fatbin %.json,$^) >$@

$(BUILD)/obj/%.o: %.c $(BUILD)/configuration
	$(STEP) $(CC) $(call flags_for,$<) $(WARNINGS) $(CODE) $(OVERRIDE) -MMD -MP -c -o $@ $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	$(STEP) $(CC) $(LANGUAGE) $(CODE) -MMD -MP -c -o $@ $<

# VkFFT is one 2 MB header, which is full of warnings and takes minutes under the sanitizers. It
# keeps -O1, since its enqueue is timed.
$(BUILD)/obj/%/vkfft.o: OVERRIDE := -w -g0 -fno-sanitize=all $(if $(SANITIZE),-O0,-O1)

# The dead-code lesson is about these two flags, so CFLAGS does not choose them.
$(BUILD)/obj/common/lesson/host_loops_optimised.o: OVERRIDE := -O2 -fno-sanitize=all
$(BUILD)/obj/common/lesson/host_loops_unoptimised.o: OVERRIDE := -O0 -U_FORTIFY_SOURCE -fno-sanitize=all

$(LIBRARY): $(call objects,$(COMMON)) $(BUILD)/generated/build.o $(BUILD)/generated/kernels.o
	$(STEP) rm -f $@; $(AR) rcs $@ $^

$(BUILD)/bin/twinbench: $(call objects,common/command/main.c) $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/lib/twinbench/read-source: $(call objects,$(READER)) $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) -o $@ $^ $(CLANG_LIBS) -lm

$(BUILD)/lib/twinbench/run-nvrtc: $(call objects,cuda/nvrtc/main.c) $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) -o $@ $^ $(CUDA_LDFLAGS) -lnvrtc -lm

$(BUILD)/lib/twinbench/%.so: $$(call objects,$$(call backend_sources,$$*) $$(wildcard $$*/replay/*.c)) \
        $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) -shared -o $@ $^ $(LIBS_$*) -ldl -lm

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(call objects,$(SUPPORT)) $(LIBRARY)
	$(STEP) $(CC) $(CODE) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)

include common/make/capture.mk

LINTED := $(SOURCES) $(TEST_SOURCES) $(SUPPORT) $(wildcard tests/fuzz/*.c common/make/*/*.c)
lint: $(SOURCES:%=types/%) $(LINTED:%=tidy/%)
	clang-format --dry-run -Werror $$(find common cuda opencl kernels tests -name '*.[ch]' \
	    -o -name '*.cu' -o -name '*.cl')
	shellcheck .ci/run $$(find .ci common tests -name '*.sh')
	ruff check .
	ruff format --check .
	mypy

types/%: FORCE
	@$(CC) $(call flags_for,$*) $(WARNINGS) -Werror -fsyntax-only $*

# The analyser would follow every call into VkFFT's header.
tidy/%/vkfft.c: TIDY := --checks=-clang-analyzer-*
tidy/%: FORCE
	@log=$$(clang-tidy --quiet $(TIDY) $* -- $(call flags_for,$*) 2>&1) || { echo "$$log"; exit 1; }

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d \
                    $(BUILD)/generated/*.d)
