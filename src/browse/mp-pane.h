/* A pane is one view: rows, a cursor among them, and a way to draw them. */
#pragma once
#include "browse/mp-answers.h"
#include "browse/mp-terminal.h"
#include "write/mp-table.h"

#define MP_MAX_PANE_COLUMNS 16

typedef struct MpPane MpPane;

/* The rows of the screen that a pane may draw on. */
typedef struct {
    int top, height;
} MpArea;

/* Only @draw is required. */
typedef struct {
    void (*draw)(MpPane *pane, MpArea area);

    /* The item on @row, or MP_NONE. Without this, no row has one. */
    guint32 (*item)(const MpPane *pane, guint row);

    /* Takes a key before the browser does. Returns whether it was used. */
    gboolean (*key)(MpPane *pane, gunichar key);

    /* Called after the cursor was put on a row that may be hidden. */
    void (*reveal)(MpPane *pane);

    /* For mp_pane_draw_table: gives the cells of one row. */
    void (*put_row)(const MpPane *pane, MpTable *table, guint row);

    void (*clear)(MpPane *pane);

    /* What a search looks at on @row, if that is not the name of its item. */
    const char *(*text)(const MpPane *pane, guint row);
} MpPaneClass;

/* A kind of pane puts this first in a struct of its own. */
struct MpPane {
    const MpPaneClass *class;
    MpBrowsing *browsing;
    char *title;
    GString *flags;   /* the options that ask a report for this listing */
    const char *keys; /* a hint of what can be pressed here */
    guint n_rows;
    guint cursor;
    GArray *shown;    /* guint: the rows that are not folded away, in order; NULL for all */
    GPtrArray *lines; /* for a pane of plain text: as an MpDocument wrote them */

    MpTableColumn columns[MP_MAX_PANE_COLUMNS];
    guint n_columns;

    /* Private. */
    gsize widths[MP_MAX_PANE_COLUMNS];
    guint first;  /* the position of the first row on the screen */
    int height;   /* how many rows there was room for */
    int scrolled; /* columns, to the right */
};

/* Returns: (transfer full): a struct of @size bytes that starts with a pane. Takes @title. */
gpointer mp_pane_new(gsize size, const MpPaneClass *class, MpBrowsing *browsing, char *title);
void mp_pane_free(MpPane *pane);

/* A column for people; NULL for @title hides it. The last column is aligned left. */
void mp_pane_add_column(MpPane *pane, const char *title);

/* The item under the cursor, or MP_NONE. */
guint32 mp_pane_item(const MpPane *pane);

void mp_pane_go_to(MpPane *pane, guint row);

/* Goes to the first row of @item. Returns whether there is one. */
gboolean mp_pane_go_to_item(MpPane *pane, guint32 item);

/* Moves the cursor, or scrolls sideways. Returns whether @key does that. */
gboolean mp_pane_move(MpPane *pane, gunichar key);

/* Goes to the first row from @start on, in steps of 1 or -1 and round the end, that has @text. */
gboolean mp_pane_search(MpPane *pane, const char *text, guint start, int step);

/* Scrolls so that the cursor is among @height rows. Returns how many rows are on the screen. */
guint mp_pane_scroll(MpPane *pane, int height);

/* The row that is at @index on the screen. */
guint mp_pane_row_on_screen(const MpPane *pane, guint index);

/* Draws the rows that are on the screen, with the same cells as a text report. */
void mp_pane_draw_table(MpPane *pane, MpArea area);

/* Returns: (transfer full): a pane of what @write puts in a document. Takes @title. */
MpPane *mp_pane_of_document(MpBrowsing *browsing, char *title,
                            void (*write)(MpBrowsing *browsing, MpDocument *document));
