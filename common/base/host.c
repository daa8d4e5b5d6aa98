#include "base/host.h"

#include "base/files.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* The rest of the first line that starts with `key`, or an empty label. */
static Label field(const char *path, const char *key)
{
    Label value = {""};
    FILE *file = fopen(path, "r");
    if (!file)
        return value;
    for (char line[512]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0) {
            const char *start = line + strlen(key);
            start += strspn(start, " \t:=\"");
            value = label_printf("%.*s", (int)strcspn(start, "\"\n"), start);
            break;
        }
    fclose(file);
    return value;
}

static uint64_t number_field(const char *path, const char *key)
{
    return strtoull(field(path, key).text, NULL, 10);
}

Label host_name(void)
{
    struct utsname names;
    return label_printf("%s", uname(&names) == 0 ? names.nodename : "unknown");
}

Label host_cpu(void)
{
    return field("/proc/cpuinfo", "model name");
}

Label host_system(void)
{
    return field("/etc/os-release", "PRETTY_NAME");
}

Label host_date(void)
{
    Label date = {""};
    time_t now = time(NULL);
    struct tm parts;
    strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return date;
}

uint64_t host_free_bytes(void)
{
    uint64_t available = number_field("/proc/meminfo", "MemAvailable") << 10;
    uint64_t limit = number_field("/sys/fs/cgroup/memory.max", "");
    uint64_t used = number_field("/sys/fs/cgroup/memory.stat", "anon ");
    if (available == 0)
        available = UINT64_MAX;
    return limit > used && limit - used < available ? limit - used : available;
}

static uint64_t room_under(struct rlimit limit, const char *used_key)
{
    if (limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    uint64_t used = number_field("/proc/self/status", used_key) << 10;
    return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

uint64_t host_allowed_bytes(void)
{
    struct rlimit of_addresses = {RLIM_INFINITY, RLIM_INFINITY}, of_data = of_addresses;
    getrlimit(RLIMIT_AS, &of_addresses);
    getrlimit(RLIMIT_DATA, &of_data);
    uint64_t addresses = room_under(of_addresses, "VmSize"), data = room_under(of_data, "VmData");
    return addresses < data ? addresses : data;
}

Status host_allocate(size_t bytes, void **memory, Error *error)
{
    *memory = malloc(bytes);
    if (!*memory)
        return FAIL(error, STATUS_UNAVAILABLE, "the host has no room for %zu bytes", bytes);
    enum { HUGE_PAGE = 2 << 20 }; /* with which the first write to each byte is twice as quick */
    size_t skipped = -(uintptr_t)*memory % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise((char *)*memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE,
                MADV_HUGEPAGE);
    return STATUS_OK;
}

const char *host_prefix(Arena *arena)
{
    const char *executable = path_real("/proc/self/exe", arena);
    return executable ? path_folder(path_folder(executable, arena), arena) : NULL;
}

uint64_t host_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

double host_since_ns(uint64_t start_ns)
{
    return (double)(host_now_ns() - start_ns);
}

HostLoad host_load(void)
{
    HostLoad load = {0};
    cpu_set_t usable;
    struct timespec own;
    FILE *file = fopen("/proc/stat", "r");
    if (!file)
        return load;
    sched_getaffinity(0, sizeof usable, &usable);
    for (char line[512], *at; fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0;) {
        if (line[3] == ' ' || !CPU_ISSET(strtoul(line + 3, &at, 10), &usable))
            continue;
        enum { IDLE = 3, WAITING = 4, STOLEN = 7 };
        for (int column = 0; column <= STOLEN; column++) {
            double seconds = strtod(at, &at) / (double)sysconf(_SC_CLK_TCK);
            load.all += seconds;
            load.busy += column == IDLE || column == WAITING ? 0 : seconds;
        }
        load.processors++;
    }
    fclose(file);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    load.own = (double)own.tv_sec + (double)own.tv_nsec / 1e9;
    return load;
}

/* The kernel counts in ticks, and may be one out for each processor. */
double host_others_share(HostLoad before, HostLoad after)
{
    double doubt = after.processors / (double)sysconf(_SC_CLK_TCK), all = after.all - before.all;
    double others = after.busy - before.busy - (after.own - before.own) - doubt;
    return others > 0 && all > 0 ? others / all : 0;
}
