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

/* Too large for the stack of a small thread. A path that was cut to fit is too long to open. */
typedef struct {
    char target[PATH_MAX + 1];
    char temporary[PATH_MAX + 1];
    char link[PATH_MAX];
} Paths;

const char *mprec_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash != NULL ? slash + 1 : path;
}

void mprec_path_add_folder(Text *path, const char *file)
{
    mprec_text_append(path, file, (size_t)(mprec_base_name(file) - file));
}

bool mprec_path_expand(Text *path, const char *pattern, unsigned process)
{
    bool names_process = false;

    mprec_text_add(path, "");
    for (const char *at = pattern; *at != '\0'; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            mprec_put(path, "%u", process);
            names_process = true;
        } else {
            mprec_text_append(path, at, 1);
        }
        at += at[0] == '%' && (at[1] == 'p' || at[1] == '%');
    }
    return names_process;
}

bool mprec_file_is_stream(const char *path)
{
    static const char *const descriptors[] = { "/dev/std", "/dev/fd/", "/proc/self/fd/" };
    struct stat status;

    for (size_t i = 0; i < sizeof descriptors / sizeof descriptors[0]; i++) {
        if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
            return true;
    }
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* Returns @error, or else that of closing. */
static int close_after(int fd, int error)
{
    return close(fd) != 0 && error == 0 && errno != EINTR ? errno : error;
}

int mprec_file_append(const char *path, const Text *text, int timeout)
{
    /* A pipe that nothing reads is an error, not a reason to wait for ever. */
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

    return fd >= 0 ? close_after(fd, mprec_write_all(fd, text->data, text->length, timeout))
                   : errno;
}

/* realpath would refuse a link to a file that is not there yet. */
static int follow_links(Paths *paths, const char *path)
{
    Text target = MPREC_TEXT_IN(paths->target);

    mprec_text_add(&target, path);
    for (int i = 0; i < MAX_LINKS; i++) {
        ssize_t length = readlink(target.data, paths->link, sizeof paths->link);

        if (length <= 0)
            return 0;
        /* Opening lets the kernel refuse a link that another user planted in a shared folder. */
        if (access(target.data, F_OK) != 0 && errno != ENOENT)
            return errno;
        target.length =
            paths->link[0] == '/' ? 0 : (size_t)(mprec_base_name(target.data) - target.data);
        mprec_text_append(&target, paths->link, (size_t)length);
    }
    return ELOOP;
}

/* Returns a new file beside the target, or -1. */
static int open_temporary(Paths *paths)
{
    int fd = -1;

    errno = EEXIST;
    for (unsigned i = 0; fd < 0 && errno == EEXIST && i < MAX_TEMPORARY_TRIES; i++) {
        Text path = MPREC_TEXT_IN(paths->temporary);

        mprec_path_add_folder(&path, paths->target);
        mprec_put(&path, ".mprofc-%u-%u", (unsigned)getpid(), i);
        fd = open(path.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    return fd;
}

static int replace_target(Paths *paths, const Text *head, const Text *body)
{
    int fd = open_temporary(paths);

    if (fd < 0)
        return errno;

    int error = mprec_write_all(fd, head->data, head->length, -1);
    error = close_after(fd, error != 0 ? error : mprec_write_all(fd, body->data, body->length, -1));
    if (error == 0 && rename(paths->temporary, paths->target) != 0)
        error = errno;
    if (error != 0)
        unlink(paths->temporary);
    return error;
}

int mprec_file_replace(const char *path, const Text *head, const Text *body)
{
    Paths *paths = head->failed || body->failed ? NULL : mprec_pages_new(sizeof *paths);
    int error = paths != NULL ? follow_links(paths, path) : ENOMEM;

    if (error == 0)
        error = replace_target(paths, head, body);
    mprec_pages_free(paths, sizeof *paths);
    return error;
}

int mprec_file_remove(const char *path)
{
    Paths *paths = mprec_pages_new(sizeof *paths);
    int error = paths != NULL ? follow_links(paths, path) : ENOMEM;

    if (error == 0 && unlink(paths->target) != 0)
        error = errno;
    mprec_pages_free(paths, sizeof *paths);
    return error;
}
