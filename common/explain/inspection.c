/* The figures that --explain gives a side. */
#include "explain/ptx.h"

#include "source/cuda_compiler.h"
#include "source/machine_code.h"
#include "source/parameters.h"
#include "source/span.h"

#include <math.h>
#include <string.h>

static const char *const MIX_NAMES[MIX_COUNT] = {
    "single",         "double",     "integer",     "wide_integer", "single_division",
    "other_division", "conversion", "vector_load", "global_load",  "global_store",
    "local",          "constant",   "private",     "atomic",       "shuffle",
    "barrier",        "branch",     "select",      "other"};

static const char ARITHMETIC[] = "add sub mul mad fma neg abs min max sin cos ex2 lg2 tanh and or "
                                 "xor not shl shr mul24 mad24 popc clz bfe bfi shf lop3";

/* The first that fits decides. An operation must be one of its row's, and have one of the
 * qualifiers if the row has any. */
static const struct {
    const char *operations, *qualifiers;
    MixKind kind;
} KINDS[] = {
    {"ld st", "param", MIX_OTHER},
    {"ld st", "shared", MIX_LOCAL},
    {"ld", "const", MIX_CONSTANT},
    {"ld st", "local", MIX_PRIVATE},
    {"ld ldu", "v2 v4 v8", MIX_VECTOR_LOAD},
    {"ld ldu tex", NULL, MIX_GLOBAL_LOAD},
    {"st", NULL, MIX_GLOBAL_STORE},
    {"atom red", NULL, MIX_ATOMIC},
    {"shfl", NULL, MIX_SHUFFLE},
    {"bar barrier", NULL, MIX_BARRIER},
    {"bra call", NULL, MIX_BRANCH},
    {"selp", NULL, MIX_SELECT},
    {"div rcp sqrt rsqrt", "f32", MIX_SINGLE_DIVISION},
    {"div rem rcp sqrt rsqrt", NULL, MIX_OTHER_DIVISION},
    {"cvt", NULL, MIX_CONVERSION},
    {ARITHMETIC, "f64", MIX_DOUBLE},
    {ARITHMETIC, "f32 f16 f16x2", MIX_SINGLE},
    {ARITHMETIC, "s64 u64 b64", MIX_WIDE_INTEGER},
    {ARITHMETIC, "s32 u32 b32 s16 u16 b16", MIX_INTEGER},
};

/* `instruction` is as in ld.global.nc.f32. */
static bool is_qualified(const char *instruction, const char *qualifiers)
{
    for (const char *at = instruction; (at = strchr(at, '.'));) {
        at++;
        if (token_among(label_printf("%.*s", (int)strcspn(at, ".:"), at).text, qualifiers))
            return true;
    }
    return false;
}

static void count(Mix *mix, const char *line)
{
    Label first = label_printf("%.*s", (int)strcspn(line, " \t;\n"), line);
    const char *instruction = first.text;
    Label operation = label_printf("%.*s", (int)strcspn(instruction, "."), instruction);
    MixKind kind = MIX_OTHER;
    for (size_t i = COUNT_OF(KINDS); i-- > 0;)
        if (token_among(operation.text, KINDS[i].operations) &&
            (!KINDS[i].qualifiers || is_qualified(instruction, KINDS[i].qualifiers)))
            kind = KINDS[i].kind;
    mix->counts[kind == MIX_DOUBLE && !ptx_is_double_arithmetic(line) ? MIX_OTHER : kind]++;
}

/* Both compilers write an instruction to a line, and only the body's last brace at the margin. */
void mix_add(Mix *mix, const char *ptx, const char *entry)
{
    const char *line = ptx_find_body(ptx, entry);
    while (line && (line = strchr(line, '\n')) && *++line != '}') {
        const char *at = line + strspn(line, " \t{");
        if (*at == '@') { /* a predicate */
            at += strcspn(at, " \t\n");
            at += strspn(at, " \t");
        }
        size_t length = strcspn(at, " \t;\n");
        bool is_whole = at[strcspn(at, ";\n")] == ';' || starts_with(at, "call");
        if (*at >= 'a' && *at <= 'z' && is_whole && at[length - 1] != ':')
            count(mix, at);
    }
}

static Label mix_name(MixKind kind)
{
    return label_printf(FIGURE_MIX "%s", MIX_NAMES[kind]);
}

