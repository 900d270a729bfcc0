#include "report/describe.h"

#include "os/modules.h"
#include "report/frame_names.h"
#include "report/severities.h"
#include "report/symbols/python_api.h"
#include "report/symbols/python_places.h"
#include "report/symbols/python_stack.h"
#include "report/symbols/source_line.h"
#include "report/symbols/stack_table.h"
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
static size_t without_startup_frames(const struct known_place *places, size_t count) {
    enum { LONGEST_START = 64 };
    if (count > 1 && (uintptr_t)places[count - 1].address - getauxval(AT_ENTRY) < LONGEST_START)
        count--;
    while (count > 1 && places[count - 1].address &&
           is_c_library(module_path(places[count - 1].address)))
        count--;
    return count;
}

/* A callback, or the body of a thread, has frames of ours among its callers. */
static bool is_ours(const void *address) {
    const struct code_module *module = python_place_at(address) ? NULL : code_module_of(address);
    return module && module->is_binding;
}

static size_t describe_stack(const struct known_place *places, size_t count, struct frame *stack) {
    size_t depth = 0;
    count = without_startup_frames(places, count);
    for (size_t i = 0; i < count && depth < MAX_STACK; i++)
        if (!places[i].address)
            stack[depth++] = places[i].frame;
        else if (i == 0 || !is_ours(places[i].address))
            depth += symbols_describe(places[i].address, stack + depth, MAX_STACK - depth);
    return stack_trim(stack, depth);
}

static void show_sources(struct site *site) {
    for (size_t i = 0; i < site->depth; i++)
        ((struct frame *)site->stack)[i].source = source_line_kept(&site->stack[i]);
    site->place = site->stack[0];
}

/* The caller writes the label. */
static struct site *add_site(struct description *description, struct site basis,
                             const struct known_place *places, size_t count) {
    size_t index = description->finding.site_count++;
    const void *address = count > 0 ? places[0].address : NULL;
    const struct code_module *module = address ? code_module_of(address) : NULL;
    description->plugins[index] =
        module && module->is_plugin && !python_place_at(address) ? module->name : NULL;
    struct site *site = &description->sites[index];
    *site = basis;
    site->label = description->labels[index];
    site->stack = description->stacks[index];
    site->depth = describe_stack(places, count, description->stacks[index]);
    site->place = site->stack[0];
    return site;
}

static struct site *add_own(struct description *description, const char *role,
                            struct callsite callsite, int rank) {
    const void *addresses[MAX_STACK];
    struct known_place places[MAX_STACK] = {0};
    size_t count = site_places(callsite.address, addresses);
    for (size_t i = 0; i < count; i++)
        places[i] = (struct known_place){.address = addresses[i]};
    return add_site(description,
                    (struct site){role, .call = call_name(callsite.call), rank,
                                  .lacks_callers = !stack_at(callsite.address)},
                    places, count);
}

static struct site *add_portable(struct description *description, const char *role,
                                 const struct portable_site *portable) {
    struct known_place places[MAX_STACK] = {0};
    size_t count = portable_site_places(portable, places);
    return add_site(description,
                    (struct site){role, .call = call_name(portable->call), portable->rank,
                                  .lacks_callers = !stack_table_find(portable->stack)},
                    places, count);
}

#define LABEL(description, site, ...)                                                              \
    snprintf((description)->labels[(site) - (description)->sites],                                 \
             sizeof((description)->labels[0]), __VA_ARGS__)

static void add_fault(struct description *description, const struct raw_finding *raw, int rank) {
    struct site *site = add_own(description, raw->is_access ? "access" : "call", raw->call, rank);
    if (site->lacks_callers && callsite_is_python_call(raw->call)) {
        size_t callers = python_callers(description->stacks[0] + 1, MAX_STACK - 1);
        site->depth = stack_trim(description->stacks[0], 1 + callers);
        site->lacks_callers = !python.dump_traceback;
    }
    if (raw->is_access)
        site->call = NULL;
    LABEL(description, site, "%s", site->call ? site->call : "load or store");
    show_sources(site);
}

void describe_call(struct callsite call, int rank, struct description *description) {
    description->finding.site_count = 0;
    struct site *site = add_own(description, "call", call, rank);
    LABEL(description, site, "%s", site->call);
    site->place.source = source_line_kept(&site->place);
}

static void add_related_call(struct description *description,
                             const struct related_call *related_call, struct callsite call,
                             int rank) {
    struct site *site = add_own(description, related_call->role, related_call->site, rank);
    LABEL(description, site, "%s by %s", related_call->what, site->call);
    show_sources(site);
    if (related_call->site.thread != call.thread) {
        site->thread = related_call->site.thread;
        description->sites[0].thread = call.thread;
    }
}

