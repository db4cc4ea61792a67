#include "write/listings/mp-listings.h"

enum {
    MAX_ROWS = 8
};

typedef struct {
    const MpReport *report;
    const GArray *categories;
} Categories;

static void put_row(MpTable *table, const MpReport *report, MpCategory category)
{
    mp_cell_share(table, report, (MpCost)category.self);
    mp_cell_cost(table, (MpCost)category.self);
    mp_cell_count(table, category.functions);
    mp_cell_text(table, category.name != NULL ? category.name : "(none)");
    mp_table_end_row(table);
}

static void put_rows(MpTable *table, gpointer data)
{
    const GArray *categories = ((const Categories *)data)->categories;
    const MpReport *report = ((const Categories *)data)->report;
    guint shown = categories->len > MAX_ROWS ? MAX_ROWS - 1 : categories->len;
    g_autofree char *name = g_strdup_printf("(%u more)", categories->len - shown);
    MpCategory rest = { .name = name };

    for (guint i = 0; i < categories->len; i++) {
        MpCategory category = g_array_index(categories, MpCategory, i);

        if (i < shown) {
            put_row(table, report, category);
        } else {
            rest.self += category.self;
            rest.functions += category.functions;
        }
    }
    if (shown < categories->len)
        put_row(table, report, rest);
    if (report->metric->unattributed != 0)
        put_row(table, report,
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
    mp_table_write(document, COLUMNS, G_N_ELEMENTS(COLUMNS), report->metric->unit, put_rows,
                   &(Categories){ report, categories });
}
