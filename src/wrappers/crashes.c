#include "wrappers/crashes.h"

#include "base/message.h"
#include "base/modules.h"
#include "model/job.h"
#include "report/log.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct {
    int number;
    const char *line;
} signals[] = {
#define FATAL(name)                                                                                \
    { name, "rmaguard: this rank crashed with " #name " after an error\n" }
    FATAL(SIGSEGV), FATAL(SIGBUS), FATAL(SIGABRT), FATAL(SIGFPE), FATAL(SIGILL),
#undef FATAL
};

static struct sigaction displaced[COUNT_OF(signals)];
static pid_t own_process;

static void handle(int number, siginfo_t *info, void *context) {
    (void)context;
    size_t place = 0;
    while (place + 1 < COUNT_OF(signals) && signals[place].number != number)
        place++;
    if (log_host_has_errors() && getpid() == own_process) {
        write_all(STDERR_FILENO, signals[place].line, strlen(signals[place].line));
        _exit(job.options.error_exitcode);
    }
    /* On return a fault strikes again, and a signal that was sent is delivered. */
    sigaction(number, &displaced[place], NULL);
    if (info->si_code <= 0)
        raise(number);
}

void crashes_enforce(void) {
    own_process = getpid();
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        sigaction(signals[i].number, NULL, &displaced[i]);
        const char *owner = module_path((const void *)displaced[i].sa_handler);
        if (displaced[i].sa_handler == SIG_DFL || (owner && is_part_of_mpi(owner)))
            sigaction(
                signals[i].number,
                &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                NULL);
    }
}
