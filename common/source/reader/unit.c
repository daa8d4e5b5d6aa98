/* From a build's flags to clang's arguments, and from those to one reading. */
#include "base/files.h"
#include "base/phrase.h"
#include "source/reader/reader.h"

#include <ctype.h>
#include <string.h>

typedef enum { DEFINES, UNDEFINES, NAMES_FOLDER, NAMES_HEADER, NAMES_STANDARD, HIDES_FLAGS } Effect;

/* The options of either compiler that change what it reads. */
static const char *const OPTIONS[][6] = {
    [DEFINES] = {"-D", "--define-macro"},
    [UNDEFINES] = {"-U", "--undefine-macro"},
    [NAMES_FOLDER] = {"-I", "--include-path", "-iquote", "-isystem", "--system-include"},
    [NAMES_HEADER] = {"-include", "--pre-include"},
    [NAMES_STANDARD] = {"-std", "--std", "-cl-std"},
    [HIDES_FLAGS] = {"-Xcompiler", "--compiler-options", "-optf", "--options-file"},
};

const char *string_from(CXString string, Arena *arena)
{
    const char *text = clang_getCString(string), *copy = arena_string(arena, text ? text : "");
    clang_disposeString(string);
    return copy;
}

const char *name_of(CXCursor cursor, Arena *arena)
{
    return string_from(clang_getCursorSpelling(cursor), arena);
}

Position position_of(CXSourceLocation location)
{
    Position position;
    clang_getFileLocation(location, &position.file, &position.line, NULL, &position.offset);
    return position;
}

bool is_in_stubs(CXCursor cursor)
{
    CXFile file = position_of(clang_getCursorLocation(cursor)).file;
    CXString name = clang_getFileName(file);
    bool is_ours = !file || starts_with(clang_getCString(name), STUBS "/");
    clang_disposeString(name);
    return is_ours;
}

static void apply(Build *build, Effect effect, const char *value)
{
    Arena *arena = build->arena;
    const char *path = path_join(build->source->folder, value, arena);
    int name = (int)strcspn(value, "=");
    switch (effect) {
    case DEFINES:
        strings_printf(&build->macros, arena, "#define %.*s %s\n", name, value,
                       value[name] ? value + name + 1 : "1");
        break;
    case UNDEFINES:
        strings_printf(&build->macros, arena, "#undef %s\n", value);
        break;
    case NAMES_FOLDER:
        strings_add(&build->folders, arena, path);
        break;
    case NAMES_HEADER:
        strings_add(&build->arguments, arena, "-include");
        strings_add(&build->arguments, arena, path_real(path, arena) ? path : value);
        break;
    case NAMES_STANDARD:
        build->names_standard = true;
        strings_printf(&build->arguments, arena, "%s=%s", build->compiler->standard_option, value);
        break;
    case HIDES_FLAGS:
        build->lacks_macros = true;
    }
}

/* Moves on to the flag's value, if that is a word of its own. */
static void apply_flag(Build *build, const Strings *flags, size_t *at)
{
    const char *flag = flags->items[*at];
    if (same_string(flag, "-cl-fast-relaxed-math"))
        apply(build, DEFINES, "__FAST_RELAXED_MATH__");
    for (Effect effect = 0; effect < COUNT_OF(OPTIONS); effect++)
        for (const char *const *name = OPTIONS[effect]; *name; name++) {
            if (!starts_with(flag, *name))
                continue;
            const char *value = flag + strlen(*name);
            value =
                !*value && *at + 1 < flags->count ? flags->items[++*at] : value + (*value == '=');
            Strings values = words_of(value, build->compiler->value_separators, build->arena);
            for (size_t i = 0; i < values.count; i++)
                apply(build, effect, values.items[i]);
        }
}

void build_set_arguments(Build *build)
{
    /* Without -fno-spell-checking, clang would take an unknown name for a similar one. */
    static const char ALWAYS[] =
        " -nostdinc -ferror-limit=0 -fno-spell-checking -I" STUBS " -include " STUBS
        "/builtin.h -include " STUBS "/settings.h -include " FLAGS_HEADER;
    Arena *arena = build->arena;
    build->arguments =
        words_of(arena_printf(arena, "%s%s", build->compiler->arguments, ALWAYS), " ", arena);
    if (!build->compiler->has_system_headers) /* as the back end builds it */
        strings_add(&build->folders, arena, path_folder(build->source->path, arena));
    for (size_t at = 0; at < build->source->flags.count; at++)
        apply_flag(build, &build->source->flags, &at);
    for (size_t i = 0; i < build->folders.count; i++)
        strings_printf(&build->arguments, arena, "-I%s", build->folders.items[i]);
}

