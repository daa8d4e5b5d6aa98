#include "report/document.h"

#include "base/terminal.h"

#include <string.h>

Document *document_new(const char *title, Arena *arena)
{
    return arena_copy(arena, &(Document){arena, .heading.title = title}, sizeof(Document));
}

static Block *add_block(Document *document, Block block)
{
    Block *added = arena_copy(document->arena, &block, sizeof block);
    *ARENA_PUSH(document->arena, document->blocks, document->count) = added;
    return added;
}

Document *document_section(Document *document, Heading heading)
{
    Document inner = {.arena = document->arena, .heading = heading};
    return &add_block(document, (Block){BLOCK_SECTION, .document = inner})->document;
}

Document *document_part(Document *document, const char *title)
{
    return document_section(document, (Heading){title, .terminal = TERMINAL_NO_TITLE});
}

Facts *document_facts(Document *document)
{
    return &add_block(document, (Block){BLOCK_FACTS, .facts.arena = document->arena})->facts;
}

TextTable *document_table(Document *document)
{
    return &add_block(document, (Block){BLOCK_TABLE, .table.arena = document->arena})->table;
}

void document_text(Document *document, const char *text)
{
    add_block(document, (Block){BLOCK_TEXT, .paragraph.text = arena_string(document->arena, text)});
}

void document_answer(Document *document, const char *text)
{
    text = arena_string(document->arena, text);
    add_block(document, (Block){BLOCK_ANSWER, .paragraph.text = text});
}

void document_prose(Document *document, Fact prose)
{
    add_block(document, (Block){BLOCK_PROSE, .paragraph = prose});
}

void document_list(Document *document, Strings items)
{
    add_block(document, (Block){BLOCK_LIST, .list = items});
}

void document_code(Document *document, CodeTable code)
{
    add_block(document, (Block){BLOCK_CODE, .code = code});
}

void document_chart(Document *document, Chart chart)
{
    add_block(document, (Block){BLOCK_CHART, .chart = chart});
}

void facts_add_log(Facts *facts, const char *name, Tone tone, const char *text)
{
    Fact fact = {arena_string(facts->arena, name), arena_string(facts->arena, text), tone};
    *ARENA_PUSH(facts->arena, facts->items, facts->count) = fact;
}

void facts_add(Facts *facts, const char *name, Tone tone, const char *format, ...)
{
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    if (strchr(text, '\n')) {
        Text line = {0};
        text_add_lines(&line, text, " ");
        text = text_finish(&line, &scratch);
    }
    facts_add_log(facts, name, tone, text);
    arena_release(&scratch);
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
    Text line = {0};
    text_add(out, "");
    while (*string) {
        size_t length = strcspn(string, "\n\t");
        line.length = 0;
        text_append(&line, string, length);
        text_add_printable(out, line.bytes);
        string += length;
        if (*string && string[1])
            text_add(out, *string == '\n' ? separator : " ");
        string += *string != '\0';
    }
    text_release(&line);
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
