/* mprofc's own format. See mprofc-profile(5). */
#include "model/mp-prof-format.h"
#include "write/mp-writers.h"

#include "base/mp-memory.h"
#include "base/mp-sort.h"

#include <stdlib.h>

typedef struct {
    const MpProfile *profile;
    MpOutput *out;
    guint32 *ids; /* by function, from 1 */
    GString *field;
} Saver;

static void put_number(const Saver *saver, gint64 number)
{
    mp_put_char(saver->out, '\t');
    if (number == MP_UNKNOWN)
        mp_put_char(saver->out, '-');
    else
        mp_put_integer(saver->out, number);
}

/* A space at the end is escaped, since editors and hooks take it off. */
static void put_string(const Saver *saver, const char *before, const char *string)
{
    MpText text = mp_text(string);
    gboolean ends_in_space = mp_text_take_suffix(&text, " ");

    mp_escape(g_string_assign(saver->field, before), text, MP_ESCAPE_FIELD);
    mp_put_char(saver->out, '\t');
    mp_put_text(saver->out, mp_string_text(saver->field));
    mp_put(saver->out, ends_in_space ? "\\x20" : "");
}

static void put_strings(const Saver *saver, const char *const *strings, gsize count)
{
    while (count > 0 && strings[count - 1] == NULL)
        count--;
    for (gsize i = 0; i < count; i++)
        put_string(saver, "", strings[i]);
    mp_put_char(saver->out, '\n');
}

static void begin_record(const Saver *saver, const char *kind, guint32 id)
{
    mp_put(saver->out, kind);
    put_number(saver, id);
}

static gint64 saved_cost(const Saver *saver, guint metric_index, MpColumnId column, gsize index)
{
    const MpMetric *metric = mp_profile_metric(saver->profile, metric_index);
    gboolean derived = column == MP_COLUMN_SELF && metric->evidence == MP_EVIDENCE_STACKS;

    return derived ? 0 : mp_metric_get(metric, column, index);
}

/* How many costs there are up to the last that is not 0. */
static guint count_costs(const Saver *saver, MpColumnId column, gsize index)
{
    guint count = saver->profile->metrics->len;

    while (count > 0 && saved_cost(saver, count - 1, column, index) == 0)
        count--;
    return count;
}

static void end_with_costs(const Saver *saver, MpColumnId column, gsize index)
{
    guint count = count_costs(saver, column, index);

    for (guint i = 0; i < count; i++)
        put_number(saver, saved_cost(saver, i, column, index));
    mp_put_char(saver->out, '\n');
}

static void put_any_costs(const Saver *saver, const char *kind, guint32 id, MpColumnId column,
                          gsize index)
{
    if (count_costs(saver, column, index) > 0) {
        begin_record(saver, kind, id);
        end_with_costs(saver, column, index);
    }
}

static void put_key(const Saver *saver, const char *key, MpCost value)
{
    MpNumberText room;

    if (value != 0)
        put_string(saver, key, mp_format_plain(&room, value, 0).data);
}

static void put_metric(const Saver *saver, guint index)
{
    const MpMetric *metric = mp_profile_metric(saver->profile, index);

    mp_put(saver->out, "metric");
    put_string(saver, "", metric->name);
    put_string(saver, "", metric->unit.name);
    put_string(saver, "", mp_kind_name(metric->kind));
    put_string(saver, "", mp_evidence_name(metric->evidence));
    put_key(saver, "default=", index > 0 && index == saver->profile->default_metric);
    if (metric->description != NULL)
        put_string(saver, "description=", metric->description);
    put_key(saver, "kind-is-guessed=", metric->kind_is_guessed);
    put_key(saver, "decimals=", metric->unit.decimals);
    put_key(saver, "period=", (MpCost)metric->period);
    if (metric->samples_metric != NULL)
        put_string(saver, "samples-metric=", metric->samples_metric);
    put_key(saver, "samples=", (MpCost)metric->samples);
    put_key(saver, "overhead=", metric->overhead);
    put_key(saver, "caller-overhead=", metric->caller_overhead);
    put_key(saver, "overhead-removed=", (MpCost)metric->overhead_removed);
    if (metric->evidence != MP_EVIDENCE_STACKS)
        put_key(saver, "unattributed=", (MpCost)metric->unattributed);
    put_key(saver, "filtered-out=", (MpCost)metric->filtered_out);
    mp_put_char(saver->out, '\n');
}

