#include "mprec-file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    MAX_TEMPORARY_TRIES = 100,
};

typedef struct {
    Text target;
    Text temporary;
    char link[PATH_MAX]; /* too large for the stack of a small thread or a signal handler */
} Paths;

static size_t folder_length(const Text *path)
{
    const char *slash = strrchr(path->data, '/');

    return slash != NULL ? (size_t)(slash - path->data) + 1 : 0;
}

/* Returns whether the path names the process. */
static bool expand(const Destination *destination, Text *path)
{
    const char *folder = destination->folder;
    bool names_process = false;

    mprec_text_add(path, "");
    if (destination->pattern[0] != '/' && folder != NULL && folder[0] != '\0') {
        mprec_text_add(path, folder);
        mprec_text_add(path, "/");
    }
    for (const char *at = destination->pattern; *at != '\0'; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            mprec_put(path, "%u", (unsigned)getpid());
            names_process = true;
        } else {
            mprec_text_append(path, at, 1);
        }
        at += at[0] == '%' && (at[1] == 'p' || at[1] == '%');
    }
    return names_process;
}

/* A device, a pipe or one of the program's descriptors must be written to, not replaced. */
static bool is_stream(const char *path)
{
    static const char *const descriptors[] = { "/dev/std", "/dev/fd/", "/proc/self/fd/" };
    struct stat status;

    for (size_t i = 0; i < sizeof descriptors / sizeof descriptors[0]; i++) {
        if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
            return true;
    }
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static int write_and_close(int fd, const Text *text)
{
    int error = mprec_write_all(fd, text->data, text->length);

    return close(fd) != 0 && error == 0 && errno != EINTR ? errno : error;
}

static int save_to_stream(const char *path, const Text *text)
{
    /* A pipe that nothing reads is an error, not a reason to wait for ever. */
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

    if (fd < 0)
        return errno;
    fcntl(fd, F_SETFL, O_APPEND);
    return write_and_close(fd, text);
}

/* So that a symbolic link stays one. realpath would refuse a link to a file not yet there. */
static int follow_links(Paths *paths)
{
    Text *target = &paths->target;

    for (int i = 0; i < MAX_LINKS; i++) {
        if (target->failed)
            return ENOMEM;

        ssize_t length = readlink(target->data, paths->link, sizeof paths->link);
        if (length <= 0)
            return 0;
        /* Opening lets the kernel refuse a link that another user planted in a shared folder. */
        if (access(target->data, F_OK) != 0 && errno != ENOENT)
            return errno;
        target->length = paths->link[0] == '/' ? 0 : folder_length(target);
        mprec_text_append(target, paths->link, (size_t)length);
    }
    return ELOOP;
}

/* Returns a new file beside the target, or -1. */
static int open_temporary(Paths *paths)
{
    Text *path = &paths->temporary;
    int fd = -1;

    errno = EEXIST;
    for (unsigned i = 0; fd < 0 && errno == EEXIST && i < MAX_TEMPORARY_TRIES; i++) {
        path->length = 0;
        mprec_text_append(path, paths->target.data, folder_length(&paths->target));
        mprec_put(path, ".mprofc-%u-%u", (unsigned)getpid(), i);
        errno = ENOMEM;
        if (!path->failed)
            fd = open(path->data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    return fd;
}

static int replace_file(Paths *paths, const Text *text)
{
    int error = follow_links(paths);

    if (error != 0)
        return error;

    int fd = open_temporary(paths);
    if (fd < 0)
        return errno;
    error = write_and_close(fd, text);
    if (error == 0 && rename(paths->temporary.data, paths->target.data) != 0)
        error = errno;
    if (error != 0)
        unlink(paths->temporary.data);
    return error;
}

int mprec_file_save(const Destination *destination, const Text *text)
{
    Paths *paths = mprec_pages_new(sizeof *paths);
    int error;

    if (paths == NULL)
        return ENOMEM;

    bool names_process = expand(destination, &paths->target);
    if (!paths->target.failed && is_stream(paths->target.data)) {
        error = save_to_stream(paths->target.data, text);
    } else {
        if (destination->must_name_process && !names_process)
            mprec_put(&paths->target, ".%u", (unsigned)getpid());
        error = replace_file(paths, text);
    }
    mprec_text_clear(&paths->target);
    mprec_text_clear(&paths->temporary);
    mprec_pages_free(paths, sizeof *paths);
    return error;
}
