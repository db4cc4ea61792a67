/* A table in a document. Columns are data, and rows come from a function. */
#pragma once
#include "write/mp-document.h"

typedef struct {
    const char *title; /* for people; NULL keeps the column out of text and Markdown */
    const char *key;   /* for programs; NULL keeps it out of CSV */
    gboolean left;     /* aligned left, as names are */
} MpTableColumn;

typedef struct MpTable MpTable;

/* Gives every row: a cell for each column, shown or not, and then mp_table_end_row. */
typedef void (*MpRowsFunc)(MpTable *table, gpointer data);

/* Cells of cost are in @unit. */
void mp_table_write(MpDocument *document, const MpTableColumn *columns, guint n_columns,
                    MpUnit unit, MpRowsFunc rows, gpointer data);

/* Whether the rows are for people, who also get rows that only sum up or explain. */
gboolean mp_table_is_for_people(const MpTable *table);

/* Whether the next cell will be used. If not, mp_cell_blank saves working it out. */
gboolean mp_table_wants_cell(const MpTable *table);

/* Skips the columns that are not shown, and returns the index of the next. */
guint mp_table_next_column(MpTable *table);

/* Leaves the cells before @column blank. */
void mp_table_skip_to(MpTable *table, guint column);

/* Returns: (transfer none): an empty string in which to build the next cell. */
GString *mp_table_scratch(MpTable *table);

/* Each of these sets something for the next cell alone, and only for people. */
void mp_table_tone(MpTable *table, MpTone tone);
void mp_table_indent(MpTable *table, guint columns);
void mp_table_prefix(MpTable *table, const char *prefix); /* such as "+" or "~"; static */

void mp_cell_blank(MpTable *table);
void mp_cell_text(MpTable *table, const char *text); /* NULL is blank */
void mp_cell_figure(MpTable *table, MpText figure);  /* made by mprofc, so never escaped */
void mp_cell_count(MpTable *table, gint64 count);    /* MP_UNKNOWN is blank */
void mp_cell_cost(MpTable *table, MpCost cost);      /* NaN is blank, here and below */
void mp_cell_mean(MpTable *table, MpCost cost);      /* with decimals if it is small */
void mp_cell_percent(MpTable *table, double percent);

/* Cells that were not given are blank. */
void mp_table_end_row(MpTable *table);

/* Sets the next rows off from those before. */
void mp_table_gap(MpTable *table);
