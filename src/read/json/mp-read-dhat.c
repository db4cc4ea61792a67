/*
 * DHAT, from valgrind or from Rust's dhat crate. Each program point in "pps" has its counts and a
 * stack, leaf first, of indices into "ftbl", which comes last.
 */
#include "read/json/mp-json-reader.h"
#include "read/mp-readers.h"
#include "read/valgrind/mp-valgrind-frame.h"

enum {
    FILE_VERSION = 2
};

/* "mb" is not among them: each point has its maximum at another time, so they have no sum. */
typedef enum {
    TOTAL,
    BLOCKS,
    AT_PEAK,
    AT_END,
    N_COUNTS
} Count;

static const struct {
    const char *suffix; /* of "mode" */
    const char *unit;   /* of all counts but BLOCKS */
    const char *names[N_COUNTS];
} MODES[] = {
    { "heap", MP_BYTES, { "bytes", "blocks", "peak-bytes", "end-bytes" } },
    { "copy", MP_BYTES, { "copied-bytes", "copies" } },
    { "ad-hoc", MP_COUNT, { "units", "events" } },
};

typedef struct {
    gint64 counts[N_COUNTS]; /* -1 if it is not there */
    guint stack_end;         /* in Dhat.stacks */
} Point;

typedef struct {
    MpSampleBuilder builder;
    gint64 version;
    GString *mode, *command, *pid;
    GArray *points; /* Point */
    GArray *stacks; /* guint32: those of all points in turn */
    GArray *table;  /* char * */

    /* The point that is being parsed. */
    Point point;
    GArray *stack;
} Dhat;

static void begin_point(gpointer state)
{
    Dhat *dhat = state;

    dhat->point = (Point){ { -1, -1, -1, -1 } };
    g_clear_pointer(&dhat->stack, g_array_unref);
}

static gboolean end_point(const MpJsonReader *json, gpointer state, GError **error)
{
    Dhat *dhat = state;

    if (dhat->stack == NULL)
        return mp_json_fail_expected(json, "a program point with \"fs\"", mp_text(NULL), error);
    dhat->point.stack_end =
        g_array_append_vals(dhat->stacks, dhat->stack->data, dhat->stack->len)->len;
    g_array_append_val(dhat->points, dhat->point);
    return TRUE;
}

#define AT(member) offsetof(Dhat, member)

/* In the order of Count. */
static const MpJsonField POINT[] = {
    { "tb", MP_JSON_COUNT, AT(point.counts[TOTAL]) },
    { "tbk", MP_JSON_COUNT, AT(point.counts[BLOCKS]) },
    { "gb", MP_JSON_COUNT, AT(point.counts[AT_PEAK]) },
    { "eb", MP_JSON_COUNT, AT(point.counts[AT_END]) },
    { "fs", MP_JSON_INDICES, AT(stack) },
    { 0 },
};

static const MpJsonField DOCUMENT[] = {
    { MP_JSON_ITEM, MP_JSON_OBJECT,
      MP_JSON_MEMBERS({ "dhatFileVersion", MP_JSON_COUNT, AT(version) },
                      { "mode", MP_JSON_STRING, AT(mode) }, { "cmd", MP_JSON_STRING, AT(command) },
                      { "pid", MP_JSON_STRING, AT(pid) }, { "ftbl", MP_JSON_STRINGS, AT(table) },
                      { "pps", MP_JSON_ARRAY,
                        MP_JSON_MEMBERS({ MP_JSON_ITEM, MP_JSON_OBJECT, .members = POINT,
                                          .begin = begin_point, .end = end_point }) }) },
    { 0 },
};

static gboolean add_metrics(const Dhat *dhat, MpPosition at, GError **error)
{
    gsize mode = 0;

    while (mode < G_N_ELEMENTS(MODES) && !g_str_has_suffix(dhat->mode->str, MODES[mode].suffix))
        mode++;
    if (mode == G_N_ELEMENTS(MODES))
        return mp_fail_expected(error, at, "a \"mode\" of heap, copy or ad-hoc",
                                mp_text(dhat->mode->str));
    for (Count count = 0; count < N_COUNTS && MODES[mode].names[count] != NULL; count++) {
        mp_profile_add_metric(dhat->builder.profile,
                              &(MpMetric){ MODES[mode].names[count],
                                           { count == BLOCKS ? MP_COUNT : MODES[mode].unit },
                                           MP_KIND_EXACT,
                                           .evidence = MP_EVIDENCE_STACKS });
    }
    return TRUE;
}

