#include "explain/compiler_flags.h"

#include "source/span.h"

#include <string.h>

Flag flag_next(const Strings *flags, size_t *at, Arena *arena)
{
    static const char LONG_DEFINE[] = "define-macro=";
    const char *word = flags->items[(*at)++];
    Strings words = {0};
    strings_add(&words, arena, word);
    if (*at < flags->count && !strchr(word, '=') &&
        (*flags->items[*at] != '-' || starts_with(word, "-X")))
        strings_add(&words, arena, flags->items[(*at)++]);
    const char *whole = strings_join(&words, same_string(word, "-D") ? "" : "=", arena);
    whole += strspn(whole, "-");
    if (starts_with(whole, LONG_DEFINE))
        whole = arena_printf(arena, "D%s", whole + strlen(LONG_DEFINE));
    size_t length = *whole == 'I' ? 1 : strcspn(whole, "=");
    const char *value = whole[length] == '=' ? whole + length + 1
                        : *whole == 'D'      ? "1"
                                             : whole + length;
    return (Flag){arena_copy(arena, whole, length), value, words};
}

Flag flags_find(const Strings *flags, const char *names, Arena *arena)
{
    Flag found = {0};
    for (size_t at = 0; at < flags->count;) {
        Flag flag = flag_next(flags, &at, arena);
        found = token_among(flag.name, names) ? flag : found;
    }
    return found;
}

static void add_all(Strings *to, Strings words, Arena *arena)
{
    for (size_t i = 0; i < words.count; i++)
        strings_add(to, arena, words.items[i]);
}

Strings flags_replace(const Strings *flags, const char *names, Strings added, Arena *arena)
{
    Strings changed = {0};
    for (size_t at = 0; at < flags->count;) {
        Flag flag = flag_next(flags, &at, arena);
        bool is_replaced = token_among(flag.name, names);
        add_all(&changed, is_replaced ? added : flag.words, arena);
        added.count = is_replaced ? 0 : added.count;
    }
    add_all(&changed, added, arena);
    return changed;
}

Strings flag_with_value(Flag flag, const char *value, Arena *arena)
{
    Strings words = {0};
    const char *last = flag.words.items[flag.words.count - 1], *equals = strrchr(last, '=');
    add_all(&words, (Strings){flag.words.items, flag.words.count - 1}, arena);
    strings_printf(&words, arena, "%.*s=%s", (int)(equals ? (size_t)(equals - last) : strlen(last)),
                   last, value);
    return words;
}
