#include "source/device_code.h"

#include "base/files.h"
#include "base/phrase.h"
#include "source/includes.h"
#include "source/reflection.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define ON_DEVICE "__global__ __device__ __constant__ __shared__ __managed__"

enum { MOST_NESTED_MACROS = 4 };

/* Whether the tokens have one of the words, themselves or through macros. */
static bool spells(const Parsed *parsed, Span span, const char *words, // NOLINT(*recursion)
                   unsigned depth)
{
    bool found = span_has(span, words);
    for (size_t i = 0; i < span.count && !found && depth < MOST_NESTED_MACROS; i++) {
        const Declaration *macro = parsed_macro(parsed, span.items[i]);
        found = macro && spells(parsed, macro->body, words, depth + 1);
    }
    return found;
}

static bool is_on_device(const Parsed *parsed, Span declaration)
{
    return spells(parsed, span_until(declaration, "{ ="), ON_DEVICE, 0);
}

static bool is_for_host(const Parsed *parsed, const Declaration *each)
{
    Span head = span_until(each->text, "{ =");
    if (each->kind != DECLARES_FUNCTION && each->kind != DECLARES_VARIABLE)
        return false;
    return !is_on_device(parsed, head) &&
           !spells(parsed, head, each->kind == DECLARES_FUNCTION ? "constexpr" : "const constexpr",
                   0);
}

static bool has_lambda(const Strings *kernels)
{
    bool found = false;
    for (size_t i = 0; i < kernels->count; i++)
        found |= !kernel_can_be_named(kernels->items[i]);
    return found;
}

/* A class names all of its methods, but a lambda needs only the one that it is written in. */
static bool is_other_method(const Parsed *parsed, const Declaration *function,
                            const Strings *kernels, Arena *arena)
{
    const char *own = without_namespaces(function->name);
    bool is_method = false;
    for (size_t i = 0; i < parsed->declaration_count; i++)
        is_method |= parsed->declarations[i].kind == DECLARES_TYPE &&
                     same_string(function->name,
                                 label_printf("%s::%s", parsed->declarations[i].name, own).text);
    const char *call = arena_printf(arena, "::%.*s", (int)identifier_length(own), own);
    for (size_t i = 0; is_method && i < kernels->count; i++)
        for (const char *at = kernels->items[i]; (at = strstr(at, call)); at++)
            is_method &= !strchr("(<", at[strlen(call)]);
    return is_method;
}

bool *device_code_reach(const Parsed *parsed, const Strings *kernels, Arena *arena)
{
    bool *kept = arena_allocate(arena, parsed->declaration_count, sizeof *kept);
    bool *closed = arena_allocate(arena, parsed->declaration_count, sizeof *closed);
    for (size_t i = 0; i < parsed->declaration_count; i++) {
        const Declaration *each = &parsed->declarations[i];
        bool is_operator = starts_with(without_namespaces(each->name), "operator");
        closed[i] = is_for_host(parsed, each) &&
                    (!has_lambda(kernels) || is_other_method(parsed, each, kernels, arena));
        kept[i] = (each->kind == DECLARES_VARIABLE || is_operator) && /* which no name reaches */
                  each->kind != DECLARES_MACRO && is_on_device(parsed, each->text);
    }
    parsed_reach_from(parsed, kernels, closed, kept, arena);
    return kept;
}

typedef struct {
    const Source *source;
    Arena *arena;
    Parsed parsed;
    const bool *kept;    /* for each declaration */
    bool *is_kept_token; /* it is in one of those */
    Span code;           /* the tokens, without those of macros */
    bool has_host_code, uses_library;
    char **texts; /* of the files */
} Cut;

