#include "diff/case_code.h"

#include "base/files.h"
#include "base/phrase.h"
#include "base/terminal.h"
#include "case/lines.h"
#include "source/binary.h"
#include "source/mangled.h"

#include <ctype.h>
#include <string.h>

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
    const Code *code = kernel->code;
    if (!is_identifier(kernel->name))
        return FAIL(error, STATUS_UNAVAILABLE, "a case cannot call a kernel named '%s'",
                    phrase_excerpt(kernel->name).text);
    Source source;
    TRY(code_source(code, folder, stem, arena, &source, error));
    for (const SourceFile *file = source.files; file < source.files + source.file_count; file++)
        TRY(file_write_private(file->path, file->text, file->size, error));
    Text flags = {0}, line = {0};
    for (size_t i = 0; i < source.flags.count; i++) {
        text_add(&flags, i ? " " : "");
        text_add_shell_word(&flags, source.flags.items[i]);
    }
    text_add_printable(&line, text_finish(&flags, arena));
    *written = (CaseCode){path_name(source.path), text_finish(&line, arena),
                          code->kind == CODE_CUBIN ? name_for_call(kernel, arena) : kernel->name};
    return STATUS_OK;
}
