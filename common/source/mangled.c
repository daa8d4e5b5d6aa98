#include "source/mangled.h"

#include "base/phrase.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SYMBOL = 1024 }; /* substitutions can make the text far longer than the symbol */

/* The C++ runtime is opened here, so that nothing else of a C program depends on it. */
static char *spelled_out(const char *symbol, Arena *arena)
{
    if (!starts_with(symbol, "_Z") || strlen(symbol) > LONGEST_SYMBOL)
        return NULL;
    char *(*spell)(const char *, char *, size_t *, int *) = NULL;
    void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY);
    if (runtime)
        *(void **)&spell = dlsym(runtime, "__cxa_demangle");
    char *made = spell ? spell(symbol, NULL, NULL, &(int){0}) : NULL;
    char *copy = arena_string(arena, made);
    free(made);
    return copy;
}

static void remove_all(char *text, const char *part)
{
    for (char *at; (at = strstr(text, part));)
        memmove(at, at + strlen(part), strlen(at + strlen(part)) + 1);
}

/* Ends the text at the bracket that its last character closes, and gives what was between them. */
static char *cut_group(char *text, char open, char close)
{
    size_t length = strlen(text), depth = 0;
    for (size_t i = length; length && text[length - 1] == close && i-- > 0;) {
        depth += text[i] == close;
        if (text[i] == open && --depth == 0) {
            text[i] = text[length - 1] = '\0';
            return text + i + 1;
        }
    }
    return NULL;
}

/* A mangled name has no typedefs, so a name such as half or float8 is that of a user's struct. */
static bool is_cudas_own(const char *name, Type type)
{
    return type.scalar != SCALAR_UNKNOWN && type.lanes <= 4 &&
           ((type.scalar != SCALAR_HALF && type.scalar != SCALAR_BFLOAT16) ||
            starts_with(name, "__"));
}

static Parameter read_parameter(char *name)
{
    static const char *const QUALIFIERS[] = {" const", " volatile", " restrict"};
    for (size_t i = 0; i < COUNT_OF(QUALIFIERS); i++)
        remove_all(name, QUALIFIERS[i]);
    char *star = strrchr(name, '*');
    bool has_star = star && !star[1];
    Parameter parameter = {has_star || strstr(name, "(*)") ? TAKES_POINTER : TAKES_VALUE,
                           .type = type_of(SCALAR_UNKNOWN, 1), .spelling = name};
    if (has_star)
        *star = '\0';
    Type type;
    if (type_parse(name, &type, &(Error){""}) == STATUS_OK && is_cudas_own(name, type)) {
        parameter.type = type;
        parameter.size = type_size(type);
    }
    return parameter;
}

static Signature read_parameters(char *list, Arena *arena)
{
    Signature parameters = {0};
    int depth = 0;
    for (char *start = list, *at = list; *start; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (*at && (*at != ',' || depth > 0))
            continue;
        *ARENA_PUSH(arena, parameters.items, parameters.count) =
            read_parameter(phrase_trim(start, at, arena));
        start = *at ? at + 1 : at;
    }
    return parameters;
}

/* With -rdc=true, a static kernel's symbol is __nv_static_N_, N characters, _ and the usual one. */
static const char *without_static_prefix(const char *symbol)
{
    static const char PREFIX[] = "__nv_static_";
    if (!starts_with(symbol, PREFIX))
        return symbol;
    char *end;
    size_t length = strtoul(symbol + strlen(PREFIX), &end, 10);
    bool fits = *end == '_' && length < strlen(end + 1) && end[length + 1] == '_';
    return fits && end[length + 2] ? end + length + 2 : symbol;
}

Demangled demangle(const char *symbol, Arena *arena)
{
    symbol = without_static_prefix(symbol);
    char *text = spelled_out(symbol, arena), *list = text ? cut_group(text, '(', ')') : NULL;
    if (!list)
        return (Demangled){.name = symbol, .plain = symbol};
    text += starts_with(text, "void ") ? strlen("void ") : 0; /* a template has its return type */
    remove_all(text, "(anonymous namespace)::");
    char *plain = arena_string(arena, text);
    cut_group(plain, '<', '>');
    return (Demangled){text, plain, true, read_parameters(list, arena)};
}
