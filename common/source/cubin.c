#include "source/cubin.h"

#include <elf.h>
#include <string.h>

enum { MANAGED = 4 }; /* the bit that nvcc sets in st_other for a __managed__ variable */

typedef struct {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
} Cubin;

/* Zeros where the cubin has no such part. */
static void read_part(const Cubin *cubin, uint64_t offset, void *into, size_t size)
{
    memset(into, 0, size);
    if (offset <= cubin->size && size <= cubin->size - offset)
        memcpy(into, cubin->bytes + offset, size);
}

static Elf64_Shdr section_of(const Cubin *cubin, size_t index)
{
    Elf64_Shdr section = {0};
    if (index < cubin->header.e_shnum)
        read_part(cubin, cubin->header.e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

static const char *string_in(const Cubin *cubin, size_t table, uint64_t offset)
{
    uint64_t at = section_of(cubin, table).sh_offset + offset;
    return at < cubin->size && memchr(cubin->bytes + at, 0, cubin->size - at) ? cubin->bytes + at
                                                                              : "";
}

/* Including Thrust or libcu++ gives a module dozens of objects that hold nothing. */
static bool is_empty_object(const Elf64_Sym *symbol, const char *name)
{
    return symbol->st_size == 1 && strstr(name, "_INTERNAL_") &&
           (strstr(name, "4cuda3std") || strstr(name, "6thrust") || strstr(name, "4cute"));
}

/* The user's variables are in these sections. Names that start with $ or __ are the compiler's,
 * except those that -rdc=true gives to the user's static variables. */
static void add_symbol(const Cubin *cubin, const Elf64_Sym *symbol, const char *name, Arena *arena,
                       CubinSymbols *symbols)
{
    const char *section =
        string_in(cubin, cubin->header.e_shstrndx, section_of(cubin, symbol->st_shndx).sh_name);
    if (!symbol->st_size || *name == '$' || is_empty_object(symbol, name))
        return;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
        strings_add(&symbols->kernels, arena, name);
    else if ((starts_with(section, ".nv.global") || same_string(section, ".nv.constant3")) &&
             (!starts_with(name, "__") || starts_with(name, "__nv_static_")))
        strings_add(&symbols->variables, arena, name);
    symbols->has_managed |=
        ELF64_ST_TYPE(symbol->st_info) != STT_FUNC && symbol->st_other & MANAGED;
}

/* Bytes that are no cubin have no sections. */
static Cubin open_cubin(const char *bytes, size_t size)
{
    Cubin cubin = {bytes, .size = size};
    read_part(&cubin, 0, &cubin.header, sizeof cubin.header);
    if (memcmp(cubin.header.e_ident, ELFMAG, SELFMAG) != 0 || cubin.header.e_machine != EM_CUDA)
        cubin.header.e_shnum = 0;
    return cubin;
}

static Elf64_Shdr symbol_table(const Cubin *cubin)
{
    for (size_t i = 0; i < cubin->header.e_shnum; i++)
        if (section_of(cubin, i).sh_type == SHT_SYMTAB)
            return section_of(cubin, i);
    return (Elf64_Shdr){0};
}

/* Returns its name; or NULL past the last. */
static const char *read_symbol(const Cubin *cubin, const Elf64_Shdr *table, size_t number,
                               Elf64_Sym *symbol)
{
    size_t at = number * sizeof *symbol;
    if (at >= table->sh_size || at >= cubin->size)
        return NULL;
    read_part(cubin, table->sh_offset + at, symbol, sizeof *symbol);
    return string_in(cubin, table->sh_link, symbol->st_name);
}

void cubin_read_symbols(const char *bytes, size_t size, Arena *arena, CubinSymbols *symbols)
{
    Cubin cubin = open_cubin(bytes, size);
    Elf64_Shdr table = symbol_table(&cubin);
    Elf64_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = read_symbol(&cubin, &table, i, &symbol)); i++)
        add_symbol(&cubin, &symbol, name, arena, symbols);
}

CubinSection cubin_section(const char *bytes, size_t size, const char *name)
{
    Cubin cubin = open_cubin(bytes, size);
    for (size_t i = 0; i < cubin.header.e_shnum; i++) {
        Elf64_Shdr section = section_of(&cubin, i);
        if (same_string(string_in(&cubin, cubin.header.e_shstrndx, section.sh_name), name) &&
            section.sh_offset <= size && section.sh_size <= size - section.sh_offset)
            return (CubinSection){bytes + section.sh_offset, section.sh_size, i};
    }
    return (CubinSection){0};
}

const CubinFunction *cubin_functions(const char *bytes, size_t size, size_t section, Arena *arena)
{
    Cubin cubin = open_cubin(bytes, size);
    Elf64_Shdr table = symbol_table(&cubin);
    Elf64_Sym symbol;
    CubinFunction *found = NULL;
    size_t count = 0;
    const char *name;
    for (size_t i = 0; (name = read_symbol(&cubin, &table, i, &symbol)); i++)
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx == section)
            *ARENA_PUSH(arena, found, count) = (CubinFunction){name, i, symbol.st_value};
    ARENA_PUSH(arena, found, count)->name = NULL;
    return found;
}

/* Returns the string, and moves past it. At the end it stays, and returns "". */
static const char *next_string(const char **at, const char *end)
{
    const char *string = *at < end ? *at : "";
    *at += *at < end ? strlen(string) + 1 : 0;
    return string;
}

static size_t next_number(const char **at, const char *end)
{
    size_t number = 0;
    for (unsigned shift = 0, more = 1; more && *at < end; shift += 7, ++*at) {
        number |= shift < 32 ? (size_t)(**at & 0x7f) << shift : 0;
        more = **at & 0x80;
    }
    return number;
}

/* Each table of DWARF 2 to 3 starts with its length, and lists its folders and then its files. */
Strings cubin_source_files(const char *bytes, size_t size, Arena *arena)
{
    enum { VERSION_AT = 4, OPCODE_BASE_AT = 14, LAST_VERSION = 3 };
    CubinSection section = cubin_section(bytes, size, ".debug_line");
    const char *table = arena_copy(arena, section.bytes ? section.bytes : "", section.size);
    Strings paths = {0};
    uint32_t length;
    for (size_t left = section.size; left > OPCODE_BASE_AT; left -= length, table += length) {
        memcpy(&length, table, sizeof length);
        size_t lists = OPCODE_BASE_AT + (uint8_t)table[OPCODE_BASE_AT];
        if (length > left - sizeof length || lists > length || table[VERSION_AT] > LAST_VERSION)
            break;
        length += sizeof length;
        const char *at = table + lists, *end = table + length, *name;
        Strings folders = {0};
        while (*(name = next_string(&at, end)))
            strings_add(&folders, arena, name);
        while (*(name = next_string(&at, end))) {
            size_t folder = next_number(&at, end) - 1;
            next_number(&at, end); /* its time */
            next_number(&at, end); /* its size */
            if (folder < folders.count && *name != '/')
                name = arena_printf(arena, "%s/%s", folders.items[folder], name);
            strings_add(&paths, arena, name);
        }
    }
    return paths;
}
