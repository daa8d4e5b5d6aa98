/* A runtime that twinbench tests may be broken. So before a device checks any output, each of its
 * passes must give what the host's gives, on bytes with planted differences. */
#include "data/pass.h"

#include "model/job.h"

#include <string.h>

/* The size ends inside a word, and few groups make each item take several turns. */
enum { PROOF_BYTES = 12291, PROOF_GROUPS = 3, POISON = 0xa5 };

/* `a`, `b` and `out`, as the host and as the device have them. */
typedef struct {
    OpenDevice *device;
    char bytes[3][PROOF_BYTES];
    Data host[3], own[3];
} Proof;

/* Random bits make NaNs and subnormals too. The differences are of every size, up to a sign. */
static void plant(char *a, char *b)
{
    for (size_t i = 0; i < PROOF_BYTES; i++)
        a[i] = (char)random_bits(1, i);
    memset(a + 1000, 0, 200);
    memset(a + 2000, POISON, 200);
    memcpy(b, a, PROOF_BYTES);
    for (size_t i = 0; i < PROOF_BYTES; i += 61)
        ((uint8_t *)b)[PROOF_BYTES - 1 - i] ^= (uint8_t)(1U << i % 7 << i % 2);
}

/* Sums come in another order, and logarithms may differ in their last bits. */
static bool tallies_agree(Tally own, Tally host, Rule rule)
{
    double rtol = rule == RULE_LOG_SIZE ? 1e-12 : 0;
    double size = fmax(fabs(host.least), fabs(host.largest)) * (double)host.count;
    return own.count == host.count && own.first == host.first && own.total == host.total &&
           (own.worst == host.worst || rtol > 0) && reals_agree(own.least, host.least, rtol, 0) &&
           reals_agree(own.largest, host.largest, rtol, 0) &&
           (!isfinite(size) || reals_agree(own.sum, host.sum, 0, 1e-12 * size));
}

static Status compare_pass(Proof *proof, Pass pass, Column column, Error *error)
{
    Tally own, host;
    char written[PROOF_BYTES];
    size_t rows = PROOF_BYTES / column.stride;
    pass.size = pass.rule <= RULE_HASH ? PROOF_BYTES : rows * column.lanes;
    pass.count = pass.rule <= RULE_HASH        ? (pass.size + 7) / 8
                 : pass.rule == RULE_FLAG      ? (pass.size + 63) / 64
                 : pass.rule == RULE_HASH_ROWS ? rows
                                               : pass.size;
    pass.bounds = (Bounds){1e-3, 2, column.scalar};
    TRY(pass_on_host(pass,
                     (Operands){proof->host, proof->host + 1, proof->host + 2, {column, column}},
                     &host, error));
    TRY(pass_on_device(proof->device, PROOF_GROUPS, pass,
                       (Operands){proof->own, proof->own + 1, proof->own + 2, {column, column}},
                       &own, error));
    bool agree = tallies_agree(own, host, pass.rule);
    if (pass.rule <= RULE_HASH_ROWS) {
        TRY(data_read(&proof->own[2], 0, PROOF_BYTES, written, error));
        agree &= memcmp(written, proof->bytes[2], PROOF_BYTES) == 0;
    }
    return agree ? STATUS_OK : STATUS_CHECK;
}

static Status prove_type(Proof *proof, Scalar scalar, Error *error)
{
    Column column = column_of(type_of(scalar, 1), 0, NULL);
    Pass fill = {.rule = RULE_FILL};
    fill_recipe(&(Fill){FILL_RANDOM, 3, 100, .seed = scalar}, scalar, &fill.recipe);
    TRY(compare_pass(proof, fill, column, error));
    TRY(compare_pass(proof, (Pass){.rule = RULE_GAP}, column, error));
    return scalar_is_real(scalar)
               ? compare_pass(proof, (Pass){.rule = RULE_NONFINITE}, column, error)
               : STATUS_OK;
}

/* Every rule, on a field of floats in a packed struct. */
static Status prove_rules(Proof *proof, Error *error)
{
    Column field = {NULL, SCALAR_FLOAT, 2, 11, .offsets = (const size_t[]){1, 6}};
    uint64_t poison = POISON * UINT64_C(0x01010101);
    for (Rule rule = 0; rule < RULE_ANY; rule++)
        TRY(compare_pass(proof,
                         (Pass){rule, rule % 2, .bits = {poison, poison}, .limit = 0.25,
                                .recipe = {RECIPE_RAMP, .scalar = SCALAR_HALF}},
                         field, error));
    for (Scalar scalar = SCALAR_CHAR; scalar < SCALAR_COUNT; scalar++)
        TRY(prove_type(proof, scalar, error));
    return STATUS_OK;
}

static Status prove(Proof *proof, Error *error)
{
    OpenDevice *device = proof->device;
    const Backend *backend = device->backend;
    Source source = source_embedded(backend->api, "pass");
    TRY(backend->build(device->handle, &source, &device->pass_program, error));
    TRY(backend->create(device->handle, MEMORY_DEVICE,
                        (Extent){.bytes = MOST_PASS_GROUPS * sizeof(Tally)}, &device->tallies,
                        error));
    plant(proof->bytes[0], proof->bytes[1]);
    for (size_t i = 0; i < COUNT_OF(proof->own); i++) {
        proof->host[i] = data_on_host(proof->bytes[i], PROOF_BYTES);
        proof->own[i] = (Data){PROOF_BYTES, .device = device};
        TRY(backend->create(device->handle, MEMORY_DEVICE, (Extent){.bytes = PROOF_BYTES},
                            &proof->own[i].buffer, error));
        TRY(device_write(device, proof->own[i].buffer, 0, proof->bytes[i], PROOF_BYTES, error));
    }
    return prove_rules(proof, error);
}

void pass_prove(OpenDevice *device, size_t size)
{
    if (device->passes != PASSES_UNPROVED || size < device->least_pass_bytes)
        return;
    Proof proof = {.device = device};
    device->passes = prove(&proof, &(Error){""}) == STATUS_OK ? PASSES_PROVED : PASSES_FAILED;
    for (size_t i = 0; i < COUNT_OF(proof.own); i++)
        data_release(&proof.own[i]);
}
