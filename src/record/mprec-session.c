/*
 * One lock guards the list of threads and their states. A thread takes it when it first records,
 * when it resumes and when it ends. It is held only inside a Guard, and its holder waits for no
 * other lock, so a signal handler may take it too.
 *
 * No thread touches another's scopes or tree. Stopping a thread only sets its state and notes the
 * time. The thread does the rest itself when it resumes.
 */
#include "mprec-session.h"

#include "mprec-file.h"
#include "mprec-profile.h"
#include "mprec-unwind.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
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

static struct {
    pthread_mutex_t lock;
    pid_t process; /* 0 until it is set up */
    pthread_key_t key;
    bool has_key;
    Thread *threads;
    unsigned n_numbered;
    bool is_automatic; /* the program has neither started nor stopped it */
    bool is_forked;
    bool has_written;
    bool lost_a_thread;
    char first_name[THREAD_NAME_SIZE]; /* what threads are called unless they are given a name */
} session = { .lock = PTHREAD_MUTEX_INITIALIZER };

typedef struct {
    Guard guard;
    uintptr_t inside;
} Lock;

static void set_up(void);

static void lock(Lock *held)
{
    mprec_guard_enter(&held->guard);
    held->inside = atomic_exchange(&mprec_local.inside, MPREC_INSIDE_GUARD);
    pthread_mutex_lock(&session.lock);
    if (session.process == 0)
        set_up();
}

static void unlock(const Lock *held)
{
    bool active = records_new_threads;

    for (const Thread *thread = session.threads; thread != NULL && !active; thread = thread->next)
        active = thread->state != STOPPED;
    __atomic_store_n(&mprofc_private_active, active, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&session.lock);
    mprec_local.inside = held->inside;
    mprec_guard_leave(&held->guard);
}

static void stop_thread(Thread *thread)
{
    if (thread->state == RECORDING) {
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

static void set_all_recording(bool open)
{
    records_new_threads = open;
    for (Thread *thread = session.threads; thread != NULL; thread = thread->next)
        (open ? start_thread : stop_thread)(thread);
}

/* Only the thread itself may do this. */
static void apply_pending_changes(Thread *thread)
{
    mprec_thread_abandon_scopes(thread);
    if (thread->is_discarded)
        mprec_tree_clear(&thread->tree);
    thread->is_discarded = false;
}

static void discard_all(void)
{
    for (Thread **link = &session.threads, *thread; (thread = *link) != NULL;) {
        if (thread->has_ended) {
            *link = thread->next;
            mprec_thread_free(thread);
            continue;
        }
        thread->is_discarded = true;
        if (thread->state == RECORDING)
            thread->state = RESUMING;
        link = &thread->next;
    }
    session.lost_a_thread = false;
}

static void read_kernel_name(pid_t id, char name[THREAD_NAME_SIZE])
{
    char path[64];
    ssize_t length = 0;

    (void)snprintf(path, sizeof path, "/proc/self/task/%d/comm", (int)id);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        length = read(fd, name, THREAD_NAME_SIZE);
        close(fd);
    }
    name[length > 0 ? length - 1 : 0] = '\0';
}

/* Names are the same from run to run, as thread ids are not. */
static void name_thread(Thread *thread)
{
    char *name = thread->name;

    if (thread->is_shared || thread->id == session.process) {
        (void)snprintf(name, THREAD_NAME_SIZE, "%s", thread->is_shared ? "other threads" : "main");
        return;
    }
    read_kernel_name(thread->id, name);
    if (name[0] == '\0' || strcmp(name, session.first_name) == 0)
        (void)snprintf(name, THREAD_NAME_SIZE, "thread %u", thread->number);
}

static void bind_to_caller(Thread *thread)
{
    thread->id = (pid_t)syscall(SYS_gettid);
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    if (mprec_local.number == 0 && thread->id != session.process)
        mprec_local.number = ++session.n_numbered;
    thread->number = mprec_local.number;
}

/* A program that starts threads without end must not need memory without end. */
static Thread *reuse_ended_thread(void)
{
    Thread *newest = NULL;
    unsigned n_ended = 0;

    for (Thread *thread = session.threads; thread != NULL; thread = thread->next) {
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
            session.lost_a_thread = true;
            mprec_local.thread = &lost_thread;
            return NULL;
        }
        thread->next = session.threads;
        session.threads = thread;
    }
    thread->has_ended = false;
    thread->last_serial = n_attached++ << SERIAL_BITS;
    bind_to_caller(thread);
    if (records_new_threads)
        start_thread(thread);
    if (session.has_key)
        pthread_setspecific(session.key, thread);
    mprec_local.thread = thread;
    return thread;
}

static void on_thread_end(void *data)
{
    Thread *thread = data;
    Lock held;

    lock(&held);
    stop_thread(thread);
    apply_pending_changes(thread);
    name_thread(thread);
    thread->has_ended = true;
    mprec_local.thread = NULL;
    unlock(&held);
}

