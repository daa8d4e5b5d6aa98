/* Typed members of a Jansson tree. The first fault is kept, and every call after it still returns
 * something safe, so a caller reads a whole record and then looks once. A null counts as absent. */
#ifndef TWINBENCH_RESULT_JSON_READER_H
#define TWINBENCH_RESULT_JSON_READER_H

#include "base/note.h"
#include "base/params.h"
#include "timing/statistics.h"

#include <jansson.h>

typedef struct {
    Arena *arena; /* for the strings */
    Error *error;
    bool failed;
} JsonReader;

/* Lists that are searched by name are bounded, so that no file takes quadratic time. */
enum { MOST_NAMES = 1024 };

typedef enum { MAY_HAVE, MUST_HAVE } Presence;

#define REFUSE(reader, ...)                                                                        \
    ((reader)->failed ? (void)0 : error_set((reader)->error, __VA_ARGS__), (reader)->failed = true)

/* NULL if it is absent or of another type. Every number is a JSON_REAL; JSON_TRUE is any boolean.
 */
json_t *get_member(JsonReader *reader, const json_t *object, const char *key, json_type type,
                   Presence presence);

/* The same for an object or a list, which may have at most so many members. */
json_t *get_bounded(JsonReader *reader, const json_t *object, const char *key, json_type type,
                    Presence presence, size_t most);

const char *get_string(JsonReader *reader, const json_t *object, const char *key,
                       Presence presence);
Strings get_strings(JsonReader *reader, const json_t *object, const char *key);
double get_number(JsonReader *reader, const json_t *object, const char *key, double otherwise);
unsigned get_count(JsonReader *reader, const json_t *object, const char *key, unsigned otherwise);
bool get_flag(JsonReader *reader, const json_t *object, const char *key);

/* Which of `names` the member is, or `count` if it is none of them. */
size_t get_choice(JsonReader *reader, const json_t *object, const char *key, Presence presence,
                  const char *const *names, size_t count);

/* A number, and the interval that must enclose it. */
Estimate get_estimate(JsonReader *reader, const json_t *object, const char *key,
                      const char *interval_key);

/* The member's own parameters, over those that it inherits. */
Params get_params(JsonReader *reader, const json_t *object, const char *key,
                  const Params *inherited);

Notes get_notes(JsonReader *reader, const json_t *object);

#endif
