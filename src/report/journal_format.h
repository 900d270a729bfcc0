/* Prints the fields of a journal's records as JSON. None of this allocates or locks. */
#pragma once

#include "report/crash.h"

#include <inttypes.h>
#include <stdio.h>

#define FINGERPRINT_FIELD ",\"fingerprint\":\"%016" PRIx64 "\""

/* Each function prints a comma before each field. `text` may be NULL, or hold any bytes. */
void json_print_field(FILE *out, const char *name, const char *text);
void json_print_sites(FILE *out, const struct site *sites, size_t count);
void json_print_timelines(FILE *out, const struct thread_timeline *timelines, size_t count);

/* All of a finding but its fingerprint; the ranks to blame alone; the window alone; the test alone.
 */
void json_print_finding(FILE *out, const struct finding *finding);
void json_print_ranks(FILE *out, const struct finding *finding);
void json_print_window(FILE *out, const struct finding *finding);
void json_print_test(FILE *out, const struct finding *finding);

/* A whole record. `modules` are the paths of the modules that the sites are in. */
void json_print_crash(FILE *out, const struct crash *crash, const char *const *modules,
                      size_t count);
