/* The header lines of a Callgrind file, which may come again between its parts. */
#include "analyze/mp-match.h"
#include "model/mp-callgrind-format.h"
#include "read/callgrind/mp-callgrind-parser.h"

/* Xdebug starts each run with this when it appends to a file. */
#define NEW_RUN "==== NEW PROFILING FILE"

typedef gboolean (*HeaderFunc)(MpCallgrindParser *parser, MpText value, GError **error);

static gboolean read_version(MpCallgrindParser *parser, MpText value, GError **error)
{
    MpText rest = value;
    gint64 major;

    if (!mp_text_to_count(mp_text_take_field(&rest, '.'), &major) || major > 1) {
        return mp_fail_expected(error, mp_callgrind_position(parser),
                                "version 1 of the Callgrind format", value);
    }
    if (mp_text_is(value, "0.9.6") && parser->graph.producer == MP_PRODUCER_UNNAMED)
        parser->graph.producer = MP_PRODUCER_XDEBUG;
    return TRUE;
}

static MpProducer producer_of(MpText creator)
{
    if (mp_text_has_prefix(creator, "callgrind"))
        return MP_PRODUCER_CALLGRIND;
    return mp_text_has_prefix(creator, "xdebug") ? MP_PRODUCER_XDEBUG : MP_PRODUCER_OTHER;
}

static gboolean await_totals(MpCallgrindParser *parser, GError **error)
{
    if (parser->awaits_totals) {
        parser->reading->profile->facts |= MP_FACT_CUT;
        return mp_fail_at(error, MP_ERROR_MALFORMED, mp_callgrind_position(parser),
                          "expected \"totals:\" to end the part before, found another part");
    }
    parser->awaits_totals = TRUE;
    return TRUE;
}

static gboolean read_creator(MpCallgrindParser *parser, MpText value, GError **error)
{
    if (!mp_callgrind_close_block(parser, error))
        return FALSE;
    parser->graph.producer = producer_of(value);
    parser->writes_exact_totals =
        parser->graph.producer == MP_PRODUCER_CALLGRIND || mp_text_is(value, "mprofc");

    gboolean has_one_part = mp_text_is(value, "mprofc") || mp_text_has_prefix(value, "xtree-");
    return !has_one_part || await_totals(parser, error);
}

/* Valgrind writes the arguments as they are, line ends and all. */
static gboolean read_command(MpCallgrindParser *parser, MpText value G_GNUC_UNUSED,
                             GError **error G_GNUC_UNUSED)
{
    parser->starts_with_command |= !parser->has_headers;
    parser->in_command = parser->graph.events.n_columns == 0 &&
                         (parser->graph.producer == MP_PRODUCER_CALLGRIND ||
                          parser->simulates_cache || parser->starts_with_command);
    return TRUE;
}

static gboolean read_description(MpCallgrindParser *parser, MpText value, GError **error)
{
    parser->simulates_cache |= mp_text_has_prefix(value, "I1 cache:");
    return parser->graph.producer != MP_PRODUCER_CALLGRIND ||
           !mp_text_has_prefix(value, "Trigger:") || await_totals(parser, error);
}

/* A call graph has no stacks to label, so the filters that name threads are prepared for here. */
static gboolean read_thread(MpCallgrindParser *parser, MpText value, GError **error)
{
    const MpTransformOptions *filters = parser->reading->options->filters;
    MpProfile *profile = parser->reading->profile;

    if (filters == NULL || value.len == 0)
        return TRUE;
    if (!mp_callgrind_close_block(parser, error))
        return FALSE;

    const char *thread = mp_profile_string(profile, value);
    gboolean is_first = (profile->filter_kinds & MP_FILTER_WHERE) == 0;
    if (g_strcmp0(filters->group_by, "thread") == 0)
        mp_callgrind_graph_set_thread(&parser->graph, thread);
    parser->skips_thread = FALSE;
    for (guint i = 0; filters->where != NULL && i < filters->where->len; i++) {
        MpText pattern = mp_text(filters->where->pdata[i]);
        if (!mp_text_take_prefix(&pattern, "thread="))
            continue;

        g_autoptr(GRegex) regex = mp_pattern_new("--where", pattern.data, error);
        if (regex == NULL)
            return FALSE;
        parser->skips_thread |= !mp_pattern_matches(regex, thread);
        if (is_first)
            mp_profile_add_filter(profile, MP_FILTER_WHERE, filters->where->pdata[i]);
    }
    return TRUE;
}

