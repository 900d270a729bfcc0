#include "report/describe.h"

#include "os/modules.h"
#include "report/symbols/python_places.h"
#include "report/symbols/python_stack.h"
#include "report/symbols/stack_trim.h"
#include "report/symbols/symbols.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_borrower;

struct description *description_borrow(void) {
    static struct description description; /* too big for a small thread's stack */
    pthread_mutex_lock(&mutex);
    is_borrower = true;
    return &description;
}

bool description_is_borrowed(void) {
    return is_borrower;
}

void description_return(void) {
    is_borrower = false;
    pthread_mutex_unlock(&mutex);
}

/* Start-up frames are trimmed anyway, and the C library's debug information is slow to unpack. */
static size_t without_startup_frames(const void *const *addresses, size_t count) {
    enum { LONGEST_START = 64 };
    if (count > 1 && (uintptr_t)addresses[count - 1] - getauxval(AT_ENTRY) < LONGEST_START)
        count--;
    while (count > 1 && is_c_library(module_path(addresses[count - 1])))
        count--;
    return count;
}

static size_t describe_stack(const void *const *addresses, size_t count, struct frame *stack) {
    size_t depth = 0;
    count = without_startup_frames(addresses, count);
    for (size_t i = 0; i < count && depth < MAX_STACK; i++)
        depth += symbols_describe(addresses[i], stack + depth, MAX_STACK - depth);
    return stack_trim(stack, depth);
}

/* The caller writes the label. */
static struct site *add_site(struct description *description, const char *role,
                             struct callsite callsite, int rank) {
    size_t index = description->finding.site_count++;
    struct frame inlined[MAX_STACK];
    describe_stack(&callsite.address, 1, inlined);
    const struct code_module *module = code_module_of(callsite.address);
    description->plugins[index] =
        module && module->is_plugin && !python_place_at(callsite.address) ? module->name : NULL;
    struct site *site = &description->sites[index];
    *site = (struct site){.role = role,
                          .label = description->labels[index],
                          .call = call_name(callsite.call),
                          .rank = rank,
                          .place = inlined[0]};
    return site;
}

static void show_source(struct description *description, struct site *site) {
    char *text = description->sources[site - description->sites];
    if (source_line_read(&site->place, NULL, text))
        site->source = text;
}

#define LABEL(description, site, ...)                                                              \
    snprintf((description)->labels[(site) - (description)->sites],                                 \
             sizeof((description)->labels[0]), __VA_ARGS__)

static void add_fault(struct description *description, const struct raw_finding *raw, int rank) {
    struct access fault = raw->access ? *raw->access : (struct access){0};
    if (!raw->access)
        fault.depth = callsite_stack(raw->call, fault.stack, MAX_STACK);
    struct site *site = add_site(description, raw->access ? "access" : "call", raw->call, rank);
    site->stack = description->stacks[0];
    site->depth = describe_stack(fault.stack, fault.depth, description->stacks[0]);
    if (!raw->access && callsite_is_python_call(raw->call))
        site->depth += python_callers(description->stacks[0] + 1, MAX_STACK - 1);
    if (site->depth > 0)
        site->place = site->stack[0];
    if (raw->access)
        site->call = NULL;
    LABEL(description, site, "%s", site->call ? site->call : "load or store");
    show_source(description, site);
}

static void add_related_call(struct description *description,
                             const struct related_call *related_call, struct callsite call,
                             int rank) {
    struct site *site = add_site(description, related_call->role, related_call->site, rank);
    LABEL(description, site, "%s by %s", related_call->what, site->call);
    show_source(description, site);
    if (related_call->site.thread != call.thread) {
        site->thread = related_call->site.thread;
        description->sites[0].thread = call.thread;
    }
}

/* In a job of several programs, another rank's module may be known by its name alone. */
static struct site *add_portable(struct description *description, const char *role,
                                 const struct portable_site *portable, bool with_source) {
    struct callsite callsite = {portable_site_address(portable), portable->thread, portable->call};
    struct site *site = add_site(description, role, callsite, portable->rank);
    if (!callsite.address)
        site->place = portable_site_frame(portable);
    if (with_source)
        show_source(description, site);
    return site;
}

