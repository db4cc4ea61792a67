#include "mprec-run.h"

#include "mprec-file.h"
#include "mprec-procfs.h"
#include "mprec-profile.h"
#include "mprec-table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PARENT_VARIABLE "MPROFC_PARENT"

enum {
    COUNT_WIDTH = 10,
    LOCK_TRIES = 10000, /* a millisecond apart */
};

/* The first records of a file that this module wrote. */
typedef struct {
    char run_id[MPREC_ID_SIZE];
    char root_id[MPREC_ID_SIZE];
    unsigned number;
    unsigned n_children;
    off_t count_offset;
} Header;

Process mprec_process;

static struct {
    char id[MPREC_ID_SIZE];
    char root_id[MPREC_ID_SIZE]; /* its process id, its start in clock ticks, and the time */
    char root_path[PATH_MAX + 1];
    char prefix[NAME_MAX + 1]; /* of the other files' names */
    char program[16];

    /* Here, and not on the stack of a small thread. */
    char scratch_path[PATH_MAX + 1];
    uint64_t listing[512];
} run;

/* Copies the text before the next @end, and skips past that. */
static bool take_field(const char **text, char end, char field[MPREC_ID_SIZE])
{
    const char *found = strchr(*text, end);

    if (found == NULL)
        return false;
    mprec_text_append(&(Text){ .data = field, .size = MPREC_ID_SIZE, .is_fixed = true }, *text,
                      (size_t)(found - *text));
    *text = found + 1;
    return true;
}

static bool parse_header(const char *start, Header *out)
{
    const char *text = start;

    if (!mprec_take_prefix(&text, MPREC_FIRST_LINE "run-id\t") ||
        !take_field(&text, '\n', out->run_id) || !mprec_take_prefix(&text, "process\t"))
        return false;
    out->number = (unsigned)mprec_take_number(&text);
    if (!mprec_take_prefix(&text, "\t"))
        return false;
    out->count_offset = text - start;
    out->n_children = (unsigned)mprec_take_number(&text);
    return text - start == out->count_offset + COUNT_WIDTH && mprec_take_prefix(&text, "\t") &&
           take_field(&text, '\t', out->root_id);
}

static bool read_header(const char *path, Header *out)
{
    char start[4 * MPREC_ID_SIZE];

    mprec_read_start(path, start, sizeof start);
    return parse_header(start, out);
}

static void put_count(Text *text, unsigned count)
{
    for (unsigned power = 1000000000; power > 0; power /= 10)
        mprec_put(text, "%u", count / power % 10);
}