static void mark_tokens(Cut *cut)
{
    const Parsed *parsed = &cut->parsed;
    cut->code = parsed->tokens;
    cut->is_kept_token = arena_allocate(cut->arena, parsed->tokens.count, sizeof(bool));
    for (size_t i = 0; i < parsed->declaration_count; i++) {
        Span text = parsed->declarations[i].text;
        size_t first = text.count ? (size_t)(text.items - parsed->tokens.items) : SIZE_MAX;
        if (parsed->declarations[i].kind == DECLARES_MACRO && first < cut->code.count)
            cut->code.count = first;
        if (!cut->kept[i] || !text.count)
            continue;
        memset(cut->is_kept_token + first, true, text.count);
        cut->uses_library |= span_has(text, "std thrust");
    }
}

static bool names_kept(const Cut *cut, Span tokens)
{
    const Parsed *parsed = &cut->parsed;
    for (size_t i = 0; i < parsed->declaration_count; i++)
        if (cut->kept[i] && parsed->declarations[i].kind != DECLARES_MACRO &&
            span_has(tokens, without_namespaces(parsed->declarations[i].name)))
            return true;
    return false;
}

static bool kept_code_has(const Cut *cut, const char *word)
{
    for (size_t i = 0; i < cut->parsed.tokens.count; i++)
        if (cut->is_kept_token[i] && span_is(cut->parsed.tokens, i, word))
            return true;
    return false;
}

/* What the reader gives no declaration for: prototypes, instantiations, and other names for a
 * namespace that it did not see. */
static bool is_needed_anyway(const Cut *cut, Span item)
{
    if (span_is(item, 0, "namespace"))
        return kept_code_has(cut, span_at(item, 1));
    if (span_is(item, 0, "using") && span_is(item, 1, "namespace"))
        return !token_among(span_at(item, 2), "std thrust") || cut->uses_library;
    if (span_has(item, "{") || !names_kept(cut, span_until(item, "(")))
        return span_is(item, 0, ";");
    if (span_is(item, 0, "template") && !span_is(item, 1, "<"))
        return cut->has_host_code;
    size_t open = span_find(item, "(");
    return open < item.count && names_kept(cut, span_part(item, open - !!open, open)) &&
           (cut->has_host_code || is_on_device(&cut->parsed, item));
}

static bool is_function(Span item)
{
    Span head = span_until(item, "{");
    return span_has(head, "(") && !span_has(head, "typedef");
}

/* Up to the next ; or the end of a function's body, within one file. */
static size_t item_end(const Cut *cut, size_t first)
{
    const TokenPlace *places = cut->parsed.places;
    size_t at = first;
    for (int depth = 0; at < cut->code.count && places[at].file == places[first].file;) {
        const char *token = cut->code.items[at++];
        depth += same_string(token, "{") - same_string(token, "}");
        if (depth < 0)
            return at - (at - 1 > first);
        if (depth == 0 &&
            (same_string(token, ";") ||
             (same_string(token, "}") && is_function(span_part(cut->code, first, at)))))
            break;
    }
    return at;
}

/* The length of `namespace a::b {` or of `extern "C" {`; or 0. */
static size_t scope_length(Span rest)
{
    size_t at = span_is(rest, 0, "inline");
    if (span_is(rest, 0, "extern") && *span_at(rest, 1) == '"')
        at = 2;
    else if (span_is(rest, at, "namespace"))
        at = span_find(rest, "{ ;");
    else
        return 0;
    return span_is(rest, at, "{") ? at + 1 : 0;
}

static void blank(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        text[i] = isspace((unsigned char)text[i]) ? text[i] : (char)' ';
}

static void blank_code(Cut *cut)
{
    for (size_t at = 0, end; at < cut->code.count; at = end) {
        Span rest = span_part(cut->code, at, cut->code.count);
        end = at + scope_length(rest) + (strchr("}#", *rest.items[0]) != NULL);
        if (end > at)
            continue;
        end = item_end(cut, at);
        if (memchr(cut->is_kept_token + at, true, end - at) ||
            is_needed_anyway(cut, span_part(cut->code, at, end)))
            continue;
        for (const TokenPlace *place = cut->parsed.places + at; at < end; at++, place++)
            if (place->file != NO_FILE)
                blank(cut->texts[place->file] + place->offset, place->length);
    }
}

