#include "backend/borrowing.h"

static Escape *_Atomic attached;

void borrowing_attach(Escape *escape)
{
    attached = escape;
}

_Noreturn void borrowing_escape(void)
{
    attached();
    __builtin_unreachable();
}