/* The source's text, and then a typedef for each template's instance that is called. */
static SourceFile with_instances(const Build *build, Arena *arena)
{
    const Strings *kernels = &build->source->kernels;
    Text text = {0};
    text_append(&text, build->text.text, build->text.size);
    text_add(&text, "\n\n#ifdef __cplusplus\n;\n");
    for (size_t i = 0; i < kernels->count; i++)
        text_printf(&text, "typedef decltype(twinbench_lay_out(&%s)) twinbench_instance_%zu;\n",
                    kernels->items[i], i);
    text_add(&text, "#endif\n");
    SourceFile file = {build->text.path, .size = text.length};
    file.text = text_finish(&text, arena);
    return file;
}

/* If a host function's first parameter is of an unknown template, clang takes the function for a
 * variable, and skips all up to the next semicolon. That can be a kernel. So where an error is in a
 * name between ( and <, the next reading has a template of that name. */
static void declare_template(Build *build, const char *text, size_t start)
{
    static const char NAME[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:";
    Arena *arena = build->arena;
    while (start > 0 && strchr(NAME, text[start - 1]))
        start--;
    size_t length = strspn(text + start, NAME), before = start;
    while (before > 0 && isspace((unsigned char)text[before - 1]))
        before--;
    Strings names = words_of(arena_copy(arena, text + start, length), ":", arena);
    if (!names.count || !before || text[before - 1] != '(' ||
        *skip_spaces(text + start + length) != '<')
        return;
    const char *code =
        arena_printf(arena, "template <class...> struct %s;", names.items[--names.count]);
    while (names.count)
        code = arena_printf(arena, "namespace %s { %s }", names.items[--names.count], code);
    if (!strings_contain(&build->templates, code))
        strings_add(&build->templates, arena, code);
}

static void note_error(Unit *unit, CXDiagnostic diagnostic)
{
    Arena *arena = unit->arena;
    const char *message = string_from(clang_getDiagnosticSpelling(diagnostic), arena);
    const char *name = strchr(message, '\'') ? strchr(message, '\'') + 1 : "";
    Position at = position_of(clang_getDiagnosticLocation(diagnostic));
    *ARENA_PUSH(arena, unit->problems, unit->problem_count) =
        (Problem){at, arena_copy(arena, name, strcspn(name, "'"))};
    unit->met_error_directive |= same_string(
        string_from(clang_getDiagnosticCategoryText(diagnostic), arena), "User-Defined Issue");
    const char *text = at.file ? clang_getFileContents(unit->clang, at.file, NULL) : NULL;
    if (text && unit->build->compiler->has_system_headers)
        declare_template(unit->build, text, at.offset);
    if (!strstr(message, "file not found"))
        return;
    unit->build->lacks_macros |=
        !unit->build->compiler->has_system_headers || !text || text[at.offset] != '<';
}

bool unit_open(Build *build, const char *settings, Arena *arena, Unit *unit)
{
    SourceFile own = with_instances(build, arena);
    const char *macros = arena_printf(arena, "%s\n%s", strings_join(&build->templates, "\n", arena),
                                      strings_join(&build->macros, "", arena));
    struct CXUnsavedFile first[] = {{own.path, own.text, own.size},
                                    {STUBS "/settings.h", settings, strlen(settings)},
                                    {FLAGS_HEADER, macros, strlen(macros)}};
    struct CXUnsavedFile *files = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(first); i++)
        *ARENA_PUSH(arena, files, count) = first[i];
    for (const char *const(*stub)[2] = build->compiler->headers; **stub; stub++)
        *ARENA_PUSH(arena, files, count) = (struct CXUnsavedFile){
            arena_printf(arena, STUBS "/%s", **stub), (*stub)[1], strlen((*stub)[1])};
    *unit = (Unit){.build = build, .arena = arena};
    if (clang_parseTranslationUnit2(build->index, own.path, build->arguments.items,
                                    (int)build->arguments.count, files, (unsigned)count,
                                    CXTranslationUnit_DetailedPreprocessingRecord |
                                        CXTranslationUnit_KeepGoing |
                                        CXTranslationUnit_SkipFunctionBodies,
                                    &unit->clang) != CXError_Success)
        return false;
    /* The set is fetched once, since each call of clang_getDiagnostic may rebuild it. */
    CXDiagnosticSet diagnostics = clang_getDiagnosticSetFromTU(unit->clang);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(diagnostics); i++)
        if (clang_getDiagnosticSeverity(clang_getDiagnosticInSet(diagnostics, i)) >=
            CXDiagnostic_Error)
            note_error(unit, clang_getDiagnosticInSet(diagnostics, i));
    unit_find_declarations(unit);
    return true;
}
