#include "report/log.h"

#include "os/own_stack.h"
#include "os/stderr.h"
#include "report/coverage.h"
#include "report/describe.h"
#include "report/folding.h"
#include "report/frame_names.h"
#include "report/history.h"
#include "report/journal.h"
#include "report/node_findings.h"
#include "report/stop.h"
#include "report/symbols/python_api.h"
#include "report/symbols/symbols.h"
#include "report/test_name.h"
#include "report/text_buffer.h"
#include "util/uthash_config.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>

enum { RECENT_BITS = 8, MOST_FURTHER_NAMES = 256, FINDINGS_PER_PLACES = 1000 };

/* One distinct finding. */
struct entry {
    uint64_t fingerprint;
    struct tally tally;
    _Atomic uint64_t count;
    uint64_t count_written;
    uint64_t count_shared;
    uint64_t count_printed;
    struct node_findings_item *item; /* or NULL */
    uint64_t window;                 /* a hash of the first occurrence's window name */
    uint64_t test;                   /* and of the latest test's name */
    bool leads;                      /* it is this process's first of its report */
    bool printed;
    _Atomic bool fails;
    const char *rule;
    struct frame place; /* owns its strings */
    UT_hash_handle hh;
    UT_hash_handle by_report;
};

/* Leads from a raw finding's key to its entry, so that a repeat need not be described. Several keys
 * may share an entry. A key record is never changed or freed. */
struct key_record {
    uint64_t key;
    struct entry *entry;
    UT_hash_handle hh;
};

_Atomic bool log_has_errors;
_Atomic bool log_has_broken_rules;

static const struct options *settings;
static struct suppressions *accepted;
static void (*halt_job)(void);
static _Thread_local uint64_t own_failures;
static _Thread_local struct entry *latest_entry;
static _Atomic bool is_ending;
static _Atomic bool is_closed;
static _Atomic bool forgets_names; /* since there may be a new one for each of countless windows */
static _Atomic(struct key_record *) recent_keys[1 << RECENT_BITS];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* for the tables */
static struct entry *entries;
static struct entry *leaders; /* by report */
static struct folding folding;
static struct key_record *keys;

void log_start(const struct options *options, struct suppressions *suppressions, int rank,
               void (*halt)(void)) {
    text_buffer_prepare();
    history_is_kept = journal_is_open();
    accepted = suppressions;
    settings = options;
    reporting_rank = rank;
    halt_job = halt;
}

void log_close(void) {
    is_closed = true;
}

void log_never_halt(void) {
    is_ending = true;
}

static char *copy(const char *text) {
    return text ? strdup(text) : NULL;
}

static uint64_t hash_name(const char *name) {
    return name ? hash_text(0, name) : 0;
}

static struct entry *add_entry(const struct finding *finding) {
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->fingerprint = finding->fingerprint;
    HASH_ADD(hh, entries, fingerprint, sizeof(uint64_t), entry);
    if (!HASH_WAS_ADDED(entry)) {
        free(entry);
        return NULL;
    }
    const struct frame *place = &finding->sites[0].place;
    entry->place = (struct frame){copy(place->file), place->line, .function = copy(place->function),
                                  copy(place->module), .offset = place->offset};
    entry->window = hash_name(finding->window);
    entry->test = hash_name(finding->tests);
    entry->rule = finding->rule;
    entry->count_written = entry->count_printed = 1;
    return entry;
}

/* A finding that was suppressed comes here again once it is not. */
static void assign_report(struct entry *entry, const struct finding *finding) {
    const uint64_t report = folding_report_of(&folding, finding);
    entry->tally = (struct tally){settings->verbose ? finding->fingerprint : report,
                                  finding->severity, finding->repaired, finding->suppressed};
    struct entry *leader = NULL;
    HASH_FIND(by_report, leaders, &entry->tally.report, sizeof report, leader);
    entry->leads = !leader || finding->suppressed;
    if (!leader && !finding->suppressed)
        HASH_ADD(by_report, leaders, tally.report, sizeof report, entry);
}

