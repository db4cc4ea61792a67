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
    char text[PATH_MAX];
    size_t length;
    bool too_long;
} Path;

/* Too large for the stack of a small thread or a signal handler. */
typedef struct {
    Path target;
    Path temporary;
    char link[PATH_MAX];
} Paths;

static void append(Path *path, const char *text, size_t length)
{
    path->too_long |= length >= sizeof path->text - path->length;
    if (path->too_long)
        return;
    memcpy(path->text + path->length, text, length);
    path->length += length;
    path->text[path->length] = '\0';
}

static void append_number(Path *path, const char *prefix, unsigned number)
{
    char text[32];

    append(path, text, (size_t)snprintf(text, sizeof text, "%s%u", prefix, number));
}

static size_t folder_length(const Path *path)
{
    const char *slash = strrchr(path->text, '/');

    return slash != NULL ? (size_t)(slash - path->text) + 1 : 0;
}

/* Returns whether the path names the process. */
static bool expand(const Destination *destination, Path *path)
{
    const char *folder = destination->folder;
    bool names_process = false;

    if (destination->pattern[0] != '/' && folder != NULL && folder[0] != '\0') {
        append(path, folder, strlen(folder));
        append(path, "/", 1);
    }
    for (const char *at = destination->pattern; *at != '\0'; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            append_number(path, "", (unsigned)getpid());
            names_process = true;
        } else {
            append(path, at, 1);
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
    Path *target = &paths->target;

    for (int i = 0; i < MAX_LINKS; i++) {
        if (target->too_long)
            return ENAMETOOLONG;

        ssize_t length = readlink(target->text, paths->link, sizeof paths->link);
        if (length <= 0)
            return 0;
        /* Opening lets the kernel refuse a link that another user planted in a shared folder. */
        if (access(target->text, F_OK) != 0 && errno != ENOENT)
            return errno;
        target->length = paths->link[0] == '/' ? 0 : folder_length(target);
        append(target, paths->link, (size_t)length);
    }
    return ELOOP;
}

/* Returns a new file beside the target, or -1. */
static int open_temporary(Paths *paths)
{
    Path *path = &paths->temporary;
    int fd = -1;

    errno = EEXIST;
    for (unsigned i = 0; fd < 0 && errno == EEXIST && i < MAX_TEMPORARY_TRIES; i++) {
        path->length = 0;
        append(path, paths->target.text, folder_length(&paths->target));
        append_number(path, ".mprofc-", (unsigned)getpid());
        append_number(path, "-", i);
        if (path->too_long)
            errno = ENAMETOOLONG;
        else
            fd = open(path->text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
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
    if (error == 0 && rename(paths->temporary.text, paths->target.text) != 0)
        error = errno;
    if (error != 0)
        unlink(paths->temporary.text);
    return error;
}

int mprec_file_save(const Destination *destination, const Text *text)
{
    Paths *paths = mprec_pages_new(sizeof *paths);
    int error;

    if (paths == NULL)
        return ENOMEM;

    bool names_process = expand(destination, &paths->target);
    if (!paths->target.too_long && is_stream(paths->target.text)) {
        error = save_to_stream(paths->target.text, text);
    } else {
        if (destination->must_name_process && !names_process)
            append_number(&paths->target, ".", (unsigned)getpid());
        error = replace_file(paths, text);
    }
    mprec_pages_free(paths, sizeof *paths);
    return error;
}
