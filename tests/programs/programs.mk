# The programs that the tests record. They stand for a user's, so they have no sanitizer.

RECORDED := $(BUILD)/tests/programs
RECORDED_opencl := solver_opencl calls_opencl kinds_opencl waits_opencl objects_opencl \
                   scripted_times.so call_trace.so
RECORDED_cuda := solver_cuda solver_cuda_shared calls_cuda calls_kernels.cubin calls_kernels.ptx \
                 kernels_MANAGED.cubin kernels_PRINTING.cubin ways_cuda ways_cuda_linked \
                 $(if $(NVRTC_RUNNER),nvrtc_cuda nvrtc_cuda_opened)
RECORDED_NEEDS := $(wildcard tests/programs/*.h) $(BUILD)/configuration
USERS_CC = $(CC) $(LANGUAGE) $(WARNINGS) -pthread $(CFLAGS) $(LDFLAGS)
USERS_NVCC = $(NVCC) -Wno-deprecated-gpu-targets -arch=$(OLDEST_GPU:compute_%=sm_%)

.PHONY: recorded-programs
tests: recorded-programs
recorded-programs: $(addprefix $(RECORDED)/,list_recording try_fixes \
                                           $(foreach api,$(CAPTURED),$(RECORDED_$(api))))
	@:

lint: $(addprefix tidy/,tests/programs/list_recording.c tests/programs/call_trace.c \
                        tests/programs/try_fixes.c \
                        $(foreach api,$(CAPTURED),$(wildcard tests/programs/*_$(api).c)))
tidy/tests/programs/%_cuda.c: FLAGS_tests += $(CUDA_CFLAGS)

$(RECORDED)/%_opencl: tests/programs/%_opencl.c $(RECORDED_NEEDS)
	$(STEP) $(USERS_CC) -o $@ $< -lOpenCL

$(RECORDED)/%.so: tests/programs/%.c $(RECORDED_NEEDS)
	$(STEP) $(USERS_CC) -fPIC -shared -o $@ $<

$(RECORDED)/solver_cuda.o: tests/programs/solver_cuda.cu $(RECORDED_NEEDS)
	$(STEP) $(USERS_NVCC) -c -o $@ $<

$(RECORDED)/solver_cuda: $(RECORDED)/solver_cuda.o
	$(STEP) $(USERS_NVCC) $(filter -L%,$(CUDA_LDFLAGS)) -o $@ $<

$(RECORDED)/solver_cuda_shared: $(RECORDED)/solver_cuda.o
	$(STEP) $(USERS_NVCC) -cudart shared $(CUDA_LDFLAGS) -o $@ $<

# Clusters need code for sm_90. The second program is linked on the device too.
WAYS_NVCC = $(USERS_NVCC) -std=c++17 --extended-lambda -gencode arch=compute_90,code=sm_90
WAYS := $(basename $(notdir $(wildcard tests/programs/ways/*.cu)))

$(RECORDED)/ways/%.o: tests/programs/ways/%.cu tests/programs/ways/ways.h $(BUILD)/configuration
	$(STEP) $(WAYS_NVCC) -c -o $@ $<

$(RECORDED)/ways/linked.o: tests/programs/ways/kernels.cu $(RECORDED)/ways/kernels.o
	$(STEP) $(WAYS_NVCC) -rdc=true -c -o $@ $<

$(RECORDED)/ways_cuda: $(WAYS:%=$(RECORDED)/ways/%.o)
$(RECORDED)/ways_cuda_linked: $(RECORDED)/ways/main.o $(RECORDED)/ways/linked.o
$(RECORDED)/ways_cuda $(RECORDED)/ways_cuda_linked:
	$(STEP) $(WAYS_NVCC) $(filter -L%,$(CUDA_LDFLAGS)) -Xcompiler -no-pie -o $@ $^

$(RECORDED)/calls_kernels.%: tests/programs/calls_kernels.cu $(RECORDED_NEEDS)
	$(STEP) $(USERS_NVCC) -$* -o $@ $<

# For the simulated driver alone.
$(RECORDED)/kernels_%.cubin: tests/programs/calls_kernels.cu $(RECORDED_NEEDS)
	$(STEP) $(USERS_NVCC) -cubin -D$* -o $@ $<

$(RECORDED)/simulated/libcuda.so.1: tests/programs/simulated_cuda.c $(RECORDED_NEEDS)
	$(STEP) $(USERS_CC) $(CUDA_CFLAGS) -fPIC -shared -Wl,-soname,$(@F) -o $@ $< -ldl

# It finds the real driver, unless LD_LIBRARY_PATH leads to the simulated one.
$(RECORDED)/calls_cuda: tests/programs/calls_cuda.c $(RECORDED)/simulated/libcuda.so.1
	$(STEP) $(USERS_CC) $(CUDA_CFLAGS) -o $@ $^

$(RECORDED)/nvrtc_cuda: NVRTC := -lnvrtc
$(RECORDED)/nvrtc_cuda_opened: NVRTC := -DOPENED='"libnvrtc.so"' -ldl
$(RECORDED)/nvrtc_cuda $(RECORDED)/nvrtc_cuda_opened: tests/programs/nvrtc_cuda.c \
        $(RECORDED)/simulated/libcuda.so.1
	$(STEP) $(USERS_CC) $(CUDA_CFLAGS) -o $@ $^ $(CUDA_LDFLAGS) $(NVRTC)
