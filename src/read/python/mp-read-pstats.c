/*
 * What Python's cProfile and profile modules save: a dictionary from (file, line, name) to
 * (primitive calls, all calls, self seconds, cumulative seconds, callers). Cumulative time is right
 * under recursion, so it is kept as the measured inclusive cost.
 */
#include "analyze/mp-components.h"
#include "read/mp-readers.h"
#include "read/mp-sample.h"
#include "read/python/mp-marshal.h"

#include <math.h>

enum {
    MAX_NAME_BYTES = 64 << 10
};

typedef struct {
    MpProfile *profile;
    MpMetric *metric;
    const MpMarshal *marshal;
    GString *name;
} Parser;

/* A dictionary that is empty, or whose first key is a tuple of three. The top bits are flags. */
static gboolean recognise_pstats(MpText head)
{
    if (head.len < 2 || (head.data[0] & 0x7f) != '{')
        return FALSE;
    if (head.len == 2)
        return head.data[1] == '0';
    return ((head.data[1] & 0x7f) == ')' || (head.data[1] & 0x7f) == '(') && head.data[2] == 3;
}

static gboolean expected(const Parser *parser, MpObjectId object, const char *what, GError **error)
{
    return mp_fail_at(error, MP_ERROR_MALFORMED, mp_marshal_position(parser->marshal, object),
                      "expected %s, found another object", what);
}

static gboolean get_count(const Parser *parser, MpObjectId object, gint64 *out_count)
{
    return mp_marshal_integer(parser->marshal, object, out_count) && *out_count >= 0;
}

static gboolean get_time(const Parser *parser, MpObjectId object, gint64 *out_nanoseconds)
{
    double seconds;

    if (!mp_marshal_number(parser->marshal, object, &seconds) || !(fabs(seconds) < 9e9))
        return FALSE;
    *out_nanoseconds = llround(seconds * 1e9);
    return TRUE;
}

static gboolean get_name(const Parser *parser, MpObjectId object, MpText *out_name)
{
    return mp_marshal_string(parser->marshal, object, out_name) &&
           out_name->len <= MAX_NAME_BYTES && !mp_text_has_nul(*out_name);
}

/* "<built-in method __new__ of type object at 0x7f21d3a0>" has another address in each run. */
static MpText without_address(Parser *parser, MpText name)
{
    const char *address = mp_text_has_suffix(name, ">") ? mp_text_find(name, " at 0x") : NULL;

    if (address == NULL)
        return name;
    mp_append_text(g_string_truncate(parser->name, 0), mp_text_between(name.data, address));
    return mp_text(g_string_append_c(parser->name, '>')->str);
}

/* `python -m profile` has the program's code in place of one name. Built-ins have no file. */
static gboolean read_function(Parser *parser, MpObjectId object, MpFunctionId *out_function,
                              guint32 *out_line, GError **error)
{
    MpFunctionKey key = { .symbol = mp_text("<code object>") };
    MpObjectId items[3];
    gint64 line;
    MpNumberText room;

    if (!mp_marshal_tuple(parser->marshal, object, G_N_ELEMENTS(items), items) ||
        !get_name(parser, items[0], &key.file) || !get_count(parser, items[1], &line) ||
        line > G_MAXUINT32 ||
        !(get_name(parser, items[2], &key.symbol) || mp_marshal_is_code(parser->marshal, items[2])))
        return expected(parser, object, "a file, a line and a name of at most 64 KiB", error);

    *out_line = (guint32)line;
    key.variant = mp_format_position(&room, *out_line, 0);
    if (line == 0 && mp_text_is(key.file, "~"))
        key.file = mp_text(NULL);
    key.symbol = key.symbol.len > 0 ? without_address(parser, key.symbol) : mp_text("<unnamed>");
    *out_function = mp_profile_intern(parser->profile, &key);
    return TRUE;
}

/* cProfile has (all calls, primitive calls, self, cumulative); the profile module, just calls. */
static gboolean read_caller(Parser *parser, MpObjectId key, MpArc *arc, GError **error)
{
    MpObjectId value = mp_marshal_next(parser->marshal, key), items[4];
    gint64 cost = 0;
    guint32 index, line;

    if (!read_function(parser, key, &arc->caller, &line, error))
        return FALSE;
    if (get_count(parser, value, &arc->calls))
        parser->metric->evidence = MP_EVIDENCE_ESTIMATED;
    else if (!mp_marshal_tuple(parser->marshal, value, G_N_ELEMENTS(items), items) ||
             !get_count(parser, items[0], &arc->calls) || !get_time(parser, items[3], &cost))
        return expected(parser, value, "a caller's calls and times", error);

    return (mp_profile_add_arc(parser->profile, *arc, &index) &&
            (arc->caller == arc->callee ||
             mp_metric_add(parser->metric, MP_COLUMN_ARC, index, cost))) ||
           mp_fail_overflow(error, mp_marshal_position(parser->marshal, value));
}

