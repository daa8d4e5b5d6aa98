#include "diff/case_code.h"

#include "base/files.h"
#include "base/phrase.h"
#include "base/terminal.h"
#include "case/lines.h"
#include "source/binary.h"
#include "source/mangled.h"

#include <ctype.h>
#include <string.h>

/* A header's own name may lead anywhere, so each gets a plain one beside the source. */
static const char *header_file(const Code *code, size_t index, const char *stem, Arena *arena)
{
    enum { LONGEST_NAME = 100 };
    char *name = arena_printf(arena, "%s-%zu-%.*s", stem, index + 1, LONGEST_NAME,
                              path_name(code->headers[index].name));
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '.' || *at == '-' ? *at : (char)'_';
    return name;
}

/* Where the name of an #include line starts, after its quotation mark or bracket; or NULL. */
static const char *included_name(const char *line)
{
    const char *at = line + strspn(line, " \t");
    if (*at++ != '#')
        return NULL;
    at += strspn(at, " \t");
    if (!starts_with(at, "include"))
        return NULL;
    at += strlen("include");
    at += strspn(at, " \t");
    return *at == '"' || *at == '<' ? at + 1 : NULL;
}

static Status write_source(const Code *code, const char *source, const char *stem, const char *path,
                           Arena *arena, Error *error)
{
    Text text = {0};
    for (const char *line = source, *end; *line; line = end) {
        end = line + strcspn(line, "\n");
        end += *end == '\n';
        const char *name = included_name(line);
        size_t length = name ? strcspn(name, "\">\n") : 0, i = 0;
        while (name && i < code->header_count &&
               !same_string(code->headers[i].name, arena_copy(arena, name, length)))
            i++;
        if (name && i < code->header_count && name + length < end - 1 + !*end) {
            text_printf(&text, "#include \"%s\"", header_file(code, i, stem, arena));
            line = name + length + 1;
        }
        text_append(&text, line, (size_t)(end - line));
    }
    Status status = file_write(path, text_string(&text), text.length, error);
    text_release(&text);
    return status;
}

/* Without -I, since the headers are now beside the source. */
static Status spell_flags(const char *flags, Arena *arena, const char **spelt, Error *error)
{
    Strings words = {0};
    TRY(error_within(split_words(flags, arena, &words, error), error, "the recorded flags: "));
    Text text = {0}, line = {0};
    for (size_t i = 0; i < words.count; i++) {
        if (starts_with(words.items[i], "-I")) {
            i += same_string(words.items[i], "-I");
            continue;
        }
        text_add(&text, text.length ? " " : "");
        text_add_shell_word(&text, words.items[i]);
    }
    text_add_printable(&line, text_finish(&text, arena));
    *spelt = text_finish(&line, arena);
    return STATUS_OK;
}

/* The source's name lets the case be pointed at that source. An overloaded one would not do. */
static const char *name_for_call(const RecordedKernel *kernel, Arena *arena)
{
    const char *name = demangle(kernel->name, arena).name, *symbol;
    Binary binary = {kernel->code->bytes, kernel->code->size};
    Error unknown;
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_:<>,*&+-() ", *at))
            return kernel->name;
    return binary_find_kernel(binary, name, arena, &symbol, &unknown) == STATUS_OK &&
                   same_string(symbol, kernel->name)
               ? name
               : kernel->name;
}

Status case_code_write(const RecordedKernel *kernel, const char *folder, const char *stem,
                       Arena *arena, CaseCode *written, Error *error)
{
    static const char *const ENDINGS[CODE_KIND_COUNT] = {"cl", "bin", "cubin"};
    const Code *code = kernel->code;
    if (!is_identifier(kernel->name))
        return FAIL(error, STATUS_UNAVAILABLE, "a case cannot call a kernel named '%s'",
                    phrase_excerpt(kernel->name).text);
    *written = (CaseCode){arena_printf(arena, "%s.%s", stem, ENDINGS[code->kind]), "",
                          code->kind == CODE_CUBIN ? name_for_call(kernel, arena) : kernel->name};
    const char *path = path_join(folder, written->file, arena);
    if (code->kind != CODE_SOURCE)
        return file_write(path, code->bytes, code->size, error);
    for (size_t i = 0; i < code->header_count; i++)
        TRY(write_source(code, code->headers[i].text, stem,
                         path_join(folder, header_file(code, i, stem, arena), arena), arena,
                         error));
    TRY(write_source(code, code->bytes, stem, path, arena, error));
    return spell_flags(code->flags, arena, &written->flags, error);
}
