/* From clang's types to the model's. */
#include "base/phrase.h"
#include "source/reader/reader.h"

#include <limits.h>
#include <string.h>

enum { SPACE_LOCAL = 2, SPACE_CONSTANT = 3 }; /* as clang_getAddressSpace numbers OpenCL's */
enum { MOST_VALUES = 1 << 20 };               /* in a struct whose fields are listed */

static const Scalar SCALARS[] = {
    [CXType_Bool] = SCALAR_UCHAR,      [CXType_Char_U] = SCALAR_UCHAR,
    [CXType_UChar] = SCALAR_UCHAR,     [CXType_UShort] = SCALAR_USHORT,
    [CXType_UInt] = SCALAR_UINT,       [CXType_ULong] = SCALAR_ULONG,
    [CXType_ULongLong] = SCALAR_ULONG, [CXType_Char_S] = SCALAR_CHAR,
    [CXType_SChar] = SCALAR_CHAR,      [CXType_Short] = SCALAR_SHORT,
    [CXType_Int] = SCALAR_INT,         [CXType_Long] = SCALAR_LONG,
    [CXType_LongLong] = SCALAR_LONG,   [CXType_Float] = SCALAR_FLOAT,
    [CXType_Double] = SCALAR_DOUBLE,   [CXType_Half] = SCALAR_HALF,
    [CXType_Float16] = SCALAR_HALF,
};

/* A struct on its way to a list of fields. */
typedef struct {
    Arena *arena;
    Field *fields;
    size_t count, values;
    const char *path; /* of the member that is being visited */
    size_t offset;    /* of the same */
    bool is_opaque;
} Flattening;

static size_t size_of(CXType type)
{
    long long size = clang_Type_getSizeOf(type);
    return size > 0 ? (size_t)size : 0;
}

static bool is_array(CXType type)
{
    return clang_getArrayElementType(type).kind != CXType_Invalid;
}

/* The type as a scalar, a vector, a pointer or an image; or else unknown. */
static Type simple_type(CXType type, Arena *arena)
{
    CXCursor declaration = clang_getTypeDeclaration(type);
    Type found = type_of(SCALAR_UNKNOWN, 1);
    if ((size_t)type.kind < COUNT_OF(SCALARS))
        found.scalar = SCALARS[type.kind];
    else if (type.kind == CXType_Pointer)
        found.kind = TYPE_POINTER;
    else if (type.kind >= CXType_Pipe && type.kind <= CXType_OCLReserveID)
        found.kind = TYPE_IMAGE;
    else if (type.kind == CXType_Enum)
        found =
            simple_type(clang_getCanonicalType(clang_getEnumDeclIntegerType(declaration)), arena);
    else if (type.kind == CXType_Atomic)
        found = simple_type(clang_Type_getValueType(type), arena);
    else if (type.kind == CXType_ExtVector || type.kind == CXType_Vector)
        found = type_of(simple_type(clang_getElementType(type), arena).scalar,
                        (unsigned)clang_getNumElements(type));
    else if (type.kind == CXType_Record && /* CUDA's vectors and halves are structs */
             is_in_stubs(declaration))
        type_parse(name_of(declaration, arena), &found, &(Error){""});
    return found;
}

/* `count` values that lie end to end join the field that has the member's path. */
static void add_values(Flattening *flat, Type type, size_t count, size_t size)
{
    flat->values += count;
    flat->is_opaque |= flat->values > MOST_VALUES;
    size_t index = flat->count;
    while (index > 0 && !same_string(flat->fields[index - 1].name, flat->path))
        index--;
    if (index == 0) {
        *ARENA_PUSH(flat->arena, flat->fields, flat->count) =
            (Field){flat->path, .type = {.scalar = type.scalar, .kind = type.kind}};
        index = flat->count;
    }
    Field *field = &flat->fields[index - 1];
    size_t *offsets = (size_t *)field->offsets;
    for (size_t i = 0; i < count && !flat->is_opaque; i++)
        *ARENA_PUSH(flat->arena, offsets, field->type.lanes) = flat->offset + i * size;
    field->offsets = offsets;
}

static void flatten(Flattening *flat, CXType type);

static enum CXVisitorResult flatten_member(CXCursor member, CXClientData data)
{
    Flattening *flat = data, outer = *flat;
    const char *name = name_of(member, flat->arena);
    long long bits = clang_Cursor_getOffsetOfField(member);
    if (!is_identifier(name)) /* the members of a nameless struct count as its parent's */
        name = clang_getTypeDeclaration(clang_getCursorType(member)).kind == CXCursor_UnionDecl
                   ? "(union)"
                   : "";
    flat->is_opaque |= bits < 0 || clang_Cursor_isBitField(member);
    flat->path =
        arena_printf(flat->arena, "%s%s%s", outer.path, *outer.path && *name ? "." : "", name);
    flat->offset += (size_t)bits / CHAR_BIT;
    if (!flat->is_opaque)
        flatten(flat, clang_getCanonicalType(clang_getCursorType(member)));
    flat->path = outer.path;
    flat->offset = outer.offset;
    return flat->is_opaque ? CXVisit_Break : CXVisit_Continue;
}

static enum CXChildVisitResult find_hidden(CXCursor cursor, CXCursor parent, CXClientData found)
{
    (void)parent;
    *(bool *)found |= cursor.kind == CXCursor_CXXBaseSpecifier || clang_CXXMethod_isVirtual(cursor);
    return CXChildVisit_Continue;
}

