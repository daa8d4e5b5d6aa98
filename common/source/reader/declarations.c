/* What a reading declares at its top level, and which of clang's errors bear on each part of it. */
#include "source/reader/reader.h"

#include <stdlib.h>
#include <string.h>

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Cursors *cursors = data;
    (void)parent;
    *ARENA_PUSH(cursors->arena, cursors->items, cursors->count) = cursor;
    return CXChildVisit_Continue;
}

Cursors children_of(CXCursor cursor, Arena *arena)
{
    Cursors children = {.arena = arena};
    clang_visitChildren(cursor, collect, &children);
    return children;
}

static bool cursor_is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_FunctionTemplate ||
           cursor.kind == CXCursor_CXXMethod || cursor.kind == CXCursor_Constructor ||
           cursor.kind == CXCursor_Destructor || cursor.kind == CXCursor_ConversionFunction;
}

typedef struct {
    Position start, end;
} Extent;

static Extent extent_of(CXCursor cursor)
{
    CXSourceRange range = clang_getCursorExtent(cursor);
    return (Extent){position_of(clang_getRangeStart(range)), position_of(clang_getRangeEnd(range))};
}

static bool covers(Extent extent, const Problem *problem)
{
    Position at = problem->where;
    return at.offset >= extent.start.offset && at.offset <= extent.end.offset && at.file &&
           clang_File_isEqual(at.file, extent.start.file);
}

/* An error in a method does not change its struct's layout. */
static const Problem *problem_within(const Unit *unit, CXCursor cursor, const Cursors *children)
{
    static const Problem INVALID = {.name = ""};
    Extent extent = extent_of(cursor);
    for (size_t i = 0; i < unit->problem_count; i++) {
        bool bears = covers(extent, &unit->problems[i]);
        for (size_t j = 0; bears && j < children->count; j++)
            bears = !cursor_is_function(children->items[j]) ||
                    !covers(extent_of(children->items[j]), &unit->problems[i]);
        if (bears)
            return &unit->problems[i];
    }
    return clang_isInvalidDeclaration(cursor) ? &INVALID : NULL;
}

static void add_once(Cursors *cursors, CXCursor cursor)
{
    for (size_t i = 0; i < cursors->count; i++)
        if (clang_equalCursors(cursors->items[i], cursor))
            return;
    collect(cursor, cursor, cursors);
}

/* clang recovers from an unknown type by taking it for int, so every declaration that a type is
 * made from must be free of errors. */
const Problem *problem_behind(const Unit *unit, CXCursor cursor)
{
    Arena arena = {0};
    Cursors parts = {.arena = &arena};
    const Problem *found = NULL;
    add_once(&parts, cursor);
    for (size_t i = 0; unit->problem_count && i < parts.count && !(found && *found->name); i++) {
        CXCursor part = parts.items[i];
        if (cursor_is_function(part) || part.kind == CXCursor_Namespace)
            continue;
        Cursors children = children_of(part, &arena);
        const Problem *own =
            clang_isDeclaration(part.kind) ? problem_within(unit, part, &children) : NULL;
        found = own ? own : found;
        CXCursor named = clang_getCursorReferenced(part);
        if (!clang_isDeclaration(part.kind) && clang_isDeclaration(named.kind))
            add_once(&parts, named);
        if (named.kind == CXCursor_EnumConstantDecl)
            add_once(&parts, clang_getCursorSemanticParent(named));
        if (clang_isDeclaration(clang_getCursorDefinition(part).kind))
            add_once(&parts, clang_getCursorDefinition(part));
        for (size_t j = 0; j < children.count; j++)
            add_once(&parts, children.items[j]);
    }
    arena_release(&arena);
    return found;
}

/* The stubs make annotations of the APIs' keywords. */
static bool is_marked(CXCursor cursor, const char *mark, Arena *arena)
{
    Cursors children = children_of(cursor, arena);
    for (size_t i = 0; i < children.count; i++)
        if (children.items[i].kind == CXCursor_AnnotateAttr &&
            same_string(name_of(children.items[i], arena), mark))
            return true;
    return false;
}

static const char *full_name(CXCursor cursor, Arena *arena)
{
    const char *name = name_of(cursor, arena);
    while (clang_isDeclaration((cursor = clang_getCursorSemanticParent(cursor)).kind)) {
        const char *scope = name_of(cursor, arena);
        name = *scope ? arena_printf(arena, "%s::%s", scope, name) : name;
    }
    return name;
}

