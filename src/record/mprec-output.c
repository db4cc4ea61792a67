#include "mprec-output.h"

#include "mprec-file.h"
#include "mprec-profile.h"
#include "mprec-run.h"
#include "mprec-session.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    HANDLER_TIMEOUT = 5000 /* milliseconds that a signal handler waits for a full pipe */
};

/* A profile on its way to a file or a stream. */
typedef struct {
    Text text;
    Text stream; /* its path, if the text is still to be written there */
    int error;
} Output;

/* Returns whether anything has been recorded. */
static bool format_profile(Text *out, const char *process)
{
    mprec_session_name_threads();
    mprec_put(out, "recorded\twall\t%ju\t%ju\n", mprec_process.start,
              mprec_clock_read(CLOCK_REALTIME));

    /* Measuring the overhead goes through the hooks. Stopped threads still record nothing. */
    __atomic_store_n(&mprofc_private_active, 1, __ATOMIC_RELAXED);
    return mprec_profile_format(&(Recording){ .threads = mprec_session.threads,
                                              .lost_a_thread = mprec_session.lost_a_thread,
                                              .process = process },
                                out);
}

static void put_occasion(Text *out, Occasion occasion, const char *signal_name)
{
    const char *who = mprec_run_describe_process();

    if (occasion == ON_CRASH)
        mprec_put(out, "fact\tcrashed\nwarning\tcrashed\t%s crashed with SIG%s\n", who,
                  signal_name);
    else if (occasion == ON_TERMINATION)
        mprec_put(out, "warning\tterminated\t%s was ended by SIG%s\n", who, signal_name);
    else if (occasion == ON_PERIOD || occasion == ON_WRITE_SIGNAL)
        mprec_put(out, "warning\tstill-running\t%s was still running when this was saved\n", who);

    /* Nobody chose this moment, and the process may have been killed since. */
    if (occasion == ON_PERIOD)
        mprec_put(out, "fact\tcut\n");
}

/* A child that has recorded nothing, such as one that only calls exec, leaves no file. */
static bool is_worth_formatting(Occasion occasion)
{
    const Process *process = &mprec_process;

    if (mprec_settings.output[0] == '\0')
        return false;
    if (process->has_ended && occasion != ON_REQUEST)
        return occasion == ON_CRASH && !process->has_saved_for_signal && !process->is_stream;
    if (process->is_root)
        return true;

    /* By now the descriptor may lead somewhere else. */
    if (process->is_stream && (occasion == ON_EXEC || occasion == ON_QUICK_EXIT))
        return false;
    return process->is_announced || (occasion != ON_EXEC && occasion != ON_PERIOD);
}

/* For a process that ends with nothing recorded. Returns whether it needs no empty profile. */
static bool end_without_profile(Occasion occasion)
{
    const Process *process = &mprec_process;

    if (process->holds_requested_profile || !(process->is_root || process->is_announced))
        return true;
    if (mprec_settings.starts && !process->has_written)
        return false;
    return process->is_stream || (occasion != ON_EXEC && mprec_run_withdraw());
}

static void save_own(Output *output, Occasion occasion, const char *signal_name)
{
    Process *process = &mprec_process;

    if (occasion == ON_EXIT)
        mprec_session_stop_all();
    if (process->is_stream)
        mprec_put(&output->text, MPREC_FIRST_LINE);
    if (occasion == ON_REQUEST || mprec_session_has_scopes())
        mprec_run_announce();
    put_occasion(&output->text, occasion, signal_name);

    bool is_empty = !format_profile(&output->text, process->name);
    if (is_empty && occasion >= ON_EXIT && occasion != ON_CRASH && end_without_profile(occasion))
        return;
    if (process->is_stream)
        mprec_text_add(&output->stream, process->path);
    else if (process->is_announced)
        output->error = mprec_run_save(&output->text);
    if (output->error == 0)
        process->holds_requested_profile = occasion == ON_REQUEST;
}

