#include "dialect/dialect.h"

const char *const API_NAMES[] = {"cuda", "opencl"};
const char *const API_TITLES[] = {"CUDA", "OpenCL"};

const Dialect DIALECTS[] = {
    {
        .kernel_file = "cu",
        .embedded_file = "fatbin",
        .host_file = "cu",
        .kernel_keyword = "__global__",
        .restrict_keyword = "__restrict__",
        .shared_keywords = "__shared__",
        .constant_keywords = "__constant__",
        .extent = "grid",
        .group_size = "block",
        .group = "block",
        .groups = "blocks",
        .item = "thread",
        .items = "threads",
        .queue = "stream",
        .extent_function = "ceil_div",
        .shape_open = "dim3(",
        .shape_close = ")",
        .extent_counts_groups = true,
        .has_dynamic_shared = true,
        .has_symbols = true,
        .has_addresses = true,
        .has_templates = true,
        .compiles_without_device = true,
        .largest_vector_alignment = 16,
        .precise_flags = "--prec-div=true --prec-sqrt=true --ftz=false",
        .fast_flags = "--use_fast_math",
        .register_limit_flag = "-maxrregcount",
        .line_info_flag = "-lineinfo",
        .fix_to_build =
            "no CUDA toolkit was found at build time; install 12.0 or newer, and run make",
        .fix_to_load = "install the CUDA toolkit that twinbench was built with, or add its "
                       "libraries to LD_LIBRARY_PATH",
    },
    {
        .kernel_file = "cl",
        .embedded_file = "cl",
        .host_file = "c",
        .kernel_keyword = "__kernel",
        .restrict_keyword = "restrict",
        .shared_keywords = "__local local",
        .constant_keywords = "__constant constant",
        .extent = "global size",
        .group_size = "local size",
        .group = "work-group",
        .groups = "work-groups",
        .item = "work-item",
        .items = "work-items",
        .queue = "queue",
        .extent_function = "round_up",
        .shape_open = "",
        .shape_close = "",
        .has_auto_group = true,
        .has_samplers = true,
        .pads_three_lanes = true,
        .largest_vector_alignment = 128,
        .precise_flags = "-cl-fp32-correctly-rounded-divide-sqrt",
        .fast_flags = "-cl-fast-relaxed-math -cl-denorms-are-zero",
        .register_limit_flag = "-cl-nv-maxrregcount",
        .fix_to_build =
            "OpenCL's headers or clFFT were missing at build time; run `make setup all`",
        .fix_to_load = "run `make setup`",
    },
};

ONE_ROW_PER_API(API_NAMES);
ONE_ROW_PER_API(API_TITLES);
ONE_ROW_PER_API(DIALECTS);