static Declaration *declare(Unit *unit, DeclarationKind kind, CXCursor cursor)
{
    unit->cursors = arena_grow(unit->arena, unit->cursors, unit->count, sizeof cursor);
    unit->cursors[unit->count] = cursor;
    Declaration *declaration = ARENA_PUSH(unit->arena, unit->declarations, unit->count);
    *declaration = (Declaration){kind, .name = full_name(cursor, unit->arena)};
    return declaration;
}

/* After an error between two parameters, as at a macro that is not defined, clang drops or
 * misreads some of them. */
static bool has_broken_list(const Unit *unit, CXCursor function, const Cursors *children)
{
    unsigned name = position_of(clang_getCursorLocation(function)).offset;
    Extent extent = extent_of(function);
    for (size_t at = 0; at < unit->problem_count; at++) {
        const Problem *each = &unit->problems[at];
        bool is_between = covers(extent, each) && each->where.offset > name;
        for (size_t i = 0; is_between && i < children->count; i++)
            is_between = !covers(extent_of(children->items[i]), each);
        if (is_between)
            return true;
    }
    return false;
}

static Declaration *declare_function(Unit *unit, DeclarationKind kind, CXCursor cursor)
{
    Declaration *function = declare(unit, kind, cursor);
    Signature *signature = &function->signature;
    Cursors children = children_of(cursor, unit->arena);
    for (size_t i = 0; i < children.count; i++)
        if (children.items[i].kind == CXCursor_ParmDecl)
            *ARENA_PUSH(unit->arena, signature->items, signature->count) =
                parameter_describe(unit, children.items[i]);
    if (has_broken_list(unit, cursor, &children))
        for (size_t i = 0; i < signature->count; i++)
            signature->items[i] = (Parameter){.type = type_of(SCALAR_UNKNOWN, 1), .spelling = ""};
    function->returns_void =
        clang_getCanonicalType(clang_getCursorResultType(cursor)).kind == CXType_Void;
    return function;
}

static bool is_specialisation(CXCursor cursor)
{
    return !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor));
}

static enum CXChildVisitResult find_kernel(CXCursor cursor, CXCursor parent, CXClientData found)
{
    CXCursor named = clang_getCursorReferenced(cursor);
    (void)parent;
    if (cursor.kind == CXCursor_DeclRefExpr && named.kind == CXCursor_FunctionDecl &&
        !is_in_stubs(named))
        *(CXCursor *)found = named;
    return clang_Cursor_isNull(*(CXCursor *)found) ? CXChildVisit_Recurse : CXChildVisit_Break;
}

/* `request` is one of the typedefs that unit.c puts after the source. */
static void declare_instance(Unit *unit, CXCursor request, size_t index)
{
    const Strings *kernels = &unit->build->source->kernels;
    CXCursor kernel = clang_getNullCursor();
    clang_visitChildren(request, find_kernel, &kernel);
    if (index < kernels->count && is_specialisation(kernel) && !problem_behind(unit, request))
        declare_function(unit, DECLARES_INSTANCE, kernel)->name = kernels->items[index];
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    static const char INSTANCE[] = "twinbench_instance_";
    Unit *unit = data;
    Arena *arena = unit->arena;
    (void)parent;
    if (cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec ||
        cursor.kind == CXCursor_UnexposedDecl) /* which is extern "C" before libclang 17 */
        return CXChildVisit_Recurse;
    if (!clang_isDeclaration(cursor.kind) || is_in_stubs(cursor))
        return CXChildVisit_Continue;
    const char *name = name_of(cursor, arena);
    if (starts_with(name, INSTANCE)) {
        declare_instance(unit, cursor, strtoul(name + strlen(INSTANCE), NULL, 10));
    } else if (cursor_is_function(cursor)) {
        bool is_kernel = is_marked(cursor, "kernel", arena) && !is_specialisation(cursor);
        declare_function(unit, is_kernel ? DECLARES_KERNEL : DECLARES_FUNCTION, cursor);
    } else if (cursor.kind == CXCursor_VarDecl) {
        Parameter variable = parameter_describe(unit, cursor);
        variable.in_constant_memory |= is_marked(cursor, "constant", arena);
        declare(unit, DECLARES_VARIABLE, cursor)->signature =
            (Signature){arena_copy(arena, &variable, sizeof variable), 1};
    } else if (cursor.kind != CXCursor_UsingDirective && cursor.kind != CXCursor_StaticAssert) {
        declare(unit, DECLARES_TYPE, cursor);
    }
    return cursor.kind == CXCursor_EnumDecl ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

void unit_find_declarations(Unit *unit)
{
    clang_visitChildren(clang_getTranslationUnitCursor(unit->clang), visit, unit);
}
