# Finds the toolkits and the optional libraries. WITH_NAME=0 leaves one out.

HASH := \#
# $(call has_headers,HEADERS,FLAGS) is 1 if the compiler finds them all.
has_headers = $(shell printf '$(HASH)if !__has_include(<%s>)\n$(HASH)error\n$(HASH)endif\n' $(1) | \
                      $(CC) $(CPPFLAGS) $(2) -E - >/dev/null 2>&1 && echo 1 || echo 0)

ifeq ($(origin NVCC),undefined)
NVCC := $(firstword $(wildcard $(CUDA_HOME:%=%/bin/nvcc)) $(shell command -v nvcc) \
                    $(wildcard /usr/local/cuda/bin/nvcc))
endif
NVCC_PATH := $(if $(NVCC),$(shell command -v $(NVCC)))
CUDA_ROOT := $(abspath $(dir $(realpath $(NVCC_PATH)))..)
# Debian's own toolkit is in /usr, where the compiler already looks.
CUDA_FOLDERS := $(if $(NVCC_PATH),$(filter-out /usr,$(CUDA_ROOT)/targets/$(shell uname -m)-linux \
                                                    $(CUDA_ROOT) $(CUDA_ROOT)/extras/CUPTI))
CUDA_INCLUDES := $(wildcard $(CUDA_FOLDERS:%=%/include))
# Ahead of /usr/local/include and /usr/include, which may hold another toolkit's headers.
CUDA_CFLAGS := $(addprefix -isystem ,$(CUDA_INCLUDES))
# $(call toolkit_has,HEADER) is 1 if this toolkit has it. Another toolkit's copy does not count.
toolkit_has = $(strip $(if $(wildcard $(CUDA_INCLUDES:%=%/cuda_runtime_api.h)), \
                           $(if $(wildcard $(CUDA_INCLUDES:%=%/$(1))),1,0),$(call has_headers,$(1))))
CUDA_LDFLAGS := $(foreach folder,$(wildcard $(CUDA_FOLDERS:%=%/lib64) $(CUDA_FOLDERS:%=%/lib)), \
                          -L$(folder) -Xlinker -rpath=$(folder))

ifndef WITH_CUDA
WITH_CUDA := $(if $(NVCC_PATH),$(call has_headers,cuda_runtime_api.h cuda.h cufft.h,$(CUDA_CFLAGS)),0)
endif
ifndef WITH_OPENCL
WITH_OPENCL := $(call has_headers,CL/cl.h clFFT.h)
endif
ifndef WITH_VKFFT
WITH_VKFFT := $(call has_headers,vkFFT.h)
endif
ifndef WITH_CUPTI
WITH_CUPTI := $(call toolkit_has,cupti_activity.h)
endif
WITH_CUDA_VKFFT := $(if $(filter 1,$(WITH_VKFFT)),$(call toolkit_has,nvrtc.h),0)

# Debian keeps each LLVM in a folder of its own, where the compiler does not look.
ifeq ($(call has_headers,clang-c/Index.h),0)
LLVM ?= $(patsubst %/include/clang-c,%,$(shell ls -dv /usr/lib/llvm-*/include/clang-c 2>/dev/null | tail -n 1))
endif
CLANG_CFLAGS := $(LLVM:%=-isystem %/include)
CLANG_LIBS := $(foreach folder,$(LLVM:%=%/lib),-L$(folder) -Xlinker -rpath=$(folder)) -lclang

ifneq ($(call has_headers,jansson.h fftw3.h clang-c/Index.h,$(CLANG_CFLAGS)),1)
$(error a C compiler, Jansson, FFTW or libclang is missing: run `make setup`)
endif

ifeq ($(WITH_CUDA),1)
# The source is compiled once, for the oldest GPU, and assembled for each generation. The PTX
# stays in for GPUs that are newer than the toolkit.
COMMA := ,
SPACE := $() $()
OLDEST_GPU := $(shell $(NVCC) --list-gpu-arch | sort -V | head -n 1)
GPU_CODES := $(sort $(OLDEST_GPU:compute_%=sm_%) $(filter sm_%0,$(shell $(NVCC) --list-gpu-code)))
NVCCFLAGS ?= -Wno-deprecated-gpu-targets -arch=$(OLDEST_GPU) \
             -code=$(subst $(SPACE),$(COMMA),$(GPU_CODES) $(OLDEST_GPU))
endif