static int compare_warnings(gconstpointer first, gconstpointer second)
{
    const MpWarning *a = *(MpWarning *const *)first;
    const MpWarning *b = *(MpWarning *const *)second;
    int order = strcmp(a->code, b->code);

    return order != 0 ? order : strcmp(a->message, b->message);
}

static void put_warnings(const Saver *saver)
{
    g_autoptr(GPtrArray) warnings = mp_warnings_new();

    mp_warnings_extend(warnings, saver->profile->warnings);
    mp_warnings_remove(warnings, "file-skipped"); /* about the command line, not the figures */
    g_ptr_array_sort(warnings, compare_warnings);
    for (guint i = 0; i < warnings->len; i++) {
        const MpWarning *warning = warnings->pdata[i];

        mp_put(saver->out, "warning");
        put_strings(saver, (const char *[]){ warning->code, warning->message }, 2);
    }
}

static void put_any_string(const Saver *saver, const char *kind, const char *string)
{
    if (string != NULL) {
        mp_put(saver->out, kind);
        put_strings(saver, &string, 1);
    }
}

static void put_origin(const Saver *saver, const MpOrigin *origin)
{
    if (origin->clock != MP_CLOCK_NONE)
        mp_put_format(saver->out, "recorded\t%s\t%" G_GINT64_FORMAT "\t%" G_GINT64_FORMAT "\n",
                      mp_clock_name(origin->clock), MAX(origin->start, 0), MAX(origin->end, 0));
    put_any_string(saver, "run-id", origin->run_id);
    put_any_string(saver, "command", origin->command);
    put_any_string(saver, "commit", origin->commit);
    put_any_string(saver, "machine", origin->machine);
    put_any_string(saver, "profiler", origin->profiler);
}

static void put_header(const Saver *saver)
{
    const MpProfile *profile = saver->profile;
    MpOutput *out = saver->out;

    mp_put_format(out, "%s %d\n", MP_PROF_MAGIC, MP_PROF_VERSION);
    put_any_string(saver, "source", profile->source);
    put_origin(saver, &profile->origin);
    mp_put_format(out, "mangling\t%s\n", mp_mangling_name(profile->mangling));
    mp_put_format(out, "runs\t%" G_GINT64_FORMAT "\n", profile->runs);
    if (profile->iterations > 0)
        mp_put_format(out, "iterations\t%" G_GINT64_FORMAT "\n", profile->iterations);
    mp_put(out, profile->counts_calls ? "counts-calls\n" : "");
    for (MpFacts fact = 1; fact < 1U << MP_N_FACTS; fact <<= 1)
        put_any_string(saver, "fact", (profile->facts & fact) != 0 ? mp_fact_name(fact) : NULL);
    for (guint i = 0; i < profile->filters->len; i++)
        put_any_string(saver, "filter", profile->filters->pdata[i]);
    for (guint i = 0; i < profile->label_units->len; i++) {
        MpLabel label = g_array_index(profile->label_units, MpLabel, i);

        mp_put(out, "label-unit");
        put_strings(saver, (const char *[]){ label.key, label.value }, 2);
    }
    put_warnings(saver);
    for (guint i = 0; i < profile->metrics->len; i++)
        put_metric(saver, i);
}