static void print_finding(struct description *description) {
    for (size_t i = 0; i < description->finding.site_count; i++)
        site_skip_wrappers(&description->sites[i], settings->wrappers);
    struct text_buffer text;
    text_print_finding(text_buffer_open(&text), &description->finding, NULL,
                       text_wants_colour(stderr_descriptor()));
    text_buffer_print(&text);
}

static void print_once(struct description *description, struct entry *entry) {
    struct node_findings_item *item = NULL;
    bool prints =
        node_findings_claim(entry ? entry->tally.report : description->finding.fingerprint, &item);
    if (prints)
        print_finding(description);
    if (item)
        item->is_printed = true;
    if (entry) {
        entry->item = item;
        entry->printed = prints;
    }
}

static const char *name_in_raw_finding(uint64_t window, const void *context) {
    const struct raw_finding *raw = context;
    return window == raw->window_id ? raw->window_name : NULL;
}

/* Without memory for an entry, a finding is written again each time. */
static void write_finding(struct description *description, const struct raw_finding *raw,
                          struct entry *entry) {
    const struct finding *finding = &description->finding;
    if (entry)
        assign_report(entry, finding);
    bool collected = journal_finding(finding) && journal_is_collected();
    /* A process that is to stop cannot leave the printing to `rmaguard run`. */
    bool stops = settings->stop && !log_has_errors && finding_fails(finding, settings->strict);
    if (stops || (!collected && !finding->suppressed && (!entry || entry->leads) &&
                  (finding->severity != SEVERITY_NOTE || settings->verbose)))
        print_once(description, entry);
    if (raw_finding_ruled_severity(raw) > SEVERITY_NOTE && raw->rule != RULE_LIBRARY_REFUSED &&
        raw->rule != RULE_WIN_NEAR_LIMIT)
        log_has_broken_rules = true;
    if (finding_fails(finding, settings->strict)) {
        log_has_errors = true;
        if (entry)
            entry->fails = true;
        if (node_findings)
            node_findings->has_failure = true;
    }
    history_write(&finding->fingerprint, name_in_raw_finding, raw);
}

/* NULL if the name is not kept. */
static const char *window_name_of(const struct raw_finding *raw) {
    if (!raw->window_name || !*raw->window_name)
        return "";
    return load_relaxed(forgets_names) ? NULL : raw->window_name;
}

static void note_window(const struct finding *finding, const struct entry *entry) {
    static int further_names;
    if (hash_name(finding->window) == entry->window)
        return;
    journal_window(finding);
    store_relaxed(forgets_names, ++further_names >= MOST_FURTHER_NAMES);
}

static void note_test(const struct finding *finding, struct entry *entry) {
    if (finding->tests && hash_name(finding->tests) != entry->test)
        journal_test(finding);
    entry->test = hash_name(finding->tests);
}

static struct entry *find_entry(const struct finding *finding) {
    struct entry *entry = NULL;
    HASH_FIND(hh, entries, &finding->fingerprint, sizeof(uint64_t), entry);
    return entry;
}

static struct key_record *add_key(uint64_t key, struct entry *entry) {
    struct key_record *known = entry ? malloc(sizeof *known) : NULL;
    if (!known)
        return NULL;
    *known = (struct key_record){.key = key, .entry = entry};
    HASH_ADD(hh, keys, key, sizeof key, known);
    if (HASH_WAS_ADDED(known))
        return known;
    free(known);
    return NULL;
}

/* A note is only counted, unless it is printed, kept, or has to be matched with a suppression. */
static bool needs_names(const struct raw_finding *raw) {
    for (size_t i = 0; accepted && i < accepted->count; i++)
        if (fnmatch(accepted->entries[i].rule, rule_specs[raw->rule].id, FNM_CASEFOLD) == 0)
            return true;
    return raw_finding_severity(raw) != SEVERITY_NOTE || settings->verbose || journal_is_kept();
}

