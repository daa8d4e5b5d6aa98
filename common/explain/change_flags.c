/* Experiments on the compilers' flags: each part of the math on its own, and then the others. */
#include "explain/experiments.h"

#include "explain/mix.h"

#include <string.h>

#define CL_EXACT "cl-fp32-correctly-rounded-divide-sqrt"
#define CL_FLUSH "cl-denorms-are-zero"
#define FAST_FLAGS "use_fast_math cl-fast-relaxed-math cl-unsafe-math-optimizations"

static const char MATH_FLAGS[] =
    "prec-div prec-sqrt ftz fmad " CL_EXACT " " CL_FLUSH " " FAST_FLAGS;

/* These do not change the code. */
static const char IDLE_FLAGS[] = "I include isystem w Werror lineinfo Xcompiler ccbin";

/* These may be removed even though the other API's compiler has no such flag. */
static const char TUNING_FLAGS[] =
    "G device-debug dopt Xptxas ptxas-options cl-opt-disable cl-nv-opt-level";

/* The flags that ask each compiler for one part of the math. */
static const struct {
    const char *exact, *approximate, *flush, *fast;
} SPELLINGS[] = {{"--prec-div=true --prec-sqrt=true", "--prec-div=false --prec-sqrt=false",
                  "--ftz=true", "--use_fast_math"},
                 {"-" CL_EXACT, "", "-" CL_FLUSH, "-cl-fast-relaxed-math"}};
ONE_ROW_PER_API(SPELLINGS);

typedef struct {
    bool fast, exact, flushes;
} Rounding;

static bool is_on(const Strings *flags, const char *name, bool otherwise, Arena *arena)
{
    Flag flag = flags_find(flags, name, arena);
    return flag.name ? !same_string(flag.value, "false") : otherwise;
}

static Rounding rounding_of(const Source *source, const SideCode *side, Arena *arena)
{
    const Strings *flags = &source->flags;
    bool fast = is_on(flags, FAST_FLAGS, false, arena);
    if (side_api(side) == API_OPENCL)
        return (Rounding){fast, !fast && is_on(flags, CL_EXACT, false, arena),
                          is_on(flags, CL_FLUSH, false, arena)};
    return (Rounding){
        fast, is_on(flags, "prec-div", !fast, arena) && is_on(flags, "prec-sqrt", !fast, arena),
        is_on(flags, "ftz", fast, arena)};
}

/* Puts `added` in place of the flags of these names. With none to add, they are taken away. */
static void set_flags(Change *change, const char *names, Strings added)
{
    Arena *arena = change->arena;
    Flag present = flags_find(&change->code->source->flags, names, arena);
    change_flags(change, names, &added);
    change->action =
        added.count
            ? arena_printf(arena, "compile with %s", strings_join(&added, " ", arena))
            : arena_printf(arena, "compile without %s", strings_join(&present.words, " ", arena));
}

void spell_out_math(Side *side, Math math, Arena *arena)
{
    const Dialect *dialect = &DIALECTS[side->target.api];
    const char *added = math == MATH_FAST ? dialect->fast_flags : dialect->precise_flags;
    StepList kernels = every_kernel(side, arena);
    for (size_t i = 0; i < kernels.count; i++)
        kernels.items[i]->source->math = math;
    for (size_t i = 0; i < kernels.count; i++) {
        Source *source = kernels.items[i]->source; /* which several may share */
        if (source->math == MATH_DEFAULT)
            continue;
        Strings flags = words_of(added, " ", arena);
        for (size_t j = 0; j < source->flags.count; j++)
            strings_add(&flags, arena, source->flags.items[j]);
        source->flags = flags;
        source->math = MATH_DEFAULT;
    }
}

/* False if there is no division or root. Only the PTX shows whether a division is of floats. */
static bool points_at_divisions(Change *change)
{
    static const char WORDS[] =
        "/ /= sqrt sqrtf rsqrt rsqrtf hypot hypotf length distance normalize";
    const Span words = change->code->words;
    if (has_ptx(&change->own->figures) && !mix_count(&change->own->figures, MIX_SINGLE_DIVISION))
        return false;
    for (size_t i = 0; i < words.count; i++)
        if (token_among(words.items[i], WORDS))
            change_point_at(change, i);
    return span_has(words, WORDS);
}

