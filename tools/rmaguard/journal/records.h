/* What each record of one journal adds to the results. */
#pragma once

#include "journal/results.h"

struct reader {
    struct results *results;
    const char *name;
    struct job *job; /* NULL until the journal has said whose it is */
    int rank;
    size_t line;
    json_t *crash; /* its latest such record, unless it is known to have survived that */
    bool ended;
    bool damaged;
};

/* False if the record makes no sense. */
bool read_record(struct reader *reader, json_t *record);

/* After the journal's last record, if the journal has a job. */
void note_final_state(struct reader *reader);

/* Nearly all of a large job's journals repeats the first. Returns whether the line, a whole one, is
 * dealt with without a full parse. */
bool skim_line(struct reader *reader, const char *line, size_t length);

/* Takes over `reason`. Only a journal's first damage is told: the rest tends to follow from it. */
void note_damage(struct reader *reader, char *reason);