/* libclang does not tell where a base class or a table of virtual methods lies. */
static bool has_hidden_members(CXCursor record)
{
    bool found = false;
    clang_visitChildren(record, find_hidden, &found);
    clang_visitChildren(clang_getSpecializedCursorTemplate(record), find_hidden, &found);
    return found;
}

static void flatten(Flattening *flat, CXType type)
{
    Type simple = simple_type(type, flat->arena);
    CXCursor record = clang_getTypeDeclaration(type);
    size_t start = flat->offset;
    if (is_array(type)) {
        CXType element = clang_getArrayElementType(type);
        size_t size = size_of(element);
        for (; size && flat->offset < start + size_of(type) && !flat->is_opaque;
             flat->offset += size)
            flatten(flat, element);
        flat->offset = start;
    } else if (simple.scalar != SCALAR_UNKNOWN) {
        add_values(flat, simple, simple.lanes, scalar_size(simple.scalar));
    } else if (type.kind != CXType_Record || record.kind == CXCursor_UnionDecl) {
        add_values(flat, simple, size_of(type), 1); /* a value for each byte */
    } else if (has_hidden_members(record)) {
        flat->is_opaque = true;
    } else {
        clang_Type_visitFields(type, flatten_member, flat);
    }
}

static Type type_from(CXType type, const char *name, Arena *arena)
{
    Type found = simple_type(type, arena);
    size_t size = size_of(type);
    if (found.scalar == SCALAR_UNKNOWN && size && type.kind == CXType_Record &&
        clang_getTypeDeclaration(type).kind != CXCursor_UnionDecl) {
        Flattening flat = {arena, .path = ""};
        flatten(&flat, type);
        if (!flat.is_opaque && flat.count)
            found = (Type){SCALAR_UNKNOWN,           1, TYPE_STRUCT, name, .fields = flat.fields,
                           .field_count = flat.count};
    }
    bool is_padded =
        found.scalar != SCALAR_UNKNOWN && size > scalar_size(found.scalar) * found.lanes;
    if (is_padded || found.kind == TYPE_STRUCT || found.kind == TYPE_POINTER) {
        found.size = size;
        found.alignment = (size_t)clang_Type_getAlignOf(type);
    }
    return found;
}

/* The name by which the declaration gives its type; or "". */
static const char *written_name(CXCursor cursor, Arena *arena)
{
    Cursors parts = children_of(cursor, arena);
    CXCursor named = clang_getNullCursor();
    for (size_t i = 0; i < parts.count && named.kind != CXCursor_TemplateRef; i++)
        if (parts.items[i].kind == CXCursor_TypeRef || parts.items[i].kind == CXCursor_TemplateRef)
            named = parts.items[i];
    return name_of(clang_getCursorReferenced(named), arena);
}

void parameter_forget_type(Parameter *parameter)
{
    parameter->type = type_of(SCALAR_UNKNOWN, 1);
    parameter->size = parameter->length = 0;
    parameter->spelling = "";
}

/* Gives the type of the elements. clang keeps their qualifiers on the array or on themselves. */
static CXType read_qualifiers(CXType type, Parameter *parameter)
{
    for (;; type = clang_getArrayElementType(type)) {
        unsigned space = type.kind == CXType_Invalid ? 0 : clang_getAddressSpace(type);
        parameter->in_constant_memory |= space == SPACE_CONSTANT;
        parameter->is_const |= clang_isConstQualifiedType(type) || space == SPACE_CONSTANT;
        if (space == SPACE_LOCAL)
            parameter->kind = TAKES_LOCAL;
        if (!is_array(type))
            return type;
    }
}

Parameter parameter_describe(const Unit *unit, CXCursor cursor)
{
    Arena *arena = unit->arena;
    const char *name = name_of(cursor, arena);
    CXType whole = clang_getCanonicalType(clang_getCursorType(cursor));
    bool is_pointer = whole.kind == CXType_Pointer;
    Parameter parameter = {is_pointer || is_array(whole) ? TAKES_POINTER : TAKES_VALUE,
                           .name = *name ? name : NULL,
                           .is_restrict = clang_isRestrictQualifiedType(whole)};
    CXType type = read_qualifiers(is_pointer ? clang_getPointeeType(whole) : whole, &parameter);
    const Problem *problem = problem_behind(unit, cursor);
    /* An unexposed type depends on a template's arguments. */
    if (problem || type.kind == CXType_Unexposed ||
        clang_isInvalidDeclaration(clang_getTypeDeclaration(type))) {
        parameter_forget_type(&parameter);
        parameter.spelling = problem && is_identifier(problem->name) && type.kind != CXType_Record
                                 ? problem->name
                                 : written_name(cursor, arena);
        parameter.kind = parameter.kind == TAKES_VALUE ? TAKES_UNKNOWN : parameter.kind;
        return parameter;
    }
    parameter.spelling = written_name(cursor, arena);
    parameter.type = type_from(type, parameter.spelling, arena);
    parameter.size = type.kind == CXType_Void ? 1 : size_of(type);
    if (parameter.type.kind == TYPE_IMAGE)
        parameter.kind = TAKES_IMAGE;
    if (parameter.type.scalar != SCALAR_UNKNOWN)
        parameter.spelling =
            type.kind == CXType_Bool ? "bool" : arena_string(arena, type_name(parameter.type).text);
    if (cursor.kind == CXCursor_VarDecl && is_array(whole) && parameter.size)
        parameter.length = size_of(whole) / parameter.size;
    return parameter;
}