void propose_division(Change *change)
{
    static const char *const FACTS[] = {"may approximate them",
                                        "rounds division and roots correctly"};
    Rounding own = rounding_of(change->code->source, change->own, change->arena);
    Rounding other = rounding_of(change->other_code->source, change->other, change->arena);
    Api api = side_api(change->own);
    bool cannot_be_exact = own.fast && api == API_OPENCL; /* no flag restores it */
    if (own.exact == other.exact || cannot_be_exact || !points_at_divisions(change))
        return;
    change_differs(change, own.exact ? FACTS[1] : "may approximate division and roots",
                   own.exact ? FACTS[0] : "rounds them correctly");
    set_flags(change, "prec-div prec-sqrt " CL_EXACT,
              words_of(own.exact ? SPELLINGS[api].approximate : SPELLINGS[api].exact, " ",
                       change->arena));
}

void propose_subnormals(Change *change)
{
    bool flushes = rounding_of(change->code->source, change->own, change->arena).flushes;
    if (flushes || !rounding_of(change->other_code->source, change->other, change->arena).flushes)
        return;
    change_differs(change, "keeps subnormals", "flushes them to zero");
    set_flags(change, "ftz", words_of(SPELLINGS[side_api(change->own)].flush, " ", change->arena));
}

static bool forbids_contraction(const char *word)
{
    return starts_with(word, "#pragma") && strstr(word, " FP_CONTRACT OFF");
}

static bool contracts(const Code *code, Arena *arena)
{
    bool allowed = is_on(&code->source->flags, "fmad", true, arena);
    for (size_t i = 0; i < code->words.count; i++)
        allowed &= !forbids_contraction(code->words.items[i]);
    return allowed;
}

void propose_contraction(Change *change)
{
    if (contracts(change->code, change->arena) || !contracts(change->other_code, change->arena))
        return;
    change_differs(change, "may not fuse a multiplication and an addition", "may");
    if (!is_on(&change->code->source->flags, "fmad", true, change->arena)) {
        set_flags(change, "fmad", (Strings){0});
        return;
    }
    for (size_t i = 0; i < change->code->words.count; i++)
        if (forbids_contraction(change->code->words.items[i]))
            change_replace(change, i, 1, "");
    change->action = "remove #pragma OPENCL FP_CONTRACT OFF";
}

void propose_fast_math(Change *change)
{
    bool fast = rounding_of(change->code->source, change->own, change->arena).fast;
    if (fast == rounding_of(change->other_code->source, change->other, change->arena).fast)
        return;
    change_differs(change, fast ? "is compiled with fast math" : "is compiled without fast math",
                   fast ? "is not" : "has it");
    set_flags(change, FAST_FLAGS,
              words_of(fast ? "" : SPELLINGS[side_api(change->own)].fast, " ", change->arena));
}

void add_plain_flags(const SideCode *side, Strings *names, Arena *arena)
{
    Flag flag;
    for (size_t i = 0; i < side->source_count; i++)
        for (size_t at = 0; flags_next(&side->sources[i].source->flags, &at, &flag, arena);)
            if (!token_among(flag.name, MATH_FLAGS) && !token_among(flag.name, REGISTER_FLAGS) &&
                !token_among(flag.name, IDLE_FLAGS) && !strings_contain(names, flag.name))
                strings_add(names, arena, flag.name);
}

static const char *flag_fact(Flag flag, const char *name, Arena *arena)
{
    return flag.name ? arena_printf(arena, "has %s", strings_join(&flag.words, " ", arena))
                     : arena_printf(arena, "has no -%s", name);
}

/* Across the APIs, only a macro that both define can be passed from one compiler to the other. */
void propose_flag(Change *change)
{
    Arena *arena = change->arena;
    const char *name = change->subject;
    Flag own = flags_find(&change->code->source->flags, name, arena);
    Flag other = flags_find(&change->other_code->source->flags, name, arena);
    bool carries = side_api(change->own) == side_api(change->other) ||
                   (*name == 'D' && own.name && other.name);
    if (same_string(own.value, other.value) ||
        !(carries || (own.name && token_among(name, TUNING_FLAGS))))
        return;
    change_differs(change, flag_fact(own, name, arena), flag_fact(other, name, arena));
    set_flags(change, name, other.words);
}
