/* The part of a source that its kernels reach: themselves, and the functions, macros, types and
 * variables that they name, and so on in turn. Host code is left out. Lives in an arena. */
#ifndef TWINBENCH_EXPLAIN_CODE_H
#define TWINBENCH_EXPLAIN_CODE_H

#include "explain/lexer.h"

/* Each span is a part of the code's words, without its brackets. */
typedef struct {
    const char *name;
    Span head, parameters, body;
    bool is_kernel;
} Function;

typedef struct {
    Lexed lexed;
    Span words;
    const Place *places; /* of each word */
    Function *functions;
    size_t function_count;
} Code;

/* `kernels` are named as a call names them, with any namespaces and template arguments. */
Status code_read(const Source *source, Api api, const Strings *kernels, Arena *arena, Code *code,
                 Error *error);

const Function *code_kernel(const Code *code, const char *kernel); /* or NULL */

/* The function that has the word anywhere from its head to its end; or NULL. */
const Function *code_function_at(const Code *code, size_t word);

/* Where a part of the code's words begins, which must not be empty. */
static inline size_t code_index(const Code *code, Span part)
{
    return (size_t)(part.items - code->words.items);
}

/* A function's parameter, or no words; and the index in that of its name. */
Span function_parameter(const Function *function, size_t index);
size_t parameter_name(Span parameter);

/* The first of the words that is among these, which spaces separate; or the count. */
size_t span_find_any(Span span, const char *words);

static inline bool span_has(Span span, const char *words)
{
    return span_find_any(span, words) < span.count;
}

#endif
