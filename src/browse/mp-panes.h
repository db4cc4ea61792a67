/* The views. */
#pragma once
#include "browse/mp-pane.h"

/*
 * Returns: (transfer full): a pane; or NULL with an error that says why there is nothing to show.
 * @item is the function that the pane is about, or that it starts at; it may be MP_NONE.
 */
typedef MpPane *MpPaneOpener(MpBrowsing *browsing, guint32 item, GError **error);

/* Of a report. */
MpPaneOpener mp_pane_functions, mp_pane_neighbours, mp_pane_cycle;

/* Of a comparison. */
MpPaneOpener mp_pane_changes, mp_pane_changed_neighbours, mp_pane_changed_tree;

/* Of either. The first three show the new build of a comparison. */
MpPaneOpener mp_pane_tree, mp_pane_inverted_tree, mp_pane_source;
MpPaneOpener mp_pane_flame, mp_pane_latency, mp_pane_summary, mp_pane_help;

/* Menus. */
MpPaneOpener mp_pane_metrics, mp_pane_groupings, mp_pane_threads;

/* If @pane is a menu, gives the change under its cursor, which lives as long as the pane. */
gboolean mp_menu_choice(const MpPane *pane, MpChangeKind *out_kind, const char **out_value);

/* For the panes themselves. */

/* Sets the title to "@before NAME", and adds "@option PATTERN" to the flags. */
void mp_pane_name_subject(MpPane *pane, const char *before, const char *option, guint32 item);

/* The item on @row of the list of all functions. */
guint32 mp_pane_listed_item(const MpPane *pane, guint row);

/* Adds --sort to the pane's flags, unless the order is the default. */
void mp_pane_add_sort_flag(MpPane *pane);

/* Cells for the two costs of a comparison, their difference, and that as a percentage. */
void mp_cells_of_change(MpTable *table, MpCost base, MpCost new_cost, double noise,
                        gboolean is_estimate);
