/* A kernel's parameters as its compiler reports them, and whether a call fits them; and what its
 * PTX shows of its arithmetic. */
#ifndef TWINBENCH_SOURCE_PARAMETERS_H
#define TWINBENCH_SOURCE_PARAMETERS_H

#include "model/job.h"
#include "model/signature.h"

/* Binds by position. An argument that the kernel would misread is STATUS_USAGE. A buffer seen
 * through another type is legal, and gets a note. So does a size that is unknown. Also sets
 * `facts->precision` and `facts->parameters`. */
Status parameters_check(const Signature *parameters, const KernelCall *call, Arena *arena,
                        JobFacts *facts, Error *error);

/* SideResult.rounding for a kernel, given what its compiler does under its flags. NULL if its PTX
 * shows no division or root in single precision, which is all that the flags change. */
const char *rounding_that_matters(const char *rounding, const char *ptx, const char *entry);

/* The brace that opens the body of one kernel; or NULL. */
const char *ptx_find_body(const char *ptx, const char *entry);

/* Whether the line computes in double, other than inside a function of floats. */
bool ptx_is_double_arithmetic(const char *instruction);

/* How many lines of one kernel's body do. */
size_t ptx_count_doubles(const char *ptx, const char *entry);

/* The variables in global memory, which outlive a launch. `ptx` may be NULL. */
Strings ptx_variable_names(const char *ptx, Arena *arena);
Strings ptx_symbol_names(const char *ptx, Arena *arena); /* those in constant memory too */

#endif
