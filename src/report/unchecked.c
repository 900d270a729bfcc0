#include "report/unchecked.h"

#include "base/message.h"
#include "report/journal.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

void unchecked_start(const char *mpi, const char *reason) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&started))
        return;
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
        say("%s. Its calls pass straight through; nothing is checked or repaired.", reason);
}

int unchecked_exit_status(int status) {
    return enforcing ? STATUS_UNCHECKED : status;
}
