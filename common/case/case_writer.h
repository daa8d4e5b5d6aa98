/* Writes a Case that is held in memory as a case file, with its code and data beside it. */
#ifndef TWINBENCH_CASE_CASE_WRITER_H
#define TWINBENCH_CASE_CASE_WRITER_H

#include "model/case.h"

/* Each side must be one kernel whose source holds its files. The sides have the same buffers, whose
 * fills are in memory, and each argument is named as a call spells it.
 * Values of one name are equal. Only the user can read what is written.
 * STATUS_UNAVAILABLE says what a case file cannot express. A failure leaves no file behind. */
Status case_write(const Case *model, const char *comment, const char *path, Error *error);

/* A name like `wanted` that a case file accepts, and that is not yet in `taken`. Adds it there. */
const char *case_free_name(const char *wanted, Strings *taken, Arena *arena);

/* Whether a case file can declare the type. */
bool case_can_declare(Type type);

#endif
