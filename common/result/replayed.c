#include "result/replayed.h"

#include "result/fields.h"

static const char *const DOWNLOADS_NAMES[DOWNLOADS_COUNT] = {"exact", "within-spread", "unchecked",
                                                             "unequal"};

static void device_fields(Json *json, void *record)
{
    ReplayedDevice *device = record;
    FIELD(json, device, target, REQUIRED);
    FIELD(json, device, against, OPTIONAL);
    FIELD_WORD(json, "downloads", &device->downloads, DOWNLOADS_NAMES, DOWNLOADS_UNCHECKED,
               REQUIRED);
    FIELD(json, device, pass_ns, OPTIONAL);
}

static void varying_fields(Json *json, void *record)
{
    VaryingKernel *varying = record;
    FIELD(json, varying, kernel, REQUIRED);
    FIELD(json, varying, target, REQUIRED);
    FIELD(json, varying, launch, ALWAYS);
    FIELD(json, varying, buffer, REQUIRED);
    FIELD(json, varying, changed, ALWAYS);
    FIELD(json, varying, values, ALWAYS);
    FIELD(json, varying, gap, OPTIONAL);
    field_flag(json, "untyped", &varying->is_untyped, OPTIONAL);
}

void replayed_fields(Json *json, void *record)
{
    Replayed *replayed = record;
    FIELD(json, replayed, recorded_on, OPTIONAL);
    FIELD(json, replayed, parts, ALWAYS);
    FIELD(json, replayed, downloads, ALWAYS);
    FIELD(json, replayed, downloaded_bytes, ALWAYS | EXACT);
    FIELD(json, replayed, repeated, ALWAYS);
    FIELD_LIST(json, "devices", "device", device_fields, replayed->devices, replayed->device_count,
               MOST_NAMES, ALWAYS);
    FIELD_LIST(json, "varying", "varying kernel", varying_fields, replayed->varying,
               replayed->varying_count, NO_LIMIT, ALWAYS);
}