/* The root replaces its file, so the one that was locked may no longer have the name. */
static bool try_lock(int fd)
{
    struct stat opened, named;

    if (fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) != 0 &&
        (errno == EAGAIN || errno == EACCES))
        return false;
    return fstat(fd, &opened) == 0 && stat(run.root_path, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

/* Returns the root's file, locked until it is closed; or -1 if it is gone or is another run's. */
static int lock_root(Header *out)
{
    for (int i = 0; i < LOCK_TRIES; i++) {
        int fd = open(run.root_path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        char start[4 * MPREC_ID_SIZE] = "";

        if (fd < 0)
            break;

        bool is_locked = try_lock(fd);
        if (is_locked && read(fd, start, sizeof start - 1) > 0 && parse_header(start, out) &&
            strcmp(out->root_id, run.root_id) == 0)
            return fd;
        close(fd);
        if (is_locked)
            break;
        poll(NULL, 0, 1);
    }
    return -1;
}

/* For when the root's file, with its count, was removed or replaced during the run. */
static unsigned count_children_in_folder(void)
{
    Text path = MPREC_TEXT_IN(run.scratch_path);
    unsigned count = 0;
    Header header;
    long size;

    mprec_path_add_folder(&path, run.root_path);

    size_t folder_length = path.length;
    int fd = open(folder_length > 0 ? path.data : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    while ((size = syscall(SYS_getdents64, fd, run.listing, sizeof run.listing)) > 0) {
        for (const char *at = (const char *)run.listing, *end = at + size; at < end;) {
            const struct dirent64 *entry = (const void *)at;
            const char *name = at + offsetof(struct dirent64, d_name);

            path.length = folder_length;
            mprec_text_add(&path, name);
            count += mprec_take_prefix(&name, run.prefix) && !mprec_file_is_stream(path.data) &&
                     read_header(path.data, &header) && header.number > 0 &&
                     strcmp(header.root_id, run.root_id) == 0;
            at += entry->d_reclen;
        }
    }
    close(fd);
    return count;
}

int mprec_run_save(const Text *body)
{
    const Process *process = &mprec_process;
    Header header;
    int root = process->is_root ? lock_root(&header) : -1;
    Text head = { 0 };

    if (root < 0)
        header.n_children =
            process->is_root && process->is_announced ? count_children_in_folder() : 0;
    mprec_put(&head, MPREC_FIRST_LINE "run-id\t%s\nprocess\t%u\t", run.id, process->number);
    put_count(&head, header.n_children);
    mprec_put(&head, "\t%s\t%s\n", run.root_id, run.prefix);

    int error = mprec_file_replace(process->path, &head, body);
    if (root >= 0)
        close(root);
    mprec_text_clear(&head);
    return error;
}

const char *mprec_run_describe_process(void)
{
    return mprec_process.is_root ? "the program" : "a child process";
}

void mprec_run_save_placeholder(void)
{
    const char *path = mprec_process.path;
    Text body = { 0 };

    mprec_put(&body,
              "fact\tcrashed\nwarning\tunfinished\t%s has not saved its profile: it was "
              "killed, could not write, or is still running\n",
              mprec_run_describe_process());
    mprec_profile_format(&(Recording){ .is_placeholder = true }, &body);
    if (mprec_run_save(&body) != 0 && truncate(path, 0) != 0 && access(path, F_OK) == 0)
        mprec_print_error("cannot replace %s, which is from an earlier run", path);
    mprec_process.holds_requested_profile = false;
    mprec_text_clear(&body);
}

bool mprec_run_withdraw(void)
{
    Header header;
    int root = mprec_process.is_root && !mprec_process.has_forked ? lock_root(&header) : -1;

    if (root < 0)
        return mprec_process.is_root && access(mprec_process.path, F_OK) != 0 &&
               count_children_in_folder() == 0;

    bool is_removed = header.n_children == 0 && mprec_file_remove(mprec_process.path) == 0;
    close(root);
    return is_removed;
}

/* After exec, or once ids repeat, another process of the run may have had this one's id. */
static void choose_path_beside_root(void)
{
    Text path = MPREC_TEXT_IN(mprec_process.path);
    unsigned id = (unsigned)mprec_process.id;
    Header header;

    mprec_path_add_folder(&path, run.root_path);
    if (!mprec_path_expand(&path, mprec_base_name(mprec_settings.output), id))
        mprec_put(&path, ".%u", id);

    size_t length = path.length;
    for (unsigned n = 2; read_header(path.data, &header) && strcmp(header.run_id, run.id) == 0;
         n++) {
        path.length = length;
        mprec_put(&path, ".%u", n);
    }
}

/* Returns the child's number. If the root's file is gone, the process id has to do. */
static unsigned add_to_root(void)
{
    char count[COUNT_WIDTH + 1];
    Header header;
    int root = lock_root(&header);

    if (root < 0)
        return (unsigned)mprec_process.id;
    put_count(&MPREC_TEXT_IN(count), header.n_children + 1);

    bool is_added = lseek(root, header.count_offset, SEEK_SET) >= 0 &&
                    mprec_write_all(root, count, COUNT_WIDTH, -1) == 0;
    close(root);
    return is_added ? header.n_children + 1 : (unsigned)mprec_process.id;
}

void mprec_run_announce(void)
{
    Process *process = &mprec_process;

    if (process->is_announced || process->is_stream)
        return;
    if (!process->is_root) {
        Text name = MPREC_TEXT_IN(process->name);

        process->number = add_to_root();
        mprec_text_add(&name, run.program);
        mprec_put(&name, " child %u", process->number);
        choose_path_beside_root();
    }
    mprec_run_save_placeholder();
    process->is_announced = true;
}

/* A child that was given another output or run on purpose starts a run of its own. */
static void put_settings_hash(Text *text)
{
    const Settings *settings = &mprec_settings;
    uint64_t hash = mprec_hash_bytes(0, settings->output, strlen(settings->output));

    mprec_put(text, "%jx:",
              (uintmax_t)mprec_hash_bytes(hash, settings->run_id, strlen(settings->run_id)));
}

void mprec_run_export(void)
{
    Text value = { 0 };

    put_settings_hash(&value);
    mprec_put(&value, "%s:%s:", run.id, run.root_id);
    mprec_text_add(&value, run.root_path);
    if (!value.failed && !mprec_process.is_stream)
        setenv(PARENT_VARIABLE, value.data, 1);
    mprec_text_clear(&value);
}

static bool join_by_environment(void)
{
    const char *value = secure_getenv(PARENT_VARIABLE);
    char hash[MPREC_ID_SIZE];

    put_settings_hash(&MPREC_TEXT_IN(hash));
    if (value == NULL || !mprec_take_prefix(&value, hash) || !take_field(&value, ':', run.id) ||
        !take_field(&value, ':', run.root_id))
        return false;
    mprec_text_add(&MPREC_TEXT_IN(run.root_path), value);
    return true;
}

/* For a child whose environment was cleared, and which would overwrite the file of an ancestor. */
static bool join_by_ancestry(void)
{
    ProcessStatus status = { .parent = mprec_process.id };
    Header header;

    if (!read_header(run.root_path, &header) || header.number != 0)
        return false;
    for (pid_t id; (id = status.parent) > 0 && mprec_procfs_status(id, &status);) {
        const char *root_id = header.root_id;
        char start[MPREC_ID_SIZE];

        mprec_put(&MPREC_TEXT_IN(start), "%u-%ju-", (unsigned)id, (uintmax_t)status.start_ticks);
        if (mprec_take_prefix(&root_id, start)) {
            memcpy(run.id, header.run_id, MPREC_ID_SIZE);
            memcpy(run.root_id, header.root_id, MPREC_ID_SIZE);
            return true;
        }
    }
    return false;
}

static void become_root(void)
{
    Process *process = &mprec_process;
    ProcessStatus status = { 0 };
    bool is_named = mprec_settings.run_id[0] != '\0';

    process->is_root = true;
    mprec_procfs_status(process->id, &status);
    mprec_put(&MPREC_TEXT_IN(run.root_id), "%u-%ju-%ju", (unsigned)process->id,
              (uintmax_t)status.start_ticks, (uintmax_t)process->start);
    mprec_text_add(&MPREC_TEXT_IN(run.id), is_named ? mprec_settings.run_id : run.root_id);

    /* A run that the user named may have many roots, which must not overwrite each other. */
    if (is_named) {
        choose_path_beside_root();
        memcpy(run.root_path, process->path, sizeof run.root_path);
    }
}

static void expand_output(void)
{
    Text path = MPREC_TEXT_IN(mprec_process.path);

    if (mprec_settings.output[0] != '/' && mprec_settings.folder[0] != '\0') {
        mprec_text_add(&path, mprec_settings.folder);
        mprec_text_add(&path, "/");
    }
    mprec_path_expand(&path, mprec_settings.output, (unsigned)mprec_process.id);
}

static void find_prefix(void)
{
    Text prefix = MPREC_TEXT_IN(run.prefix);
    const char *at = mprec_base_name(mprec_settings.output);

    for (; *at != '\0' && (at[0] != '%' || at[1] != 'p'); at += 1 + (at[0] == '%' && at[1] == '%'))
        mprec_text_append(&prefix, at, 1);
    if (*at == '\0')
        mprec_text_add(&prefix, ".");
}

void mprec_run_start(void)
{
    Process *process = &mprec_process;

    process->id = getpid();
    process->start = mprec_clock_read(CLOCK_REALTIME);
    mprec_text_add(&MPREC_TEXT_IN(run.program), program_invocation_short_name);
    memcpy(process->name, run.program, sizeof run.program);
    expand_output();
    process->is_stream = mprec_settings.output[0] == '\0' || mprec_file_is_stream(process->path);
    if (process->is_stream) {
        process->is_root = true;
        return;
    }
    memcpy(run.root_path, process->path, sizeof run.root_path);
    find_prefix();
    if (!join_by_environment() && !join_by_ancestry())
        become_root();
    if (process->is_root || mprec_settings.starts)
        mprec_run_announce();
}

void mprec_run_restart_in_child(void)
{
    Process *process = &mprec_process;

    process->id = getpid();
    process->start = mprec_clock_read(CLOCK_REALTIME);
    process->has_forked = false;
    process->is_dying = false;
    process->has_saved_for_signal = false;
    process->is_root = process->is_announced = false;
    process->has_written = process->holds_requested_profile = process->has_ended = false;
    if (process->is_stream)
        expand_output();
}
