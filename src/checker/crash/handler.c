#include "checker/crash/handler.h"

#include "checker/crash/analysis.h"
#include "mpi/job.h"
#include "os/clock.h"
#include "os/guarded_call.h"
#include "os/hydra.h"
#include "os/own_stack.h"
#include "os/stderr.h"
#include "os/thread_id.h"
#include "report/coverage.h"
#include "report/journal.h"
#include "report/journal_format.h"
#include "report/log.h"
#include "report/node_findings.h"
#include "report/symbols/mapped_code.h"

#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

static pid_t own_process;
static bool exits_on_error;

/* A stream with its own buffers neither allocates nor locks. */
static FILE *stream;
static char stream_bytes[1 << 16];

static _Atomic pid_t reporter;
/* Only the thread in `reporter` uses these. */
static uint64_t dying_since_ns;
static bool has_reported_handled_signal;
static bool awaits_handler;

/* Returns how many bytes were printed into stream_bytes. */
static size_t flush_and_rewind(void) {
    fflush(stream);
    long length = ftell(stream);
    rewind(stream);
    return length > 0 ? (size_t)length : 0;
}

static void print_once_for_host(const struct crash *crash) {
    const struct frame *place = &crash->sites[0].place;
    struct node_findings_item *item = NULL;
    if (node_findings_claim(hash_text(hash_text(place->offset, place->module), crash->signal),
                            &item)) {
        text_print_crash(stream, crash, NULL);
        write_to_stderr(stream_bytes, flush_and_rewind());
        drain_stream(STDERR_FILENO);
    }
    if (item)
        item->is_printed = true;
}

static void write_report(void) {
    bool is_checked = job.options.checks != CHECKS_OFF && !coverage_first_gap();
    enum prior_record rules = is_checked ? RULES_KEPT : RULES_UNCHECKED;
    if (log_has_broken_rules || log_host_has_errors())
        rules = RULES_BROKEN;
    const struct crash *crash = crash_analysis_conclude(rules);
    const char *paths[64];
    size_t count = 0;
    for (; count < COUNT_OF(paths) && mapped_code_nth(count); count++)
        paths[count] = mapped_code_nth(count)->path;
    rewind(stream);
    json_print_crash(stream, crash, paths, count);
    if (!journal_append(stream_bytes, flush_and_rewind()) || !journal_is_collected())
        print_once_for_host(crash);
}

static void examine_and_report(void *fault) {
    crash_analysis_examine(fault, job.rank);
    call_guarded(write_report);
}

/* A program that protects pages may fault on purpose, and often. If its handler gives up, the
 * signal comes again, as a fatal one. One handler may pass it to the next, or abort. */
static bool needs_report(const struct fault *fault) {
    if (dying_since_ns && now_ns() - dying_since_ns < 5 * SECOND)
        return false;
    return fault->is_fatal || (!has_reported_handled_signal &&
                               !(fault->signal == SIGSEGV && fault->info->si_code == SEGV_ACCERR));
}

/* Another thread's signal would end the process in the middle of the report. */
static bool become_reporter(void) {
    enum { PATIENCE_MS = 3000 };
    for (int waited = 0; waited < PATIENCE_MS; waited++) {
        pid_t other = 0;
        if (atomic_compare_exchange_strong(&reporter, &other, kernel_thread_id()))
            return true;
        if (other == kernel_thread_id())
            break;
        poll(NULL, 0, 1);
    }
    return false;
}

static void on_signal(const struct fault *fault) {
    if (getpid() != own_process)
        return;
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    if (stream && become_reporter()) {
        if (needs_report(fault)) {
            dying_since_ns = now_ns();
            has_reported_handled_signal |= awaits_handler = !fault->is_fatal;
            run_on_own_stack(examine_and_report, (void *)fault);
        }
        reporter = 0;
    }
    if (fault->is_fatal && exits_on_error && log_host_has_errors()) {
        hydra_abort(job.options.error_exitcode);
        _exit(job.options.error_exitcode);
    }
    pthread_setcancelstate(cancellation, NULL);
}

static void on_survival(void) {
    static const char record[] = "{\"record\":\"survived\"}\n";
    if (getpid() != own_process || !become_reporter())
        return;
    if (awaits_handler) {
        journal_append(record, strlen(record));
        dying_since_ns = 0;
        awaits_handler = false;
    }
    reporter = 0;
}

void crashes_start(bool enforces) {
    static char buffer[BUFSIZ];
    if (!job.options.signals) {
        fault_handlers_are_forbidden = true;
        return;
    }
    own_process = getpid();
    exits_on_error = enforces;
    stream = fmemopen(stream_bytes, sizeof stream_bytes, "w");
    if (stream) {
        setvbuf(stream, buffer, _IOFBF, sizeof buffer);
        __fsetlocking(stream, FSETLOCKING_BYCALLER);
    }
    crash_analysis_prepare(library_name());
    fault_on_survival = on_survival;
    crashes_rearm();
}

void crashes_rearm(void) {
    /* That takes five system calls, which a program that makes a window in each step would feel. */
    enum { OFTEN = 64 };
    static _Atomic unsigned calls;
    unsigned call = calls++;
    if (own_process && (call < OFTEN || call % OFTEN == 0))
        fault_handler_install(FOR_CRASHES, on_signal);
}
