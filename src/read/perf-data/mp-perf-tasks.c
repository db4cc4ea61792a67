#include "read/perf-data/mp-perf-tasks.h"

#include "base/mp-number.h"
#include "read/perf-data/mp-perf-changes.h"
#include "symbols/mp-address-order.h"

/* From @time on, a thread had this name, or a process this address space. */
typedef struct {
    guint64 time;
    gconstpointer value;
} Version;

/* The last answer for one thread on one processor, and the times for which it is right. */
typedef struct {
    guint32 pid, tid, cpu;
    guint64 first, last;
    const char *name;
    MpPerfTask task;
} Answer;

struct MpPerfTasks {
    GHashTable *names;  /* by tid, an array of Version */
    GHashTable *spaces; /* by pid, likewise */
    GArray *answers;
    MpIndex index;
};

static gconstpointer latest(GHashTable *histories, guint32 id)
{
    const GArray *versions = g_hash_table_lookup(histories, GUINT_TO_POINTER(id));

    return versions != NULL ? g_array_index(versions, Version, versions->len - 1).value : NULL;
}

static void add_version(GHashTable *histories, guint32 id, guint64 time, gconstpointer value)
{
    GArray *versions = g_hash_table_lookup(histories, GUINT_TO_POINTER(id));

    if (versions == NULL) {
        versions = g_array_new(FALSE, FALSE, sizeof(Version));
        g_hash_table_insert(histories, GUINT_TO_POINTER(id), versions);
    }
    g_array_append_vals(versions, &(Version){ time, value }, 1);
}

/* An exec leaves the old mappings, since samples inside it still have the old program's callers. */
static void apply(MpPerfTasks *tasks, const MpPerfChange *change, MpSymbolizer *symbolizer)
{
    if (change->kind == MP_CHANGE_NAME) {
        add_version(tasks->names, change->tid, change->time, change->name);
    } else if (change->kind == MP_CHANGE_FORK) {
        add_version(tasks->names, change->tid, change->time,
                    latest(tasks->names, change->parent.tid));
        if (change->pid != change->parent.pid && change->pid == change->tid)
            add_version(tasks->spaces, change->pid, change->time,
                        change->is_exec ? NULL : latest(tasks->spaces, change->parent.pid));
    } else {
        MpPlace place = { mp_symbolizer_object(symbolizer, &change->map.object),
                          change->map.offset };

        add_version(tasks->spaces, change->pid, change->time,
                    mp_address_space_map(symbolizer->spaces, latest(tasks->spaces, change->pid),
                                         change->map.start, change->map.end, place));
    }
}

MpPerfTasks *mp_perf_tasks_new(const GArray *changes, MpSymbolizer *symbolizer)
{
    MpPerfTasks *tasks = g_new0(MpPerfTasks, 1);

    tasks->names = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    tasks->spaces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    tasks->answers = g_array_new(FALSE, FALSE, sizeof(Answer));
    add_version(tasks->names, 0, 0, "swapper");
    for (guint i = 0; i < changes->len; i++)
        apply(tasks, &g_array_index(changes, MpPerfChange, i), symbolizer);
    return tasks;
}

void mp_perf_tasks_free(MpPerfTasks *tasks)
{
    g_hash_table_unref(tasks->names);
    g_hash_table_unref(tasks->spaces);
    g_array_unref(tasks->answers);
    mp_index_clear(&tasks->index);
    g_free(tasks);
}

/* The value at @time, or NULL. Narrows the times of @answer to those that have that value. */
static gconstpointer value_at(GHashTable *histories, guint32 id, guint64 time, Answer *answer)
{
    const GArray *versions = g_hash_table_lookup(histories, GUINT_TO_POINTER(id));
    if (versions == NULL)
        return NULL;

    const Version *items = (const Version *)versions->data;
    guint count = time < G_MAXUINT64 ? mp_count_below(versions, time + 1) : versions->len;
    if (count < versions->len)
        answer->last = MIN(answer->last, items[count].time - 1);
    if (count == 0)
        return NULL;
    answer->first = MAX(answer->first, items[count - 1].time);
    return items[count - 1].value;
}

/* Like perf, it calls a thread with no known name ":TID". */
static MpNodeId find_root(const Answer *answer, MpSampleBuilder *builder)
{
    g_autofree char *unknown = g_strdup_printf(":%d", (gint32)answer->tid);
    MpNumberText pid, tid, cpu;
    MpThreadLabels labels = {
        .name = mp_text(answer->name != NULL ? answer->name : unknown),
        .pid = mp_format_integer(&pid, (gint32)answer->pid),
        .tid = mp_format_integer(&tid, (gint32)answer->tid),
        .cpu = answer->cpu != MP_NONE ? mp_format_integer(&cpu, answer->cpu) : mp_text(NULL),
    };

    return mp_sample_thread_root(builder, &labels);
}

static void renew(MpPerfTasks *tasks, Answer *answer, guint64 time, MpSampleBuilder *builder)
{
    const char *old_name = answer->name;

    answer->first = 0;
    answer->last = G_MAXUINT64;
    answer->name = value_at(tasks->names, answer->tid, time, answer);
    answer->task.user = value_at(tasks->spaces, answer->pid, time, answer);
    answer->task.kernel = value_at(tasks->spaces, MP_PERF_KERNEL_PID, time, answer);
    if (answer->task.root == MP_NONE || answer->name != old_name)
        answer->task.root = find_root(answer, builder);
}

static Answer *find_answer(MpPerfTasks *tasks, guint32 pid, guint32 tid, guint32 cpu)
{
    guint32 hash = mp_hash_pair((guint64)pid << 32 | tid, cpu);
    MpProbe probe = mp_index_probe(&tasks->index, hash);

    for (guint32 index; mp_index_next(&tasks->index, &probe, &index);) {
        Answer *answer = &g_array_index(tasks->answers, Answer, index);

        if (answer->tid == tid && answer->pid == pid && answer->cpu == cpu)
            return answer;
    }

    Answer unanswered = { pid, tid, cpu, .first = 1, .last = 0, .task.root = MP_NONE };
    mp_index_insert(&tasks->index, hash, tasks->answers->len);
    g_array_append_val(tasks->answers, unanswered);
    return &g_array_index(tasks->answers, Answer, tasks->answers->len - 1);
}

MpPerfTask mp_perf_tasks_find(MpPerfTasks *tasks, const MpPerfSample *sample, guint64 time,
                              MpSampleBuilder *builder)
{
    guint32 cpu = (sample->attr->fields & MP_PERF_HAS_CPU) != 0 ? sample->cpu : MP_NONE;
    Answer *answer = find_answer(tasks, sample->pid, sample->tid, cpu);

    if (time < answer->first || time > answer->last)
        renew(tasks, answer, time, builder);
    return answer->task;
}