static bool is_own(const Cut *cut, Include include, const char *includer, const Strings *folders)
{
    Strings places = include_places(include, includer, folders, cut->arena);
    for (size_t i = 0; i < places.count; i++)
        for (size_t j = 0; j < cut->parsed.file_count; j++)
            if (same_string(include_key(places.items[i], cut->arena),
                            include_key(cut->parsed.files[j].path, cut->arena)))
                return true;
    return false;
}

/* NVRTC has only the toolkit's headers for the device. Of the system's, nvcc reads C's anyway. */
static bool is_wanted(const Cut *cut, const char *name)
{
    static const char FOR_DEVICE[] =
        "@(cuda_@(fp*|bf16|pipeline*|awbarrier*).h|cooperative_groups*|mma.h|cuComplex.h|"
        "math_constants.h|curand_kernel.h|cuda/*|cub/*|nv/*)";
    static const char FROM_C[] =
        "?(c)@(assert|float|limits|math|stddef|stdint|stdio|inttypes|cufft|sys/types)?(.h)";
    return fnmatch(FOR_DEVICE, name, FNM_EXTMATCH) == 0 ||
           (!cut->source->by_nvrtc &&
            (cut->uses_library || cut->has_host_code || fnmatch(FROM_C, name, FNM_EXTMATCH) == 0));
}

/* Each #include that is kept, of a file that is not the user's, is made to do nothing if the file
 * is missing. The #line keeps the numbers of those that follow. */
static SourceFile with_includes_cut(const Cut *cut, size_t file, const Strings *folders)
{
    const char *path = cut->parsed.files[file].path;
    Text text = {0};
    size_t number = 1;
    for (const char *line = cut->texts[file], *next; *line; line = next, number++) {
        next = line + strcspn(line, "\n");
        next += *next != '\0';
        const char *hash = line + strspn(line, " \t"), *at = hash + 1;
        Include include;
        if (*hash != '#' || !starts_with(at + strspn(at, " \t"), "include") ||
            !include_next(&at, &include) || at > next || is_own(cut, include, path, folders)) {
            text_append(&text, line, (size_t)(next - line));
            continue;
        }
        const char *name = arena_copy(cut->arena, include.name, include.length);
        if (is_wanted(cut, name))
            text_printf(&text, "#if __has_include(<%s>)\n#include <%s>\n#endif\n#line %zu\n", name,
                        name, number);
        text_append(&text, at + 1, (size_t)(next - at - 1));
    }
    SourceFile made = {path, .size = text.length};
    made.text = text_finish(&text, cut->arena);
    return made;
}

Status device_code_of(const Source *source, Arena *arena, Source *reached, Error *error)
{
    *reached = *source;
    Cut cut = {reached, arena, .has_host_code = has_lambda(&source->kernels)};
    TRY(source_parse(source, API_CUDA, arena, &cut.parsed, error));
    cut.kept = device_code_reach(&cut.parsed, &source->kernels, arena);
    mark_tokens(&cut);
    reached->by_nvrtc &= !cut.has_host_code && !cut.uses_library;
    size_t count = cut.parsed.file_count;
    cut.texts = (char **)arena_allocate(arena, count, sizeof *cut.texts);
    for (size_t i = 0; i < count; i++)
        cut.texts[i] = arena_copy(arena, cut.parsed.files[i].text, cut.parsed.files[i].size);
    blank_code(&cut);

    Strings folders = {0};
    for (size_t i = 0; i < source->flags.count; i++) {
        const char *folder = flag_value(&source->flags, &i, "-I");
        if (folder)
            strings_add(&folders, arena, path_join(source->folder, folder, arena));
    }
    SourceFile *files = arena_allocate(arena, count, sizeof *files);
    for (size_t i = 0; i < count; i++)
        files[i] = with_includes_cut(&cut, i, &folders);
    reached->files = files;
    reached->file_count = count;
    reached->self_contained = true;
    return STATUS_OK;
}