/* A stream is written with no lock held and outside any guard, since a pipe may keep us waiting. */
static int finish(Output *output, int timeout)
{
    int error_number = errno, cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (output->stream.failed || (output->stream.data != NULL && output->text.failed))
        output->error = ENOMEM;
    else if (output->stream.data != NULL)
        output->error = mprec_file_append(output->stream.data, &output->text, timeout);
    mprec_text_clear(&output->text);
    mprec_text_clear(&output->stream);
    pthread_setcancelstate(cancel_state, NULL);
    errno = error_number;
    return output->error;
}

static void report(int error)
{
    int error_number = errno;
    char name[300];

#if __GLIBC_PREREQ(2, 32)
    const char *reason = strerrordesc_np(error);
#else
    const char *reason = strerror(error);
#endif
    mprec_text_add(&MPREC_TEXT_IN(name), mprec_settings.output);
    mprec_print_error("cannot write %s: %s", name, reason != NULL ? reason : "unknown error");
    errno = error_number;
}

/*
 * A child that was made without fork's handlers has only its parent's counts. A thread that holds
 * the lock has crashed within the recorder.
 */
static bool can_write(void)
{
    return getpid() == mprec_process.id && !mprec_local.holds_lock;
}

/* Without the recorder, a signal that another thread is handling would have killed the process. */
static void wait_for_signal(void)
{
    for (int waited = 0; mprec_process.is_dying && waited < 2 * HANDLER_TIMEOUT; waited++)
        poll(NULL, 0, 1);
}

int mprec_output_save(Occasion occasion, const char *signal_name)
{
    bool is_handler = occasion == ON_WRITE_SIGNAL || occasion >= ON_TERMINATION;
    Output output = { 0 };
    Lock held;

    if (!can_write())
        return EDEADLK;
    if (occasion >= ON_TERMINATION)
        mprec_process.is_dying = true;
    mprec_session_lock(&held);
    if (is_worth_formatting(occasion))
        save_own(&output, occasion, signal_name);
    mprec_process.has_written |= occasion == ON_REQUEST;
    mprec_process.has_ended |= occasion >= ON_EXIT;
    mprec_process.has_saved_for_signal |= occasion >= ON_TERMINATION;
    mprec_session_unlock(&held);

    int error = finish(&output, is_handler ? HANDLER_TIMEOUT : -1);
    if (error != 0 && occasion != ON_REQUEST)
        report(error);
    if (occasion >= ON_EXIT && occasion < ON_TERMINATION)
        wait_for_signal();
    return error;
}

int mprec_output_write(const char *path)
{
    Output output = { 0 };
    Lock held;

    if (mprec_local.holds_lock)
        return EDEADLK;
    if (path == NULL) {
        mprec_session_set_up();
        return mprec_output_save(ON_REQUEST, NULL);
    }
    mprec_session_lock(&held);
    mprec_path_expand(&output.stream, path, (unsigned)getpid());
    mprec_put(&output.text, MPREC_FIRST_LINE);
    format_profile(&output.text, NULL);
    if (!output.stream.failed && !mprec_file_is_stream(output.stream.data)) {
        output.error = mprec_file_replace(output.stream.data, &(Text){ 0 }, &output.text);
        mprec_text_clear(&output.stream);
    }
    mprec_process.has_written = true;
    mprec_session_unlock(&held);
    return finish(&output, -1);
}

void mprec_output_continue(bool after_exec)
{
    Lock held;

    if (!can_write())
        return;
    mprec_session_lock(&held);
    mprec_process.has_ended = mprec_process.has_saved_for_signal = false;
    if (!after_exec)
        mprec_process.is_dying = false;
    if (after_exec && mprec_process.is_announced && !mprec_process.holds_requested_profile)
        mprec_run_save_placeholder();
    mprec_session_unlock(&held);
}
