/* What a device does to a replay's memory between launches. It is a small program of its own, since
 * that of rules/pass.h takes seconds to build. A log holds the versions of a buffer, end to end. */
#ifndef TWINBENCH_RULES_RESIDENT_H
#define TWINBENCH_RULES_RESIDENT_H

#include "rules/pass.h"
#include "rules/slope.h"

typedef enum {
    RESIDENT_HASH,    /* as RULE_HASH does */
    RESIDENT_KEEP,    /* copies the buffer to its next version */
    RESIDENT_RESTORE, /* and back */
    /* Compares the buffer's floats or doubles with the next version, and takes that one's values
     * where they are within the bounds. The version before holds what both were before. */
    RESIDENT_SCREEN,
    RESIDENT_COUNT
} ResidentRule;

/* It is laid out alike in all three languages. */
typedef struct {
    uint32_t rule;
    uint32_t counter; /* which counts the groups that have run this pass, and so its versions */
    uint64_t offset, size;  /* in the buffer; the offset is a multiple of 8 */
    uint64_t start, stride; /* of the versions in the log; a stride of 0 makes them one */
    Bounds bounds;
    Steepness steepness;
} ResidentPass;

/* What some work-items found. Each group appends its own to a ring. */
typedef struct {
    uint64_t ticket; /* the groups of all passes that did so earlier */
    uint64_t total;  /* a hash; or the values beyond the bounds, and ONE_STEEP for each steep one */
    uint64_t unequal;
    double largest; /* relative gap */
    uint64_t tiny;  /* gaps that are subnormal, as between integers that are stored in reals */
} Share;

#define ONE_STEEP ((uint64_t)1 << 32)

enum { SHARE_RING = 1 << 18, TICKET_COUNTER = 0 };

RULE Share share_merge(Share a, Share b)
{
    Share both = {0, a.total + b.total, a.unequal + b.unequal,
                  a.largest > b.largest ? a.largest : b.largest, a.tiny + b.tiny};
    return both;
}

/* `scalar` is a constant. */
RULE Share screen_values(Scalar scalar, ResidentPass pass, GLOBAL char *bytes,
                         GLOBAL const char *version, size_t first, size_t stride)
{
    size_t size = scalar_size(scalar);
    Column own = {bytes, scalar, 1, size, 0, true, false}, led = own, before = own;
    Share share = {0, 0, 0, 0, 0};
    led.bytes = version;
    before.bytes = version - pass.stride;
    pass.bounds.scalar = scalar;
    for (size_t i = first; i < pass.size / size; i += stride) {
        if (column_bits(&own, i) == column_bits(&led, i))
            continue;
        NumberPair pair = pair_read(&own, &led, i, pass.bounds);
        double earlier = bits_value(scalar, column_bits(&before, i));
        bool is_steep = is_steep_in_value(pass.steepness, pair.reference, pair.actual, true) ||
                        is_steep_in_change(pass.steepness, pair.reference, pair.actual, earlier);
        Share one = {0, (uint64_t)pair.differs + (is_steep ? ONE_STEEP : 0), pair.gap > 0,
                     pair.gap > pass.bounds.atol && !pair.differs ? pair.gap / fabs(pair.reference)
                                                                  : 0,
                     pair.gap > 0 && pair.gap <= pass.bounds.atol};
        share = share_merge(share, one);
        if (!pair.differs)
            bits_store(bytes + i * size, size, false, column_bits(&led, i));
    }
    return share;
}

/* One work-item's part of a pass that has been run `earlier` times. */
RULE Share resident_run(ResidentPass pass, GLOBAL char *bytes, GLOBAL char *log, uint32_t earlier,
                        size_t first, size_t stride)
{
    GLOBAL char *version = log + pass.start + earlier * pass.stride;
    bytes += pass.offset;
    if (pass.rule == RESIDENT_SCREEN)
        return pass.bounds.scalar == SCALAR_FLOAT
                   ? screen_values(SCALAR_FLOAT, pass, bytes, version, first, stride)
                   : screen_values(SCALAR_DOUBLE, pass, bytes, version, first, stride);
    GLOBAL char *from = pass.rule == RESIDENT_RESTORE ? version : bytes;
    GLOBAL char *to = pass.rule == RESIDENT_RESTORE ? bytes : version;
    Share share = {0, 0, 0, 0, 0};
    for (size_t i = first; 8 * i < pass.size; i += stride) {
        bool is_short = pass.size - 8 * i < 8;
        uint64_t word = is_short ? bits_load(from + 8 * i, pass.size % 8, true)
                                 : bits_load(from + 8 * i, 8, false);
        if (pass.rule == RESIDENT_HASH)
            share.total += random_bits(word, i);
        else
            bits_store(to + 8 * i, is_short ? pass.size % 8 : 8, is_short, word);
    }
    return share;
}

#endif
