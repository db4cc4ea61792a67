/* What the writers of a history share. Nothing that they are given is escaped yet. */
#pragma once
#include "analyze/history/mp-history.h"
#include "write/mp-json.h"
#include "write/mp-writers.h"

typedef struct MpHistoryReport {
    const MpHistory *history;
    GPtrArray *findings; /* MpFinding: those that --top leaves, in order */
    guint top;           /* 0 for as many as suit the format */
    MpUnit unit;
    double scale;             /* turns the history's costs into stored ones, in @unit */
    const char *diff_options; /* with which diff reads the points as the history did */
} MpHistoryReport;

/* @history and @diff_options must outlive the report. */
MpHistoryReport mp_history_report_new(const MpHistory *history, gint64 top,
                                      const char *diff_options);
void mp_history_report_clear(MpHistoryReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MpHistoryReport, mp_history_report_clear)

extern const MpWriter mp_history_text_writer;
extern const MpWriter mp_history_markdown_writer;
extern const MpWriter mp_history_csv_writer;
extern const MpWriter mp_history_json_writer;
extern const MpWriter mp_history_html_writer;

/* @cost as a stored one, without the many decimals of an estimate. */
MpCost mp_history_stored_cost(const MpHistoryReport *report, double cost);

/* How many of the causes of @finding are listed. */
guint mp_finding_count_causes(const MpHistoryReport *report, const MpFinding *finding);

/* @change as a fraction of the total before @finding, to six decimals; NaN if that was 0. */
double mp_finding_fraction(const MpFinding *finding, double change);

/* Each returns: (transfer full): text for people. */
char *mp_history_headline(const MpHistoryReport *report); /* "1 step in 60 points, ..." */
char *mp_history_basis(const MpHistoryReport *report);    /* the metric, and the noise */
char *mp_finding_title(const MpHistoryReport *report, const MpFinding *finding);
char *mp_finding_size(const MpHistoryReport *report, const MpFinding *finding);
char *mp_finding_describe_cause(const MpHistoryReport *report, const MpFinding *finding,
                                guint index);

/* These may return NULL: what a finding's causes do not tell, and a diff that looks closer. */
char *mp_finding_remark(const MpHistoryReport *report, const MpFinding *finding);
char *mp_finding_command(const MpHistoryReport *report, const MpFinding *finding);

/* The members of the JSON report, for the page too. */
void mp_history_put_json(const MpHistoryReport *report, MpJson *json);
void mp_history_put_cost(const MpHistoryReport *report, MpJson *json, const char *key, double cost);
