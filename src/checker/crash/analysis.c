#include "checker/crash/analysis.h"

#include "checker/wording.h"
#include "common/known_faults.h"
#include "os/guarded_call.h"
#include "os/modules.h"
#include "os/pages.h"
#include "report/recent_calls.h"
#include "report/symbols/mapped_code.h"
#include "report/symbols/python_stack.h"
#include "state/activity.h"
#include "state/freed_memory.h"
#include "state/regions.h"
#include "state/window.h"
#include "state/window_census.h"
#include "util/arithmetic.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_FRAMES = 56, MOST_PYTHON_FRAMES = 12, MOST_EPOCHS = 12 };

/* The signal, Python's frames, and two each for the address and for the live windows. */
enum { CALLS_SHOWN = 8, MOST_SITES = 6 + MOST_EPOCHS + CALLS_SHOWN };

/* Another process may have given shared memory back since the fault. */
enum { NEARLY_NO_ROOM = 1 << 20 };

static const struct recent_calls *main_recent_calls;
static struct crash crash;
static pid_t sender; /* of a signal that came from another process */
static bool lacks_shared_page;
static const void *interrupted_at;
static void *addresses[MOST_FRAMES];
static int address_count;
static struct frame stack[MOST_FRAMES];
static struct site sites[MOST_SITES];
static char labels[MOST_SITES][64];
static char details[MOST_SITES][256];
static size_t epochs;
static const char *library;
static struct window_census census;
static char whose_address[96];
static bool address_was_freed;