static gboolean read_position_names(MpCallgrindParser *parser, MpText value, GError **error)
{
    guint count = 0;
    guint line_position = MP_MAX_POSITIONS;
    MpText rest = value;

    do {
        MpText name = mp_text_take_word(&rest);

        if (mp_text_is(name, "line"))
            line_position = count;
        if (count++ == MP_MAX_POSITIONS || !(mp_text_is(name, "line") || mp_text_is(name, "bb") ||
                                             mp_text_is(name, "instr") || mp_text_is(name, "addr")))
            return mp_fail_expected(error, mp_callgrind_position(parser),
                                    "\"line\", \"instr\" or \"instr line\"", value);
    } while (rest.len > 0);
    parser->n_positions = count;
    parser->line_position = line_position;
    return TRUE;
}

static gboolean read_event(MpCallgrindParser *parser, MpText value, GError **error)
{
    return mp_events_define(&parser->graph.events, value, mp_callgrind_position(parser), error);
}

/* Cachegrind names no creator. It starts with the caches that it simulates, if any, and "cmd:". */
gboolean mp_callgrind_is_cachegrind(const MpCallgrindParser *parser)
{
    const MpProfile *profile = parser->reading->profile;

    return parser->graph.producer == MP_PRODUCER_UNNAMED && profile->arcs.count == 0 &&
           (parser->simulates_cache ||
            (parser->starts_with_command && mp_profile_find_metric(profile, "Ir") != NULL));
}

gboolean mp_callgrind_end_part(MpCallgrindParser *parser, GError **error)
{
    MpReading *reading = parser->reading;
    gint64 total = parser->graph.part_totals[0];
    GError *damage = NULL;

    /* Producers round each function's cost, and the clocks behind a summary differ a little. */
    if (parser->promised > 0 && !parser->skips_thread &&
        total < parser->promised - parser->promised / 1000 - parser->n_blocks) {
        mp_fail_at(&damage, MP_ERROR_MALFORMED, mp_callgrind_position(parser),
                   "expected costs that add up to %" G_GINT64_FORMAT ", as the header says, found "
                   "only %" G_GINT64_FORMAT "; the file seems to be cut short",
                   parser->promised, total);
    } else if (parser->awaits_summary && mp_callgrind_is_cachegrind(parser)) {
        mp_fail_at(&damage, MP_ERROR_MALFORMED, mp_callgrind_position(parser),
                   "expected a line with \"summary:\", found the end of the file");
    } else if (parser->awaits_summary && parser->graph.producer == MP_PRODUCER_XDEBUG) {
        mp_warn(reading->profile->warnings, "cut-short",
                "%s: there is no \"summary:\" line, so the script had not finished or the file "
                "was cut short",
                reading->input->path);
    } else {
        return TRUE;
    }
    reading->profile->facts |= MP_FACT_CUT;
    return damage == NULL || mp_reading_skip(reading, damage, error);
}

static gboolean read_events(MpCallgrindParser *parser, MpText value, GError **error)
{
    if (!mp_callgrind_close_block(parser, error) ||
        (parser->n_blocks > 0 && !mp_callgrind_end_part(parser, error)))
        return FALSE;
    memset(parser->graph.part_totals, 0, sizeof parser->graph.part_totals);
    parser->awaits_summary = TRUE;
    parser->promised = parser->n_blocks = 0;
    return mp_events_set_columns(&parser->graph.events, value, mp_callgrind_position(parser),
                                 error);
}

