/* Short names for kernels. A long C++ name keeps its function, and gets the few words from the rest
 * that tell it from the other kernels of that function, as in elementwise_kernel<MulFunctor>.
 * Those that are still alike are numbered. --pair splits at '.' and '=', so neither is added. */
#include "diff/kernels.h"

#include "base/phrase.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_KEPT = 40, LONGEST_WORD = 28, MOST_WORDS = 3 };

typedef struct {
    Kernel *kernel;
    const char *function; /* NULL if its name is kept */
    Strings words;        /* each once */
    Strings chosen;
} Naming;

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* The last word outside any brackets. */
static const char *function_of(const char *name, Arena *arena)
{
    const char *start = name;
    size_t length = 0;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (strchr("<({[", *at) != NULL) - (strchr(">)}]", *at) != NULL);
        if (depth == 0 && identifier_length(at) && (at == name || !is_word_letter(at[-1]))) {
            start = at;
            length = identifier_length(at);
        }
    }
    length = length ? length : strlen(name);
    return length <= LONGEST_KEPT ? arena_copy(arena, start, length)
                                  : arena_printf(arena, "%.*s~", LONGEST_KEPT - 1, start);
}

static void add_word(Strings *words, const char *word, Arena *arena)
{
    if (*word && !strings_contain(words, word))
        strings_add(words, arena, word);
}

/* A long word is split at its underscores. The 2 of {lambda(int)#2} gives lambda2. */
static Strings words_of(const char *name, Arena *arena)
{
    Strings words = {0};
    for (const char *at = name, *end; *at; at = end > at ? end : at + 1) {
        for (end = at; is_word_letter(*end);)
            end++;
        char *word = arena_copy(arena, at, (size_t)(end - at)), *rest;
        if (at > name && at[-1] == '#' && *word)
            add_word(&words, arena_printf(arena, "lambda%.9s", word), arena);
        else if (end - at <= LONGEST_WORD)
            add_word(&words, word, arena);
        else
            for (char *part = strtok_r(word, "_", &rest); part; part = strtok_r(NULL, "_", &rest))
                add_word(&words, arena_printf(arena, "%.*s", LONGEST_WORD, part), arena);
    }
    return words;
}

static int by_text(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* Among equal names, those that were kept come first, and then the order is the list's. */
static int by_name(const void *first, const void *second)
{
    const Naming *a = first, *b = second;
    int order = strcmp(a->kernel->name, b->kernel->name);
    order = order ? order : !b->function - !a->function;
    return order ? order : (a->kernel > b->kernel) - (a->kernel < b->kernel);
}

static size_t count_before(const Strings *sorted, const char *word, bool or_equal)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(sorted->items[middle], word) < or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each gets the word that fewest of the others have, and of those the longest. */
static void add_rarest_words(Naming *alike, size_t count, Arena *arena)
{
    Strings all = {0};
    for (const Naming *own = alike; own < alike + count; own++)
        for (size_t i = 0; i < own->words.count; i++)
            *ARENA_PUSH(arena, all.items, all.count) = own->words.items[i];
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_text);
    for (Naming *own = alike; own < alike + count; own++) {
        const char *best = NULL;
        size_t fewest = count;
        for (size_t i = 0; own->function && i < own->words.count; i++) {
            const char *word = own->words.items[i];
            size_t having = count_before(&all, word, true) - count_before(&all, word, false);
            if (having < fewest || (best && having == fewest && strlen(word) > strlen(best))) {
                best = word;
                fewest = having;
            }
        }
        if (!best)
            continue;
        strings_add(&own->chosen, arena, best);
        own->kernel->name =
            arena_printf(arena, "%s<%s>", own->function, strings_join(&own->chosen, ",", arena));
    }
}

static void add_numbers(Naming *alike, size_t count, Arena *arena)
{
    for (size_t i = 1; i < count; i++)
        alike[i].kernel->name = arena_printf(arena, "%s#%zu", alike[i].kernel->name, i + 1);
}

typedef void Distinguish(Naming *alike, size_t count, Arena *arena);

static void for_equal_names(Naming *all, size_t count, Distinguish *distinguish, Arena *arena)
{
    qsort(all, count, sizeof *all, by_name);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && same_string(all[end].kernel->name, all[first].kernel->name))
            end++;
        if (end - first > 1)
            distinguish(all + first, end - first, arena);
    }
}

void kernels_shorten_names(KernelList *kernels, Arena *arena)
{
    Arena scratch = {0};
    Naming *all = arena_allocate(&scratch, kernels->count, sizeof *all);
    for (size_t i = 0; i < kernels->count; i++) {
        Kernel *kernel = all[i].kernel = &kernels->items[i];
        kernel->long_name = kernel->name;
        all[i].words = words_of(kernel->name, &scratch);
        /* A name that a person wrote, with no scope and no template, may be somewhat longer. */
        size_t longest = is_identifier(kernel->name) ? LONGEST_KEPT * 3 / 2 : LONGEST_KEPT;
        if (strlen(kernel->name) > longest)
            kernel->name = all[i].function = function_of(kernel->name, &scratch);
    }
    for (size_t round = 0; round < MOST_WORDS; round++)
        for_equal_names(all, kernels->count, add_rarest_words, &scratch);
    for_equal_names(all, kernels->count, add_numbers, &scratch);
    for (size_t i = 0; i < kernels->count; i++)
        kernels->items[i].name = arena_string(arena, kernels->items[i].name);
    arena_release(&scratch);
}