static void add_completion(struct site *site, const struct related_location *location) {
    struct known_place places[MAX_STACK];
    struct frame inlined[MAX_STACK];
    if (!shared_stack_places(location->completed_at, places))
        return;
    describe_stack(places, 1, inlined);
    site->completed_by = call_name(location->completed_by);
    site->completion = inlined[0];
}

static void add_locations(struct description *description, const struct related_location *locations,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct related_location *location = &locations[i];
        if (!portable_site_exists(&location->site))
            continue;
        struct site *site = add_portable(description, location->role, &location->site);
        LABEL(description, site, "%s%s%s", location->what ? location->what : "",
              location->what ? " " : "", site->call);
        if (call_is_access(location->site.call))
            site->call = NULL;
        site->detail = *location->detail ? location->detail : NULL;
        site->thread = location->names_thread ? location->site.thread : 0;
        site->is_cause = location->is_cause;
        show_sources(site);
        add_completion(site, location);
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
 * counts, since a suppression may name it. One Python line may run many loops of numpy's. */
static uint64_t hash_frame(uint64_t hash, const struct site *site, size_t index) {
    const struct frame *frame = &site->stack[index];
    if (frame_serves_python(site, index))
        return hash_text(hash, frame->module);
    hash = hash_text(hash, frame->function);
    return frame->file ? hash_mix(hash_text(hash, frame->file), frame->line)
                       : hash_mix(hash_text(hash, frame->module), frame->offset);
}

/* A suppression may name a plug-in too. */
static uint64_t hash_site(const struct description *description, size_t index, bool with_callers) {
    const struct site *site = &description->sites[index];
    uint64_t hash = hash_text(hash_text(0, site->call), description->plugins[index]);
    for (size_t i = 0; i < site->depth && (i == 0 || with_callers); i++)
        hash = hash_frame(hash, site, i);
    return hash;
}

/* Sums, so that A against B is B against A. Notes are not told apart by their callers. */
static void take_fingerprints(struct description *description, const struct raw_finding *raw) {
    struct finding *finding = &description->finding;
    finding->places = hash_text(finding->severity * 2U + finding->repaired, finding->rule);
    finding->fingerprint = finding->places;
    finding->cause = raw->has_one_cause ? finding->places : 0;
    for (size_t i = 0; i < finding->site_count; i++) {
        bool with_callers = finding->severity > SEVERITY_NOTE && i < finding_sides(finding);
        finding->places += hash_site(description, i, false);
        finding->fingerprint += hash_site(description, i, with_callers);
        if (finding->sites[i].is_cause)
            finding->cause = hash_site(description, i, true);
    }
}

void description_forget_callers(struct description *description) {
    struct finding *finding = &description->finding;
    finding->fingerprint = ~finding->places;
    finding->cause = 0;
    for (size_t i = 0; i < finding_sides(finding); i++) {
        description->sites[i].depth = 1;
        description->sites[i].lacks_callers = true;
    }
}

enum severity raw_finding_ruled_severity(const struct raw_finding *raw) {
    static const enum severity graded[] = {
        [AS_NOTE] = SEVERITY_NOTE, [AS_WARNING] = SEVERITY_WARNING, [AS_ERROR] = SEVERITY_ERROR};
    return raw->grading ? graded[raw->grading] : rule_specs[raw->rule].severity;
}

enum severity raw_finding_severity(const struct raw_finding *raw) {
    return severity_chosen_for(raw->rule, raw_finding_ruled_severity(raw));
}

bool raw_finding_is_pair(const struct raw_finding *raw) {
    const struct callsite *other = &raw->related[0].site;
    return raw->cross_rank ? raw->cross_rank->telling_locations > 1
                           : other->address && other->thread != raw->call.thread;
}

static bool are_on_one_line(const struct frame *a, const struct frame *b) {
    return a->file && b->file && a->line == b->line && strcmp(a->file, b->file) == 0;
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
    finding->is_pair = finding->site_count > 1 && raw_finding_is_pair(raw);
    take_fingerprints(description, raw); /* Where the window was made plays no part. */

    if (raw->window_created.address)
        label_window(description, add_own(description, "window", raw->window_created, rank), raw);
    if (raw->hint_for_one_line && finding->site_count > 1 &&
        are_on_one_line(&finding->sites[0].place, &finding->sites[1].place))
        finding->hint = raw->hint_for_one_line;
    if (!cross_rank)
        return;
    add_locations(description, cross_rank->locations + cross_rank->telling_locations,
                  cross_rank->location_count - cross_rank->telling_locations);
    if (cross_rank->window_created && portable_site_exists(cross_rank->window_created))
        label_window(description, add_portable(description, "window", cross_rank->window_created),
                     raw);
    finding->ranks = cross_rank->ranks;
    finding->rank_count = cross_rank->rank_count;
}
