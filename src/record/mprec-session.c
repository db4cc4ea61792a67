#include "mprec-session.h"

#include "mprec-procfs.h"
#include "mprec-run.h"

#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_ENDED_THREADS = 256,
    SERIAL_BITS = 44, /* above these, a scope's serial tells its thread */
};

/* Set at first, so that code which runs before our constructor is recorded too. */
int mprofc_private_active = 1;

static atomic_bool records_new_threads = true;

/* Marks a thread that there was no memory for. It never records. */
static Thread lost_thread;

Session mprec_session;

/* A mutex of libc is not async-signal-safe. */
static _Atomic enum {
    UNLOCKED,
    LOCKED,
    CONTENDED,
} lock_state;

static struct {
    atomic_bool is_set_up;
    pthread_key_t key;
    bool has_key;
    unsigned n_numbered;
    bool is_automatic;                 /* the program has neither started nor stopped it */
    char first_name[THREAD_NAME_SIZE]; /* what threads are called unless they are given a name */
} session;

static void set_up(void);

void mprec_session_lock(Lock *held)
{
    mprec_guard_enter(&held->guard);
    held->inside = atomic_exchange(&mprec_local.inside, MPREC_INSIDE_LIBC);
    mprec_local.holds_lock = true;
    if (atomic_exchange(&lock_state, LOCKED) != UNLOCKED) {
        while (atomic_exchange(&lock_state, CONTENDED) != UNLOCKED)
            syscall(SYS_futex, &lock_state, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
    }
    if (!session.is_set_up)
        set_up();
}

void mprec_session_unlock(const Lock *held)
{
    bool active = records_new_threads;

    for (const Thread *thread = mprec_session.threads; thread != NULL && !active;
         thread = thread->next)
        active = thread->state != STOPPED;
    __atomic_store_n(&mprofc_private_active, active, __ATOMIC_RELAXED);
    if (atomic_exchange(&lock_state, UNLOCKED) == CONTENDED)
        syscall(SYS_futex, &lock_state, FUTEX_WAKE_PRIVATE, 1);
    mprec_local.holds_lock = false;
    mprec_local.inside = held->inside;
    mprec_guard_leave(&held->guard);
}

static void stop_thread(Thread *thread)
{
    if (thread->state >= FORKED) {
        for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++)
            thread->stopped_at[clock] = mprec_thread_read_clock(thread, clock);
    }
    thread->state = STOPPED;
}

static void start_thread(Thread *thread)
{
    if (thread->state == STOPPED && !thread->has_ended)
        thread->state = RESUMING;
}

static void set_all_recording(bool is_on)
{
    records_new_threads = is_on;
    for (Thread *thread = mprec_session.threads; thread != NULL; thread = thread->next)
        (is_on ? start_thread : stop_thread)(thread);
}

static void discard_all(void)
{
    for (Thread **link = &mprec_session.threads, *thread; (thread = *link) != NULL;) {
        if (thread->has_ended) {
            *link = thread->next;
            mprec_thread_free(thread);
            continue;
        }
        thread->is_discarded = true;
        if (thread->state >= FORKED)
            thread->state = RESUMING;
        link = &thread->next;
    }
    mprec_session.lost_a_thread = false;
    mprec_session.epoch++;
}

/* Names are the same from run to run, as thread ids are not. */
static void name_thread(Thread *thread)
{
    Text name = MPREC_TEXT_IN(thread->name);

    if (thread->is_shared || thread->id == mprec_process.id) {
        mprec_text_add(&name, thread->is_shared ? "other threads" : "main");
        return;
    }
    mprec_procfs_thread_name(thread->id, thread->name);
    if (thread->name[0] == '\0' || strcmp(thread->name, session.first_name) == 0)
        mprec_put(&name, "thread %u", thread->number);
}

void mprec_session_name_threads(void)
{
    for (Thread *thread = mprec_session.threads; thread != NULL; thread = thread->next) {
        if (!thread->has_ended)
            name_thread(thread);
    }
}

bool mprec_session_has_scopes(void)
{
    for (const Thread *thread = mprec_session.threads; thread != NULL; thread = thread->next) {
        if (!thread->is_discarded && thread->tree.root.next != NULL)
            return true;
    }
    return false;
}

static void bind_to_caller(Thread *thread)
{
    thread->id = (pid_t)syscall(SYS_gettid);
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    if (mprec_local.number == 0 && thread->id != mprec_process.id)
        mprec_local.number = ++session.n_numbered;
    thread->number = mprec_local.number;
}

/* A program that starts threads without end must not need memory without end. */
static Thread *reuse_ended_thread(void)
{
    Thread *newest = NULL;
    unsigned n_ended = 0;

    for (Thread *thread = mprec_session.threads; thread != NULL; thread = thread->next) {
        if (thread->has_ended && thread->is_shared)
            return thread;
        if (thread->has_ended && n_ended++ == 0)
            newest = thread;
    }
    if (n_ended <= MAX_ENDED_THREADS)
        return NULL;
    newest->is_shared = true;
    return newest;
}