static PRINTF(3, 0) struct key_record *record_finding(uint64_t key, const struct raw_finding *raw,
                                                      const char *format, va_list arguments) {
    struct description *description = description_borrow();
    history_capture(raw->window_id);
    symbols_begin(needs_names(raw));
    describe_raw_finding(raw, reporting_rank, description);
    struct finding *finding = &description->finding;
    if (!find_entry(finding) && folding_count_at(&folding, finding->places) >= FINDINGS_PER_PLACES)
        description_forget_callers(description);
    char test[TEST_NAME_SIZE];
    finding->tests = test_name(settings->test, test);
    finding->window = window_name_of(raw);
    finding->bytes = raw->bytes;
    finding->suppressed = accepted && suppressions_match(accepted, finding, finding->window);
    struct entry *entry = find_entry(finding);
    if (!entry || (entry->tally.suppressed && !finding->suppressed)) {
        vsnprintf(description->message, sizeof description->message, format, arguments);
        entry = entry ? entry : add_entry(finding);
        write_finding(description, raw, entry);
    } else {
        if (finding->rank_count > 0)
            journal_blame(finding);
        note_window(finding, entry);
        note_test(finding, entry);
    }
    description_return();
    return add_key(key, entry);
}

struct record_task {
    uint64_t key;
    const struct raw_finding *raw;
    const char *format;
    va_list *arguments;
    struct key_record *known;
};

static void record_locked(void *context) {
    struct record_task *task = context;
    pthread_mutex_lock(&mutex);
    HASH_FIND(hh, keys, &task->key, sizeof task->key, task->known);
    if (!task->known) /* unless another thread has recorded it meanwhile */
        task->known = record_finding(task->key, task->raw, task->format, *task->arguments);
    pthread_mutex_unlock(&mutex);
}

static COLD struct key_record *record(struct record_task *task) {
    pthread_mutex_lock(&mutex);
    HASH_FIND(hh, keys, &task->key, sizeof task->key, task->known);
    pthread_mutex_unlock(&mutex);
    if (!task->known)
        run_on_own_stack(record_locked, task);
    static atomic_flag has_stopped = ATOMIC_FLAG_INIT;
    if (settings->stop && task->known && task->known->entry->fails &&
        !atomic_flag_test_and_set(&has_stopped))
        stop_for_debugger(settings->stop);
    if (settings->halt && log_has_errors && !is_ending) {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
        halt_job();
    }
    return task->known;
}

static uint64_t hash_callsite(struct callsite site, bool with_callers) {
    const void *address = with_callers ? site.address : site_place(site.address);
    return address ? hash_mix(site.call, (uintptr_t)address) : 0;
}

/* Only a Python program goes from test to test. */
static NOINLINE uint64_t hash_test(void) {
    char name[TEST_NAME_SIZE];
    return hash_name(test_name(NULL, name));
}

static uint64_t key_of(const struct raw_finding *raw, bool with_callers) {
    uint64_t key = hash_mix(raw->rule, raw->grading * 2U + raw->repaired);
    key += modules_ever_unloaded(); /* An address may be another plug-in's now. */
    key += hash_callsite(raw->call, with_callers) + hash_name(window_name_of(raw));
    key += python.release_gil ? hash_test() : 0;
    for (size_t i = 0; i < MAX_RELATED; i++)
        key += hash_callsite(raw->related[i].site, with_callers && raw_finding_is_pair(raw));
    for (size_t i = 0; raw->cross_rank && i < raw->cross_rank->telling_locations; i++) {
        const struct portable_site *site = &raw->cross_rank->locations[i].site;
        key += hash_mix(hash_mix(site->module + ((uint64_t)site->stack << 32), site->offset),
                        (uint64_t)site->rank);
    }
    return key;
}