static void put_details(const Saver *saver, guint32 id, const MpDetails *details)
{
    for (guint i = 0; i < details->aliases->len; i++) {
        begin_record(saver, "alias", id);
        put_strings(saver, (const char *[]){ details->aliases->pdata[i] }, 1);
    }
    if (details->work != MP_UNKNOWN) {
        begin_record(saver, "work", id);
        put_number(saver, details->work);
        put_strings(saver, &details->work_unit, 1);
    }
    for (guint i = 0; i < details->latency->len; i++) {
        const MpBucket *bucket = &g_array_index(details->latency, MpBucket, i);

        begin_record(saver, "bucket", id);
        put_number(saver, bucket->low);
        put_number(saver, bucket->high);
        put_number(saver, bucket->calls);
        put_number(saver, bucket->time);
        put_number(saver, bucket->last_call);
        mp_put_char(saver->out, '\n');
    }
}

static void put_function(const Saver *saver, MpFunctionId index)
{
    const MpFunction *function = &saver->profile->functions[index];
    const char *const strings[] = { function->symbol, function->variant, function->file,
                                    function->object, function->category };
    guint32 id = saver->ids[index];

    begin_record(saver, "function", id);
    put_strings(saver, strings, G_N_ELEMENTS(strings));
    put_any_costs(saver, "self", id, MP_COLUMN_SELF, index);
    put_any_costs(saver, "inclusive", id, MP_COLUMN_INCLUSIVE, index);
    put_any_costs(saver, "correction", id, MP_COLUMN_CORRECTION, index);
    if (function->entries != MP_UNKNOWN) {
        begin_record(saver, "entries", id);
        put_number(saver, function->entries);
        mp_put_char(saver->out, '\n');
    }
    if (function->inlined)
        mp_put_format(saver->out, "inlined\t%u\n", id);
    if (function->details != NULL)
        put_details(saver, id, function->details);
}

static int compare_lines(const void *first, const void *second, void *data)
{
    const Saver *saver = data;
    const MpLine *a = &g_array_index(saver->profile->lines, MpLine, *(const guint32 *)first);
    const MpLine *b = &g_array_index(saver->profile->lines, MpLine, *(const guint32 *)second);
    int order = MP_COMPARE(saver->ids[a->function], saver->ids[b->function]);

    if (order == 0 && a->file != b->file)
        order = g_strcmp0(a->file, b->file);
    return order != 0 ? order : MP_COMPARE(a->number, b->number);
}

static int compare_arcs(const void *first, const void *second, void *data)
{
    const Saver *saver = data;
    const MpArc *a = &saver->profile->arcs.items[*(const guint32 *)first];
    const MpArc *b = &saver->profile->arcs.items[*(const guint32 *)second];

    return MP_COMPARE(saver->ids[a->callee], saver->ids[b->callee]);
}

/* Returns: (transfer full): the indexes from @start up to @end, sorted. */
static guint32 *sort_indexes(const Saver *saver, guint32 start, guint32 end,
                             int (*compare)(const void *, const void *, void *))
{
    guint32 *indexes = MP_NEW_ARRAY(guint32, end - start);

    for (guint32 i = start; i < end; i++)
        indexes[i - start] = i;
    qsort_r(indexes, end - start, sizeof *indexes, compare, (void *)saver);
    return indexes;
}

static void put_lines(const Saver *saver, const char *kind, MpColumnId column,
                      const guint32 *sorted)
{
    for (guint i = 0; i < saver->profile->lines->len; i++) {
        const MpLine *line = &g_array_index(saver->profile->lines, MpLine, sorted[i]);

        if (count_costs(saver, column, sorted[i]) > 0) {
            begin_record(saver, kind, saver->ids[line->function]);
            put_string(saver, "", line->file);
            put_number(saver, line->number);
            end_with_costs(saver, column, sorted[i]);
        }
    }
}

static void put_arcs(const Saver *saver, MpFunctionId caller)
{
    const MpArcs *arcs = &saver->profile->arcs;
    guint32 start = arcs->first[caller];
    guint32 end = arcs->first[caller + 1];
    g_autofree guint32 *sorted = sort_indexes(saver, start, end, compare_arcs);

    for (guint32 i = 0; i < end - start; i++) {
        begin_record(saver, "arc", saver->ids[caller]);
        put_number(saver, saver->ids[arcs->items[sorted[i]].callee]);
        put_number(saver, arcs->items[sorted[i]].calls);
        end_with_costs(saver, MP_COLUMN_ARC, sorted[i]);
    }
}

