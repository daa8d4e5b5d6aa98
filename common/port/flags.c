#include "port/flags.h"

#include "base/host.h"
#include "base/parallel.h"
#include "base/phrase.h"
#include "base/random.h"
#include "source/cuda_compiler.h"
#include "source/device_code.h"
#include "source/reflection.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_ROUNDS = 3, MOST_MACROS = 32, LARGEST_VALUE = 1024 };

/* The fewest first, so that a flag is claimed only if the machine code needs it. */
static const char *const MATH_CHOICES[] = {
    "",
    "--ftz=true",
    "--prec-div=false",
    "--prec-sqrt=false",
    "--prec-div=false --prec-sqrt=false",
    "--ftz=true --prec-div=false --prec-sqrt=false",
    "--use_fast_math",
    "--use_fast_math --prec-div=true --prec-sqrt=true",
    "--use_fast_math --ftz=false",
};

Rebuild rebuild_as_given(const Source *source, const WantedKernel *wanted, Arena *arena)
{
    Rebuild made = {*source, .distance = NOT_REBUILT};
    Compiled compiled;
    MachineCode code;
    Error error;
    if (cuda_compile(source, 0, arena, &compiled, &error) != STATUS_OK) {
        made.failure = arena_string(arena, error.message);
        return made;
    }
    Binary cubin = {compiled.binary, compiled.binary_size};
    CubinSymbols symbols = {0};
    cubin_read_symbols(cubin.bytes, cubin.size, arena, &symbols);
    if (!machine_code_read(cubin, wanted->name, &code))
        made.failure = arena_printf(arena, "%s does not define %s", source->path, wanted->name);
    for (size_t i = 0; i < wanted->variables.count && !made.failure; i++)
        if (!strings_contain(&symbols.variables, wanted->variables.items[i]))
            made.failure = arena_printf(arena, "%s lacks the recorded variable %s", source->path,
                                        wanted->variables.items[i]);
    if (made.failure)
        return made;
    made.distance = machine_code_distance(&wanted->code, &code);
    made.is_other_toolkit = !same_string(wanted->code.toolkit.text, code.toolkit.text);
    return made;
}

/* Builds that are tried at once. */
typedef struct {
    const WantedKernel *wanted;
    uint64_t deadline_ns;
    Arena *arena;
    Rebuild *items;
    size_t count;
    Arena *arenas; /* one for each */
    _Atomic size_t first_identical;
} Round;

static Strings joined(Strings first, Strings second, Arena *arena)
{
    Strings both = {0};
    for (size_t i = 0; i < first.count + second.count; i++)
        strings_add(&both, arena, i < first.count ? first.items[i] : second.items[i - first.count]);
    return both;
}

static Source with_flags(Source source, const char *words, Arena *arena)
{
    source.flags = joined(source.flags, words_of(words, " ", arena), arena);
    return source;
}

static void propose(Round *round, Source source)
{
    *ARENA_PUSH(round->arena, round->items, round->count) =
        (Rebuild){source, .distance = NOT_REBUILT};
}

static Status build_some(void *context, LoopRange range, Error *error)
{
    (void)error;
    Round *round = context;
    for (size_t i = range.first; i < range.end; i++) {
        if (i > round->first_identical || host_now_ns() > round->deadline_ns)
            continue;
        round->items[i] =
            rebuild_as_given(&round->items[i].source, round->wanted, &round->arenas[i]);
        if (!round->items[i].distance && i < round->first_identical)
            round->first_identical = i;
    }
    return STATUS_OK;
}

/* Replaces `best` with the first of the nearest, if that is nearer than `limit`. */
static void run_round(Round *round, size_t limit, Rebuild *best)
{
    round->arenas = arena_allocate(round->arena, round->count, sizeof *round->arenas);
    round->first_identical = SIZE_MAX;
    parallel_for(round->count, 1, build_some, round, &(Error){""});
    for (size_t i = 0; i < round->count; i++) {
        arena_adopt(round->arena, &round->arenas[i]);
        if (round->items[i].distance < limit) {
            *best = round->items[i];
            limit = best->distance;
        }
    }
    round->items = NULL;
    round->count = 0;
}

static void propose_math(Round *round, const Source *source)
{
    const MachineCode *code = &round->wanted->code;
    Source plain = *source;
    plain.flags = (Strings){0};
    for (size_t i = 0; i < source->flags.count; i++)
        if (!starts_with(source->flags.items[i], "--ftz") &&
            !starts_with(source->flags.items[i], "--prec-") &&
            !same_string(source->flags.items[i], "--use_fast_math"))
            strings_add(&plain.flags, round->arena, source->flags.items[i]);
    for (size_t i = 0; i < COUNT_OF(MATH_CHOICES); i++) {
        const char *choice = MATH_CHOICES[i];
        bool flushes =
            strstr(choice, "--ftz=true") || (strstr(choice, "fast") && !strstr(choice, "ftz"));
        if (code->flushes != (flushes ? SEEN_NO : SEEN_YES))
            propose(round, with_flags(plain, choice, round->arena));
    }
    if (!*code->options.text && code->fuses != SEEN_YES) /* the cubin does not tell */
        propose(round, with_flags(*source, "--fmad=false", round->arena));
}

/* The code that the kernel reaches. */
typedef struct {
    Parsed parsed;
    const bool *kept;
    uint64_t hash;
} Reached;

static Reached reached_by(const Source *source, Arena *arena)
{
    Reached found = {0};
    source_parse(source, API_CUDA, arena, &found.parsed, &(Error){""});
    found.kept = device_code_reach(&found.parsed, &source->kernels, arena);
    for (size_t i = 0; i < found.parsed.declaration_count; i++) {
        const char *text = found.kept[i] ? span_text(found.parsed.declarations[i].text, arena) : "";
        found.hash = *text ? content_hash(found.hash, text, strlen(text)) : found.hash;
    }
    return found;
}

