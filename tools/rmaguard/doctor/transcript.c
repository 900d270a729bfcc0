#include "transcript.h"

#include "formats/legible.h"
#include "journal/rank_set.h"
#include "json_build.h"
#include "launch/child.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { OUTPUT_LINES = 12, PLACES_SHOWN = 4 };

void transcript_init(struct transcript *transcript) {
    *transcript = (struct transcript){
        .settings = PACK("{}"), .hosts = PACK("{}"), .places = PACK("{}"), .output = PACK("[]")};
}

static void keep_first(char **kept, const char *text) {
    if (!*kept)
        *kept = copy_of(text);
}

/* Of a rank, or of a host. */
static json_int_t lowest_rank(const json_t *value) {
    const json_t *ranks = json_object_get(value, "ranks");
    return json_integer_value(ranks ? json_array_get(ranks, 0) : value);
}

static void insert_in_order(json_t *array, json_t *value) {
    size_t at = json_array_size(array);
    while (at > 0 && lowest_rank(json_array_get(array, at - 1)) > lowest_rank(value))
        at--;
    if (json_array_insert_new(array, at, value) != 0)
        out_of_memory();
}

static void add_host(struct transcript *transcript, int rank, char *text) {
    const char *name = strsep(&text, "\t");
    const char *architecture = strsep(&text, "\t");
    if (!json_object_get(transcript->hosts, name))
        json_put(transcript->hosts, name,
                 PACK("{ss ss? ss? s[]}", "name", name, "architecture", architecture, "processor",
                      text && *text ? text : NULL, "ranks"));
    json_t *ranks = json_object_get(json_object_get(transcript->hosts, name), "ranks");
    insert_in_order(ranks, PACK("i", rank));
}

static void add_setting(struct transcript *transcript, char *text) {
    const char *name = strsep(&text, "=");
    if (text)
        json_put(transcript->settings, name, PACK("s", text));
}

static void set_place(struct transcript *transcript, int rank, const char *place) {
    char *key = formatted("%d", rank);
    json_put(transcript->places, key, PACK("s", place));
    free(key);
}

static void add_verdict(struct transcript *transcript, int stage, enum record kind,
                        const char *text) {
    if (stage == transcript->decided && stage < PROBE_COUNT)
        transcript->verdicts[transcript->decided++] =
            (struct verdict){kind, copy_of(text), monotonic_seconds()};
}

static void add_failure(struct transcript *transcript, int stage, int rank, enum record kind,
                        const char *text) {
    if (transcript->failure)
        return;
    transcript->failure = kind;
    transcript->failure_stage = stage;
    if (kind != RECORD_CRASH)
        transcript->failure_text = copy_of(text);
    else if (rank == NO_RANK)
        transcript->failure_text = formatted("a process got %s", text);
    else
        transcript->failure_text = formatted("rank %d got %s", rank, text);
}

static void add_record(struct transcript *transcript, int stage, int rank, enum record kind,
                       char *text) {
    transcript->records++;
    switch (kind) {
    case RECORD_STARTED:
        transcript->started++;
        break;
    case RECORD_UNUSABLE:
        keep_first(&transcript->unusable, text);
        break;
    case RECORD_LIBRARY:
        keep_first(&transcript->library, text);
        break;
    case RECORD_VERSION:
        keep_first(&transcript->version, text);
        break;
    case RECORD_SETTING:
        add_setting(transcript, text);
        break;
    case RECORD_JOINED:
        transcript->joined++;
        transcript->size = (int)strtol(text, NULL, 10);
        break;
    case RECORD_HOST:
        add_host(transcript, rank, text);
        break;
    case RECORD_BARRIER_TIME:
        transcript->barrier_seconds = strtod(text, NULL);
        break;
    case RECORD_MOVED:
        set_place(transcript, rank, text);
        break;
    case RECORD_WRONG:
    case RECORD_ERROR:
    case RECORD_CRASH:
        add_failure(transcript, stage, rank, kind, text);
        break;
    case RECORD_SKIPPED:
    case RECORD_PASSED:
        add_verdict(transcript, stage, kind, text);
        break;
    case RECORD_ENDED:
        transcript->ended++;
        set_place(transcript, rank, text);
        break;
    }
}

