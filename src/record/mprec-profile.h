/* The text of prog.prof. See mprofc-profile(5). */
#pragma once
#include "mprec-text.h"
#include "mprec-thread.h"

/*
 * Describes the list of @threads, which may go on recording meanwhile, and returns whether they
 * have recorded anything. The session's lock must be held, and mprofc_private_active set.
 */
bool mprec_profile_format(Thread *threads, bool lost_a_thread, Text *out);