/* Costs that are missing are an error. Too many are only suspect, unless the producer is known. */
static gboolean compare_totals(MpCallgrindParser *parser, guint count, GError **error)
{
    const MpCallgrindGraph *graph = &parser->graph;

    for (guint i = 0; i < graph->events.n_columns; i++) {
        gint64 stated = i < count ? parser->costs[i] : 0;
        if (stated == graph->part_totals[i])
            continue;

        g_autoptr(GError) damage = NULL;
        mp_fail_at(&damage, MP_ERROR_MALFORMED, mp_callgrind_position(parser),
                   "expected costs of %s that add up to this total, %" G_GINT64_FORMAT
                   ", found %" G_GINT64_FORMAT,
                   graph->events.columns[i]->name, stated, graph->part_totals[i]);
        if (stated > graph->part_totals[i] || parser->writes_exact_totals ||
            mp_callgrind_is_cachegrind(parser))
            return mp_reading_skip(parser->reading, g_steal_pointer(&damage), error);
        mp_warn(parser->reading->profile->warnings, "totals-differ",
                "%s, so the file may be damaged", damage->message);
        break;
    }
    return TRUE;
}

/* In a header, a total is a promise to be checked at the end. Only the first event's is kept. */
static gboolean read_totals(MpCallgrindParser *parser, MpText value, GError **error)
{
    gboolean ends_part = parser->n_blocks > 0 || parser->awaits_totals;
    guint count;

    parser->awaits_totals = FALSE;
    parser->promised = 0;
    if (!ends_part) {
        mp_text_to_count(mp_text_take_word(&value), &parser->promised);
        return TRUE;
    }
    if (!mp_callgrind_close_block(parser, error) ||
        mp_callgrind_read_costs(parser, mp_skip_blanks(value.data), &count, error) == NULL)
        return FALSE;

    /* Under --keep-going, what was skipped has been reported already. */
    gboolean fits = parser->skips_thread || parser->reading->damaged > 0 ||
                    compare_totals(parser, count, error);
    memset(parser->graph.part_totals, 0, sizeof parser->graph.part_totals);
    parser->n_blocks = 0;
    parser->totals_line = parser->reading->input->line;
    return fits;
}

/* Only Cachegrind's is exact. Xdebug's is the cost of its last call, and valgrind's may be off. */
static gboolean read_summary(MpCallgrindParser *parser, MpText value, GError **error)
{
    parser->awaits_summary = FALSE;
    if (parser->n_blocks > 0)
        return !mp_callgrind_is_cachegrind(parser) || read_totals(parser, value, error);
    if (!parser->awaits_totals && parser->graph.producer != MP_PRODUCER_XDEBUG)
        mp_text_to_count(mp_text_take_word(&value), &parser->promised);
    return TRUE;
}

static gboolean read_metric_note(MpCallgrindParser *parser, MpText value, GError **error)
{
    return mp_events_declare(&parser->graph.events, value, mp_callgrind_position(parser), error);
}

static gboolean read_inclusive_note(MpCallgrindParser *parser, MpText value, GError **error)
{
    guint count;

    if (!parser->in_block || parser->function == MP_NONE)
        return TRUE;
    return mp_callgrind_read_costs(parser, mp_skip_blanks(value.data), &count, error) != NULL &&
           (mp_callgrind_graph_add(&parser->graph, MP_COLUMN_INCLUSIVE, parser->function,
                                   parser->costs, count) ||
            mp_fail_overflow(error, mp_callgrind_position(parser)));
}

static const struct {
    const char *start;
    HeaderFunc read; /* NULL for a line that says nothing of use */
} HEADERS[] = {
    { "version:", read_version },
    { "creator:", read_creator },
    { "cmd:", read_command },
    { "pid:", NULL },
    { "thread:", read_thread },
    { "part:", NULL },
    { "desc:", read_description },
    { "positions:", read_position_names },
    { "event:", read_event },
    { "events:", read_events },
    { "summary:", read_summary },
    { "totals:", read_totals },
    { NEW_RUN, NULL },
    { MP_CALLGRIND_METRIC, read_metric_note },
    { MP_CALLGRIND_INCLUSIVE, read_inclusive_note },
};