static gboolean read_entry(Parser *parser, MpObjectId key, GError **error)
{
    const MpMarshal *marshal = parser->marshal;
    MpProfile *profile = parser->profile;
    MpObjectId value = mp_marshal_next(marshal, key), items[5], caller, end;
    MpFunctionId function = MP_NONE;
    gint64 calls, self, cumulative;
    guint32 line = 0;

    if (!read_function(parser, key, &function, &line, error))
        return FALSE;

    /* Entries that shared their callers could make a small file stand for any number of arcs. */
    if (!mp_marshal_tuple(marshal, value, G_N_ELEMENTS(items), items) ||
        !get_count(parser, items[1], &calls) || !get_time(parser, items[2], &self) ||
        !get_time(parser, items[3], &cumulative) ||
        !mp_marshal_dictionary(marshal, items[4], &caller, &end) ||
        (caller < end && caller < value))
        return expected(parser, value, "a function's calls, times and callers", error);

    for (; caller < end; caller = mp_marshal_next(marshal, mp_marshal_next(marshal, caller))) {
        MpArc arc = { .callee = function };

        if (!read_caller(parser, caller, &arc, error))
            return FALSE;
        calls -= MIN(arc.calls, calls);
    }

    const char *file = profile->functions[function].file;
    return ((calls == 0 || mp_profile_add_entries(profile, function, calls)) &&
            mp_metric_add(parser->metric, MP_COLUMN_SELF, function, self) &&
            mp_metric_add(parser->metric, MP_COLUMN_INCLUSIVE, function, cumulative) &&
            (line == 0 || mp_metric_add(parser->metric, MP_COLUMN_LINE,
                                        mp_profile_line(profile, function, file, line), self))) ||
           mp_fail_overflow(error, mp_marshal_position(marshal, value));
}

/* Shares each function's cumulative time among the calls that came from outside its cycle. */
static gboolean estimate_arcs(MpProfile *profile, MpMetric *metric)
{
    if (!mp_profile_seal(profile, NULL))
        return FALSE;

    const MpArcs *arcs = &profile->arcs;
    g_autoptr(MpComponents) components = mp_components_find(arcs, profile->n_functions);
    g_autofree gint64 *calls = MP_NEW_ARRAY(gint64, profile->n_functions);

    mp_column_clear(&metric->columns[MP_COLUMN_ARC]);
    for (const MpArc *arc = arcs->items; arc < arcs->items + arcs->count; arc++) {
        if (components->of[arc->caller] != components->of[arc->callee])
            calls[arc->callee] += arc->calls;
    }
    for (guint32 i = 0; i < arcs->count; i++) {
        MpArc arc = arcs->items[i];
        MpCost cost = (MpCost)mp_metric_get(metric, MP_COLUMN_INCLUSIVE, arc.callee);

        if (arc.calls > 0 && components->of[arc.caller] != components->of[arc.callee] &&
            !mp_metric_add(metric, MP_COLUMN_ARC, i,
                           llroundl(cost * (MpCost)arc.calls / (MpCost)calls[arc.callee])))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_pstats(MpReading *reading, GError **error)
{
    MpProfile *profile = reading->profile;
    MpText bytes;
    if (!mp_input_read_whole(reading->input, &bytes, error))
        return FALSE;

    g_autoptr(MpMarshal) marshal = mp_marshal_parse(bytes, reading->input->path, error);
    if (marshal == NULL)
        return FALSE;

    g_autoptr(GString) name = g_string_new(NULL);
    MpMetric *metric = mp_profile_add_metric(profile, &(MpMetric){ .name = "time",
                                                                   .unit = { MP_NANOSECONDS },
                                                                   .kind = MP_KIND_TIMED,
                                                                   .evidence = MP_EVIDENCE_ARCS });
    Parser parser = { profile, metric, marshal, name };
    MpObjectId key, end;

    profile->source = mp_profile_string(profile, mp_text("Python profile"));
    profile->mangling = MP_MANGLING_NONE;
    profile->counts_calls = TRUE;
    if (!mp_marshal_dictionary(marshal, 0, &key, &end))
        return expected(&parser, 0, "a dictionary of functions", error);
    for (; key < end; key = mp_marshal_next(marshal, mp_marshal_next(marshal, key))) {
        GError *damage = NULL;

        if (!read_entry(&parser, key, &damage) && !mp_reading_skip(reading, damage, error))
            return FALSE;
    }
    if (!mp_metric_has(metric, MP_COLUMN_SELF))
        mp_warn(profile->warnings, MP_WARNING_NO_COST,
                "%s: no time was recorded; was the profiler enabled?", reading->input->path);
    return metric->evidence == MP_EVIDENCE_ARCS || estimate_arcs(profile, metric) ||
           mp_fail_overflow(error, mp_marshal_position(marshal, 0));
}

const MpReader mp_pstats_reader = {
    .name = "pstats",
    .recognise = recognise_pstats,
    .read = read_pstats,
};
