/*
 * The fields of one record of prog.prof. A "take" function reads the next field, and a "to"
 * function one that was taken. The first fault is kept, so a record needs just one check.
 */
#pragma once
#include "base/mp-error.h"
#include "model/mp-profile.h"

/* How many texts with escapes stay valid at a time. No record has more. */
#define MP_PROF_MAX_TEXTS 5

typedef struct {
    MpProfile *profile;
    MpPosition at;
    MpText rest; /* of the record */
    GError *fault;
    GArray *functions; /* by id less 1; MP_NONE for a damaged record */
    GArray *nodes;     /* likewise */

    /* Private. */
    GString *texts[MP_PROF_MAX_TEXTS];
    guint texts_used;
    gint64 costs[MP_MAX_METRICS];
    guint n_costs;
} MpProfParser;

void mp_prof_parser_init(MpProfParser *parser, MpProfile *profile);
void mp_prof_parser_clear(MpProfParser *parser);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpProfParser, mp_prof_parser_clear)

static inline void mp_prof_expect(MpProfParser *parser, gboolean met, const char *expected,
                                  MpText found)
{
    if (!met && parser->fault == NULL)
        mp_fail_expected(&parser->fault, parser->at, expected, found);
}

/* @fits is the result of an addition. */
static inline void mp_prof_expect_fit(MpProfParser *parser, gboolean fits)
{
    if (!fits && parser->fault == NULL)
        mp_fail_overflow(&parser->fault, parser->at);
}

/* Empty once there are no more. */
static inline MpText mp_prof_take_field(MpProfParser *parser)
{
    return mp_text_take_field(&parser->rest, '\t');
}

MpText mp_prof_to_text(MpProfParser *parser, MpText field);
gint64 mp_prof_to_count(MpProfParser *parser, MpText field);
gint64 mp_prof_to_cost(MpProfParser *parser, MpText field);
double mp_prof_to_real(MpProfParser *parser, MpText field, double maximum);

MpText mp_prof_take_text(MpProfParser *parser);
gint64 mp_prof_take_count(MpProfParser *parser);
gint64 mp_prof_take_count_or_unknown(MpProfParser *parser);
MpFunctionId mp_prof_take_function(MpProfParser *parser);
MpNodeId mp_prof_take_node(MpProfParser *parser);

/* Returns: (transfer none): a string of the profile's; NULL if empty, which a name must not be. */
const char *mp_prof_take_string(MpProfParser *parser);
const char *mp_prof_take_name(MpProfParser *parser);

/* Returns where in @known to put the new item. The ids of lost lines are left unusable. */
guint32 *mp_prof_take_new_id(MpProfParser *parser, GArray *known);

/* Takes the remaining fields, for mp_prof_add_costs. Returns whether the record is whole. */
gboolean mp_prof_take_costs(MpProfParser *parser, MpColumnId column);
void mp_prof_add_costs(MpProfParser *parser, MpColumnId column, gsize index);
