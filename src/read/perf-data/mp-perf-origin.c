#include "read/perf-data/mp-perf-origin.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    MAX_THREAD_NAME_BYTES = 15,
    CLOCK_DRIFT_DIVISOR = 10000, /* perf's clock is not corrected, as the system's is */
};

static gint64 nanoseconds(struct statx_timestamp time)
{
    return CLAMP(time.tv_sec, 0, G_MAXUINT32) * 1000000000 + time.tv_nsec;
}

/*
 * Records count time from the machine's start. If it has started again since, this gives a time
 * that is too late, which is the safe side.
 */
static gint64 end_by_uptime(const MpRecording *recording, const MpPerfScan *scan)
{
    const MpPerfAttr *attr = recording->attrs->pdata[0];
    gint64 now = g_get_real_time() * 1000, uptime = g_get_monotonic_time() * 1000;
    gint64 last = (gint64)scan->last_time;

    if (last == 0 || last > uptime || attr->has_own_clock)
        return now;
    return MIN(now, now - uptime + last + last / CLOCK_DRIFT_DIVISOR);
}

/* The file's own time is right if perf wrote it. That of a copy is later, and a pipe has none. */
static gint64 latest_end(const MpRecording *recording, const MpPerfScan *scan, const char *path)
{
    struct statx status;

    if (recording->has_wall_clock && scan->last_time != 0)
        return (gint64)(scan->last_time + recording->to_wall_clock);
    if (path == NULL || statx(AT_FDCWD, path, 0, STATX_MTIME | STATX_BTIME, &status) != 0)
        return end_by_uptime(recording, scan);

    gint64 written = nanoseconds(status.stx_mtime);
    gboolean grew_while_recording =
        (status.stx_mask & STATX_BTIME) != 0 &&
        written - nanoseconds(status.stx_btime) >= (gint64)(scan->last_time - scan->first_time);
    return grew_while_recording ? written : MIN(written, end_by_uptime(recording, scan));
}

MpRecordedMachine mp_perf_recorded_machine(const MpRecording *recording, const MpPerfScan *scan,
                                           const MpReading *reading)
{
    return (MpRecordedMachine){ .symfs = reading->options->symfs,
                                .kernel_release = recording->kernel_release,
                                .end_time = latest_end(recording, scan, reading->path) };
}

static const char *first_program(const MpPerfScan *scan)
{
    for (guint i = 0; i < scan->changes->len; i++) {
        const MpPerfChange *change = &g_array_index(scan->changes, MpPerfChange, i);

        if (change->kind == MP_CHANGE_NAME && change->is_exec)
            return change->name;
    }
    return NULL;
}

/* perf's own options end at "--", or else at the name of the first program that started. */
static guint find_workload(const GPtrArray *words, const char *program)
{
    guint index = 2;

    for (; index < words->len; index++) {
        const char *before = words->pdata[index - 1];
        MpText name = mp_path_tail(mp_text(words->pdata[index]), 1);

        name.len = MIN(name.len, MAX_THREAD_NAME_BYTES);
        if (strcmp(before, "--") == 0 ||
            (program != NULL && mp_text_is(name, program) && strcmp(before, "-o") != 0))
            break;
    }
    return index;
}

void mp_perf_set_origin(const MpRecording *recording, const MpPerfScan *scan, MpProfile *profile)
{
    g_autoptr(GString) command = g_string_new(NULL);
    const GPtrArray *words = recording->command;

    for (guint i = find_workload(words, first_program(scan)); i < words->len; i++)
        g_string_append_printf(command, "%s%s", command->len > 0 ? " " : "",
                               (const char *)words->pdata[i]);
    profile->origin.command = mp_profile_string(profile, mp_text(command->str));
    profile->origin.machine = mp_profile_string(profile, mp_text(recording->hostname));
}
