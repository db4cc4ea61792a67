/* Self cost by function, and by category. */
#include "write/listings/mp-listings.h"

#include "analyze/mp-categories.h"

enum {
    MAX_CATEGORY_ROWS = 8
};

/* The columns are the fields, with the running sum among them and the name for people last. */
enum {
    SUM_COLUMN = MP_FIELD_SELF_PERCENT + 1,
    NAME_COLUMN = MP_N_FIELDS + 1,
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

void mp_list_flat(MpReport *report, MpDocument *document, gboolean numbered)
{
    const MpQuery *query = &report->query;
    g_autoptr(MpSelection) selection = mp_report_select(report, query, MP_SORT_SELF, NULL);
    MpTableColumn columns[NAME_COLUMN + 1];

    for (guint column = 0; column < NAME_COLUMN; column++)
        columns[column] = mp_field_column(report, query, field_at(column));
    columns[SUM_COLUMN] = (MpTableColumn){ "sum %", NULL, FALSE };
    columns[NAME_COLUMN] = (MpTableColumn){ "function", NULL, TRUE };
    mp_list_heading(report, document, "Flat profile");
    mp_table_write(document, columns, G_N_ELEMENTS(columns), report->metric->unit, put_functions,
                   &(Flat){ report, selection, numbered });
}

static void put_category(MpTable *table, const MpReport *report, MpCategory category)
{
    mp_cell_share(table, report, (MpCost)category.self);
    mp_cell_cost(table, (MpCost)category.self);
    mp_cell_count(table, category.functions);
    mp_cell_text(table, category.name != NULL ? category.name : "(none)");
    mp_table_end_row(table);
}

typedef struct {
    const MpReport *report;
    const GArray *categories;
} Categories;

static void put_categories(MpTable *table, gpointer data)
{
    const GArray *categories = ((const Categories *)data)->categories;
    const MpReport *report = ((const Categories *)data)->report;
    guint shown = categories->len > MAX_CATEGORY_ROWS ? MAX_CATEGORY_ROWS - 1 : categories->len;
    g_autofree char *name = g_strdup_printf("(%u more)", categories->len - shown);
    MpCategory rest = { .name = name };

    for (guint i = 0; i < shown; i++)
        put_category(table, report, g_array_index(categories, MpCategory, i));
    for (guint i = shown; i < categories->len; i++) {
        rest.self += g_array_index(categories, MpCategory, i).self;
        rest.functions += g_array_index(categories, MpCategory, i).functions;
    }
    if (shown < categories->len)
        put_category(table, report, rest);
    if (report->metric->unattributed != 0)
        put_category(table, report,
                     (MpCategory){ "(in no function)", report->metric->unattributed, MP_UNKNOWN });
}

void mp_list_categories(MpReport *report, MpDocument *document)
{
    static const MpTableColumn COLUMNS[] = {
        { "self %", NULL, FALSE },
        { "self", NULL, FALSE },
        { "functions", NULL, FALSE },
        { "category", NULL, TRUE },
    };
    g_autoptr(GArray) categories = mp_analysis_categories(report->analysis);

    if (categories->len == 0 || document->style == MP_STYLE_CSV)
        return;
    mp_list_heading(report, document, "Categories");
    mp_table_write(document, COLUMNS, G_N_ELEMENTS(COLUMNS), report->metric->unit, put_categories,
                   &(Categories){ report, categories });
}