double figure_or_zero(const Figures *figures, const char *name)
{
    const Estimate *value = figures_find(figures, name);
    return value ? value->median : 0;
}

size_t mix_count(const Figures *figures, MixKind kind)
{
    return (size_t)figure_or_zero(figures, mix_name(kind).text);
}

bool has_ptx(const Figures *figures)
{
    return figures_find(figures, mix_name(MIX_OTHER).text) != NULL; /* each has a `ret` */
}

static void raise_to(SideResult *side, const char *name, uint64_t value, Arena *arena)
{
    if (value)
        figures_set(&side->figures, arena, name,
                    estimate_exact(fmax((double)value, figure_or_zero(&side->figures, name))));
}

/* One pass over each buffer that it is given, and two over one that is read and written. */
static double bytes_moved(const Side *side, const Step *step, bool *used)
{
    double bytes = 0;
    for (size_t i = 0; i < side->buffer_count; i++) {
        bool is_kernel = step->kind == STEP_KERNEL;
        if (is_kernel ? !call_passes(&step->call, i)
                      : i != step->to && (i != step->from || step->kind == STEP_FILL))
            continue;
        bool both_ways =
            is_kernel && side->buffers[i].role == ROLE_INOUT && !side_is_sequence(side);
        bytes += (double)buffer_bytes(&side->buffers[i]) * (both_ways ? 2 : 1);
        used[i] = true;
    }
    return bytes;
}

static void set_traffic(const PreparedSide *prepared, Figures *figures, Arena *arena)
{
    const Side *side = prepared->side;
    bool *used = arena_allocate(arena, side->buffer_count, sizeof *used);
    double moved = 0, footprint = 0;
    for (size_t i = 0; i < prepared->steps.count; i++)
        moved += bytes_moved(side, prepared->steps.items[i].step, used);
    for (size_t i = 0; i < side->buffer_count; i++)
        footprint += used[i] ? (double)buffer_bytes(&side->buffers[i]) : 0;
    figures_set(figures, arena, FIGURE_LAUNCHES, estimate_exact((double)prepared->steps.count));
    figures_set(figures, arena, FIGURE_MOVED, estimate_exact(moved));
    figures_set(figures, arena, FIGURE_FOOTPRINT_USED, estimate_exact(footprint));
}

/* The driver keeps what it makes of OpenCL's PTX to itself, so the toolkit assembles that again. */
static void count_loads(const Step *step, const JobFacts *facts, SideResult *side, Arena *arena)
{
    Arena scratch = {0};
    Binary cubin = {facts->cubin, facts->cubin_size};
    MachineCode code;
    if (!step->source->path && facts->registers)
        (void)cuda_assemble(step->source->code, &scratch, &cubin, &(Error){""});
    if (cubin.size &&
        machine_code_read(cubin, facts->entry ? facts->entry : step->call.kernel, &code)) {
        raise_to(side, FIGURE_LOADS, code.global_loads, arena);
        raise_to(side, FIGURE_LOAD_WAITS, code.load_waits, arena);
    }
    arena_release(&scratch);
}

Status inspect_compiled(PreparedSide *prepared, SideResult *side, Arena *arena, Error *error)
{
    (void)error;
    Mix mix = {0};
    Strings seen = {0};
    for (size_t i = 0; i < prepared->firsts.count; i++) {
        const Step *step = prepared->firsts.items[i].step;
        const JobFacts *facts = prepared_facts(prepared, i);
        if (step->kind != STEP_KERNEL || strings_contain(&seen, step->call.kernel))
            continue;
        const char *ptx = step->source->path ? facts->ptx : step->source->code;
        strings_add(&seen, arena, step->call.kernel);
        if (ptx)
            mix_add(&mix, ptx, facts->entry);
        raise_to(side, FIGURE_REGISTERS, facts->registers, arena);
        raise_to(side, FIGURE_STACK, facts->stack_bytes, arena);
        raise_to(side, FIGURE_SHARED, facts->shared_bytes, arena);
        if (prepared->firsts.count == 1)
            count_loads(step, facts, side, arena);
    }
    for (MixKind kind = 0; kind < MIX_COUNT; kind++)
        raise_to(side, mix_name(kind).text, mix.counts[kind], arena);
    set_traffic(prepared, &side->figures, arena);
    return STATUS_OK;
}
