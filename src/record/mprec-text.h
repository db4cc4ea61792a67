/* Building text without malloc or stdio, which a signal handler must not use. */
#pragma once
#include "mprec-memory.h"

/* All zero is empty. Once memory runs out, it stays failed. */
typedef struct {
    char *data; /* ends with a null byte, once anything has been added */
    size_t length;
    size_t size;
    bool failed;
} Text;

void mprec_text_append(Text *text, const char *data, size_t length);
void mprec_text_add(Text *text, const char *string);
void mprec_text_clear(Text *text);

/* Knows %u, %ju, %jx and %s. Strings are escaped as mprofc-profile(5) requires of a field. */
void mprec_put(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
