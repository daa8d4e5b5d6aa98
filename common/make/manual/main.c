/* Prints the manual page or a shell's completion. usage: manual 1|bash|zsh|fish */
#include "make/manual/manual.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static const struct {
        const char *suffix;
        void (*put)(Arena *arena);
    } FILES[] = {{"1", put_page}, {"bash", put_bash}, {"zsh", put_zsh}, {"fish", put_fish}};
    for (size_t i = 0; argc == 2 && i < COUNT_OF(FILES); i++) {
        if (!same_string(argv[1], FILES[i].suffix))
            continue;
        Arena arena = {0};
        FILES[i].put(&arena);
        arena_release(&arena);
        return fflush(stdout) == 0 ? STATUS_OK : STATUS_FAILED;
    }
    fputs("usage: manual 1|bash|zsh|fish\n", stderr);
    return STATUS_USAGE;
}
