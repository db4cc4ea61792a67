#include "mprec-host.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void mprec_guard_enter(Guard *guard)
{
    sigset_t all;

    guard->error_number = errno;
    sigfillset(&all);
    /* A fault that is blocked kills, where the host's handler might have dealt with it. */
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGSYS);
    pthread_sigmask(SIG_SETMASK, &all, &guard->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
}

void mprec_guard_leave(const Guard *guard)
{
    pthread_setcancelstate(guard->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &guard->signals, NULL);
    errno = guard->error_number;
}

/* Discards the blocked signal that a failed write raised, unless the host had one waiting. */
static void discard_signal(int number, const sigset_t *pending_before)
{
    const struct timespec no_wait = { 0 };
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, number);
    if (!sigismember(pending_before, number))
        sigtimedwait(&one, NULL, &no_wait);
}

int mprec_write_all(int fd, const char *data, size_t size)
{
    sigset_t fatal, before, pending;
    int error = 0;

    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    sigpending(&pending);
    while (size > 0 && error == 0) {
        ssize_t written = write(fd, data, size);

        if (written > 0) {
            data += written;
            size -= (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            error = written == 0 ? EIO : errno;
        }
    }
    if (error == EPIPE || error == EFBIG)
        discard_signal(error == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void mprec_print_error(const char *format, ...)
{
    static atomic_flag has_printed = ATOMIC_FLAG_INIT;
    char line[512] = "mprofc-record: ";
    size_t length = strlen(line);
    va_list arguments;

    if (atomic_flag_test_and_set(&has_printed))
        return;
    va_start(arguments, format);
    (void)vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length] != '\0'; length++) {
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    }
    line[length] = '\n';
    mprec_write_all(STDERR_FILENO, line, length + 1);
}
