/* A recording by kernel: what each is called, what it takes, and which launches are its own. */
#ifndef TWINBENCH_DIFF_KERNELS_H
#define TWINBENCH_DIFF_KERNELS_H

#include "diff/gaps.h"
#include "model/signature.h"
#include "recording/recording.h"

/* Something that a kernel works on. */
typedef struct {
    enum {
        OPERAND_OTHER, /* __local memory or a sampler */
        OPERAND_VALUE,
        OPERAND_POINTER,
        OPERAND_IMAGE,   /* its pixels; also those of a texture or a surface */
        OPERAND_SYMBOL,  /* a variable of its module */
        OPERAND_INDIRECT /* behind a pointer in a struct or a buffer; or a piece of an array */
    } kind;
    /* The argument. For OPERAND_INDIRECT, the one that it is a field of, or a further piece of. */
    size_t index;
    bool is_field;
    uint64_t field_offset;
    size_t ordinal;     /* of any other OPERAND_INDIRECT, among those */
    const char *symbol; /* OPERAND_SYMBOL */
    const char *name;   /* the source's, or as in arg3 */
    bool is_named, is_const;
    const Signature *signatures;   /* of an argument or a piece: by RecordedKernel.index */
    const struct BufferPair *pair; /* or NULL */
    bool is_ignored;               /* by the user */
    bool counts_from_start;        /* of its allocation, and not from where it points */
} Operand;

/* The builds of one name are one kernel. So are a template's instances, where one plain kernel of
 * the other program stands for them all. */
typedef struct {
    const char *name;      /* short, and no other kernel of its list has it */
    const char *long_name; /* as a call spells it */
    const char *stem;      /* in lower case, without words such as cuda and kernel */
    Operand *operands;     /* its arguments, in order, and then the rest */
    size_t operand_count, argument_count;
    uint32_t *launches; /* their numbers */
    size_t launch_count;
    uint32_t last_paired;    /* the last of those that has a counterpart */
    struct KernelPair *pair; /* or NULL */
} Kernel;

/* Lives in an arena. */
typedef struct {
    Kernel *items; /* in the order of their first launches */
    size_t count;
    Kernel **of_recorded; /* by RecordedKernel.index */
} KernelList;

KernelList kernels_find(const Recording *recording, const Recording *other, Arena *arena);

/* names.c: moves each name to `long_name`, and gives it a short one. kernels_find does this. */
void kernels_shorten_names(KernelList *kernels, Arena *arena);

static inline Kernel *kernel_of(const KernelList *kernels, const Event *launch)
{
    return kernels->of_recorded[launch->launch.call->kernel->index];
}

/* For each kernel, whether a launch may change something that a replay can neither read nor
 * restore: an OpenCL program's variables, or CUDA's heap. Such a launch is never repeated. */
bool *kernels_keep_state(const Recording *recording, const KernelList *kernels, Arena *arena);

/* regions.c has the rest. kernels_find calls this, for what a kernel's first launch reaches other
 * than through its pointers. */
void kernel_add_hidden_operands(Kernel *kernel, const RecordedLaunch *launch, Arena *arena);

/* The memory behind an operand in one launch. */
typedef struct {
    const Allocation *allocation; /* NULL if there is none */
    uint64_t offset;
    uint64_t size; /* to the end of its buffer, or to the launch's next pointer into that */
    Type type;
    const Content *before, *after; /* of the whole allocation; NULL where no data was taken */
} Region;

/* What the launch's own build says of an operand. Each build of a kernel may have other types. */
Parameter operand_parameter(const Operand *operand, const Event *launch);

Region operand_region(const Operand *operand, const Event *launch);

/* What the eight bytes at `offset` in a struct or a lambda point to. It has no snapshots. */
Region pointer_inside(const RecordedCall *call, size_t argument, uint64_t offset);

/* Whether the launch can reach the allocation. */
bool launch_reaches_allocation(const Event *launch, const Allocation *allocation);

/* The size of the allocations that its call names. */
uint64_t launch_bytes(const Event *launch);

/* Whether it has data, and all of that was stored. */
bool launch_is_stored(const Event *launch);

static inline bool same_content(const Content *a, const Content *b)
{
    return a->hash == b->hash && a->size == b->size;
}

static inline bool region_is_stored(const Region *region)
{
    return region->before && region->before->stored && region->after->stored;
}

#endif
