#include "report/document.h"

#include "base/terminal.h"

#include <string.h>

Document *document_new(const char *title, Arena *arena)
{
    return arena_copy(arena, &(Document){arena, .heading.title = title}, sizeof(Document));
}

Block *document_add(Document *document, Block block)
{
    Block *added = arena_copy(document->arena, &block, sizeof block);
    *ARENA_PUSH(document->arena, document->blocks, document->count) = added;
    return added;
}

Document *document_section(Document *document, Heading heading)
{
    Document inner = {.arena = document->arena, .heading = heading};
    return &document_add(document, (Block){BLOCK_SECTION, .document = inner})->document;
}

Document *document_part(Document *document, const char *title)
{
    return document_section(document, (Heading){title, .terminal = TERMINAL_NO_TITLE});
}

Facts *document_facts(Document *document)
{
    return &document_add(document, (Block){BLOCK_FACTS, .facts.arena = document->arena})->facts;
}

TextTable *document_table(Document *document)
{
    return &document_add(document, (Block){BLOCK_TABLE, .table.arena = document->arena})->table;
}

void document_text(Document *document, const char *text)
{
    document_add(document, (Block){BLOCK_TEXT, .paragraph.text = text});
}

void document_answer(Document *document, const char *text)
{
    document_add(document, (Block){BLOCK_ANSWER, .paragraph.text = text});
}

void document_chart(Document *document, Chart chart)
{
    document_add(document, (Block){BLOCK_CHART, .chart = chart});
}

void facts_add_log(Facts *facts, const char *name, Tone tone, const char *text)
{
    Fact fact = {arena_string(facts->arena, name), text, tone};
    *ARENA_PUSH(facts->arena, facts->items, facts->count) = fact;
}

void facts_add(Facts *facts, const char *name, Tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(facts->arena, format, arguments);
    va_end(arguments);
    for (char *at = text; (at = strchr(at, '\n'));)
        *at = at[1] ? ' ' : '\0';
    facts_add_log(facts, name, tone, text);
}

void facts_add_notes(Facts *facts, Tone tone, const Notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        facts_add(facts, "note", tone, "%s", notes->items[i].text);
}

void table_row(TextTable *table, ...)
{
    Strings *row = ARENA_PUSH(table->arena, table->rows, table->row_count);
    va_list cells;
    va_start(cells, table);
    for (const char *cell; (cell = va_arg(cells, const char *));)
        strings_add(row, table->arena, cell);
    va_end(cells);
}

void table_cell(TextTable *table, const char *cell)
{
    strings_add(&table->rows[table->row_count - 1], table->arena, cell);
}

void table_drop_blank_row(TextTable *table)
{
    const Strings *row = &table->rows[table->row_count - 1];
    for (size_t i = 1; i < row->count; i++)
        if (!same_string(row->items[i], "-"))
            return;
    table->row_count--;
}

Block **document_by_rank(const Document *document)
{
    Block **ranked = arena_allocate(document->arena, document->count + 1, sizeof(Block *));
    size_t count = 0;
    for (Rank rank = RANK_FIRST; rank <= RANK_LAST; rank++)
        for (size_t i = 0; i < document->count; i++) {
            Block *block = document->blocks[i];
            if (rank == (block->kind == BLOCK_SECTION ? block->document.heading.rank : RANK_NORMAL))
                ranked[count++] = block;
        }
    return ranked;
}

bool block_is_empty(const Block *block, Format format)
{
    const Document *inner = &block->document;
    switch (block->kind) {
    case BLOCK_SECTION:
        if (format == FORMAT_TERMINAL && inner->heading.terminal == TERMINAL_NOTHING)
            return true;
        for (size_t i = 0; i < inner->count; i++)
            if (!block_is_empty(inner->blocks[i], format))
                return false;
        return !inner->heading.anchor;
    case BLOCK_LIST:
        return block->list.count == 0;
    case BLOCK_FACTS:
        return block->facts.count == 0;
    case BLOCK_TABLE:
        return block->table.row_count < 2;
    case BLOCK_CHART:
        return format != FORMAT_HTML && !block->chart.text;
    default:
        return false;
    }
}

void document_render(const Document *document, Format format, bool colour, Text *out)
{
    if (format == FORMAT_TERMINAL)
        render_terminal(document, colour, out);
    else if (format == FORMAT_MARKDOWN)
        render_markdown(document, out);
    else
        render_html(document, out);
}

void text_add_lines(Text *out, const char *string, const char *separator)
{
    for (const char *end; (end = strpbrk(string, "\n\t")); string = end + 1) {
        Text line = {0};
        text_append(&line, string, (size_t)(end - string));
        text_add_printable(out, line.bytes);
        text_add(out, !end[1] ? "" : *end == '\n' ? separator : " ");
        text_release(&line);
    }
    text_add_printable(out, string);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

const char *shortened(const char *string, size_t columns, Arena *arena)
{
    Text text = {0};
    text_add_printable(&text, string);
    const char *clean = text_finish(&text, arena);
    if (terminal_width(clean) <= columns)
        return clean;
    /* No character takes more columns than bytes, so it is safe to count bytes. */
    size_t head = (columns - 3) / 2;
    const char *tail = clean + strlen(clean) - (columns - 3 - head);
    while (continues_character(clean[head]))
        head--;
    while (continues_character(*tail))
        tail++;
    return arena_printf(arena, "%.*s...%s", (int)head, clean, tail);
}
