#include "mprec-signals.h"

#include "mprec-output.h"
#include "mprec-procfs.h"
#include "mprec-text.h"
#include "mprec-thread.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum {
    LONGEST_SLEEP = 200 /* milliseconds */
};

typedef enum {
    TERMINATION,
    QUIT,  /* a crash that is asked for from outside */
    ABORT, /* a crash that does not repeat if its handler returns */
    FAULT,
} Cause;

typedef struct {
    const char *name;
    int number;
    Cause cause;
} FatalSignal;

static const FatalSignal FATAL_SIGNALS[] = {
    { "TERM", SIGTERM, TERMINATION }, { "INT", SIGINT, TERMINATION },
    { "HUP", SIGHUP, TERMINATION },   { "QUIT", SIGQUIT, QUIT },
    { "ABRT", SIGABRT, ABORT },       { "TRAP", SIGTRAP, ABORT },
    { "SYS", SIGSYS, ABORT },         { "SEGV", SIGSEGV, FAULT },
    { "BUS", SIGBUS, FAULT },         { "ILL", SIGILL, FAULT },
    { "FPE", SIGFPE, FAULT },         { 0 },
};

static void on_fatal_signal(int number, siginfo_t *info, void *context);

static void save_and_die(const FatalSignal *fatal, const siginfo_t *info)
{
    struct sigaction action;

    /*
     * The program may have put in a handler of its own, which calls the one that it found. It
     * expected to find none, so that call does nothing, unless the process cannot go on.
     */
    sigaction(fatal->number, NULL, &action);

    bool is_ours = action.sa_sigaction == on_fatal_signal;
    if (!is_ours && action.sa_handler != SIG_DFL && fatal->cause <= QUIT)
        return;
    mprec_output_save(fatal->cause == TERMINATION ? ON_TERMINATION : ON_CRASH, fatal->name);

    /* The first process of a container ignores these, if it has no handler. */
    if (getpid() == 1 && fatal->cause <= QUIT) {
        mprec_output_continue(false);
        return;
    }

    /* A real fault happens again, so a core file has its address. signal(2) drops SA_SIGINFO. */
    bool repeats =
        fatal->cause == FAULT && is_ours && (action.sa_flags & SA_SIGINFO) && info->si_code > 0;
    sigaction(fatal->number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    if (!repeats)
        (void)raise(fatal->number);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    int error_number = errno;

    (void)context;
    for (const FatalSignal *fatal = FATAL_SIGNALS; fatal->name != NULL; fatal++) {
        if (fatal->number == number)
            save_and_die(fatal, info);
    }
    errno = error_number;
}

static void on_write_signal(int number)
{
    (void)number;
    mprec_output_save(ON_WRITE_SIGNAL, NULL);
}

/* After the main thread calls pthread_exit, the process ends only once this thread does. */
static bool is_last_thread(void)
{
    ProcessStatus status;

    return mprec_procfs_status(getpid(), &status) && status.is_zombie && status.n_threads <= 2;
}

/* A thread, since the signal of a timer would cut the program's sleeps short. */
static void *write_periodically(void *unused)
{
    mprec_local.inside = MPREC_INSIDE_LIBC;
    for (int left = mprec_settings.write_period; !is_last_thread();) {
        int sleep = left < LONGEST_SLEEP ? left : LONGEST_SLEEP;

        poll(NULL, 0, sleep);
        if ((left -= sleep) == 0) {
            mprec_output_save(ON_PERIOD, NULL);
            left = mprec_settings.write_period;
        }
    }
    return unused;
}

static void start_writer(void)
{
    uintptr_t inside = atomic_exchange(&mprec_local.inside, MPREC_INSIDE_LIBC);
    pthread_t thread;
    Guard guard;

    /* It inherits the guard's mask, and so takes none of the program's signals. */
    mprec_guard_enter(&guard);
    if (pthread_create(&thread, NULL, write_periodically, NULL) == 0)
        pthread_detach(thread);
    else
        mprec_print_error("MPROFC_WRITE_PERIOD: cannot start a thread");
    mprec_local.inside = inside;
    mprec_guard_leave(&guard);
}

void mprec_signals_start(void)
{
    struct sigaction action = { .sa_handler = on_write_signal,
                                .sa_flags = SA_RESTART | SA_ONSTACK };

    sigfillset(&action.sa_mask);
    if (mprec_settings.write_signal != 0)
        sigaction(mprec_settings.write_signal, &action, NULL);
    action.sa_sigaction = on_fatal_signal;
    action.sa_flags |= SA_SIGINFO;
    for (const FatalSignal *fatal = FATAL_SIGNALS;
         mprec_settings.handles_signals && fatal->name != NULL; fatal++) {
        struct sigaction before;

        if (sigaction(fatal->number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal->number, &action, NULL);
    }
    if (mprec_settings.write_period > 0) {
        start_writer();
        pthread_atfork(NULL, NULL, start_writer);
    }
}
