# The programs that the tests record. They stand for a user's, so they have no sanitizer.

RECORDED := $(if $(filter opencl,$(CAPTURED)),solver_opencl calls_opencl) \
            $(if $(filter cuda,$(CAPTURED)),solver_cuda)
tests: $(RECORDED:%=$(BUILD)/tests/programs/%) $(BUILD)/tests/programs/list_recording
lint: $(patsubst %,tidy/tests/programs/%.c,list_recording $(filter %_opencl,$(RECORDED)))

$(BUILD)/tests/programs/%_opencl: tests/programs/%_opencl.c $(wildcard tests/programs/*.h) $(BUILD)/configuration
	$(STEP) $(CC) $(LANGUAGE) $(WARNINGS) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $< -lOpenCL

$(BUILD)/tests/programs/%_cuda: tests/programs/%_cuda.cu $(wildcard tests/programs/*.h) $(BUILD)/configuration
	$(STEP) $(NVCC) -Wno-deprecated-gpu-targets -arch=$(OLDEST_GPU) $(filter -L%,$(CUDA_LDFLAGS)) -o $@ $<
