/* Building and parsing text without malloc or stdio, which a signal handler must not use. */
#pragma once
#include "mprec-memory.h"

/* All zero is empty. Once memory runs out, it stays failed. */
typedef struct {
    char *data; /* ends with a null byte, once anything has been added */
    size_t length;
    size_t size;
    bool failed;
    bool is_fixed;
} Text;

/* A text that cannot grow beyond @array. What does not fit is cut off. */
#define MPREC_TEXT_IN(array) ((Text){ .data = (array), .size = sizeof(array), .is_fixed = true })

void mprec_text_append(Text *text, const char *data, size_t length);
void mprec_text_add(Text *text, const char *string);
void mprec_text_clear(Text *text);

/* Knows %u, %ju, %jx and %s. Strings are escaped as mprofc-profile(5) requires of a field. */
void mprec_put(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints one line on standard error, unless this process has already printed one. */
void mprec_print_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* These two read from @text, and move it past what they have read. */
bool mprec_take_prefix(const char **text, const char *prefix);
uint64_t mprec_take_number(const char **text);
