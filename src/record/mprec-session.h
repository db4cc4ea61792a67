/* The state of the whole process: its threads, and which of them are recording. */
#pragma once
#include "mprec-thread.h"

/* Returns the calling thread, ready to record, or NULL if it is not to record. */
Thread *mprec_session_resume(void);
