#include "harness/platform.h"

#include "common/banner.h"
#include "harness/probe.h"
#include "records.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void report_setting(const char *setting) {
    record(world.rank, RECORD_SETTING, "%s", setting);
}

void report_library(void) {
    char banner[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(banner, &length);
    char name[96];
    banner_shorten(banner, name, sizeof name);
    record(world.rank, RECORD_VERSION, "%s", name);

    if (starts_with(name, "Open MPI") || dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world")) {
        report_setting("OMPI_MCA_btl=self,tcp");
        /* Before release 5, the rdma component cannot use TCP. */
        bool is_old = starts_with(name, "Open MPI 3.") || starts_with(name, "Open MPI 4.");
        report_setting(is_old ? "OMPI_MCA_osc=pt2pt" : "OMPI_MCA_osc=rdma");
    } else {
        report_setting("MPIR_CVAR_NOLOCAL=1");
    }
    /* UCX has a shared-memory transport of its own, which would take over. */
    if (dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD))
        report_setting("UCX_TLS=^sm");
}

/* Leaves `value` as it is if the file has no such line. */
static void read_cpuinfo(const char *key, char *value, size_t size) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (!starts_with(line, key))
            continue;
        const char *text = line + strlen(key) + strspn(line + strlen(key), " \t:");
        snprintf(value, size, "%.*s", (int)strcspn(text, "\t\n"), text);
        break;
    }
    fclose(file);
}

void report_host(void) {
    struct utsname system = {0};
    uname(&system);
    /* Arm has numbers in place of a name, and POWER has "cpu". */
    char maker[16] = "";
    char part[16] = "";
    char model[128] = "";
    read_cpuinfo("CPU implementer", maker, sizeof maker);
    read_cpuinfo("CPU part", part, sizeof part);
    if (*part)
        snprintf(model, sizeof model, "implementer %s, part %s", maker, part);
    read_cpuinfo("cpu\t\t", model, sizeof model);
    read_cpuinfo("model name", model, sizeof model);
    record(world.rank, RECORD_HOST, "%s\t%s\t%s", system.nodename, system.machine, model);
}
