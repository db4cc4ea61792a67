/* The text of prog.prof. See mprofc-profile(5). */
#pragma once
#include "mprec-text.h"
#include "mprec-thread.h"

#define MPREC_FIRST_LINE "mprofc-profile 1\n"

typedef struct {
    Thread *threads; /* a list; they may go on recording meanwhile */
    bool lost_a_thread;
    bool is_placeholder;
    const char *process; /* the value of that label, or NULL */
} Recording;

/*
 * Adds the records of @recording, up to the last line, and returns whether there is anything in
 * it. The session's lock must be held, and mprofc_private_active set.
 */
bool mprec_profile_format(const Recording *recording, Text *out);
