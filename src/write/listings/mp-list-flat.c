/* Self cost by function, and by category, object or thread. */
#include "write/listings/mp-listings.h"

enum {
    MAX_OBJECT_COLUMNS = 28
};

/* The columns are the fields, with the running sum among them, and then two for people. */
enum {
    SUM_COLUMN = MP_FIELD_SELF_PERCENT + 1,
    OBJECT_COLUMN = MP_N_FIELDS + 1,
    NAME_COLUMN,
};

typedef struct {
    MpReport *report;
    const MpSelection *selection;
    gboolean numbered;
} Flat;

static MpField field_at(guint column)
{
    return column < SUM_COLUMN ? column : column - 1;
}

static void put_remainder(MpTable *table, const MpReport *report, const char *name, gint64 self,
                          gint64 sum)
{
    mp_cell_text(table, name);
    mp_cell_share(table, report, (MpCost)self);
    mp_cell_percent(table, mp_report_percent(report, (MpCost)sum));
    mp_cell_cost(table, (MpCost)self);
    mp_table_skip_to(table, NAME_COLUMN);
    mp_table_tone(table, MP_TONE_FAINT);
    mp_cell_text(table, name);
    mp_table_end_row(table);
}

static void put_functions(MpTable *table, gpointer data)
{
    const Flat *flat = data;
    MpReport *report = flat->report;
    const MpSelection *selection = flat->selection;
    const MpBounds *bounds = mp_report_bounds(report, selection);
    gint64 sum = 0;

    for (guint32 i = 0; i < selection->count; i++) {
        MpFunctionId id = selection->functions[i];

        sum += report->analysis->self[id];
        for (guint column; (column = mp_table_next_column(table)) < NAME_COLUMN;) {
            if (column == SUM_COLUMN)
                mp_cell_percent(table, mp_report_percent(report, (MpCost)sum));
            else if (column == OBJECT_COLUMN)
                mp_cell_object(table, report->profile->functions[id].object, MAX_OBJECT_COLUMNS);
            else
                mp_cell_field(table, report, bounds, field_at(column), id);
        }
        if (mp_table_is_for_people(table))
            mp_cell_function(table, report, id, flat->numbered);
        mp_table_end_row(table);
    }
    if (selection->left_out > 0) {
        g_autofree char *name = mp_describe_more(selection->left_out, "function");

        put_remainder(table, report, name, selection->left_out_self,
                      sum + selection->left_out_self);
    }
    if (report->metric->unattributed != 0)
        put_remainder(table, report, "(in no function)", report->metric->unattributed,
                      report->metric->total);
}

void mp_list_functions(MpReport *report, MpDocument *document, const MpSelection *selection,
                       gboolean numbered)
{
    MpTableColumn columns[NAME_COLUMN + 1];

    for (guint column = 0; column < OBJECT_COLUMN; column++)
        columns[column] = mp_field_column(report, &selection->query, field_at(column));
    columns[SUM_COLUMN] = (MpTableColumn){ "sum %", NULL, FALSE };
    columns[OBJECT_COLUMN] =
        (MpTableColumn){ mp_report_has_several_objects(report) ? "object" : NULL, NULL, TRUE };
    columns[NAME_COLUMN] = (MpTableColumn){ "function", NULL, TRUE };
    mp_names_expect(report->names, selection->count);
    mp_table_write(document, columns, G_N_ELEMENTS(columns), report->metric->unit, put_functions,
                   &(Flat){ report, selection, numbered });
}

static void put_group(MpTable *table, const MpReport *report, const char *name, MpGroup group)
{
    mp_cell_share(table, report, (MpCost)group.self);
    mp_cell_cost(table, (MpCost)group.self);
    mp_cell_count(table, group.functions);
    mp_cell_text(table, name != NULL ? name : "(none)");
    mp_table_end_row(table);
}

typedef struct {
    const MpReport *report;
    const GArray *groups;
    guint max_rows;
    gboolean of_functions;
} Groups;

static void put_groups(MpTable *table, gpointer data)
{
    const Groups *listing = data;
    const MpGroup *groups = &g_array_index(listing->groups, MpGroup, 0);
    guint count = listing->groups->len;
    guint shown = count > listing->max_rows ? listing->max_rows - 1 : count;
    gint64 unattributed = listing->report->metric->unattributed;
    g_autofree char *more = g_strdup_printf("(%u more)", count - shown);
    MpGroup rest = { 0 };

    for (guint i = 0; i < shown; i++)
        put_group(table, listing->report, groups[i].name, groups[i]);
    for (guint i = shown; i < count; i++) {
        rest.self += groups[i].self;
        rest.functions += MAX(groups[i].functions, 0);
    }
    if (shown < count)
        put_group(table, listing->report, more, rest);
    if (unattributed != 0 && listing->of_functions)
        put_group(table, listing->report, "(in no function)",
                  (MpGroup){ .self = unattributed, .functions = MP_UNKNOWN });
}

void mp_list_groups(MpReport *report, MpDocument *document, MpGroupKind kind, guint max_rows)
{
    static const struct {
        const char *heading, *noun;
    } WORDS[] = {
        [MP_GROUP_BY_CATEGORY] = { "Categories", "category" },
        [MP_GROUP_BY_OBJECT] = { "Objects", "object" },
        [MP_GROUP_BY_THREAD] = { "Threads", "thread" },
    };
    gboolean of_functions = kind != MP_GROUP_BY_THREAD;
    const MpTableColumn columns[] = {
        { of_functions ? "self %" : "%", NULL, FALSE },
        { of_functions ? "self" : "cost", NULL, FALSE },
        { of_functions ? "functions" : NULL, NULL, FALSE },
        { WORDS[kind].noun, NULL, TRUE },
    };

    if (document->style == MP_STYLE_CSV ||
        (kind == MP_GROUP_BY_OBJECT && !mp_report_has_several_objects(report)))
        return;

    g_autoptr(GArray) groups = mp_report_groups(report, kind);
    if (groups->len < (kind == MP_GROUP_BY_CATEGORY ? 1 : 2))
        return;
    mp_list_heading(report, document, WORDS[kind].heading);
    mp_table_write(document, columns, G_N_ELEMENTS(columns), report->metric->unit, put_groups,
                   &(Groups){ report, groups, max_rows, of_functions });
}