static void add_callers(struct description *description, struct site *site,
                        const struct related_location *location) {
    const void *addresses[MAX_STACK] = {portable_site_address(&location->site)};
    size_t count = 1;
    while (count <= location->caller_count && count < MAX_STACK &&
           (addresses[count] = portable_site_address(&location->callers[count - 1])))
        count++;
    if (!addresses[0] || count == 1)
        return;
    struct frame *stack = description->stacks[site - description->sites];
    site->depth = describe_stack(addresses, count, stack);
    site->stack = stack;
}

static void add_locations(struct description *description, const struct related_location *locations,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct related_location *location = &locations[i];
        if (!portable_site_exists(&location->site))
            continue;
        struct site *site = add_portable(description, location->role, &location->site, true);
        LABEL(description, site, "%s%s%s", location->what ? location->what : "",
              location->what ? " " : "", site->call);
        if (call_is_access(location->site.call))
            site->call = NULL;
        add_callers(description, site, location);
        site->detail = *location->detail ? location->detail : NULL;
        site->thread = location->names_thread ? location->site.thread : 0;
    }
}

void describe_locations(const struct related_location *locations, size_t count,
                        struct description *description) {
    description->finding = (struct finding){.sites = description->sites};
    symbols_begin(true);
    add_locations(description, locations, count);
}

static void label_window(struct description *description, struct site *site,
                         const struct raw_finding *raw) {
    if (raw->window_name && *raw->window_name)
        LABEL(description, site, "window \"%s\" created", raw->window_name);
    else
        LABEL(description, site, "window created");
}

/* Hashes the line where there is one: a compiler may make several copies of one call. The function
 * and a plug-in count, since a suppression may name them. */
static uint64_t hash_site(const struct site *site, const char *plugin) {
    const struct frame *place = &site->place;
    uint64_t hash = hash_text(hash_text(0, site->call), place->function);
    hash = plugin ? hash_text(hash, plugin) : hash;
    return place->file ? hash_mix(hash_text(hash, place->file), place->line)
                       : hash_mix(hash_text(hash, place->module), place->offset);
}

enum severity raw_finding_severity(const struct raw_finding *raw) {
    static const enum severity graded[] = {
        [AS_NOTE] = SEVERITY_NOTE, [AS_WARNING] = SEVERITY_WARNING, [AS_ERROR] = SEVERITY_ERROR};
    return raw->grading ? graded[raw->grading] : rule_specs[raw->rule].severity;
}

void describe_raw_finding(const struct raw_finding *raw, int rank,
                          struct description *description) {
    const struct rule_spec *rule = &rule_specs[raw->rule];
    struct finding *finding = &description->finding;
    *finding = (struct finding){.rule = rule->id,
                                .severity = raw_finding_severity(raw),
                                .repaired = raw->repaired,
                                .message = description->message,
                                .hint = raw->hint ? raw->hint : rule->hint,
                                .sites = description->sites};
    const struct cross_rank_finding *cross_rank = raw->cross_rank;
    if (cross_rank)
        add_locations(description, cross_rank->locations, cross_rank->telling_locations);
    else
        add_fault(description, raw, rank);
    for (size_t i = 0; i < MAX_RELATED; i++)
        if (raw->related[i].site.address)
            add_related_call(description, &raw->related[i], raw->call, rank);

    /* A sum, so that A against B is B against A. Where the window was made plays no part. */
    finding->fingerprint = hash_text(finding->severity * 2U + finding->repaired, rule->id);
    for (size_t i = 0; i < finding->site_count; i++)
        finding->fingerprint += hash_site(&finding->sites[i], description->plugins[i]);

    if (raw->window_created.address)
        label_window(description, add_site(description, "window", raw->window_created, rank), raw);
    if (!cross_rank)
        return;
    add_locations(description, cross_rank->locations + cross_rank->telling_locations,
                  cross_rank->location_count - cross_rank->telling_locations);
    if (cross_rank->window_created && portable_site_exists(cross_rank->window_created))
        label_window(description,
                     add_portable(description, "window", cross_rank->window_created, false), raw);
    finding->ranks = cross_rank->ranks;
    finding->rank_count = cross_rank->rank_count;
}
