/* The state of the whole process: its threads, and which of them are recording. */
#pragma once
#include "mprec-thread.h"

/* Returns the calling thread with its gate open, or NULL if it is not to record. */
Thread *mprec_session_admit(void);
