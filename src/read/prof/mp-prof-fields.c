#include "read/prof/mp-prof-fields.h"

#include "base/mp-escape.h"

/* How far --keep-going follows an id that jumps ahead, since a wild one must not take memory. */
enum {
    MAX_LOST_IDS = 64
};

void mp_prof_parser_init(MpProfParser *parser, MpProfile *profile)
{
    *parser = (MpProfParser){ .profile = profile,
                              .functions = g_array_new(FALSE, FALSE, sizeof(guint32)),
                              .nodes = g_array_new(FALSE, FALSE, sizeof(guint32)) };
    for (int i = 0; i < MP_PROF_MAX_TEXTS; i++)
        parser->texts[i] = g_string_new(NULL);
}

void mp_prof_parser_clear(MpProfParser *parser)
{
    g_array_unref(parser->functions);
    g_array_unref(parser->nodes);
    for (int i = 0; i < MP_PROF_MAX_TEXTS; i++)
        g_string_free(parser->texts[i], TRUE);
}

MpText mp_prof_to_text(MpProfParser *parser, MpText field)
{
    if (memchr(field.data, '\\', field.len) == NULL && !mp_text_has_nul(field))
        return field;

    GString *text = g_string_truncate(parser->texts[parser->texts_used++ % MP_PROF_MAX_TEXTS], 0);
    mp_prof_expect(parser, mp_unescape_field(text, field),
                   "text with no escapes but \\\\ and \\xHH", field);
    return mp_string_text(text);
}

MpText mp_prof_take_text(MpProfParser *parser)
{
    return mp_prof_to_text(parser, mp_prof_take_field(parser));
}

const char *mp_prof_take_string(MpProfParser *parser)
{
    return mp_profile_string(parser->profile, mp_prof_take_text(parser));
}

const char *mp_prof_take_name(MpProfParser *parser)
{
    const char *name = mp_prof_take_string(parser);

    mp_prof_expect(parser, name != NULL, "a name", mp_text(NULL));
    return name;
}

gint64 mp_prof_to_count(MpProfParser *parser, MpText field)
{
    gint64 count = 0;

    mp_prof_expect(parser, mp_text_to_count(field, &count), "a number from 0 to 2^63-1", field);
    return count;
}

gint64 mp_prof_to_cost(MpProfParser *parser, MpText field)
{
    gint64 cost = 0;

    mp_prof_expect(parser, mp_text_to_integer(field, &cost), "a cost that fits 64 bits", field);
    return cost;
}

double mp_prof_to_real(MpProfParser *parser, MpText field, double maximum)
{
    double number = 0;

    mp_prof_expect(parser, mp_text_to_double(field, &number) && number >= 0 && number < maximum,
                   "a cost of 0 or more", field);
    return number;
}

gint64 mp_prof_take_count(MpProfParser *parser)
{
    return mp_prof_to_count(parser, mp_prof_take_field(parser));
}

gint64 mp_prof_take_count_or_unknown(MpProfParser *parser)
{
    MpText field = mp_prof_take_field(parser);

    return mp_text_is(field, "-") ? MP_UNKNOWN : mp_prof_to_count(parser, field);
}

static guint32 take_reference(MpProfParser *parser, const GArray *known, const char *expected)
{
    MpText field = mp_prof_take_field(parser);
    gint64 id = 0;
    gboolean listed = mp_text_to_count(field, &id) && id >= 1 && id <= known->len;
    guint32 item = listed ? g_array_index(known, guint32, id - 1) : MP_NONE;

    mp_prof_expect(parser, item != MP_NONE, expected, field);
    return item;
}

MpFunctionId mp_prof_take_function(MpProfParser *parser)
{
    return take_reference(parser, parser->functions, "the id of an earlier function");
}

MpNodeId mp_prof_take_node(MpProfParser *parser)
{
    return take_reference(parser, parser->nodes, "the id of an earlier root or node");
}

guint32 *mp_prof_take_new_id(MpProfParser *parser, GArray *known)
{
    const guint32 none = MP_NONE;
    MpText field = mp_prof_take_field(parser);
    gint64 id = 0;

    mp_prof_expect(parser, mp_text_to_count(field, &id) && id == (gint64)known->len + 1,
                   "the next id in order", field);
    for (int gap = 0; gap < MAX_LOST_IDS && id > (gint64)known->len + 1; gap++)
        g_array_append_val(known, none);
    g_array_append_val(known, none);
    return &g_array_index(known, guint32, known->len - 1);
}

static gboolean belongs_in(const MpMetric *metric, MpColumnId column)
{
    if (column == MP_COLUMN_LINE || column == MP_COLUMN_LINE_CALLED)
        return TRUE;
    if (column == MP_COLUMN_ARC)
        return metric->evidence == MP_EVIDENCE_ARCS || metric->evidence == MP_EVIDENCE_ESTIMATED;
    return (column == MP_COLUMN_NODE || column == MP_COLUMN_CORRECTION) ==
           (metric->evidence == MP_EVIDENCE_STACKS);
}

gboolean mp_prof_take_costs(MpProfParser *parser, MpColumnId column)
{
    for (parser->n_costs = 0; parser->rest.len > 0 && parser->fault == NULL; parser->n_costs++) {
        guint index = parser->n_costs;
        MpText field = mp_prof_take_field(parser);

        mp_prof_expect(parser, index < parser->profile->metrics->len, "one cost for each metric",
                       field);
        if (parser->fault != NULL)
            break;
        parser->costs[index] = mp_prof_to_cost(parser, field);
        mp_prof_expect(parser,
                       parser->costs[index] == 0 ||
                           belongs_in(mp_profile_metric(parser->profile, index), column),
                       "0, since that metric's evidence has its costs in other records", field);
    }
    return parser->fault == NULL;
}

void mp_prof_add_costs(MpProfParser *parser, MpColumnId column, gsize index)
{
    for (guint i = 0; i < parser->n_costs; i++) {
        mp_prof_expect_fit(parser, mp_metric_add(mp_profile_metric(parser->profile, i), column,
                                                 index, parser->costs[i]));
    }
}