void report_finding(const struct raw_finding *given, const char *format, ...) {
    latest_entry = NULL;
    if (!settings || settings->checks == CHECKS_OFF || load_relaxed(is_closed))
        return;
    struct raw_finding whole = *given;
    const struct raw_finding *raw = &whole;
    const bool with_callers = raw_finding_severity(raw) > SEVERITY_NOTE;
    if (with_callers)
        whole.call.address = callsite_with_callers(raw->call.address);
    uint64_t key = key_of(raw, with_callers);
    _Atomic(struct key_record *) *recent = &recent_keys[hash_slot(key, RECENT_BITS)];
    struct key_record *known = atomic_load_explicit(recent, memory_order_acquire);
    if (!known || known->key != key) {
        whole.call.address = callsite_with_callers(raw->call.address);
        va_list arguments;
        va_start(arguments, format);
        known = record(&(struct record_task){key, raw, format, &arguments, NULL});
        va_end(arguments);
        if (!known)
            return;
        /* Only now may other threads take it for a repeat, and go on to a call that aborts. */
        atomic_store_explicit(recent, known, memory_order_release);
    }
    latest_entry = known->entry;
    own_failures += load_relaxed(known->entry->fails);
    uint64_t count = atomic_fetch_add_explicit(&known->entry->count, 1, memory_order_relaxed) + 1;
    if (count > 1 && (count & (count - 1)) == 0)
        journal_count(known->entry->fingerprint, count);
}

_Atomic uint64_t *log_latest_count(void) {
    return latest_entry ? &latest_entry->count : NULL;
}

uint64_t log_own_failures(void) {
    return own_failures;
}

bool log_host_has_errors(void) {
    return log_has_errors || (node_findings && node_findings->has_failure);
}

size_t log_tallies(struct tally *tallies, size_t capacity) {
    size_t count = 0;
    pthread_mutex_lock(&mutex);
    for (const struct entry *entry = entries; entry && count < capacity; entry = entry->hh.next)
        if (entry->leads)
            tallies[count++] = entry->tally;
    pthread_mutex_unlock(&mutex);
    return count;
}

void log_summarise(struct summary *summary) {
    pthread_mutex_lock(&mutex);
    for (const struct entry *entry = entries; entry; entry = entry->hh.next)
        if (entry->leads)
            summary_count(summary, entry->tally.severity, entry->tally.repaired,
                          entry->tally.suppressed);
    pthread_mutex_unlock(&mutex);
}

static void print_count(struct entry *entry) {
    uint64_t count = entry->item ? entry->item->count : entry->count_written;
    if (count <= entry->count_printed)
        return;
    entry->count_printed = count;
    char repeats[96];
    if (entry->item && entry->item->ranks > 1)
        snprintf(repeats, sizeof repeats, "%" PRIu64 " times on %u ranks of rank %d's host", count,
                 entry->item->ranks, reporting_rank);
    else
        snprintf(repeats, sizeof repeats, "%" PRIu64 " times on rank %d", count, reporting_rank);
    struct site site = {.place = entry->place};
    struct finding finding = {.rule = entry->rule, .sites = &site, .site_count = 1};
    struct text_buffer text;
    text_print_repeats(text_buffer_open(&text), &finding, repeats);
    text_buffer_print(&text);
}

void log_write_counts(void) {
    coverage_write_served();
    pthread_mutex_lock(&mutex);
    for (struct entry *entry = entries; entry; entry = entry->hh.next) {
        uint64_t count = entry->count;
        if (entry->item) {
            entry->item->count += count - entry->count_shared;
            entry->count_shared = count;
        }
        if (count > entry->count_written)
            journal_count(entry->fingerprint, entry->count_written = count);
    }
    pthread_mutex_unlock(&mutex);
}

void log_print_counts(void) {
    pthread_mutex_lock(&mutex);
    for (struct entry *entry = entries; entry; entry = entry->hh.next)
        if (entry->printed)
            print_count(entry);
    pthread_mutex_unlock(&mutex);
}

void log_print_summary(const struct summary *summary) {
    struct text_buffer text;
    text_print_summary(text_buffer_open(&text), summary);
    text_buffer_print(&text);
}
