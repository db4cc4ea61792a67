/*
 * The state of the whole process: its threads, and which of them are recording.
 *
 * One lock guards it. A thread takes that when it first records, resumes, switches coroutines,
 * writes and ends. The lock is held only inside a Guard, and its holder waits for no other thread,
 * so a signal handler may take it too.
 *
 * No thread touches another's scopes or tree. Stopping a thread only sets its state and notes the
 * time. The thread does the rest itself when it resumes.
 */
#pragma once
#include "mprec-thread.h"

typedef struct {
    Thread *threads;
    bool lost_a_thread; /* there was no memory for it */

    /* For mprec-coroutine.c. */
    Table suspended;
    Arena arena;
    uint64_t epoch; /* goes up at each stop or reset, which ends the scopes that were saved */
} Session;

extern MPREC_HIDDEN Session mprec_session;

typedef struct {
    Guard guard;
    uintptr_t inside;
} Lock;

/* The first call also reads the settings and starts the run. */
void mprec_session_lock(Lock *held);
void mprec_session_unlock(const Lock *held);

/* These three need the lock. */
void mprec_session_stop_all(void);
void mprec_session_name_threads(void);
bool mprec_session_has_scopes(void);

/* The rest take the lock if they need it. */
void mprec_session_set_up(void);
bool mprec_session_is_set_up(void);

/* Returns the calling thread, ready to record, or NULL if it is not to record. */
Thread *mprec_session_resume(void);

/* As mprofc_start, mprofc_stop and mprofc_reset. */
void mprec_session_set_recording(mprofc_threads threads, bool is_on);
void mprec_session_reset(void);