/*
 * The other threads are gone, perhaps with the lock held or the list half changed, so the child
 * starts both anew. That spares the parent any work at a fork.
 */
static void on_fork_in_child(void)
{
    Thread *thread = mprec_local.thread != &lost_thread ? mprec_local.thread : NULL;
    Lock held;

    pthread_mutex_init(&session.lock, NULL);
    lock(&held);
    session.process = getpid();
    session.is_forked = true;
    session.has_written = session.lost_a_thread = false;
    session.n_numbered = 0;
    session.threads = thread;
    if (thread != NULL) {
        thread->next = NULL;
        thread->is_shared = false;
        bind_to_caller(thread);
        if (thread->state == RECORDING && held.inside == 0)
            mprec_thread_restart_in_child(thread);
        else
            discard_all();
    }
    unlock(&held);
}

static void set_up(void)
{
    session.process = getpid();
    mprec_settings_read();
#ifdef MPREC_CYCLE_COUNTER
    if (mprec_settings.measures[WALL_CLOCK])
        mprec_clock_init();
#endif
    read_kernel_name(session.process, session.first_name);
    session.has_key = pthread_key_create(&session.key, on_thread_end) == 0;
    pthread_atfork(NULL, NULL, on_fork_in_child);
    session.is_automatic = true;
    records_new_threads = mprec_settings.starts;
}

Thread *mprec_session_resume(void)
{
    Thread *thread = mprec_local.thread;
    Lock held;

    if (thread != NULL ? thread->state == STOPPED : !records_new_threads)
        return NULL;
    lock(&held);
    thread = attach();
    if (thread != NULL && thread->state == RESUMING) {
        apply_pending_changes(thread);
        mprec_thread_skip_time(thread);
        thread->state = RECORDING;
    }
    if (thread != NULL && thread->state != RECORDING)
        thread = NULL;
    unlock(&held);
    return thread;
}

static void set_recording(mprofc_threads threads, bool open)
{
    Lock held;

    lock(&held);
    if (open && session.is_automatic) {
        set_all_recording(false);
        discard_all();
    }
    session.is_automatic = false;
    if (threads == MPROFC_ALL_THREADS)
        set_all_recording(open);
    else if (attach() != NULL)
        (open ? start_thread : stop_thread)(mprec_local.thread);
    unlock(&held);
}

void mprofc_start(mprofc_threads threads)
{
    set_recording(threads, true);
}

void mprofc_stop(mprofc_threads threads)
{
    set_recording(threads, false);
}

void mprofc_reset(void)
{
    Lock held;

    lock(&held);
    discard_all();
    unlock(&held);
}

/* Returns whether anything has been recorded. */
static bool format_profile(Text *out)
{
    for (Thread *thread = session.threads; thread != NULL; thread = thread->next) {
        if (!thread->has_ended)
            name_thread(thread);
    }
    /* Measuring the overhead goes through the hooks. Stopped threads still record nothing. */
    __atomic_store_n(&mprofc_private_active, 1, __ATOMIC_RELAXED);
    return mprec_profile_format(session.threads, session.lost_a_thread, out);
}

/* The text is saved with no lock held and outside any guard, since a pipe may keep us waiting. */
static int write_profile(const char *path, bool at_exit)
{
    int error_number = errno, error = 0, cancel_state;
    Text text = { 0 };
    Lock held;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock(&held);
    Destination destination = { .pattern = path };
    if (path == NULL)
        destination = (Destination){ mprec_settings.output, mprec_settings.folder,
                                     .must_name_process = session.is_forked };

    bool wanted = path != NULL || mprec_settings.output[0] != '\0';
    if (wanted && !format_profile(&text) && at_exit)
        wanted = !session.has_written && !session.is_forked && mprec_settings.starts;
    session.has_written = true;
    unlock(&held);

    if (wanted)
        error = text.failed ? ENOMEM : mprec_file_save(&destination, &text);
    if (error != 0 && at_exit)
        mprec_print_error("cannot write %.300s: %s", destination.pattern, strerror(error));
    mprec_text_clear(&text);
    pthread_setcancelstate(cancel_state, NULL);
    errno = error_number;
    return error;
}

int mprofc_write(const char *path)
{
    return write_profile(path, false);
}

/* With this priority, the host's constructors come after it and its destructors before the next. */
__attribute__((constructor(101))) static void on_load(void)
{
    Lock held;

    lock(&held);
    unlock(&held);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    Lock held;

    /* A child that was made without fork's handlers has only its parent's counts. */
    if (getpid() != session.process)
        return;
    lock(&held);
    set_all_recording(false);
    if (session.has_key)
        pthread_key_delete(session.key);
    session.has_key = false;
    unlock(&held);
    write_profile(NULL, true);
}
