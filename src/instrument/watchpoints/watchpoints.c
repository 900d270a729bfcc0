#include "instrument/watchpoints/watchpoints.h"

#include "os/descriptor.h"
#include "os/thread.h"
#include "util/arithmetic.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#include <asm/perf_regs.h>
#define SAMPLED_REGISTERS (1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP)
#else
#define SAMPLED_REGISTERS 0
#endif

enum { MOST_THREADS = 64, PAGE = 4096, RING_SIZE = 8 * PAGE, STACK_COPIED = 3072 };

struct sample {
    struct perf_event_header header;
    uint64_t event;
    uint64_t next_instruction;
    uint64_t abi;
    uint64_t frame;
    uint64_t stack;
    uint64_t room;
    char stack_copy[STACK_COPIED];
    uint64_t stack_size;
};

_Static_assert(sizeof(struct sample) * WATCHPOINTS * HITS_IN_A_ROW < RING_SIZE, "no hit is lost");

static struct watched_thread {
    uint32_t id;
    bool is_listed; /* by the latest look at /proc */
    struct perf_event_mmap_page *ring;
    struct event {
        int fd;
        uint64_t id;
        bool has_limit;
        int hits;
    } ring_owner, events[WATCHPOINTS];
} threads[MOST_THREADS];
static size_t thread_count;

static struct setting {
    uintptr_t address; /* 0 while it is clear */
    bool sees_loads;
} settings[WATCHPOINTS];

uint64_t watchpoint_hits[WATCHPOINTS];

static volatile char probe;

static struct perf_event_attr attributes_for(struct setting setting) {
    return (struct perf_event_attr){
        PERF_TYPE_BREAKPOINT,
        sizeof(struct perf_event_attr),
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER |
                       PERF_SAMPLE_STACK_USER,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .bp_type = setting.sees_loads ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W,
        .bp_addr = setting.address ? setting.address : (uintptr_t)&probe,
        .bp_len = HW_BREAKPOINT_LEN_1,
        .sample_regs_user = SAMPLED_REGISTERS,
        .sample_stack_user = STACK_COPIED};
}

