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

/* They would be trimmed anyway, and the C library's debug information takes long to unpack. */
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

static void add_fault(struct description *description, const struct alarm *alarm, int rank) {
    struct access fault = alarm->access ? *alarm->access : (struct access){0};
    if (!alarm->access)
        fault.depth = callsite_stack(alarm->call, fault.stack, MAX_STACK);
    struct site *site = add_site(description, alarm->access ? "access" : "call", alarm->call, rank);
    site->stack = description->stacks[0];
    site->depth = describe_stack(fault.stack, fault.depth, description->stacks[0]);
    if (!alarm->access && callsite_is_python_call(alarm->call))
        site->depth += python_callers(description->stacks[0] + 1, MAX_STACK - 1);
    if (site->depth > 0)
        site->place = site->stack[0];
    if (alarm->access)
        site->call = NULL;
    LABEL(description, site, "%s", site->call ? site->call : "load or store");
    show_source(description, site);
}

static void add_mention(struct description *description, const struct mention *mention,
                        struct callsite call, int rank) {
    struct site *site = add_site(description, mention->role, mention->site, rank);
    LABEL(description, site, "%s by %s", mention->what, site->call);
    show_source(description, site);
    if (mention->site.thread != call.thread) {
        site->thread = mention->site.thread;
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
                        const struct party *party) {
    const void *addresses[MAX_STACK] = {portable_site_address(&party->site)};
    size_t count = 1;
    while (count <= party->caller_count && count < MAX_STACK &&
           (addresses[count] = portable_site_address(&party->callers[count - 1])))
        count++;
    if (!addresses[0] || count == 1)
        return;
    struct frame *stack = description->stacks[site - description->sites];
    site->depth = describe_stack(addresses, count, stack);
    site->stack = stack;
}

static void add_parties(struct description *description, const struct party *parties,
                        size_t count) {
    for (const struct party *party = parties; party < parties + count; party++) {
        if (!portable_site_exists(&party->site))
            continue;
        struct site *site = add_portable(description, party->role, &party->site, true);
        LABEL(description, site, "%s%s%s", party->what ? party->what : "", party->what ? " " : "",
              site->call);
        if (call_is_access(party->site.call))
            site->call = NULL;
        add_callers(description, site, party);
        site->detail = *party->detail ? party->detail : NULL;
        site->thread = party->names_thread ? party->site.thread : 0;
    }
}

void describe_parties(const struct party *parties, size_t count, struct description *description) {
    description->finding = (struct finding){.sites = description->sites};
    symbols_begin(true);
    add_parties(description, parties, count);
}

static void label_window(struct description *description, struct site *site,
                         const struct alarm *alarm) {
    if (alarm->window_name && *alarm->window_name)
        LABEL(description, site, "window \"%s\" created", alarm->window_name);
    else
        LABEL(description, site, "window created");
}

/* By line where there is one: a compiler may make several copies of one call. The function
 * and a plug-in count, since a suppression may name them. */
static uint64_t hash_site(const struct site *site, const char *plugin) {
    const struct frame *place = &site->place;
    uint64_t hash = hash_text(hash_text(0, site->call), place->function);
    hash = plugin ? hash_text(hash, plugin) : hash;
    return place->file ? hash_mix(hash_text(hash, place->file), place->line)
                       : hash_mix(hash_text(hash, place->module), place->offset);
}

enum severity alarm_severity(const struct alarm *alarm) {
    static const enum severity graded[] = {
        [AS_NOTE] = SEVERITY_NOTE, [AS_WARNING] = SEVERITY_WARNING, [AS_ERROR] = SEVERITY_ERROR};
    return alarm->grading ? graded[alarm->grading] : rule_specs[alarm->rule].severity;
}

void describe_alarm(const struct alarm *alarm, int rank, struct description *description) {
    const struct rule_spec *rule = &rule_specs[alarm->rule];
    struct finding *finding = &description->finding;
    *finding = (struct finding){.rule = rule->id,
                                .severity = alarm_severity(alarm),
                                .repaired = alarm->repaired,
                                .message = description->message,
                                .hint = alarm->hint ? alarm->hint : rule->hint,
                                .sites = description->sites};
    const struct joint *joint = alarm->joint;
    if (joint)
        add_parties(description, joint->parties, joint->telling_parties);
    else
        add_fault(description, alarm, rank);
    for (size_t i = 0; i < MAX_MENTIONS; i++)
        if (alarm->mentions[i].site.address)
            add_mention(description, &alarm->mentions[i], alarm->call, rank);

    /* A sum, so that A against B is B against A. Where the window was made plays no part. */
    finding->fingerprint = hash_text(finding->severity * 2U + finding->repaired, rule->id);
    for (size_t i = 0; i < finding->site_count; i++)
        finding->fingerprint += hash_site(&finding->sites[i], description->plugins[i]);

    if (alarm->window_created.address)
        label_window(description, add_site(description, "window", alarm->window_created, rank),
                     alarm);
    if (!joint)
        return;
    add_parties(description, joint->parties + joint->telling_parties,
                joint->party_count - joint->telling_parties);
    if (joint->window_created && portable_site_exists(joint->window_created))
        label_window(description, add_portable(description, "window", joint->window_created, false),
                     alarm);
    finding->ranks = joint->ranks;
    finding->rank_count = joint->rank_count;
}
