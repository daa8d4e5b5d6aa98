/* usage: read-source API FILE FOLDER [KERNEL]... -- [FLAG]...
 * Writes an encoded Parsed to standard output; or fails, and says why in one line. */
#include "base/files.h"
#include "source/includes.h"
#include "source/reader/reader.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FIRST_KERNEL = 4 };
enum { MOST_WAITING_SECONDS = 120 }; /* for a header that is a pipe, or on a dead server */

static Error too_long;

static void give_up(int signal_number)
{
    (void)signal_number;
    _exit(write(STDERR_FILENO, too_long.message, strlen(too_long.message)) < 0 ? 2 : 1);
}

static void set_limits(const char *path)
{
    error_set(&too_long, "%s is too large to read: the limit is %d tokens, and %d seconds\n", path,
              MOST_TOKENS, MOST_READING_SECONDS);
    signal(SIGALRM, give_up);
    signal(SIGXCPU, give_up);
    alarm(MOST_WAITING_SECONDS);
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_READING_SECONDS, MOST_READING_SECONDS + 1});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    setenv("LIBCLANG_DISABLE_CRASH_RECOVERY", "1", true);
}

static Status read_source(int count, char **words, Arena *arena, Text *reply, Error *error)
{
    size_t api;
    if (count <= FIRST_KERNEL)
        return FAIL(error, STATUS_USAGE, "read-source is a part of twinbench, which runs it");
    TRY(choose_name("API", words[1], API_NAMES, API_COUNT, &api, error));
    Source source = {.path = words[2], .folder = words[3]};
    Strings *list = &source.kernels;
    for (int i = FIRST_KERNEL; i < count; i++)
        if (list == &source.kernels && same_string(words[i], "--"))
            list = &source.flags;
        else
            strings_add(list, arena, words[i]);
    set_limits(source.path);
    Text text = {0};
    Status status = file_read(source.path, LARGEST_SOURCE, &text, error);
    SourceFile file = {source.path, .size = text.length};
    file.text = text_finish(&text, arena);
    TRY(status);
    Parsed parsed;
    TRY(reader_read(&source, (Api)api, file, arena, &parsed, error));
    parsed_encode(&parsed, reply);
    return STATUS_OK;
}

int main(int count, char **words)
{
    Arena arena = {0};
    Text reply = {0};
    Error error;
    Status status = read_source(count, words, &arena, &reply, &error);
    if (status == STATUS_OK)
        fwrite(reply.bytes, 1, reply.length, stdout);
    else
        fprintf(stderr, "%s\n", error.message);
    text_release(&reply);
    arena_release(&arena);
    return status != STATUS_OK;
}
