#include "verify/reference.h"

#include "base/files.h"
#include "base/process.h"

#include <stdlib.h>
#include <string.h>

/* The file may be a whole program: what the call does not need is left out. Contraction is off so
 * that the answer is the same on every processor. */
static const char *const FLAGS[] = {"-O2",
                                    "-ffp-contract=off",
                                    "-shared",
                                    "-fPIC",
                                    "-fvisibility=hidden",
                                    "-ffunction-sections",
                                    "-fdata-sections",
                                    "-Wl,--gc-sections,-z,defs",
                                    "-Werror=int-conversion",
                                    "-Wno-error=incompatible-pointer-types"};

static const char *const C_TYPES[] = {
    [SCALAR_UNKNOWN] = "void",          [SCALAR_CHAR] = "signed char",
    [SCALAR_UCHAR] = "unsigned char",   [SCALAR_SHORT] = "short",
    [SCALAR_USHORT] = "unsigned short", [SCALAR_INT] = "int",
    [SCALAR_UINT] = "unsigned",         [SCALAR_LONG] = "long",
    [SCALAR_ULONG] = "unsigned long",   [SCALAR_HALF] = "void",
    [SCALAR_FLOAT] = "float",           [SCALAR_DOUBLE] = "double",
    [SCALAR_BFLOAT16] = "void"};

/* C has no vectors, so one goes by its address, and no 16-bit reals, so one goes as a double. */
static void write_argument(const Argument *argument, size_t index, Text *code)
{
    Scalar scalar = argument->type.scalar;
    bool is_number = scalar != SCALAR_UNKNOWN && argument->type.lanes == 1;
    bool is_struct = argument->kind == ARGUMENT_VALUE && argument->type.kind == TYPE_STRUCT;
    bool by_value = is_struct || (argument->kind == ARGUMENT_VALUE && is_number);
    if (argument->kind == ARGUMENT_NULL)
        text_add(code, "(void *)0");
    else if (by_value && (scalar == SCALAR_HALF || scalar == SCALAR_BFLOAT16))
        text_printf(code, "__builtin_strtod(\"%a\", 0)",
                    (double)scalar_read(scalar, argument->bytes, 0));
    else
        text_printf(code, "%s(%s *)twinbench_arguments[%zu]", by_value ? "*" : "",
                    is_struct   ? argument->type.name
                    : is_number ? C_TYPES[scalar]
                                : "void",
                    index);
}

static Status write_caller(const KernelCall *call, const char *path, Error *error)
{
    Text code = {0};
    text_printf(&code,
                "#line 1 \"the call in [reference]\"\n"
                "__attribute__((visibility(\"default\"))) void " REFERENCE_ENTRY
                "(void *const *twinbench_arguments) { %s(",
                call->kernel);
    for (size_t i = 0; i < call->argument_count; i++) {
        text_add(&code, i ? ", " : "");
        write_argument(&call->arguments[i], i, &code);
    }
    text_add(&code, "); }\n");
    Status status = file_write(path, code.bytes, code.length, error);
    text_release(&code);
    return status;
}

static Strings command_for(const Source *source, const char *caller, const char *library,
                           Arena *arena)
{
    const char *compiler = getenv("TWINBENCH_CC"),
               *files[] = {"-include", source->path, caller, "-o", library};
    Strings words = {0};
    strings_add(&words, arena, compiler && *compiler ? compiler : "cc");
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        strings_add(&words, arena, FLAGS[i]);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        strings_add(&words, arena, files[i]);
    for (size_t i = 0; i < source->flags.count; i++)
        strings_add(&words, arena, source->flags.items[i]);
    strings_add(&words, arena, "-lm");
    return words;
}

static const char *pointer_warning(const char *log, Arena *arena)
{
    for (const char *at = log; (at = strstr(at, "the call in [reference]:")); at++) {
        const char *line = arena_copy(arena, at, strcspn(at, "\n")),
                   *words = strstr(line, "warning: ");
        if (words && strstr(words, "incompatible-pointer-types"))
            return words + strlen("warning: ");
    }
    return NULL;
}

Status reference_build(const Reference *reference, ReferenceRun *run, Error *error)
{
    Arena *arena = &run->arena;
    TRY(scratch_open(&run->scratch, arena, error));
    const char *caller = path_join(run->scratch.path, "call.c", arena);
    run->library = path_join(run->scratch.path, "reference.so", arena);
    TRY(write_caller(&reference->call, caller, error));
    Strings words = command_for(&reference->source, caller, run->library, arena);
    Text output = {0};
    bool built = false;
    Status status = process_run(&words, reference->source.folder, &output, &built, error);
    const char *log = text_finish(&output, arena);
    TRY(error_within(status, error,
                     "the reference needs a C compiler, which TWINBENCH_CC can name: "));
    run->warning = built ? pointer_warning(log, arena) : NULL;
    return built ? STATUS_OK
                 : FAIL(error, STATUS_USAGE, "the reference in %s does not compile:\n%s",
                        path_name(reference->source.path), log);
}
