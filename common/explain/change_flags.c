/* Experiments on the compilers' flags: each part of the math on its own, and then the others. */
#include "explain/change.h"

#include "explain/compiler_flags.h"
#include "explain/ptx.h"
#include "explain/sizes.h"

#include <string.h>

#define CL_EXACT "cl-fp32-correctly-rounded-divide-sqrt"
#define CL_FLUSH "cl-denorms-are-zero"
#define REGISTER_FLAGS "maxrregcount cl-nv-maxrregcount"

/* These have experiments of their own, or do not change the code. */
static const char SPARED_FLAGS[] =
    "prec-div prec-sqrt ftz fmad " CL_EXACT " " CL_FLUSH " " FAST_FLAGS " " REGISTER_FLAGS
    " I include isystem w Werror lineinfo Xcompiler ccbin cl-nv-verbose cl-kernel-arg-info";

enum { MOST_FLAGS = 32 }; /* others that get an experiment each */

/* These may be removed even though the other API's compiler has no such flag. */
static const char TUNING_FLAGS[] =
    "G device-debug g dopt Xptxas ptxas-options extra-device-vectorization restrict cl-opt-disable "
    "cl-single-precision-constant cl-uniform-work-group-size cl-strict-aliasing";

/* These too, unless the other side has fast math, which includes them. */
#define RELAXING_FLAGS "cl-mad-enable cl-no-signed-zeros cl-finite-math-only"

/* The flags that ask each compiler for one part of the math. */
static const struct {
    const char *exact, *approximate, *flush, *fast;
} SPELLINGS[] = {{"--prec-div=true --prec-sqrt=true", "--prec-div=false --prec-sqrt=false",
                  "--ftz=true", "--use_fast_math"},
                 {"-" CL_EXACT, "", "-" CL_FLUSH, "-cl-fast-relaxed-math"}};
ONE_ROW_PER_API(SPELLINGS);

static Flag find_flag(const ReachedCode *code, const char *names, Arena *arena)
{
    return flags_find(&code->flags, names, arena);
}

/* Puts `added` in place of the flags of these names. With none to add, they are taken away.
 * Returns the action. */
static const char *set_flags(Change *change, const char *names, Strings added)
{
    Arena *arena = change->arena;
    Strings present = find_flag(change->code, names, arena).words;
    change_source(change)->flags = flags_replace(&change->code->flags, names, added, arena);
    const char *action = arena_printf(arena, "compile %s %s", added.count ? "with" : "without",
                                      strings_join(added.count ? &added : &present, " ", arena));
    change_order(change, added.count && present.count
                             ? arena_printf(arena, "%s in place of %s", action,
                                            strings_join(&present, " ", arena))
                             : action);
    return action;
}

/* Whether the other side is a cubin whose machine code tells neither way. */
static bool cannot_tell(Change *change, Seen seen)
{
    change->other_is_known = change->other_code->is_compiled && seen != SEEN_NEITHER;
    return change->other_code->is_compiled && seen == SEEN_NEITHER;
}

/* False if the side's own kernels are seen to have no arithmetic that these flags bear on. */
static bool may_have_floats(const Change *change)
{
    const Figures *figures = &change->own->figures;
    return !has_ptx(figures) || mix_count(figures, MIX_SINGLE) ||
           mix_count(figures, MIX_SINGLE_DIVISION);
}

void spell_out_math(Side *side, Math math, Arena *arena)
{
    StepList kernels = side_kernels(side, false, arena);
    for (size_t i = 0; i < kernels.count; i++)
        kernels.items[i]->source->math = math;
    for (size_t i = 0; i < kernels.count; i++) {
        Source *source = kernels.items[i]->source; /* which several may share */
        Strings flags = words_of(math_flags(side->target.api, source->math), " ", arena);
        source->flags = flags_replace(&flags, "", source->flags, arena);
        source->math = MATH_DEFAULT;
    }
}

static bool is_on(const ReachedCode *code, const char *name, bool otherwise, Arena *arena)
{
    Flag flag = find_flag(code, name, arena);
    return flag.name ? !same_string(flag.value, "false") : otherwise;
}

typedef struct {
    bool fast, exact, flushes;
} Rounding;

static Rounding rounding_of(const ReachedCode *code, const SideCode *side, Arena *arena)
{
    bool fast = is_on(code, FAST_FLAGS, false, arena);
    if (side_api(side) == API_OPENCL)
        return (Rounding){fast, !fast && is_on(code, CL_EXACT, false, arena),
                          is_on(code, CL_FLUSH, false, arena)};
    return (Rounding){
        fast, is_on(code, "prec-div", !fast, arena) && is_on(code, "prec-sqrt", !fast, arena),
        is_on(code, "ftz", fast, arena)};
}

