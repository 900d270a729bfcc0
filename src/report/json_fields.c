#include "report/json_fields.h"

#include "util/utf8.h"

#include <inttypes.h>

void json_print_string(FILE *out, const char *text) {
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
    json_print_string(out, text);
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
    if (frame->line)
        fprintf(out, ",\"line\":%u", frame->line);
    else
        fputs(",\"line\":null", out);
}

static void print_site(FILE *out, const struct site *site) {
    fputc('{', out);
    print_frame_fields(out, &site->place);
    json_print_field(out, "role", site->role);
    json_print_field(out, "label", site->label);
    json_print_field(out, "call", site->call);
    json_print_field(out, "source", site->source);
    if (site->detail)
        json_print_field(out, "detail", site->detail);
    fprintf(out, ",\"rank\":%d", site->rank);
    if (site->thread)
        fprintf(out, ",\"thread\":%ld", site->thread);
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
        if (i > 0)
            fputc(',', out);
        print_site(out, &sites[i]);
    }
    fputc(']', out);
}
