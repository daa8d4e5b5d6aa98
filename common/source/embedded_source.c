/* Apart from job.c, so that a back end does not link a second copy of the embedded files. */
#include "model/job.h"
#include "source/embedded.h"

Source source_embedded(Api api, const char *name)
{
    Label file = label_printf("%s.%s", name, DIALECTS[api].embedded_file);
    const EmbeddedFile *found = EMBEDDED_FILES;
    while (found->name && !same_string(found->name, file.text))
        found++;
    return (Source){.name = name, .code = found->bytes};
}