/* Launchers may put a tag in front of each line. */
static bool read_record(struct transcript *transcript, char *line) {
    char *mark = strstr(line, RECORD_MARK);
    if (!mark)
        return false;
    char *rest = NULL;
    long stage = strtol(mark + strlen(RECORD_MARK), &rest, 10);
    long rank = strtol(rest, &rest, 10);
    if (stage < 0 || stage > PROBE_COUNT || rank < NO_RANK || rank > INT_MAX || rest[0] != ' ' ||
        !rest[1] || rest[2] != ' ')
        return false;
    add_record(transcript, (int)stage, (int)rank, (enum record)rest[1], rest + 3);
    return true;
}

static void end_line(struct transcript *transcript) {
    transcript->line[transcript->line_length] = '\0';
    transcript->line_length = 0;
    char *line = legible(transcript->line);
    bool is_decoration = line[strspn(line, " \t-=*")] == '\0';
    if (!read_record(transcript, line) && !is_decoration &&
        json_array_size(transcript->output) < OUTPUT_LINES)
        json_push(transcript->output, PACK("s", line));
    free(line);
}

void transcript_add(struct transcript *transcript, const char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] != '\n' && bytes[i] != '\r' && bytes[i] != '\0')
            transcript->line[transcript->line_length++] = bytes[i];
        if (bytes[i] == '\n' || transcript->line_length == sizeof transcript->line - 1)
            end_line(transcript);
    }
}

bool transcript_all_joined(const struct transcript *transcript) {
    return transcript->joined > 0 && transcript->joined >= transcript->size;
}

int transcript_stage(const struct transcript *transcript) {
    if (!transcript_all_joined(transcript))
        return 0;
    bool is_overruled = transcript->failure && transcript->failure_stage < transcript->decided;
    return is_overruled ? transcript->failure_stage : transcript->decided;
}

bool transcript_shows_mismatch(const struct transcript *transcript) {
    return transcript->size == 1 && transcript->started > 1;
}

json_t *transcript_hosts(const struct transcript *transcript) {
    json_t *hosts = PACK("[]");
    const char *name = NULL;
    json_t *host = NULL;
    json_object_foreach (transcript->hosts, name, host)
        insert_in_order(hosts, json_incref(host));
    return hosts;
}

static const char *place_of(const struct transcript *transcript, int rank) {
    char key[16];
    snprintf(key, sizeof key, "%d", rank);
    const char *place = json_string_value(json_object_get(transcript->places, key));
    return place ? place : "not heard from";
}

char *transcript_places(const struct transcript *transcript) {
    char *text = copy_of("");
    json_t *shown = PACK("{}");
    for (int first = 0; first < transcript->size; first++) {
        const char *place = place_of(transcript, first);
        if (json_object_get(shown, place))
            continue;
        if (json_object_size(shown) == PLACES_SHOWN) {
            append(&text, "; others elsewhere");
            break;
        }
        json_put(shown, place, json_true());
        struct rank_set there = {0};
        for (int rank = first; rank < transcript->size; rank++)
            if (strcmp(place_of(transcript, rank), place) == 0)
                rank_set_add(&there, rank);
        char *ranks = rank_set_describe(&there);
        append(&text, "%s%s %s", *text ? "; " : "", ranks, place);
        free(ranks);
        rank_set_free(&there);
    }
    json_decref(shown);
    return text;
}

void transcript_free(struct transcript *transcript) {
    free(transcript->unusable);
    free(transcript->library);
    free(transcript->version);
    for (int stage = 0; stage < transcript->decided; stage++)
        free(transcript->verdicts[stage].text);
    free(transcript->failure_text);
    json_decref(transcript->settings);
    json_decref(transcript->hosts);
    json_decref(transcript->places);
    json_decref(transcript->output);
}
