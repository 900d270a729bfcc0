#include "report/journal_format.h"

#include "util/utf8.h"

static void print_string(FILE *out, const char *text) {
    if (!text) {
        fputs("null", out);
        return;
    }
    fputc('"', out);
    while (*text) {
        unsigned char first = (unsigned char)*text;
        size_t length = utf8_length(text);
        if (length == 0)
            fputs("\\ufffd", out);
        else if (first < ' ')
            fprintf(out, "\\u%04x", first);
        else if (first == '"' || first == '\\')
            fprintf(out, "\\%c", first);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
    fputc('"', out);
}

void json_print_field(FILE *out, const char *name, const char *text) {
    fprintf(out, ",\"%s\":", name);
    print_string(out, text);
}

static void print_frame_fields(FILE *out, const struct frame *frame) {
    fprintf(out, "\"offset\":\"0x%" PRIx64 "\"", frame->offset);
    json_print_field(out, "module", frame->module);
    json_print_field(out, "function", frame->function);
    json_print_field(out, "file", frame->file);
    if (frame->directory)
        json_print_field(out, "directory", frame->directory);
    if (frame->build_id)
        json_print_field(out, "build_id", frame->build_id);
    json_print_field(out, "source", frame->source);
    if (frame->line)
        fprintf(out, ",\"line\":%u", frame->line);
    else
        fputs(",\"line\":null", out);
}

static void print_site(FILE *out, const struct site *site) {
    print_frame_fields(out, &site->place);
    json_print_field(out, "role", site->role);
    json_print_field(out, "label", site->label);
    json_print_field(out, "call", site->call);
    if (site->detail)
        json_print_field(out, "detail", site->detail);
    fprintf(out, ",\"rank\":%d", site->rank);
    if (site->thread)
        fprintf(out, ",\"thread\":%ld", site->thread);
    fputs(site->lacks_callers ? ",\"lacks_callers\":true" : "", out);
    fputs(site->is_cause ? ",\"cause\":true" : "", out);
    if (site->completed_by) {
        fputs(",\"completion\":{", out);
        print_frame_fields(out, &site->completion);
        json_print_field(out, "call", site->completed_by);
        fputc('}', out);
    }
    fputs(",\"stack\":[", out);
    for (size_t i = 0; i < site->depth; i++) {
        fputs(i ? ",{" : "{", out);
        print_frame_fields(out, &site->stack[i]);
        fputc('}', out);
    }
    fputs("]}", out);
}

void json_print_sites(FILE *out, const struct site *sites, size_t count) {
    fputs(",\"sites\":[", out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",{" : "{", out);
        print_site(out, &sites[i]);
    }
    fputc(']', out);
}

void json_print_ranks(FILE *out, const struct finding *finding) {
    for (size_t i = 0; i < finding->rank_count; i++)
        fprintf(out, "%s%d", i ? "," : ",\"ranks\":[", finding->ranks[i]);
    if (finding->rank_count > 0)
        fputc(']', out);
}

void json_print_window(FILE *out, const struct finding *finding) {
    json_print_field(out, "window", finding->window);
    fprintf(out, ",\"suppressed\":%s", finding->suppressed ? "true" : "false");
}

void json_print_test(FILE *out, const struct finding *finding) {
    if (finding->tests)
        json_print_field(out, "test", finding->tests);
}

void json_print_finding(FILE *out, const struct finding *finding) {
    json_print_field(out, "rule", finding->rule);
    json_print_field(out, "severity", severity_names[finding->severity]);
    fprintf(out, ",\"repaired\":%s", finding->repaired ? "true" : "false");
    json_print_field(out, "message", finding->message);
    json_print_field(out, "hint", finding->hint);
    json_print_window(out, finding);
    json_print_test(out, finding);
    fprintf(out, ",\"places\":\"%016" PRIx64 "\"", finding->places);
    if (finding->cause)
        fprintf(out, ",\"cause\":\"%016" PRIx64 "\"", finding->cause);
    fputs(finding->is_pair ? ",\"pair\":true" : "", out);
    if (finding->bytes)
        fprintf(out,
                ",\"bytes\":{\"first\":%" PRId64 ",\"end\":%" PRId64 ",\"size\":%" PRId64
                ",\"target\":%d}",
                finding->bytes->first, finding->bytes->end, finding->bytes->window_size,
                finding->bytes->target);
    json_print_ranks(out, finding);
    json_print_sites(out, finding->sites, finding->site_count);
}

static void print_epoch_call(FILE *out, const struct epoch_call *call) {
    fprintf(out, "{\"window\":%" PRIu32, call->window);
    json_print_field(out, "call", call->call);
    if (call->window_name)
        json_print_field(out, "name", call->window_name);
    if (call->target >= 0)
        fprintf(out, ",\"target\":%d", call->target);
    if (call->place.file) {
        json_print_field(out, "file", call->place.file);
        fprintf(out, ",\"line\":%u", call->place.line);
    }
    fputc('}', out);
}

void json_print_timelines(FILE *out, const struct thread_timeline *timelines, size_t count) {
    fputs(",\"threads\":[", out);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "%s{\"thread\":%ld,\"calls\":[", i ? "," : "", timelines[i].thread);
        for (size_t call = 0; call < timelines[i].count; call++) {
            fputs(call ? "," : "", out);
            print_epoch_call(out, &timelines[i].calls[call]);
        }
        fputs("]}", out);
    }
    fputc(']', out);
}

void json_print_crash(FILE *out, const struct crash *crash, const char *const *modules,
                      size_t count) {
    fprintf(out, "{\"record\":\"crash\",\"fatal\":%s", crash->is_fatal ? "true" : "false");
    json_print_field(out, "signal", crash->signal);
    if (crash->has_address)
        fprintf(out, ",\"address\":\"0x%" PRIx64 "\"", crash->address);
    json_print_field(out, "in", crash_location_names[crash->location]);
    json_print_field(out, "component", crash->component);
    json_print_field(out, "call", crash->call);
    json_print_field(out, "rules", prior_record_names[crash->rules]);
    json_print_field(out, "message", crash->message);
    json_print_field(out, "hint", crash->hint);
    json_print_sites(out, crash->sites, crash->site_count);
    fputs(",\"modules\":[", out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "," : "", out);
        print_string(out, modules[i]);
    }
    fputs("]}\n", out);
}