/* The index in HEADERS of @line's kind, or -1. Leaves the value in @line. */
static int take_header(MpText *line)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(HEADERS); i++) {
        if (mp_text_take_prefix(line, HEADERS[i].start)) {
            *line = mp_text_trim_start(*line);
            return i;
        }
    }
    return -1;
}

/* Whether @line starts with a word in lower case and then @mark. */
static gboolean has_key(MpText line, char mark)
{
    gsize len = 0;

    while (len < line.len && g_ascii_islower(line.data[len]))
        len++;
    return len > 0 && len < line.len && line.data[len] == mark;
}

static void read_comment(MpCallgrindParser *parser, MpText line)
{
    if (mp_text_is(line, MP_CALLGRIND_UNCOUNTED)) {
        parser->counts_are_placeholders = TRUE;
    } else if (mp_text_is(line, MP_CALLGRIND_COUNTED)) {
        parser->counts_are_placeholders = FALSE;
    } else if (mp_text_is(line, MP_CALLGRIND_OUTSIDE) && parser->in_block) {
        mp_callgrind_graph_set_outside(&parser->graph);
        parser->function = MP_NONE;
    }
}

gboolean mp_callgrind_read_header(MpCallgrindParser *parser, MpText line, GError **error)
{
    int kind = take_header(&line);

    if (kind >= 0) {
        parser->in_command = FALSE;
        if (mp_text_has_nul(line))
            return mp_fail_expected(error, mp_callgrind_position(parser),
                                    "a header with no NUL in it", line);

        gboolean done = HEADERS[kind].read == NULL || HEADERS[kind].read(parser, line, error);
        parser->has_headers = TRUE;
        return done;
    }
    if (mp_text_has_prefix(line, "#"))
        read_comment(parser, line);
    else if (!parser->in_command && (parser->in_block || !has_key(line, ':')))
        return mp_fail_expected(error, mp_callgrind_position(parser),
                                "costs, \"key=value\" or \"key: value\"", line);
    return TRUE;
}

static gboolean looks_like_costs(MpText line)
{
    for (gsize i = 0; i < line.len; i++) {
        if (!g_ascii_isxdigit(line.data[i]) && strchr(" \t+-*.x", line.data[i]) == NULL)
            return FALSE;
    }
    return !g_ascii_isalpha(line.data[0]);
}

/*
 * There is no magic that all producers write. A file is taken on a line that only this format has,
 * or on the names of events, provided that every line before could be of this format.
 */
gboolean mp_callgrind_recognise(MpText head)
{
    gboolean in_block = FALSE;

    while (head.len > 0) {
        MpText line = mp_text_trim(mp_text_take_line(&head));

        if (mp_text_is(line, MP_CALLGRIND_MAGIC) || mp_text_has_prefix(line, NEW_RUN) ||
            mp_text_has_prefix(line, "desc: I1 cache:"))
            return TRUE;
        if (line.len == 0 || line.data[0] == '#')
            continue;
        if (mp_text_take_prefix(&line, "creator:")) {
            if (producer_of(mp_text_trim(line)) != MP_PRODUCER_OTHER)
                return TRUE;
        } else if (mp_text_take_prefix(&line, "events:")) {
            line = mp_text_trim(line);
            if (line.len > 0 && !mp_is_digit(line.data[0]))
                return TRUE;
        } else if (looks_like_costs(line)) {
            if (in_block)
                return TRUE;
        } else if (has_key(line, '=')) {
            in_block |= mp_text_has_prefix(line, "fn=");
        } else if (!has_key(line, ':')) {
            return FALSE;
        }
    }
    return FALSE;
}
