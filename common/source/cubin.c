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

void cubin_read_symbols(const char *bytes, size_t size, Arena *arena, CubinSymbols *symbols)
{
    Cubin cubin = {bytes, .size = size};
    read_part(&cubin, 0, &cubin.header, sizeof cubin.header);
    if (memcmp(cubin.header.e_ident, ELFMAG, SELFMAG) != 0 || cubin.header.e_machine != EM_CUDA)
        return;
    for (size_t i = 0; i < cubin.header.e_shnum; i++) {
        Elf64_Shdr table = section_of(&cubin, i);
        Elf64_Sym symbol;
        for (size_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size && at < size;
             at += sizeof symbol) {
            read_part(&cubin, table.sh_offset + at, &symbol, sizeof symbol);
            add_symbol(&cubin, &symbol, string_in(&cubin, table.sh_link, symbol.st_name), arena,
                       symbols);
        }
    }
}
