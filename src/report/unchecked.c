#include "report/unchecked.h"

#include "os/stderr.h"
#include "report/journal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum dependency_status { UNTOLD, UNCHECKED_FOR_NOW, UNCHECKED };

static _Atomic enum dependency_status unchecked_state;
static bool enforcing;

/* The library cannot be asked, but launchers tell. */
static bool is_first_rank(void) {
    static const char *const variables[] = {"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK",
                                            "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *rank = getenv(variables[i]);
        if (rank)
            return strcmp(rank, "0") == 0;
    }
    return true;
}

static void go_unchecked(const char *mpi, const char *reason) {
    struct options options = options_default();
    struct option_error error;
    if (!options_read_environment(&options, &error) || !options_validate(&options, &error)) {
        say("%s", error.text);
        _exit(STATUS_USAGE);
    }
    journal_open(&options, &(struct journal_header){
                               .job = journal_new_id(), .ranks = 1, .mpi = mpi, .ran = CHECKS_OFF});
    journal_gap(reason);
    enforcing = options.enforce && !journal_is_collected();
}

static bool is_ours_to_tell(void) {
    return is_first_rank() && !journal_is_collected();
}

void unchecked_start(const char *mpi, const char *reason) {
    enum dependency_status before = atomic_exchange(&unchecked_state, UNCHECKED);
    if (before != UNTOLD)
        return;
    go_unchecked(mpi, reason);
    if (is_ours_to_tell())
        say("%s. Its calls pass straight through; nothing is checked or repaired.", reason);
}

void unchecked_for_now(const char *mpi, const char *reason) {
    if (!atomic_compare_exchange_strong(&unchecked_state, &(enum dependency_status){UNTOLD},
                                        UNCHECKED_FOR_NOW))
        return;
    go_unchecked(mpi, reason);
    if (is_ours_to_tell())
        say("%s. Unless it calls MPI_Init too, nothing is checked or repaired.", reason);
}

bool unchecked_withdraw(void) {
    enum dependency_status before = UNCHECKED_FOR_NOW;
    if (atomic_compare_exchange_strong(&unchecked_state, &before, UNTOLD)) {
        journal_discard();
        enforcing = false;
    }
    return before != UNCHECKED;
}

int unchecked_exit_status(int status) {
    return enforcing ? STATUS_UNCHECKED : status;
}
