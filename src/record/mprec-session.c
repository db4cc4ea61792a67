/*
 * One lock guards the list of threads and their gates. A thread takes it when it first records,
 * when it resumes and when it ends. It is held only behind a shield, and its holder waits for no
 * other lock, so a signal handler may take it too.
 *
 * No thread touches another's scopes or tree. To stop one is to close its gate and note the time;
 * it sees to the rest when it is next admitted.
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

static atomic_bool admits_new_threads = true;

/* Stands in for a thread that there was no memory for. Its gate never opens. */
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
    Shield shield;
    uintptr_t inside;
} Hold;

static void set_up(void);

static void lock(Hold *hold)
{
    mprec_shield_raise(&hold->shield);
    hold->inside = atomic_exchange(&mprec_local.inside, MPREC_INSIDE_SHIELD);
    pthread_mutex_lock(&session.lock);
    if (session.process == 0)
        set_up();
}

static void unlock(const Hold *hold)
{
    bool active = admits_new_threads;

    for (const Thread *thread = session.threads; thread != NULL && !active; thread = thread->next)
        active = thread->gate != GATE_CLOSED;
    __atomic_store_n(&mprofc_private_active, active, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&session.lock);
    mprec_local.inside = hold->inside;
    mprec_shield_lower(&hold->shield);
}

static void close_gate(Thread *thread)
{
    if (thread->gate == GATE_OPEN) {
        for (Clock clock = WALL_CLOCK; clock < N_CLOCKS; clock++)
            thread->closed_at[clock] = mprec_thread_read_clock(thread, clock);
    }
    thread->gate = GATE_CLOSED;
}

static void open_gate(Thread *thread)
{
    if (thread->gate == GATE_CLOSED && !thread->has_ended)
        thread->gate = GATE_OPENING;
}

static void set_all_gates(bool open)
{
    admits_new_threads = open;
    for (Thread *thread = session.threads; thread != NULL; thread = thread->next)
        (open ? open_gate : close_gate)(thread);
}

/* Only the thread itself may do this. */
static void catch_up(Thread *thread)
{
    mprec_thread_settle(thread);
    if (thread->is_forgotten)
        mprec_tree_clear(&thread->tree);
    thread->is_forgotten = false;
}

static void forget_all(void)
{
    for (Thread **link = &session.threads, *thread; (thread = *link) != NULL;) {
        if (thread->has_ended) {
            *link = thread->next;
            mprec_thread_free(thread);
            continue;
        }
        thread->is_forgotten = true;
        if (thread->gate == GATE_OPEN)
            thread->gate = GATE_OPENING;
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
    if (admits_new_threads)
        open_gate(thread);
    if (session.has_key)
        pthread_setspecific(session.key, thread);
    mprec_local.thread = thread;
    return thread;
}

static void on_thread_end(void *data)
{
    Thread *thread = data;
    Hold hold;

    lock(&hold);
    close_gate(thread);
    catch_up(thread);
    name_thread(thread);
    thread->has_ended = true;
    mprec_local.thread = NULL;
    unlock(&hold);
}

/*
 * The other threads are gone, perhaps with the lock held or the list half changed, so the child
 * starts both anew. That spares the parent any work at a fork.
 */
static void on_fork_in_child(void)
{
    Thread *thread = mprec_local.thread != &lost_thread ? mprec_local.thread : NULL;
    Hold hold;

    pthread_mutex_init(&session.lock, NULL);
    lock(&hold);
    session.process = getpid();
    session.is_forked = true;
    session.has_written = session.lost_a_thread = false;
    session.n_numbered = 0;
    session.threads = thread;
    if (thread != NULL) {
        thread->next = NULL;
        thread->is_shared = false;
        bind_to_caller(thread);
        if (thread->gate == GATE_OPEN && hold.inside == 0)
            mprec_thread_start_afresh(thread);
        else
            forget_all();
    }
    unlock(&hold);
}

static void set_up(void)
{
    session.process = getpid();
    mprec_settings_read();
    if (mprec_settings.measures[WALL_CLOCK])
        mprec_clock_init();
    read_kernel_name(session.process, session.first_name);
    session.has_key = pthread_key_create(&session.key, on_thread_end) == 0;
    pthread_atfork(NULL, NULL, on_fork_in_child);
    session.is_automatic = true;
    admits_new_threads = mprec_settings.starts;
}

Thread *mprec_session_admit(void)
{
    Thread *thread = mprec_local.thread;
    Hold hold;

    if (thread != NULL ? thread->gate == GATE_CLOSED : !admits_new_threads)
        return NULL;
    lock(&hold);
    thread = attach();
    if (thread != NULL && thread->gate == GATE_OPENING) {
        catch_up(thread);
        mprec_thread_skip_time(thread);
        thread->gate = GATE_OPEN;
    }
    if (thread != NULL && thread->gate != GATE_OPEN)
        thread = NULL;
    unlock(&hold);
    return thread;
}

static void set_gates(mprofc_threads threads, bool open)
{
    Hold hold;

    lock(&hold);
    if (open && session.is_automatic) {
        set_all_gates(false);
        forget_all();
    }
    session.is_automatic = false;
    if (threads == MPROFC_ALL_THREADS)
        set_all_gates(open);
    else if (attach() != NULL)
        (open ? open_gate : close_gate)(mprec_local.thread);
    unlock(&hold);
}

void mprofc_start(mprofc_threads threads)
{
    set_gates(threads, true);
}

void mprofc_stop(mprofc_threads threads)
{
    set_gates(threads, false);
}

void mprofc_reset(void)
{
    Hold hold;

    lock(&hold);
    forget_all();
    unlock(&hold);
}

/* Returns whether anything has been recorded. */
static bool describe(Text *out)
{
    for (Thread *thread = session.threads; thread != NULL; thread = thread->next) {
        if (!thread->has_ended)
            name_thread(thread);
    }
    /* Measuring the overhead goes through the hooks. Closed gates keep other threads out. */
    __atomic_store_n(&mprofc_private_active, 1, __ATOMIC_RELAXED);
    return mprec_profile_describe(session.threads, session.lost_a_thread, out);
}

/* The text is saved with no lock held and no shield up, since a pipe may keep us waiting. */
static int write_profile(const char *path, bool at_exit)
{
    int error_number = errno, error = 0, cancel_state;
    Text text = { 0 };
    Hold hold;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock(&hold);
    Destination destination = { .pattern = path };
    if (path == NULL)
        destination = (Destination){ mprec_settings.output, mprec_settings.folder,
                                     .must_name_process = session.is_forked };

    bool wanted = path != NULL || mprec_settings.output[0] != '\0';
    if (wanted && !describe(&text) && at_exit)
        wanted = !session.has_written && !session.is_forked && mprec_settings.starts;
    session.has_written = true;
    unlock(&hold);

    if (wanted)
        error = text.failed ? ENOMEM : mprec_file_save(&destination, &text);
    if (error != 0 && at_exit)
        mprec_complain("cannot write %.300s: %s", destination.pattern, strerror(error));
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
    Hold hold;

    lock(&hold);
    unlock(&hold);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    Hold hold;

    /* A child that was made without fork's handlers has only its parent's counts. */
    if (getpid() != session.process)
        return;
    lock(&hold);
    set_all_gates(false);
    if (session.has_key)
        pthread_key_delete(session.key);
    session.has_key = false;
    unlock(&hold);
    write_profile(NULL, true);
}
