/* A program's variables. The host cannot reach them, so only a new build has them as they were.
 * That is slow, and not every driver tells whether a program has any, so the text is read too. */
#include "playback.h"

#include "source/span.h"

#include <ctype.h>
#include <string.h>

static const char *after_comment_or_string(const char *at)
{
    if (starts_with(at, "//"))
        return at + strcspn(at, "\n");
    if (starts_with(at, "/*"))
        return strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
    if (*at != '"' && *at != '\'')
        return at;
    const char *end = at + 1;
    while (*end && *end != *at && *end != '\n')
        end += *end == '\\' && end[1] ? 2 : 1;
    return end + (*end == *at);
}

/* The next word or sign, cut short where it is long; or "" at the end. */
static Label next_token(const char **text)
{
    const char *at = *text + strspn(*text, " \t\r\n");
    while (after_comment_or_string(at) != at) {
        at = after_comment_or_string(at);
        at += strspn(at, " \t\r\n");
    }
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    length += !length && *at;
    *text = at + length;
    return label_printf("%.*s", (int)length, at);
}

/* Whether a function has something static, or anything outside the functions ends with a semicolon
 * and is no type, constant or prototype. Macros are not expanded, and their text counts as code. */
static bool may_declare_variable(const char *text)
{
    int braces = 0, brackets = 0;
    bool is_harmless = false, is_assigned = false; /* the declaration so far */
    char last = ';';
    for (Label token; *(token = next_token(&text)).text; last = *token.text) {
        char sign = *token.text;
        if (braces > 0 && same_string(token.text, "static"))
            return true;
        braces += (sign == '{') - (sign == '}');
        brackets += (sign == '(') - (sign == ')');
        if (braces > 0 || brackets > 0)
            continue;
        is_harmless |= token_among(token.text, "typedef constant __constant sampler_t");
        is_harmless &= !token_among(token.text, "define global __global");
        is_assigned |= sign == '=';
        if (sign == ';' && !is_harmless && (is_assigned || !strchr(")};", last)))
            return true;
        if (sign == ';')
            is_harmless = is_assigned = false;
    }
    return braces != 0 || brackets != 0;
}

/* OpenCL C 1.2 has no such variables. */
static bool text_may_have_variables(const Code *code) // NOLINT(*recursion)
{
    bool found = false;
    for (size_t i = 0; i < code->part_count; i++)
        found |= text_may_have_variables(code->parts[i]);
    if (code->kind != CODE_SOURCE || !strstr(code->flags, "-cl-std=") ||
        strstr(code->flags, "-cl-std=CL1"))
        return found;
    for (size_t i = 0; i < code->header_count; i++)
        found |= may_declare_variable(code->headers[i].text);
    return found || may_declare_variable(code->bytes);
}

/* NVIDIA's program binary is PTX, which lists them. */
static bool ptx_has_variables(cl_program built)
{
    Arena arena = {0};
    size_t size = 0;
    clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    char *ptx = arena_allocate(&arena, size + 2, 1);
    clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof ptx, &ptx, NULL);
    bool found = ptx_variable_names(ptx, &arena).count > 0;
    arena_release(&arena);
    return found;
}

bool playback_has_variables(const Playback *playback, const Module *module)
{
    enum { BUILD_GLOBAL_VARIABLE_TOTAL_SIZE = 0x1185 }; /* a query of OpenCL 2.0 */
    size_t size = 0;
    if (playback->device->is_nvidia)
        return ptx_has_variables(module->built);
    clGetProgramBuildInfo(module->built, playback->device->id, BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof size, &size, NULL);
    return size > 0 || text_may_have_variables(module->code);
}

Status playback_rewind(Playback *playback, Queue *queue, Error *error)
{
    (void)queue;
    for (Module *module = playback->modules; module; module = module->next) {
        if (module->has_variables && module->was_launched)
            TRY(playback_rebuild(playback, module, error));
        module->was_launched = false;
    }
    return STATUS_OK;
}
