/* All that one job has said: the records of its ranks, and the lines of anyone else. */
#pragma once

#include "catalogue.h"
#include "records.h"

#include <jansson.h>
#include <stdbool.h>

struct verdict {
    enum record kind; /* passed or skipped */
    char *text;
    double time; /* when it came */
};

/* All texts are legible. Those of one kind of record are NULL until it comes; the first holds. */
struct transcript {
    int started, joined, ended; /* how many processes got that far */
    int size;                   /* of the job, as its ranks see it */
    unsigned long records;
    double barrier_seconds; /* 0 if it is not known */
    char *unusable, *library, *version;
    struct verdict verdicts[PROBE_COUNT]; /* by stage */
    int decided;                          /* how many stages have one */
    enum record failure;                  /* wrong, error or crash; 0 if there is none */
    char *failure_text;
    int failure_stage;
    json_t *settings; /* name: value */
    json_t *hosts;    /* name: {name, architecture, processor, ranks} */
    json_t *places;   /* rank: where it was last */
    json_t *output;   /* the first lines that are no records */
    char line[2 * LONGEST_RECORD];
    size_t line_length;
};

void transcript_init(struct transcript *transcript);

/* Takes the next bytes of the job's output. */
void transcript_add(struct transcript *transcript, const char *bytes, size_t count);

bool transcript_all_joined(const struct transcript *transcript);

/* How many of the job's probes are over without a failure, which is the stage that it is in. */
int transcript_stage(const struct transcript *transcript);

/* Several processes each take themselves for the whole job. */
bool transcript_shows_mismatch(const struct transcript *transcript);

/* A new array of the hosts, by their lowest rank. */
json_t *transcript_hosts(const struct transcript *transcript);

/* "ranks 0, 2 in MPI_Win_start; rank 1 polling for a flag". The caller frees it. */
char *transcript_places(const struct transcript *transcript);

void transcript_free(struct transcript *transcript);
