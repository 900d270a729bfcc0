#include "report/describe.h"

#include "base/modules.h"
#include "report/symbols.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* MPI's C++ bindings are inlined into the program from these headers. */
static bool is_in_mpi_header(const struct frame *frame) {
    return frame->file && (fnmatch("*/mpicxx.h", frame->file, 0) == 0 ||
                           fnmatch("*/mpi/cxx/*.h", frame->file, 0) == 0);
}

static bool is_start_up_code(const struct frame *frame) {
    return is_c_library(frame->module) ||
           (frame->function && strcmp(frame->function, "_start") == 0);
}

static size_t describe_stack(const void *const *addresses, size_t count, struct frame *stack) {
    size_t depth = 0;
    for (size_t i = 0; i < count && depth < MAX_STACK; i++)
        depth += symbols_describe(addresses[i], stack + depth, MAX_STACK - depth);
    while (depth > 1 && is_start_up_code(&stack[depth - 1]))
        depth--;
    while (depth > 1 && is_in_mpi_header(&stack[0]))
        memmove(stack, stack + 1, --depth * sizeof *stack);
    return depth;
}

/* The caller writes the label. */
static struct site *add_site(struct description *description, const char *role,
                             struct callsite callsite, int rank) {
    size_t index = description->finding.site_count++;
    struct frame inlined[MAX_STACK];
    describe_stack(&callsite.address, 1, inlined);
    struct site *site = &description->sites[index];
    *site = (struct site){.role = role,
                          .label = description->labels[index],
                          .call = call_name(callsite.call),
                          .rank = rank,
                          .place = inlined[0]};
    return site;
}

static void show_source(struct description *description, struct site *site, const void *address) {
    char *text = description->sources[site - description->sites];
    if (symbols_source_line(address, &site->place, text, sizeof description->sources[0]))
        site->source = text;
}

#define LABEL(description, site, ...)                                                              \
    snprintf((description)->labels[(site) - (description)->sites],                                 \
             sizeof((description)->labels[0]), __VA_ARGS__)

static void add_fault(struct description *description, const struct alarm *alarm, int rank) {
    struct access fault = alarm->access ? *alarm->access : (struct access){0};
    if (!alarm->access)
        fault.depth = callsite_stack(alarm->call, fault.stack, MAX_STACK);
    struct site *site = add_site(description, alarm->access ? "access" : "call", alarm->call, rank);
    site->stack = description->stack;
    site->depth = describe_stack(fault.stack, fault.depth, description->stack);
    if (site->depth > 0)
        site->place = site->stack[0];
    if (alarm->access)
        site->call = NULL;
    LABEL(description, site, "%s", site->call ? site->call : "load or store");
    show_source(description, site, alarm->call.address);
}

static void add_mention(struct description *description, const struct mention *mention,
                        struct callsite call, int rank) {
    struct site *site = add_site(description, mention->role, mention->site, rank);
    LABEL(description, site, "%s by %s", mention->what, site->call);
    show_source(description, site, mention->site.address);
    if (mention->site.thread != call.thread) {
        site->thread = mention->site.thread;
        description->sites[0].thread = call.thread;
    }
}

static void add_window(struct description *description, const struct alarm *alarm, int rank) {
    struct site *site = add_site(description, "window", alarm->window_created, rank);
    if (alarm->window_name && *alarm->window_name)
        LABEL(description, site, "window \"%s\" created", alarm->window_name);
    else
        LABEL(description, site, "window created");
}

/* By line where there is one: a compiler may make several copies of one call. */
static uint64_t hash_site(const struct site *site) {
    const struct frame *place = &site->place;
    uint64_t hash = hash_text(0, site->call);
    return place->file ? hash_mix(hash_text(hash, place->file), place->line)
                       : hash_mix(hash_text(hash, place->module), place->offset);
}

void describe_alarm(const struct alarm *alarm, int rank, struct description *description) {
    const struct rule_spec *rule = &rule_specs[alarm->rule];
    struct finding *finding = &description->finding;
    *finding = (struct finding){.rule = rule->id,
                                .severity = alarm->as_note ? SEVERITY_NOTE : rule->severity,
                                .repaired = alarm->repaired,
                                .message = description->message,
                                .hint = alarm->hint ? alarm->hint : rule->hint,
                                .sites = description->sites};
    symbols_refresh();
    add_fault(description, alarm, rank);
    for (size_t i = 0; i < MAX_MENTIONS; i++)
        if (alarm->mentions[i].site.address)
            add_mention(description, &alarm->mentions[i], alarm->call, rank);

    /* A sum, so that A against B is B against A. Where the window was made plays no part. */
    finding->fingerprint = hash_text(finding->severity * 2U + finding->repaired, rule->id);
    for (size_t i = 0; i < finding->site_count; i++)
        finding->fingerprint += hash_site(&finding->sites[i]);

    if (alarm->window_created.address)
        add_window(description, alarm, rank);
}
