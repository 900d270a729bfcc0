#include "report/unchecked.h"

#include "os/stderr.h"
#include "report/journal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum unchecked_state { CHECKED, UNCHECKED_FOR_NOW, UNCHECKED };

static _Atomic enum unchecked_state unchecked_state;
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

static void go_unchecked(const char *mpi, const char *reason, const char *consequence) {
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
    if (is_first_rank() && !journal_is_collected())
        say("%s. %s nothing is checked or repaired.", reason, consequence);
}

void unchecked_start(const char *mpi, const char *reason) {
    if (atomic_exchange(&unchecked_state, UNCHECKED) == CHECKED)
        go_unchecked(mpi, reason, "Its calls pass straight through;");
}

void unchecked_for_now(const char *mpi, const char *reason) {
    enum unchecked_state before = CHECKED;
    if (atomic_compare_exchange_strong(&unchecked_state, &before, UNCHECKED_FOR_NOW))
        go_unchecked(mpi, reason, "Unless it calls MPI_Init too,");
}

bool unchecked_withdraw(void) {
    enum unchecked_state before = UNCHECKED_FOR_NOW;
    if (atomic_compare_exchange_strong(&unchecked_state, &before, CHECKED)) {
        journal_discard();
        enforcing = false;
    }
    return before != UNCHECKED;
}

int unchecked_exit_status(int status) {
    return enforcing ? STATUS_UNCHECKED : status;
}