/* Returns the calling thread's record, which is made if need be; or NULL. */
static Thread *attach(void)
{
    static mprofc_scope n_attached;
    Thread *thread = mprec_local.thread;

    if (thread != NULL)
        return thread != &lost_thread ? thread : NULL;
    if ((thread = reuse_ended_thread()) == NULL) {
        if ((thread = mprec_thread_new()) == NULL) {
            mprec_session.lost_a_thread = true;
            mprec_local.thread = &lost_thread;
            return NULL;
        }
        thread->next = mprec_session.threads;
        mprec_session.threads = thread;
    }
    thread->has_ended = false;
    thread->last_serial = n_attached++ << SERIAL_BITS;
    bind_to_caller(thread);
    if (records_new_threads)
        start_thread(thread);

    /* So that the profile can be saved after the thread's own stack has overflowed. */
    thread->signal_stack =
        mprec_settings.handles_signals && session.has_key ? mprec_signal_stack_new() : NULL;
    if (session.has_key)
        pthread_setspecific(session.key, thread);
    mprec_local.thread = thread;
    return thread;
}

static void on_thread_end(void *data)
{
    Thread *thread = data;
    Lock held;

    mprec_session_lock(&held);
    stop_thread(thread);
    mprec_thread_apply_stop(thread);
    mprec_signal_stack_free(thread->signal_stack);
    name_thread(thread);
    thread->has_ended = true;
    mprec_local.thread = NULL;
    mprec_session_unlock(&held);
}

/*
 * The other threads are gone, perhaps with the lock held or the list half changed, so the child
 * starts both anew. That spares the parent any locking at a fork.
 */
static void on_fork_in_child(void)
{
    Thread *thread = mprec_local.thread != &lost_thread ? mprec_local.thread : NULL;
    Lock held;

    if (atomic_exchange(&lock_state, UNLOCKED) != UNLOCKED)
        mprec_session = (Session){ 0 };
    mprec_session_lock(&held);
    mprec_run_restart_in_child();
    mprec_session.lost_a_thread = false;
    session.n_numbered = 0;
    mprec_session.threads = thread;
    if (thread != NULL) {
        thread->next = NULL;
        thread->is_shared = false;
        bind_to_caller(thread);
        if (thread->state >= FORKED && held.inside == 0) {
            mprec_thread_restart_in_child(thread);
            thread->state = FORKED;
        } else {
            discard_all();
        }
    }
    mprec_session_unlock(&held);
}

static void on_fork_in_parent(void)
{
    mprec_process.has_forked = true;
}

static void set_up(void)
{
    mprec_settings_read();
#ifdef MPREC_CYCLE_COUNTER
    if (mprec_settings.measures[WALL_CLOCK])
        mprec_clock_init();
#endif
    mprec_run_start();
    mprec_procfs_thread_name(mprec_process.id, session.first_name);
    session.has_key = pthread_key_create(&session.key, on_thread_end) == 0;
    pthread_atfork(NULL, on_fork_in_parent, on_fork_in_child);
    session.is_automatic = true;
    records_new_threads = mprec_settings.starts;
    session.is_set_up = true;
}

void mprec_session_set_up(void)
{
    Lock held;

    mprec_session_lock(&held);
    mprec_session_unlock(&held);
}

bool mprec_session_is_set_up(void)
{
    return session.is_set_up;
}

Thread *mprec_session_resume(void)
{
    Thread *thread = mprec_local.thread;
    Lock held;

    if (thread != NULL ? thread->state == STOPPED : !records_new_threads)
        return NULL;
    mprec_session_lock(&held);
    thread = attach();
    if (thread != NULL && thread->state == STOPPED)
        thread = NULL;
    if (thread != NULL) {
        if (thread->state == RESUMING)
            mprec_thread_apply_stop(thread);
        else
            mprec_thread_charge(thread);
        mprec_run_announce();
        mprec_thread_skip_time(thread);
        thread->state = RECORDING;
    }
    mprec_session_unlock(&held);
    return thread;
}

void mprec_session_stop_all(void)
{
    set_all_recording(false);
}

void mprec_session_set_recording(mprofc_threads threads, bool is_on)
{
    Lock held;

    mprec_session_lock(&held);
    if (is_on && session.is_automatic) {
        set_all_recording(false);
        discard_all();
    }
    session.is_automatic = false;
    mprec_session.epoch += !is_on;
    if (threads == MPROFC_ALL_THREADS)
        set_all_recording(is_on);
    else if (attach() != NULL)
        (is_on ? start_thread : stop_thread)(mprec_local.thread);
    mprec_session_unlock(&held);
}

void mprec_session_reset(void)
{
    Lock held;

    mprec_session_lock(&held);
    discard_all();
    mprec_session_unlock(&held);
}