/* The program may have closed the descriptor, and have its number for a file of its own. */
static bool is_open(const struct event *event) {
    uint64_t id = 0;
    return event->id && ioctl(event->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == event->id;
}

static void close_event(struct event *event) {
    if (is_open(event))
        close(event->fd);
    *event = (struct event){.fd = -1};
}

static void close_thread(struct watched_thread *thread) {
    for (int number = 0; number < WATCHPOINTS; number++)
        close_event(&thread->events[number]);
    close_event(&thread->ring_owner);
    if (thread->ring)
        munmap(thread->ring, PAGE + RING_SIZE);
    *thread = threads[--thread_count];
}

static bool open_event(struct event *event, uint32_t thread, struct perf_event_attr attributes) {
    event->fd = descriptor_keep(
        (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
    return event->fd >= 0 && ioctl(event->fd, PERF_EVENT_IOC_ID, &event->id) == 0;
}

/* An event that has used up its hits cannot be started again on newer kernels, so it is replaced.
 */
static bool replace_event(struct watched_thread *thread, int number) {
    struct event *event = &thread->events[number];
    close_event(event);
    if (open_event(event, thread->id, attributes_for(settings[number])) &&
        ioctl(event->fd, PERF_EVENT_IOC_SET_OUTPUT, thread->ring_owner.fd) == 0)
        return true;
    const int cause = errno;
    close_event(event);
    errno = cause;
    return false;
}

/* Returns 0 or an errno value. */
static int open_thread(uint32_t id) {
    struct watched_thread *thread = &threads[thread_count++];
    *thread = (struct watched_thread){id, .is_listed = true};
    bool works =
        open_event(&thread->ring_owner, id,
                   (struct perf_event_attr){PERF_TYPE_SOFTWARE, sizeof(struct perf_event_attr),
                                            PERF_COUNT_SW_DUMMY, .disabled = true,
                                            .exclude_kernel = true, .exclude_hv = true,
                                            .watermark = true, .wakeup_watermark = RING_SIZE});
    if (works) {
        void *ring = mmap(NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
                          thread->ring_owner.fd, 0);
        thread->ring = ring == MAP_FAILED ? NULL : ring;
        works = thread->ring;
        errno = ENOMEM;
    }
    for (int number = 0; number < WATCHPOINTS && works; number++)
        works = replace_event(thread, number);
    const int cause = works ? 0 : errno;
    if (cause)
        close_thread(thread);
    return cause;
}

/* The number after `name` in this process's status. */
static long status_field(const char *name) {
    static char text[4096];
    const int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, text, sizeof text - 1);
    if (file >= 0)
        close(file);
    text[length > 0 ? length : 0] = '\0';
    const char *field = strstr(text, name);
    return field ? strtol(field + strlen(name), NULL, 10) : 0;
}

static const char *debugger_in_the_way(void) {
    return status_field("\nTracerPid:") ? "a debugger may need the watchpoints" : NULL;
}

static const char *reason_for(int cause) {
    if (cause == EACCES || cause == EPERM)
        return "perf_event_open is forbidden: set kernel.perf_event_paranoid to 2 or less, or give "
               "a container CAP_PERFMON";
    if (cause == ENOSPC)
        return "another tool has the processor's watchpoints";
    return cause == ENOMEM || cause == EMFILE ? "there is no locked memory or descriptor to spare: "
                                                "raise kernel.perf_event_mlock_kb or ulimit -n"
                                              : "the kernel offers no watchpoints";
}

/* A virtual machine may accept a watchpoint and never report it. */
static bool try_a_hit(void) {
    watchpoint_set(0, (uintptr_t)&probe, false);
    probe = 1;
    watchpoint_clear(0);
    return watchpoint_hits[0] == 1;
}

const char *watchpoints_open(bool defies_seccomp) {
    if (!defies_seccomp && status_field("\nSeccomp:"))
        return "a seccomp filter might kill the process for trying: give --sample 5 if it allows "
               "perf_event_open";
    const char *reason = debugger_in_the_way();
    const int cause = reason ? 0 : open_thread(thread_id());
    if (reason || cause)
        return reason ? reason : reason_for(cause);
    if (try_a_hit())
        return NULL;
    watchpoints_close();
    return reason_for(ENODEV);
}

void watchpoints_close(void) {
    while (thread_count > 0)
        close_thread(threads);
}

void watchpoints_close_in_child(void) {
    for (size_t i = 0; i < thread_count; i++)
        threads[i].ring = NULL; /* A child does not inherit it. */
    watchpoints_close();
}

/* The events may have an eighth of the descriptors. */
static size_t most_threads(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return smaller(limit.rlim_cur / 8 / (WATCHPOINTS + 1), MOST_THREADS);
}

/* Lets the watchpoint have its HITS_IN_A_ROW. Its hits so far must have been read. */
static void enable(struct watched_thread *thread, int number) {
    struct event *event = &thread->events[number];
    if ((event->hits > 0 || !event->id) && !replace_event(thread, number))
        return;
    if (event->has_limit)
        ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
    else
        event->has_limit = ioctl(event->fd, PERF_EVENT_IOC_REFRESH, HITS_IN_A_ROW) == 0;
}

static void note_thread(uint32_t id) {
    for (struct watched_thread *each = threads; each < threads + thread_count; each++)
        if (each->id == id) {
            each->is_listed = true;
            return;
        }
    if (thread_count < most_threads() && open_thread(id) == 0)
        for (int number = 0; number < WATCHPOINTS; number++)
            if (settings[number].address)
                enable(&threads[thread_count - 1], number);
}

const char *watchpoints_follow_threads(void) {
    for (size_t i = 0; i < thread_count; i++)
        if (!is_open(&threads[i].ring_owner))
            return "the program has closed the watchpoints' descriptors";
    DIR *folder = opendir("/proc/self/task");
    for (size_t i = 0; i < thread_count; i++)
        threads[i].is_listed = !folder;
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (*entry->d_name != '.')
            note_thread((uint32_t)strtoul(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
    for (size_t i = thread_count; i-- > 0;)
        if (!threads[i].is_listed)
            close_thread(&threads[i]);
    return debugger_in_the_way();
}

/* An event that is enabled with no hits left would have no limit. So it is stopped, and its hits
 * are counted, before it is enabled again. */
void watchpoint_set(int number, uintptr_t address, bool sees_loads) {
    const struct setting setting = {address, sees_loads};
    struct perf_event_attr attributes = attributes_for(setting);
    for (struct watched_thread *each = threads; each < threads + thread_count; each++)
        if (ioctl(each->events[number].fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attributes) != 0)
            close_event(&each->events[number]);
    watchpoints_read_hits(NULL, NULL);
    settings[number] = setting;
    for (size_t i = 0; i < thread_count; i++)
        enable(&threads[i], number);
}

void watchpoint_clear(int number) {
    for (size_t i = 0; settings[number].address && i < thread_count; i++)
        if (threads[i].events[number].hits < HITS_IN_A_ROW)
            ioctl(threads[i].events[number].fd, PERF_EVENT_IOC_DISABLE, 0);
    watchpoints_read_hits(NULL, NULL);
    settings[number].address = 0;
}

void watchpoint_renew(int number) {
    watchpoints_read_hits(NULL, NULL);
    for (size_t i = 0; settings[number].address && i < thread_count; i++)
        if (threads[i].events[number].hits > 0)
            enable(&threads[i], number);
}

/* Pairs with the kernel's release. */
static uint64_t head_of(const struct watched_thread *thread) {
    return __atomic_load_n(&thread->ring->data_head, __ATOMIC_ACQUIRE);
}

bool watchpoints_have_hits(void) {
    for (size_t i = 0; i < thread_count; i++)
        if (head_of(&threads[i]) != threads[i].ring->data_tail)
            return true;
    return false;
}

static void copy_from_ring(const struct watched_thread *thread, uint64_t at, void *to,
                           size_t size) {
    const char *data = (const char *)thread->ring + PAGE;
    const size_t first = smaller(size, RING_SIZE - at % RING_SIZE);
    memcpy(mempcpy(to, data + at % RING_SIZE, first), data, size - first);
}

/* Reads all but the stack. Returns the watchpoint's number, or -1 for another kind of record. */
static int read_head(const struct watched_thread *thread, uint64_t at, struct sample *sample) {
    copy_from_ring(thread, at, sample, offsetof(struct sample, stack_copy));
    for (int number = 0; sample->header.type == PERF_RECORD_SAMPLE && number < WATCHPOINTS;
         number++)
        if (thread->events[number].id == sample->event)
            return number;
    return -1;
}

/* The watchpoint that has only the stores to the same byte, or -1. */
static int partner_of(int number) {
    for (int other = 0; other < WATCHPOINTS; other++)
        if (settings[other].address == settings[number].address && !settings[other].sees_loads)
            return other;
    return -1;
}

static void read_ring(struct watched_thread *thread, hit_visitor *visit, void *context) {
    static struct sample sample;
    const uint64_t head = head_of(thread);
    struct {
        int watchpoint;
        uint64_t next_instruction;
    } seen[WATCHPOINTS * HITS_IN_A_ROW];
    size_t count = 0;
    for (uint64_t at = thread->ring->data_tail; at < head; at += sample.header.size) {
        const int number = read_head(thread, at, &sample);
        if (number < 0)
            continue;
        thread->events[number].hits++;
        watchpoint_hits[number]++;
        if (count < COUNT_OF(seen))
            seen[count++] = (__typeof__(*seen)){number, sample.next_instruction};
    }
    for (uint64_t at = thread->ring->data_tail; visit && at < head; at += sample.header.size) {
        const int number = read_head(thread, at, &sample);
        if (number < 0 || !settings[number].address || sample.header.size != sizeof sample)
            continue;
        const int partner = partner_of(number);
        bool is_store = false;
        int repeats = -1;
        for (size_t i = 0; i < count; i++) {
            const bool is_same = seen[i].next_instruction == sample.next_instruction;
            is_store |= is_same && seen[i].watchpoint == partner;
            repeats += is_same && seen[i].watchpoint == number;
        }
        if (is_store && partner != number)
            continue;
        const bool is_load = partner >= 0 && thread->events[partner].has_limit &&
                             thread->events[partner].hits <= thread->events[number].hits;
        copy_from_ring(thread, at, &sample, sizeof sample);
        visit(&(struct hit){number, thread->id,
                            is_store  ? HIT_BY_STORE
                            : is_load ? HIT_BY_LOAD
                                      : HIT_BY_EITHER,
                            repeats > 0, sample.next_instruction, sample.stack, sample.frame,
                            sample.stack_copy, sample.stack_size},
              context);
    }
    __atomic_store_n(&thread->ring->data_tail, head, __ATOMIC_RELEASE);
}

void watchpoints_read_hits(hit_visitor *visit, void *context) {
    for (struct watched_thread *each = threads; each < threads + thread_count; each++)
        if (head_of(each) != each->ring->data_tail)
            read_ring(each, visit, context);
}