/* Only the PTX shows whether a division is of floats. */
void propose_division(Change *change)
{
    static const char WORDS[] =
        "/ /= sqrt sqrtf rsqrt rsqrtf hypot hypotf length distance normalize";
    Span words = change->code->words;
    Api api = side_api(change->own);
    Rounding own = rounding_of(change->code, change->own, change->arena);
    bool cannot_be_exact = own.fast && api == API_OPENCL; /* no flag restores it */
    const MachineCode *machine = &change->other_code->machine;
    if (cannot_tell(change,
                    machine->divides_exactly ? machine->divides_exactly : machine->roots_exactly) ||
        own.exact == rounding_of(change->other_code, change->other, change->arena).exact ||
        cannot_be_exact || !span_has(words, WORDS) ||
        (has_ptx(&change->own->figures) && !mix_count(&change->own->figures, MIX_SINGLE_DIVISION)))
        return;
    for (size_t i = 0; i < words.count; i++)
        if (token_among(words.items[i], WORDS))
            change_point_at(change, i);
    change->trade =
        own.exact ? "Division and roots of floats may be off by a few units in the last place."
                  : NULL;
    const char *added = own.exact ? SPELLINGS[api].approximate : SPELLINGS[api].exact;
    change_differs(
        change,
        own.exact ? "rounds division and roots correctly" : "may approximate division and roots",
        own.exact ? "may approximate them" : "rounds them correctly",
        set_flags(change, "prec-div prec-sqrt " CL_EXACT, words_of(added, " ", change->arena)));
}

bool change_other_flushes(Change *change)
{
    return !cannot_tell(change, change->other_code->machine.flushes) &&
           rounding_of(change->other_code, change->other, change->arena).flushes;
}

void propose_subnormals(Change *change)
{
    Strings added = words_of(SPELLINGS[side_api(change->own)].flush, " ", change->arena);
    change->trade = "Floats below 1.2e-38 become zero.";
    if (change_other_flushes(change) && may_have_floats(change) &&
        !rounding_of(change->code, change->own, change->arena).flushes)
        change_differs(change, "keeps subnormals", "flushes them to zero",
                       set_flags(change, "ftz", added));
}

static bool forbids_contraction(const char *word)
{
    return starts_with(word, "#pragma") && strstr(word, " FP_CONTRACT OFF");
}

static bool contracts(const ReachedCode *code, Arena *arena)
{
    bool allowed = is_on(code, "fmad", true, arena);
    for (size_t i = 0; i < code->words.count; i++)
        allowed &= !forbids_contraction(code->words.items[i]);
    return allowed;
}

void propose_contraction(Change *change)
{
    if (cannot_tell(change, change->other_code->machine.fuses) ||
        contracts(change->code, change->arena) || !contracts(change->other_code, change->arena))
        return;
    change->trade = "A multiplication and an addition are rounded once, so the last digits change.";
    bool by_pragma = is_on(change->code, "fmad", true, change->arena);
    for (size_t i = 0; by_pragma && i < change->code->words.count; i++)
        if (forbids_contraction(change->code->words.items[i]))
            change_replace(change, i, 1, "%s", "");
    change_differs(change, "may not fuse a multiplication and an addition", "may",
                   by_pragma ? "remove #pragma OPENCL FP_CONTRACT OFF"
                             : set_flags(change, "fmad", (Strings){0}));
}

void propose_fast_math(Change *change)
{
    bool fast = is_on(change->code, FAST_FLAGS, false, change->arena);
    Strings added = words_of(fast ? "" : SPELLINGS[side_api(change->own)].fast, " ", change->arena);
    change->trade =
        fast ? NULL : "Fast math is less accurate, and may mishandle infinities and NaNs.";
    if (fast != is_on(change->other_code, FAST_FLAGS, false, change->arena) &&
        !cannot_tell(change, SEEN_NEITHER) &&
        (may_have_floats(change) || mix_count(&change->own->figures, MIX_DOUBLE)))
        change_differs(change,
                       fast ? "is compiled with fast math" : "is compiled without fast math",
                       fast ? "is not" : "has it", set_flags(change, FAST_FLAGS, added));
}

const char *change_limit_registers(Change *change, unsigned count)
{
    Arena *arena = change->arena;
    Strings added = {0};
    if (find_flag(change->code, REGISTER_FLAGS, arena).name ||
        find_flag(change->other_code, REGISTER_FLAGS, arena).name)
        return NULL;
    strings_printf(&added, arena, "%s=%u", DIALECTS[side_api(change->own)].register_limit_flag,
                   count);
    return set_flags(change, REGISTER_FLAGS, added);
}

