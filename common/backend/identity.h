/* A card's identity, spelled one way so that the two APIs' answers can be compared. */
#ifndef TWINBENCH_BACKEND_IDENTITY_H
#define TWINBENCH_BACKEND_IDENTITY_H

#include "base/text.h"

enum { UUID_BYTES = 16 };

static inline Label format_uuid(const void *bytes)
{
    Label uuid = {""};
    for (size_t i = 0; i < UUID_BYTES; i++)
        uuid = label_printf("%s%s%02x", uuid.text, i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                            ((const unsigned char *)bytes)[i]);
    return uuid;
}

static inline Label format_pci(unsigned domain, unsigned bus, unsigned device)
{
    return label_printf("%04x:%02x:%02x", domain, bus, device);
}

#endif
