/* A case file as sections of keys and values, each with its line. What they mean comes later. */
#ifndef TWINBENCH_CASE_SECTIONS_H
#define TWINBENCH_CASE_SECTIONS_H

#include "model/case.h"

enum { LARGEST_CASE_FILE = 1 << 20, MOST_KEYS = 256, LONGEST_KEY = 128 };
enum { MOST_FIELDS = 256, LARGEST_STRUCT = 32764 /* all that CUDA allows for arguments */ };
enum { MOST_SUBSECTIONS = 1024, MOST_VARIANTS = 255 /* of one API */ };

/* Each API's section comes first, with the Api as its number. */
typedef enum {
    SECTION_REFERENCE = API_COUNT,
    SECTION_SEQUENCE,
    SECTION_VALUES, /* from here on the keys are the user's own names */
    SECTION_BUFFERS,
    SECTION_TYPES,
    SECTION_VERIFY,
    SECTION_VIEWS,
    SECTION_COUNT
} SectionId;

typedef struct {
    const char *key, *value;
    int line;
} Entry;

typedef struct {
    int line; /* of the heading; 0 where the file has no such section */
    Entry *entries;
    size_t count;
    bool has_own_names; /* its keys are the user's, and may differ in letter case alone */
} Section;

/* [API:VARIANT], [API.STEP] or [API:VARIANT.STEP]. A name that it lacks is NULL. */
typedef struct {
    Api api;
    const char *variant, *step;
    Section section;
} Subsection;

/* Everything lives in `arena`. */
typedef struct {
    const char *path;   /* as the user gave it, for messages */
    const char *folder; /* absolute */
    Section sections[SECTION_COUNT];
    Subsection *subsections;
    size_t subsection_count;
    Strings *named; /* each file that case_path has been asked for */
    Arena *arena;
} CaseFile;

Status sections_read(const char *path, const Text *contents, Arena *arena, CaseFile *file,
                     Error *error);

/* The entry with that key, or else the only one that has it in another letter case; or NULL. */
const Entry *section_find(const Section *section, const char *key);

/* With neither name, the API's own section. NULL if the file does not have it. */
const Section *section_for(const CaseFile *file, Api api, const char *variant, const char *step);

/* As it would be written, without the brackets. */
const char *section_heading(Api api, const char *variant, const char *step, Arena *arena);

/* Adds the section's keys to a list, for suggesting a near name. */
void section_keys(const Section *section, Arena *arena, Strings *keys);

/* STATUS_USAGE, with the line, if it has a key that is not among these. */
Status section_check_keys(const CaseFile *file, const Section *section, const char *const *keys,
                          size_t count, Error *error);

/* Fails as unknown_name does, with the section's keys and then `more` as the known names. */
Status unknown_key(const CaseFile *file, SectionId id, const char *kind, const char *name,
                   Strings more, Error *error);

/* Puts the file and the line in front of the message, if `status` is a failure, and returns it. */
Status line_blame(Status status, const CaseFile *file, int line, Error *error);

/* The same, with the entry's key too. */
Status entry_blame(Status status, const CaseFile *file, const Entry *entry, Error *error);

/* The absolute path of a regular file that the case names, in quotes or not. */
Status case_path(const CaseFile *file, const char *text, const char **path, Error *error);

/* The keys of a side's sections, in side_keys.c. Those from KEY_OWN to KEY_LINK have no
 * counterpart in the other API, and may have no name. Those from KEY_STEPS on are for a whole side.
 */
typedef enum {
    KEY_FILE,
    KEY_CALL,
    KEY_FLAGS,
    KEY_EXTENT,
    KEY_OWN,
    KEY_OPTIONS, /* of a launch */
    KEY_LINK,
    KEY_STEPS,
    KEY_VALUES,
    KEY_TYPES,
    SIDE_KEY_COUNT
} SideKey;

extern const char *const SIDE_KEYS[][SIDE_KEY_COUNT];

/* One of the file's sides. */
typedef struct {
    const CaseFile *file;
    Api api;
    const char *variant; /* or NULL */
} SideName;

/* A variant's sections come before the API's, and a step's before the side's. `step` may be NULL.
 * KEY_STEPS falls back on [sequence]. Gives NULL if there is no such key. */
const Entry *side_key(SideName side, const char *step, SideKey key);

/* The API's sides, by their variants' names. The first is NULL, unless the API's own sections call
 * no kernel and only hold what its variants share. None if it has no section. */
Strings side_variants(const CaseFile *file, Api api);

Status side_keys_check(const CaseFile *file, Error *error);

#endif