/* Returns: (transfer full): the frame for each item of the table. */
static MpFrame *intern_frames(const Dhat *dhat)
{
    MpFrame *frames = MP_NEW_ARRAY(MpFrame, dhat->table->len);

    for (guint i = 0; i < dhat->table->len; i++) {
        MpText text = mp_text(g_array_index(dhat->table, char *, i));
        MpValgrindFrame frame;

        if (!mp_valgrind_frame_parse(text, &frame))
            frame = (MpValgrindFrame){ text, mp_text(NULL), mp_text(NULL) };
        frames[i] = mp_valgrind_frame_intern(dhat->builder.profile, &frame);
    }
    mp_valgrind_frames_finish(dhat->builder.profile);
    return frames;
}

static gboolean add_points(Dhat *dhat, MpPosition at, GError **error)
{
    MpSampleBuilder *builder = &dhat->builder;
    g_autofree MpFrame *frames = intern_frames(dhat);
    MpNodeId root =
        mp_sample_thread_root(builder, &(MpThreadLabels){ .pid = mp_text(dhat->pid->str) });

    for (guint i = 0, next = 0; i < dhat->points->len; i++) {
        const Point *point = &g_array_index(dhat->points, Point, i);

        for (mp_sample_begin(builder); next < point->stack_end; next++) {
            guint32 index = g_array_index(dhat->stacks, guint32, next);

            if (index >= dhat->table->len) {
                return mp_fail_at(error, MP_ERROR_MALFORMED, at,
                                  "expected an index below %u at pps[%u].fs, found %d",
                                  dhat->table->len, i, (int)index);
            }
            if (!mp_sample_push(builder, frames[index]))
                return mp_fail_too_deep(error, at);
        }
        mp_sample_place(builder, root);
        for (Count count = 0; count < builder->profile->metrics->len; count++) {
            if (point->counts[count] < 0)
                return mp_fail_at(error, MP_ERROR_MALFORMED, at,
                                  "expected \"%s\" at pps[%u], found nothing", POINT[count].key, i);
            if (!mp_sample_add_cost(builder, mp_profile_metric(builder->profile, count),
                                    point->counts[count]))
                return mp_fail_overflow(error, at);
        }
    }
    return TRUE;
}

static gboolean read_document(Dhat *dhat, MpReading *reading, GError **error)
{
    MpProfile *profile = reading->profile;
    MpNumberText room;

    if (!mp_json_read(reading->input, DOCUMENT, dhat, error))
        return FALSE;

    MpPosition at = mp_json_end(reading->input);
    if (dhat->version != FILE_VERSION) {
        return mp_fail_expected(error, at, "\"dhatFileVersion\" 2, as valgrind writes since 3.17",
                                dhat->version > 0 ? mp_format_integer(&room, dhat->version)
                                                  : mp_text(NULL));
    }
    if (dhat->table == NULL)
        return mp_fail_expected(error, at, "\"ftbl\"", mp_text(NULL));
    profile->source = mp_profile_string(profile, mp_text("DHAT profile"));
    profile->origin.command = mp_profile_string(profile, mp_text(dhat->command->str));
    if (!add_metrics(dhat, at, error) || !add_points(dhat, at, error))
        return FALSE;
    mp_sample_warn_if_no_cost(
        profile, "DHAT counted nothing; it does not see an allocator that is linked statically");
    return TRUE;
}

static gboolean read_dhat(MpReading *reading, GError **error)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(guint32));
    Dhat dhat = { mp_sample_builder(reading), .points = points, .stacks = stacks };
    g_autoptr(GPtrArray) strings G_GNUC_UNUSED =
        mp_json_new_strings(&dhat.mode, &dhat.command, &dhat.pid, NULL);

    gboolean done = read_document(&dhat, reading, error);
    g_clear_pointer(&dhat.stack, g_array_unref);
    g_clear_pointer(&dhat.table, g_array_unref);
    mp_sample_builder_clear(&dhat.builder);
    return done;
}

const MpReader mp_dhat_reader = { "dhat", .read = read_dhat,
                                  MP_JSON_PATHS("dhatFileVersion", "pps[].fs", "ftbl") };
