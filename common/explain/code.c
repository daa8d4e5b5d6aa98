#include "explain/side_code.h"

#include "base/files.h"

/* A pragma outside any function applies to all of them, so it counts as reached. */
static Span reached_words(const Code *code, Arena *arena)
{
    const Parsed *parsed = &code->parsed;
    const bool *reached = parsed_reach(parsed, &code->source->kernels, arena);
    const char **words = arena_allocate(arena, parsed->tokens.count, sizeof *words);
    for (size_t at = 0; at < parsed->tokens.count; at++)
        words[at] = "";
    for (size_t i = 0; i < parsed->declaration_count; i++) {
        const Declaration *each = &parsed->declarations[i];
        if (!reached[i] && each->kind != DECLARES_PRAGMA)
            continue;
        for (size_t at = 0; at < each->text.count; at++)
            if (parsed_place(parsed, each->text, at).file != NO_FILE)
                words[code_index(code, each->text) + at] = each->text.items[at];
    }
    return (Span){words, parsed->tokens.count};
}

Code code_read(const Source *source, Api api, Arena *arena)
{
    Code code = {.source = source};
    code.is_whole = source_parse(source, api, arena, &code.parsed, &(Error){""}) == STATUS_OK;
    code.words = reached_words(&code, arena);
    for (size_t i = 0; i < source->kernels.count; i++) {
        const Declaration *kernel = parsed_kernel(&code.parsed, source->kernels.items[i]);
        bool is_new = kernel != NULL;
        for (size_t j = 0; j < code.kernel_count && is_new; j++)
            is_new = code.kernels[j]->text.items != kernel->text.items;
        if (is_new)
            *ARENA_PUSH(arena, code.kernels, code.kernel_count) = kernel;
        code.is_whole &= kernel != NULL;
    }
    return code;
}

const Declaration *code_function_at(const Code *code, size_t word)
{
    for (size_t i = 0; i < code->parsed.declaration_count; i++) {
        const Declaration *each = &code->parsed.declarations[i];
        if ((each->kind == DECLARES_KERNEL || each->kind == DECLARES_FUNCTION) &&
            each->body.items && word >= code_index(code, each->text) &&
            word < code_index(code, each->text) + each->text.count)
            return each;
    }
    return NULL;
}

const char *code_line(const Code *code, size_t word, Arena *arena)
{
    TokenPlace place = code->parsed.places[word];
    return arena_printf(arena, "%s:%zu", path_name(code->parsed.files[place.file].path),
                        place.line);
}

Span parameter_tokens(const Declaration *function, size_t position)
{
    const char *name = function->signature.items[position].name;
    for (Span list = function->parameters; name && list.count;) {
        Span item = span_take_item(&list);
        size_t end = span_find(item, "[ =");
        if (end > 1 && span_is(item, end - 1, name))
            return span_part(item, 0, end);
    }
    return (Span){0};
}