void propose_registers(Change *change)
{
    static const char BOUNDS[] = "__launch_bounds__ __maxnreg__ reqd_work_group_size";
    Arena *arena = change->arena;
    Span words = change->code->words;
    Flag own = find_flag(change->code, REGISTER_FLAGS, arena);
    Flag other = find_flag(change->other_code, REGISTER_FLAGS, arena);
    if (own.name && !same_string(own.value, other.value)) {
        Strings added = {0};
        change->other_is_known = change->other_code->machine.register_limit > 0;
        if (other.name)
            strings_printf(&added, arena, "%s=%s",
                           DIALECTS[side_api(change->own)].register_limit_flag, other.value);
        change_differs(change, arena_printf(arena, "may use %s registers", own.value),
                       other.name ? arena_printf(arena, "may use %s", other.value)
                                  : "has no such flag",
                       set_flags(change, REGISTER_FLAGS, added));
        return;
    }
    for (size_t at = 0; at < words.count; at++) {
        if (!token_among(words.items[at], BOUNDS) || side_code_has(change->other, BOUNDS) ||
            span_close(words, at + 1) == words.count)
            continue;
        Span bound = span_part(words, at, span_close(words, at + 1) + 1);
        change_replace(change, at, bound.count, "%s", "");
        change_differs(change, arena_printf(arena, "has %s", span_text(bound, arena)),
                       "has no such bound", "remove the bound");
    }
}

static const char *flag_fact(Flag flag, const char *name, Arena *arena)
{
    return flag.name ? arena_printf(arena, "has %s", strings_join(&flag.words, " ", arena))
                     : arena_printf(arena, "has no -%s", name);
}

/* Whether a macro may be given the other side's value, or be left out, with the launch as it is. */
static bool may_redefine(const Change *change, const char *macro)
{
    const SideCode *own = change->own, *other = change->other;
    bool is_paired = side_codes_pair(own, other), fits = true;
    for (size_t i = 0; i < own->kernels.count && is_paired; i++) {
        if (launches_alike(&own->kernels.items[i]->call.launch,
                           &other->kernels.items[i]->call.launch))
            continue;
        Sizes sizes = sizes_read(own, i, change->arena);
        const Size *size = size_named(&sizes, macro);
        fits &= !size || !(size->in_index || size->sizes_array);
    }
    return fits;
}

static bool is_tuning(const Change *change, const char *name)
{
    return token_among(name, TUNING_FLAGS) || starts_with(name, "cl-nv-") ||
           (token_among(name, RELAXING_FLAGS) && may_have_floats(change) &&
            !is_on(change->other_code, FAST_FLAGS, false, change->arena));
}

/* Across the APIs, only a macro that both define can be passed from one compiler to the other. */
static void propose_flag(Change *change)
{
    Arena *arena = change->arena;
    const char *name = change->subject;
    Flag own = find_flag(change->code, name, arena);
    Flag other = find_flag(change->other_code, name, arena);
    bool carries = side_api(change->own) == side_api(change->other) ||
                   (*name == 'D' && own.name && other.name);
    if (same_string(own.value, other.value) ||
        !(carries || (own.name && is_tuning(change, name))) ||
        (*name == 'D' && !may_redefine(change, name + 1)))
        return;
    change->other_is_known = change->other_code->is_compiled && starts_with(name, "cl-") &&
                             !change->other_code->machine.is_debug &&
                             !token_among(name, RELAXING_FLAGS);
    if (other.name && token_among(name, RELAXING_FLAGS " cl-single-precision-constant"))
        change->trade = "The flag lets the compiler give up accuracy.";
    change_differs(change, flag_fact(own, name, arena), flag_fact(other, name, arena),
                   set_flags(change, name,
                             *name == 'D' && own.name && other.name
                                 ? flag_with_value(own, other.value, arena)
                                 : other.words));
}

static bool is_switch(const SideCode pair[2], const char *name, Arena *arena)
{
    return *name == 'D' && side_api(&pair[0]) == side_api(&pair[1]) && pair[0].source_count &&
           pair[1].source_count &&
           !find_flag(pair[0].sources, name, arena).name !=
               !find_flag(pair[1].sources, name, arena).name;
}

void add_flag_experiments(const SideCode pair[2], bool switches, Experiments *list, Arena *arena)
{
    Strings seen = {0};
    for (const SideCode *side = pair; side < pair + 2; side++)
        for (size_t i = 0; i < side->source_count; i++)
            for (size_t at = 0; at < side->sources[i].source->flags.count;) {
                const char *name = flag_next(&side->sources[i].source->flags, &at, arena).name;
                if (token_among(name, SPARED_FLAGS) || strings_contain(&seen, name) ||
                    seen.count == MOST_FLAGS || is_switch(pair, name, arena) != switches)
                    continue;
                strings_add(&seen, arena, name);
                *ARENA_PUSH(arena, list->items, list->count) =
                    (Experiment){arena_printf(arena, "the flag -%s", name), PART_CODE, propose_flag,
                                 .subject = name};
            }
}
