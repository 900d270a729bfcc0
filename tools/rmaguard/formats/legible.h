/* Names and source come from the program and may hold any bytes. Reports show them all as text. */
#pragma once

#include <jansson.h>

/* A copy in valid UTF-8. Invalid bytes, and characters that XML forbids or that would hide or
 * reorder text, are spelled out as \x1b or \u202e. Tabs stay. The caller frees it. */
char *legible(const char *text);

/* The legible text as a JSON string; null for NULL. */
json_t *legible_json(const char *text);

/* Applies legible_json to each string of an array, which may be NULL. */
json_t *legible_json_list(const json_t *texts);
