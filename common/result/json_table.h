/* Writes a struct as a JSON object, and reads it back, from one table of its fields.
 *
 * Whatever is written can be read: a number that the format cannot hold is left out. On reading,
 * null counts as absent, unknown keys are ignored, and the first fault is kept with its path. */
#ifndef TWINBENCH_RESULT_JSON_TABLE_H
#define TWINBENCH_RESULT_JSON_TABLE_H

#include "result/json_output.h"
#include "result/result.h"

#include <stddef.h>

/* Lists that are searched by name are bounded, so that no file takes quadratic time. */
enum { MOST_NAMES = 1024 };

/* What all the objects of one file share. */
typedef struct {
    Arena *arena; /* for what is read; or for temporary values, while writing */
    Error *error;
    bool failed;
} JsonWalk;

/* A struct, and the JSON object that is being written from it or read into it. */
typedef struct JsonPlace {
    JsonWalk *walk;
    const struct JsonPlace *parent;
    void *record;
    json_t *object;
} JsonPlace;

#define REFUSE(place, ...)                                                                         \
    ((place)->walk->failed ? (void)0 : error_set((place)->walk->error, __VA_ARGS__),               \
     (place)->walk->failed = true)

typedef enum {
    AS_TEXT,
    AS_TEXTS,
    AS_WORD, /* an enum, by its name */
    AS_FLAG,
    AS_UNSIGNED,
    AS_SIZE,
    AS_NUMBER,
    AS_PAIR, /* two numbers */
    AS_ESTIMATE,
    AS_ESTIMATE_POINTER,
    AS_PARAMS,
    AS_FIGURES,
    AS_NOTES,
    AS_OBJECT,
    AS_OBJECT_POINTER,
    AS_LIST
} JsonKind;

enum {
    ALWAYS = 1,    /* written even if it is zero, false or empty */
    REQUIRED = 2,  /* the same, and a file that lacks it is refused */
    EXACT = 4,     /* a number that is not rounded as a measured one is */
    CLOSED = 8,    /* a word that is not in the list is refused */
    COMMAND = 16,  /* a command line, whose secrets are left out */
    DERIVED = 32,  /* written for scripts, and not read */
    READ_ONLY = 64 /* the caller writes it */
};

typedef struct JsonTable JsonTable;

typedef struct {
    const char *key;
    JsonKind kind;
    unsigned rules;
    size_t offset;
    size_t second_offset;     /* of a list's count, or a pair's second number */
    size_t most;              /* entries of a list or an object; 0 for no limit */
    const char *interval_key; /* of an estimate */
    const JsonTable *table;   /* of an object, or of a list's items */
    const char *const *names; /* of a word; or the keys of an array, which is a field for each */
    size_t name_count, stride;
    unsigned otherwise; /* the value of a word from a later release */

    bool (*applies)(const JsonPlace *); /* if not, it is neither written nor read */
    bool (*is_written)(const JsonPlace *);
    /* In place of what the kind does. `read` gets NULL for a field that is absent. */
    json_t *(*write)(const JsonPlace *);
    void (*read)(const JsonPlace *, json_t *value);
} JsonField;

struct JsonTable {
    const char *noun; /* for the path in a message, as in "side 2: "; or NULL */
    size_t size;
    const JsonField *fields;
    size_t field_count;
    bool (*is_written)(const JsonPlace *);
    void (*start)(const JsonPlace *);  /* before reading: sets what absent fields leave alone */
    void (*finish)(const JsonPlace *); /* after reading: checks the fields against each other */
};

#define MEMBER_OF(type, member) (((type *)0)->member)
/* clang-format off */
#define KIND_OF(value)                                                                             \
    _Generic(value, const char *: AS_TEXT, Strings: AS_TEXTS, bool: AS_FLAG,                       \
             unsigned: AS_UNSIGNED, size_t: AS_SIZE, double: AS_NUMBER, Estimate: AS_ESTIMATE,     \
             const Estimate *: AS_ESTIMATE_POINTER, Params: AS_PARAMS, Figures: AS_FIGURES,        \
             Notes: AS_NOTES)
/* clang-format on */

/* Each of these begins a row. FIELD is a member that is saved under its own name. */
#define ROW(name, as, type, member) .key = (name), .kind = (as), .offset = offsetof(type, member)
#define KEYED(name, type, member) ROW(name, KIND_OF(MEMBER_OF(type, member)), type, member)
#define FIELD(type, member) KEYED(#member, type, member)
#define WORD(name, type, member, words)                                                            \
    ROW(name, AS_WORD, type, member), .names = (words), .name_count = COUNT_OF(words)
#define PAIR(name, type, first, second)                                                            \
    ROW(name, AS_PAIR, type, first), .second_offset = offsetof(type, second), .most = 2
#define LIST(name, type, items, count, of)                                                         \
    ROW(name, AS_LIST, type, items), .second_offset = offsetof(type, count), .table = (of)
#define EACH(keys, as, type, array)                                                                \
    ROW(NULL, as, type, array), .names = (keys), .name_count = COUNT_OF(keys),                     \
                                .stride = sizeof MEMBER_OF(type, array) / COUNT_OF(keys)

#define TABLE(name, type, rows)                                                                    \
    .noun = (name), .size = sizeof(type), .fields = (rows), .field_count = COUNT_OF(rows)

/* NULL if the table leaves this record out. */
json_t *json_write_object(const JsonPlace *parent, const JsonTable *table, const void *record);
json_t *json_write_list(const JsonPlace *parent, const JsonTable *table, const void *items,
                        size_t count);

/* `label` follows the table's noun in a message, and may be NULL. Every number must be a real. */
void json_read_object(const JsonPlace *parent, const JsonTable *table, json_t *object, void *record,
                      const char *label);

/* Appends to a list in the arena. Each item of `list` is released as soon as
 * it is read, so that the next can reuse its memory. */
void json_read_list(const JsonPlace *parent, const JsonTable *table, json_t *list, void **items,
                    size_t *count);

bool json_has(const JsonPlace *place, const char *key);

/* The parameters of `own`, which may be NULL, over those that it inherits. */
Params json_read_params(const JsonPlace *place, json_t *own, const Params *inherited);

/* The tables that result_file.c joins. docs/result-files.md describes their fields. */
extern const JsonTable CASE_TABLE, TUNING_TABLE, PROGRAM_TABLE;

#endif
