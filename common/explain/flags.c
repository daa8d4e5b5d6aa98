#include "explain/change.h"

#include <string.h>

bool flags_next(const Strings *flags, size_t *at, Flag *flag, Arena *arena)
{
    if (*at >= flags->count)
        return false;
    const char *word = flags->items[(*at)++], *next = *at < flags->count ? flags->items[*at] : NULL;
    bool has_next = next && !strchr(word, '=') && (*next != '-' || starts_with(word, "-X"));
    *flag = (Flag){0};
    strings_add(&flag->words, arena, word);
    if (has_next)
        strings_add(&flag->words, arena, flags->items[(*at)++]);
    const char *whole = strings_join(&flag->words, same_string(word, "-D") ? "" : "=", arena);
    whole += strspn(whole, "-");
    size_t length = *whole == 'I' ? 1 : strcspn(whole, "=");
    flag->name = arena_copy(arena, whole, length);
    flag->value = whole + length + (whole[length] == '=');
    return true;
}

Flag flags_find(const Strings *flags, const char *names, Arena *arena)
{
    Flag found = {0}, flag;
    for (size_t at = 0; flags_next(flags, &at, &flag, arena);)
        if (token_among(flag.name, names))
            found = flag;
    return found;
}

Strings flags_without(const Strings *flags, const char *names, Arena *arena)
{
    Strings kept = {0};
    Flag flag;
    for (size_t at = 0; flags_next(flags, &at, &flag, arena);)
        for (size_t i = 0; i < flag.words.count && !token_among(flag.name, names); i++)
            strings_add(&kept, arena, flag.words.items[i]);
    return kept;
}
