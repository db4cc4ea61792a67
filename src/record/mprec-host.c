#include "mprec-host.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SIGNAL_STACK_SIZE = 512 << 10, /* the host's own handlers may ask to run on it too */
    GUARD_SIZE = 64 << 10,
};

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

int mprec_write_all(int fd, const char *data, size_t size, int timeout)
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
        } else if (written < 0 && errno == EAGAIN) {
            if (poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, timeout) == 0)
                error = ETIMEDOUT;
        } else if (written == 0 || errno != EINTR) {
            error = written == 0 ? EIO : errno;
        }
    }
    if (error == EPIPE || error == EFBIG)
        discard_signal(error == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void mprec_read_start(const char *path, char *buffer, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t length = fd >= 0 ? read(fd, buffer, size - 1) : 0;

    buffer[length > 0 ? length : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

bool mprec_has_dynamic_loader(void)
{
    return _r_debug.r_ldbase != 0;
}

void *mprec_signal_stack_new(void)
{
    stack_t stack;

    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return NULL;

    char *pages = mmap(NULL, GUARD_SIZE + SIGNAL_STACK_SIZE, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    stack = (stack_t){ .ss_sp = pages + GUARD_SIZE, .ss_size = SIGNAL_STACK_SIZE };
    if (mprotect(stack.ss_sp, stack.ss_size, PROT_READ | PROT_WRITE) == 0)
        sigaltstack(&stack, NULL);
    return pages;
}

void mprec_signal_stack_free(void *pages)
{
    stack_t stack;

    if (pages == NULL || sigaltstack(NULL, &stack) != 0)
        return;
    if (stack.ss_sp != (char *)pages + GUARD_SIZE ||
        sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0)
        munmap(pages, GUARD_SIZE + SIGNAL_STACK_SIZE);
}
