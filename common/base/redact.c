#include "base/redact.h"

#include <ctype.h>
#include <string.h>

#define REDACTED "REDACTED"
#define BLANKS " \t\r\n"
#define SEPARATORS BLANKS ";|&"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define NAME_LETTERS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* What makes a name a secret's, in any letter case and whatever separates its words. */
static const char *const SECRET_ANYWHERE[] = {
    "password",  "passwd",     "passphrase", "secret",     "credential", "apikey",
    "accesskey", "privatekey", "licensekey", "licencekey", "authkey",    "authorization"};
/* These end ordinary names too, as in --pass 2 and --bypass 1, so a number after them is kept. */
static const char *const SECRET_ENDINGS[] = {"token", "key",    "pass",  "pwd",
                                             "auth",  "cookie", "bearer"};
static const char *const COUNT_PREFIXES[] = {"max", "min", "num", "per"}; /* --max-token 512 */

static bool ends_in(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && same_string(text + strlen(text) - strlen(end), end);
}

static bool holds_only(const char *text, const char *letters)
{
    return !text[strspn(text, letters)];
}

static bool is_secret(const char *name, size_t length, const char *value, Arena *arena)
{
    enum { LONGEST_PLAIN_WORD = 8 }; /* as in --sort-key name or -DKEY=float */
    char *letters = arena_allocate(arena, length + 1, 1);
    for (size_t i = starts_with(name, "-D") ? 2 : 0, count = 0; i < length; i++)
        if (isalpha((unsigned char)name[i]))
            letters[count++] = (char)tolower((unsigned char)name[i]);
    bool secret = false, ending = false, counts = false;
    for (size_t i = 0; i < COUNT_OF(SECRET_ANYWHERE); i++)
        secret |= strstr(letters, SECRET_ANYWHERE[i]) != NULL;
    for (size_t i = 0; i < COUNT_OF(SECRET_ENDINGS); i++)
        ending |= ends_in(letters, SECRET_ENDINGS[i]);
    for (size_t i = 0; i < COUNT_OF(COUNT_PREFIXES); i++)
        counts |= starts_with(letters, COUNT_PREFIXES[i]);
    if (secret || (ends_in(letters, "token") && !counts))
        return true;
    if (ends_in(letters, "key") && holds_only(value, LOWER_CASE))
        return strlen(value) > LONGEST_PLAIN_WORD;
    ending |= strstr(letters, "token") && !strstr(letters, "tokeni"); /* HF_TOKEN_READ */
    return ending && !holds_only(value, "0123456789.,");
}

/* Whether `word` is the value of the option before it, and a secret. A token may begin with -. */
static bool follows_secret_option(const char *option, const char *word, Arena *arena)
{
    bool is_option = starts_with(word, "--") || (word[0] == '-' && strlen(word) <= 2);
    return option[0] == '-' && holds_only(option, NAME_LETTERS) && !starts_with(option, "--no-") &&
           !is_option && is_secret(option, strlen(option), word, arena);
}

/* As in "password: x". A name that ordinary words end in, such as pass, is not enough. */
static bool is_secret_label(const char *word, Arena *arena)
{
    if (same_string(word, "Bearer"))
        return true;
    return ends_in(word, ":") && strspn(word, NAME_LETTERS) == strlen(word) - 1 &&
           is_secret(word, strlen(word), "0", arena);
}

static const char *without_url_credentials(const char *word, Arena *arena)
{
    Text out = {0};
    for (const char *host; (host = strstr(word, "://"));) {
        host += strlen("://");
        const char *at_sign = memrchr(host, '@', strcspn(host, "/" BLANKS));
        text_append(&out, word, (size_t)(host - word));
        text_add(&out, at_sign ? REDACTED : "");
        word = at_sign ? at_sign : host;
    }
    text_add(&out, word);
    return text_finish(&out, arena);
}

/* Where the value begins in the first NAME=VALUE or NAME: VALUE that is a secret; or NULL. What
 * follows a blank is left to the caller, who reads it as a command. */
static const char *secret_in(const char *word, Arena *arena)
{
    for (const char *at = word; *at && !strchr(BLANKS, *at);) {
        size_t length = strspn(at, NAME_LETTERS);
        const char *sign = at + length + (at[length] == '"'); /* as in {"token":"x"} */
        if (length && (*sign == '=' || *sign == ':') && sign[1] &&
            is_secret(at, length, sign + 1, arena))
            return sign + 1;
        at += length ? length : 1;
    }
    return NULL;
}

static const char *word_redacted(const char *before, const char *word, Arena *arena)
{
    static const char RUN[] = "--run=";
    if (follows_secret_option(before, word, arena) || is_secret_label(before, arena))
        return REDACTED;
    if (starts_with(word, RUN))
        return arena_printf(arena, "%s%s", RUN, command_redacted(word + strlen(RUN), arena));
    bool has_blank = strpbrk(word, BLANKS) != NULL;
    if (has_blank && (same_string(before, "--run") || same_string(before, "-c")))
        return command_redacted(word, arena);
    word = without_url_credentials(word, arena);
    const char *secret = secret_in(word, arena);
    if (secret)
        return arena_printf(arena, "%.*s" REDACTED, (int)(secret - word), word);
    return has_blank ? command_redacted(word, arena) : word;
}

/* Reads one word as a shell would, without its quotes, and moves `*line` past it. */
static const char *take_word(const char **line, Arena *arena)
{
    Text word = {0};
    const char *at = *line;
    for (char quote = 0; *at && (quote || !strchr(SEPARATORS, *at)); at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            text_append(&word, ++at, 1);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else
            text_append(&word, at, 1);
    }
    *line = at;
    return text_finish(&word, arena);
}

const char *command_redacted(const char *line, Arena *arena)
{
    if (!line)
        return NULL;
    Arena scratch = {0};
    Text out = {0};
    for (const char *before = ""; *line;) {
        size_t gap = strspn(line, SEPARATORS);
        text_append(&out, line, gap);
        if (strspn(line, " \t") < gap) /* another command begins */
            before = "";
        const char *start = line += gap;
        if (!*line)
            break;
        const char *word = take_word(&line, &scratch);
        const char *shown = word_redacted(before, word, &scratch);
        if (same_string(shown, word))
            text_append(&out, start, (size_t)(line - start));
        else
            text_add_shell_word(&out, shown);
        before = word;
    }
    arena_release(&scratch);
    return text_finish(&out, arena);
}