static void put_root(const Saver *saver, MpNodeId root, guint32 id)
{
    const GArray *labels = mp_stacks_labels(&saver->profile->stacks, root);

    begin_record(saver, "root", id);
    for (guint i = 0; i < labels->len; i++) {
        put_string(saver, "", g_array_index(labels, MpLabel, i).key);
        put_string(saver, "", g_array_index(labels, MpLabel, i).value);
    }
    mp_put_char(saver->out, '\n');
    put_any_costs(saver, "frameless", id, MP_COLUMN_NODE, root);
}

static void put_squares(const Saver *saver, MpNodeId node, guint32 id)
{
    for (guint i = 0; i < saver->profile->metrics->len; i++) {
        const MpMetric *metric = mp_profile_metric(saver->profile, i);
        char text[G_ASCII_DTOSTR_BUF_SIZE];

        if (node < metric->n_squares && metric->squares[node] != 0)
            mp_put_format(saver->out, "squares\t%u\t%u\t%s\n", id, i + 1,
                          g_ascii_formatd(text, sizeof text, "%.12g", metric->squares[node]));
    }
}

static void put_stacks(const Saver *saver)
{
    const MpStacks *stacks = &saver->profile->stacks;
    g_autoptr(MpWalk) walk = mp_walk_new(stacks, saver->ids);
    g_autofree guint32 *ids = MP_NEW_ARRAY(guint32, stacks->count);
    guint32 count = 0;
    MpNodeId index;
    gboolean entering;

    while (mp_walk_next(walk, &index, &entering)) {
        MpNode node = stacks->nodes[index];

        if (!entering)
            continue;
        ids[index] = ++count;
        if (mp_node_is_root(node)) {
            put_root(saver, index, count);
        } else {
            begin_record(saver, "node", count);
            put_number(saver, ids[node.parent]);
            put_number(saver, saver->ids[node.item]);
            put_number(saver, mp_column_get(&stacks->calls, index));
            end_with_costs(saver, MP_COLUMN_NODE, index);
        }
        put_squares(saver, index, count);
    }
}

static gboolean write_prof(MpReport *report, MpOutput *out, GError **error G_GNUC_UNUSED)
{
    const MpProfile *profile = report->profile;
    g_autofree guint8 *used = mp_profile_used_functions(profile);
    g_autofree MpFunctionId *sorted = mp_profile_sort_functions(profile);
    g_autofree guint32 *ids = MP_NEW_ARRAY(guint32, profile->n_functions);
    g_autoptr(GString) field = g_string_new(NULL);
    Saver saver = { .profile = profile, .out = out, .ids = ids, .field = field };
    guint32 count = 0; /* of the functions that are saved */

    for (guint32 i = 0; i < profile->n_functions; i++) {
        if (used[sorted[i]]) {
            ids[sorted[i]] = count + 1;
            sorted[count++] = sorted[i];
        }
    }

    g_autofree guint32 *lines = sort_indexes(&saver, 0, profile->lines->len, compare_lines);
    put_header(&saver);
    for (guint32 i = 0; i < count; i++)
        put_function(&saver, sorted[i]);
    put_lines(&saver, "line", MP_COLUMN_LINE, lines);
    put_lines(&saver, "called", MP_COLUMN_LINE_CALLED, lines);
    for (guint32 i = 0; i < count; i++)
        put_arcs(&saver, sorted[i]);
    put_stacks(&saver);
    mp_put(out, "end\n");
    return TRUE;
}

const MpWriter mp_prof_writer = { .name = "prof",
                                  .extensions = ".prof",
                                  .saves = TRUE,
                                  .lossless = TRUE,
                                  .needs_lines = TRUE,
                                  .write = write_prof };