static bool reached_names(const Reached *reached, const char *name)
{
    for (size_t i = 0; i < reached->parsed.declaration_count; i++)
        if (reached->kept[i] && span_has(reached->parsed.declarations[i].text, name))
            return true;
    return false;
}

static void add_macro(Strings *names, const Source *source, const char *name, Arena *arena)
{
    bool is_new = !strings_contain(names, name) && names->count < MOST_MACROS;
    for (size_t i = 0; i < source->flags.count; i++)
        is_new &= !starts_with(source->flags.items[i], label_printf("-D%s=", name).text);
    if (is_new && is_identifier(name) && *name != '_' && !same_string(name, "defined"))
        strings_add(names, arena, name);
}

/* The names that the compiler missed, and those that the files test, other than in guards. */
static Strings unknown_macros(const Rebuild *from, const Parsed *parsed, Arena *arena)
{
    static const char MISSED[] = "identifier \"";
    Strings names = {0};
    for (const char *at = from->failure; at && (at = strstr(at, MISSED));) {
        at += strlen(MISSED);
        add_macro(&names, &from->source, arena_copy(arena, at, identifier_length(at)), arena);
    }
    for (size_t file = 0; file < parsed->file_count; file++) {
        Strings lines = words_of(parsed->files[file].text, "\r\n", arena);
        for (size_t i = 0; i < lines.count; i++) {
            const char *line = skip_spaces(lines.items[i]);
            Strings words = words_of(*line == '#' ? line : "", "# \t()!&|<>=+-*", arena);
            if (!words.count || !token_among(words.items[0], "if ifdef ifndef elif"))
                continue;
            for (size_t j = 1; j < words.count && *words.items[j] != '/'; j++) {
                const Declaration *macro = parsed_macro(parsed, words.items[j]);
                if (!macro || macro->body.count)
                    add_macro(&names, &from->source, words.items[j], arena);
            }
        }
    }
    return names;
}

static Source with_macro(Source source, const char *name, uint64_t value, Arena *arena)
{
    return with_flags(source, arena_printf(arena, "-D%s=%" PRIu64, name, value), arena);
}

/* The launch's sizes, and then the powers of two. */
static void propose_values(Round *round, const Source *source, const char *name)
{
    Shape group = round->wanted->group;
    const uint64_t sizes[] = {group.axis[0], group.axis[1], shape_total(group)};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i] > 1 && (!i || sizes[i] != sizes[0]))
            propose(round, with_macro(*source, name, sizes[i], round->arena));
    for (uint64_t value = 2; value <= LARGEST_VALUE; value *= 2)
        if (value != sizes[0] && value != sizes[1] && value != sizes[2])
            propose(round, with_macro(*source, name, value, round->arena));
    propose(round, with_macro(*source, name, 0, round->arena));
}

/* Each macro that changes the kernel is switched on. Only if none of that brings it nearer do they
 * get other values. A source that compiles already takes a macro only if that makes it identical.
 */
static void try_macros(Round *round, Rebuild *best)
{
    Arena *arena = round->arena;
    Rebuild from = *best;
    size_t limit = from.distance == NOT_REBUILT ? NOT_REBUILT : 1;
    Reached reached = reached_by(&from.source, arena);
    Strings names = unknown_macros(&from, &reached.parsed, arena), valued = {0};
    for (size_t i = 0; i < names.count && host_now_ns() < round->deadline_ns; i++) {
        Source changed = with_macro(from.source, names.items[i], 1, arena);
        Reached now = reached_by(&changed, arena);
        if (now.hash == reached.hash)
            continue;
        propose(round, changed);
        if (reached_names(&now, names.items[i]))
            strings_add(&valued, arena, names.items[i]);
    }
    run_round(round, limit, best);
    for (size_t i = 0; i < valued.count && best->distance; i++)
        propose_values(round, &from.source, valued.items[i]);
    run_round(round, limit < best->distance ? limit : best->distance, best);
}

Rebuild rebuild_with_flags(const Source *source, const WantedKernel *wanted, uint64_t deadline_ns,
                           Arena *arena)
{
    const MachineCode *code = &wanted->code;
    Round round = {wanted, deadline_ns, .arena = arena};
    Source first = *source;
    first.flags = joined(source->flags, machine_code_flags(code, arena), arena);
    first.only_reached = true;
    first.by_nvrtc = kernel_can_be_named(wanted->name);
    Rebuild best = rebuild_as_given(&first, wanted, arena);
    if (best.distance == NOT_REBUILT)
        try_macros(&round, &best);
    if (best.distance == NOT_REBUILT) { /* the cut may have lost something */
        first.only_reached = first.by_nvrtc = false;
        propose(&round, with_flags(first, "--extended-lambda", arena));
        propose(&round,
                with_flags(first, "--extended-lambda --expt-relaxed-constexpr -std=c++20", arena));
        run_round(&round, NOT_REBUILT, &best);
    }
    bool has_floats = !code->is_decoded || code->singles || code->divides_exactly ||
                      code->roots_exactly || code->fast_functions;
    for (size_t i = 0, before = NOT_REBUILT; i < MOST_ROUNDS && best.distance < before; i++) {
        before = best.distance;
        if (best.distance && has_floats)
            propose_math(&round, &best.source);
        Source by_nvcc = best.source;
        by_nvcc.by_nvrtc = false;
        if (best.distance && best.source.by_nvrtc)
            propose(&round, by_nvcc);
        run_round(&round, best.distance, &best);
        if (best.distance && !best.is_other_toolkit)
            try_macros(&round, &best);
    }
    return best;
}
