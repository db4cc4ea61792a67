/* The fields of a record, as mprofc-profile(5) defines them. Each puts a tab before itself. */
#pragma once
#include "mprec-memory.h"

/* Adds @plain as it is, with no tab. */
void mprec_put(Text *out, const char *plain);

void mprec_put_text(Text *out, const char *text);
void mprec_put_number(Text *out, uint64_t number);

/* @known says whether to write the number, or that it is unknown. */
void mprec_put_number_if(Text *out, bool known, uint64_t number);

/* For short fields, whose text needs no escapes. */
void mprec_put_format(Text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