static _Unwind_Reason_Code note_address(struct _Unwind_Context *frame, void *unused) {
    (void)unused;
    void *address = (void *)_Unwind_GetIP(frame);
    if (address)
        addresses[address_count++] = address;
    return address && address_count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* The compiler's unwinder finds its tables without the loader's lock, as libunwind cannot. It is
 * linked statically, whereas backtrace would load libgcc_s and take that name. */
static void unwind(void) {
    address_count = 0;
    _Unwind_Backtrace(note_address, NULL);
}

static bool is_ours(uintptr_t address) {
    const struct mapped_module *module = mapped_code_module(address);
    return module && (module == mapped_code_module((uintptr_t)is_ours) ||
                      strncmp(base_name(module->path), "librmaguard", strlen("librmaguard")) == 0);
}

static void add_frame(uintptr_t address) {
    if (crash.component && crash.location != IN_RMAGUARD && is_ours(address))
        return;
    const struct frame *frame = &stack[sites[0].depth];
    stack[sites[0].depth] = mapped_code_frame(address);
    sites[0].place = stack[0];
    bool is_first = sites[0].depth++ == 0;
    if (is_first && !frame->module) /* a wild jump, which its caller made */
        return;
    if (!crash.component && frame->module && !is_c_library(frame->module)) {
        crash.component = frame->module;
        crash.location = is_part_of_mpi(frame->module) ? IN_LIBRARY
                         : is_ours(address)            ? IN_RMAGUARD
                                                       : IN_PROGRAM;
    }
}

/* The outermost MPI function, since a library calls its own names too. */
static const char *call_on_stack(void) {
    for (size_t i = sites[0].depth; i-- > 0;) {
        const char *name = stack[i].function;
        name += name && *name == 'P';
        if (name && strncmp(name, "MPI_", strlen("MPI_")) == 0)
            return name;
    }
    return NULL;
}

/* The unwinder starts in our handler. */
static void examine_stack(void) {
    int next = 0;
    while (next < address_count && addresses[next++] != interrupted_at)
        continue;
    add_frame((uintptr_t)interrupted_at);
    while (next < address_count)
        add_frame((uintptr_t)addresses[next++] - 1);
    if (!crash.call)
        crash.call = call_on_stack();
}

/* Returns room for the site's detail. */
static char *add_site(const char *role, const char *what, enum call call, const void *address) {
    size_t index = crash.site_count;
    address = site_place(address);
    const struct python_place *line = python_place_at(address);
    snprintf(labels[index], sizeof labels[index], "%s %s", what, call_name(call));
    sites[index] =
        (struct site){role, labels[index], call_name(call), sites[0].rank,
                      .place = line ? python_frame(line->file, line->line, line->function)
                                    : mapped_code_frame((uintptr_t)address - 1)};
    crash.site_count++;
    return details[index];
}

static void add_epoch(const struct window *window, struct callsite opened, const char *partners) {
    if (!opened.address)
        return;
    if (++epochs > MOST_EPOCHS)
        return;
    char *detail = add_site("epoch", "open epoch of", opened.call, opened.address);
    const char *quote = *window->name ? "\"" : "";
    snprintf(detail, sizeof details[0], "with %s, on %s%s%.127s%s", partners,
             *quote ? "window " : "a window with no name", quote, window->name, quote);
    sites[crash.site_count - 1].detail = detail;
}

static void add_lock(const struct window *window, const struct lock_slot *slot, int target) {
    if (load_relaxed(slot->hold_count))
        add_epoch(window, slot->holds[0].site, name_locked(target).text);
}

static void examine_window(struct window *window) {
    if (load_relaxed(window->fence) == FENCE_CONFIRMED)
        add_epoch(window, window->fenced, name_locked(ALL_TARGETS).text);
    if (load_relaxed(window->start.open))
        add_epoch(window, window->start.opened, name_group(&window->start).text);
    if (load_relaxed(window->post.open))
        add_epoch(window, window->post.opened, name_group(&window->post).text);
    add_lock(window, &window->locks.all, ALL_TARGETS);
    for (int target = 0; target < window->size; target++) {
        const struct lock_slot *slot = lock_slot_peek(&window->locks, target);
        if (slot)
            add_lock(window, slot, target);
    }
}

static void examine_windows(void) {
    for (size_t i = 0; i < COUNT_OF(live_windows.slots); i++) {
        struct window *window = load_relaxed(live_windows.slots[i].record);
        if (load_relaxed(live_windows.slots[i].handle) && window) {
            examine_window(window);
            window_census_add(window, &census);
        }
    }
}

/* A library that has no context id left may crash as it gives up. One that serves another rank's
 * operation may crash in any call, and is known by its module; a bad buffer would crash in a copy.
 */
static const struct known_fault *known_fault(void) {
    if (crash.location != IN_LIBRARY)
        return NULL;
    bool has_many = live_window_count > known_window_limit(library) / 4;
    unsigned circumstances = WHEN_CRASHED | (has_many ? WHEN_MANY_WINDOWS : 0);
    const struct known_fault *fault =
        crash.call ? known_fault_of_call(library, crash.call, circumstances) : NULL;
    return !fault && live_window_count && crash.component == stack[0].module
               ? known_fault_of_call(library, crash.component, circumstances)
               : fault;
}

static void count_windows(void) {
    const struct known_fault *fault = known_fault();
    for (size_t i = 0; fault && fault->circumstances & WHEN_MANY_WINDOWS && i < 2; i++) {
        const struct census_entry *entry = &census.entries[i];
        char what[48];
        snprintf(what, sizeof what, "%zu live windows made by", entry->count);
        if (entry->count)
            add_site("live", what, entry->created.call, entry->created.address);
    }
}

/* An access that is a little too far is taken for one of the region before it. */
static void examine_address(void) {
    enum { NEAR = 1 << 16 };
    if (!crash.has_address || !own_regions)
        return;
    size_t place = regions_up_to(own_regions, smaller(crash.address, PROGRESS_MARK - 1));
    const struct region *live = place ? &own_regions->regions[place - 1] : NULL;
    bool is_inside = live && crash.address < live->end;
    const struct freed_memory *freed = is_inside ? NULL : freed_memory_holding(crash.address);
    if ((address_was_freed = freed)) {
        snprintf(whose_address, sizeof whose_address,
                 "; the address is in the memory of a window that was freed");
        add_site("freed", "window freed by", freed->freed.call, freed->freed.address);
        add_site("window", "window created by", freed->created.call, freed->created.address);
    } else if (is_inside || (live && crash.address - live->end < NEAR)) {
        snprintf(whose_address, sizeof whose_address,
                 "; the address is %" PRIu64 " bytes %s memory of a live window",
                 crash.address - (is_inside ? live->first : live->end),
                 is_inside ? "into the" : "past the");
        add_site("window", "memory given by", live->given.call, live->given.address);
    }
}

static void examine_python(void) {
    static struct python_traceback traceback;
    static struct frame frames[MOST_PYTHON_FRAMES];
    size_t depth = python_frames(&traceback, frames, COUNT_OF(frames));
    if (depth)
        sites[crash.site_count++] =
            (struct site){"python",           "Python",        .rank = sites[0].rank,
                          .place = frames[0], .stack = frames, .depth = depth};
}

static void examine_recent_calls(void) {
    /* A thread of the library's has made no call. */
    const struct recent_calls *recent = known_recent_calls && known_recent_calls->latest->address
                                            ? known_recent_calls
                                            : main_recent_calls;
    const uint64_t count = load_relaxed(recent->count);
    for (uint64_t number = count - smaller(count, CALLS_SHOWN); number < count; number++) {
        const struct recent_call *entry = &recent->calls[number % RECENT_CALLS_LENGTH];
        add_site("recent", "recent", call_of_entry(entry), entry->address);
        char *label = labels[crash.site_count - 1];
        if (target_of_entry(entry) >= 0)
            snprintf(label + strlen(label), sizeof labels[0] - strlen(label), " of target %d",
                     target_of_entry(entry));
    }
}

void crash_analysis_prepare(const char *library_name) {
    library = library_name;
    main_recent_calls = own_recent_calls();
    unwind(); /* the unwinder sets itself up when it is first used */
}

void crash_analysis_examine(const struct fault *fault, int rank) {
    const siginfo_t *info = fault->info;
    mapped_code_reset();
    sender = info->si_code <= 0 && info->si_pid != getpid() ? info->si_pid : 0;
    lacks_shared_page = fault->signal == SIGBUS && info->si_code == BUS_ADRERR &&
                        shm_folder_room() < NEARLY_NO_ROOM;
    interrupted_at = fault->context ? interrupted_address(fault->context) : NULL;
    address_count = 0;
    epochs = 0;
    memset(&census, 0, sizeof census);
    *whose_address = '\0';
    address_was_freed = false;
    stack[0] = (struct frame){.offset = (uintptr_t)interrupted_at};
    sites[0] = (struct site){"signal", "signal", .rank = rank, .place = stack[0], .stack = stack};
    crash = (struct crash){.signal = fault_signal_name(fault->signal),
                           .has_address = info->si_code > 0 && info->si_code != SI_KERNEL,
                           .address = (uintptr_t)info->si_addr,
                           .is_fatal = fault->is_fatal,
                           .location = IN_UNKNOWN_CODE,
                           .sites = sites,
                           .site_count = 1};
    union current current = known_activity ? activity_current(known_activity) : (union current){0};
    if (current.wait_kind != IDLE)
        crash.call = call_name(current.call);
    /* These steps read memory that may be corrupt. What one found before it faults is kept. */
    call_guarded(unwind);
    call_guarded(examine_stack);
    call_guarded(examine_python);
    call_guarded(examine_address);
    call_guarded(examine_windows);
    call_guarded(count_windows);
    call_guarded(examine_recent_calls);
}

static const char *advise(void) {
    if (sender)
        return "another process sent the signal, so the place says nothing of the cause";
    if (lacks_shared_page)
        return "shared memory is too small, and a page of it that was touched could not be "
               "had: " SHM_FOLDER_REMEDY;
    if (address_was_freed)
        return "MPI_Win_free releases the memory that MPI has allocated: copy what is still needed "
               "before it, or free the window later";
    const struct known_fault *fault = known_fault();
    static struct fault_text known;
    if (fault && crash.rules != RULES_BROKEN) {
        known = known_fault_describe(fault);
        return known.text;
    }
    if (crash.rules == RULES_BROKEN)
        return "a rule was broken before this, on this rank or its host, and may be the cause: "
               "mend that first";
    if (crash.location == IN_RMAGUARD)
        return "rmaguard reads the arguments and copies the data of the windows that it serves, so "
               "a bad "
               "pointer can fault here; if the program runs well with --fixups none, report it to "
               "us";
    if (crash.location != IN_LIBRARY)
        return crash.rules == RULES_KEPT ? "this rank had broken no rule that rmaguard checks"
                                         : "the rules were not checked on this rank";
    if (crash.rules == RULES_UNCHECKED)
        return "the rules were not all checked on this rank, so the cause may be the program's or "
               "the library's";
    return "this rank had broken no rule that rmaguard checks, so test the library with `rmaguard "
           "doctor -- LAUNCHER`; a bad buffer or memory that the program corrupted would crash "
           "there too";
}

const struct crash *crash_analysis_conclude(enum prior_record rules) {
    static const char *const places[] = {[IN_PROGRAM] = " outside the MPI library, in ",
                                         [IN_LIBRARY] = " inside the MPI library, in ",
                                         [IN_RMAGUARD] = " inside rmaguard, in ",
                                         [IN_UNKNOWN_CODE] = " in code that could not be named"};
    static char message[640];
    char cause[64] = "";
    char more[64] = "";
    if (crash.has_address)
        snprintf(cause, sizeof cause, " at address 0x%" PRIx64, crash.address);
    else if (sender)
        snprintf(cause, sizeof cause, " from process %d", sender);
    if (epochs > MOST_EPOCHS)
        snprintf(more, sizeof more, "; %zu more epochs are open", epochs - MOST_EPOCHS);
    snprintf(message, sizeof message, "rank %d got %s%s%s%.200s%s%s%s%s%s", sites[0].rank,
             crash.signal, cause, places[crash.location], crash.component ? crash.component : "",
             crash.call ? ", during " : "", crash.call ? crash.call : "", whose_address, more,
             crash.is_fatal ? "" : "; the program's own handler has it next");
    crash.rules = rules;
    crash.message = message;
    crash.hint = advise();
    return &crash;
}
