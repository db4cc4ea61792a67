/* A flame graph as SVG. It has no script, so it also works as an image in a page or a README. */
#include "view/mp-flame.h"
#include "write/compare/mp-comparison-summary.h"
#include "write/mp-writers.h"
#include "write/pictures/mp-picture.h"

/* In pixels. */
enum {
    WIDTH = 1200,
    MARGIN = 12,
    FLAME_WIDTH = WIDTH - 2 * MARGIN,
    ROW = 18,
    TEXT_INSET = 3,
    BASELINE = 13,
};

enum {
    MAX_FRAMES = 40000,
    MAX_DEPTH = 1000,
    TITLE_COLUMNS = 125,
    CAPTION_COLUMNS = 165,
    TOOLTIP_COLUMNS = 1000,
};

#define CHARACTER_WIDTH 6.65 /* of 11-pixel monospace type */
#define THINNEST_FRAME 0.1

typedef struct {
    const MpFlame *flame;
    const GPtrArray *caption; /* lines; the first is the title */
    MpUnit unit;
    const MpReport *report;         /* whose functions are the frames' items; or NULL */
    const MpComparison *comparison; /* or else whose rows are */
    gboolean compared;              /* frames have base costs, and are coloured by change */
} Svg;

static const char STYLE[] =
    "<style>\n"
    "text { font: 12px system-ui, sans-serif; fill: #59616e }\n"
    ".title { font-size: 15px; font-weight: 600; fill: #1c2128 }\n"
    ".paper { fill: #fff }\n"
    "g text { font: 11px ui-monospace, Menlo, Consolas, monospace; fill: #1c2128 }\n"
    "g:hover rect { stroke: #1c2128 }\n"
    "@media (prefers-color-scheme: dark) {\n"
    "  .paper { fill: #14171c } text { fill: #9da6b3 } .title { fill: #e8ebf0 }\n"
    "  g:hover rect { stroke: #fff }\n"
    "}\n"
    "</style>\n";

static MpFlameOptions flame_options(MpCost smallest)
{
    return (MpFlameOptions){ .smallest = (double)smallest,
                             .smallest_share = THINNEST_FRAME / FLAME_WIDTH,
                             .max_frames = MAX_FRAMES,
                             .max_depth = MAX_DEPTH };
}

static const char *frame_name(const Svg *svg, const MpFlameNode *frame)
{
    if (frame->item == MP_NONE)
        return frame->depth == 0 ? "all" : "(pruned)";
    if (svg->report != NULL)
        return mp_report_display_name(svg->report, frame->item);
    return mp_row_name(svg->comparison, &svg->comparison->rows[frame->item]);
}

static gboolean is_inlined(const Svg *svg, guint32 item)
{
    if (svg->report != NULL)
        return svg->report->profile->functions[item].inlined;
    return svg->comparison->labels->functions[svg->comparison->rows[item].label].inlined;
}

/* Red for more and blue for less, which colour-blind readers can also tell apart. */
static guint32 colour_of_change(const MpFlameNode *frame)
{
    static const double SAME[] = { 226, 229, 234 };
    static const double MORE[] = { 248, 105, 92 };
    static const double LESS[] = { 84, 160, 250 };
    double change = frame->total - frame->base_total;
    double strength = sqrt(MIN(fabs(change) / frame->width, 1));
    const double *end = change > 0 ? MORE : LESS;
    guint32 colour = 0;

    for (int c = 0; c < 3; c++)
        colour = colour << 8 | (guint32)lround(SAME[c] + (end[c] - SAME[c]) * strength);
    return colour;
}

/* A name has the same colour in every graph. */
static guint32 colour_of(const Svg *svg, const MpFlameNode *frame, const char *name)
{
    static const guint32 WARM[] = { 0xfbc16a, 0xf9b25f, 0xf8a45e, 0xf79866, 0xf68c6c,
                                    0xfcce7e, 0xfabb84, 0xf9a987, 0xf5d06f };

    if (svg->compared)
        return colour_of_change(frame);
    if (frame->item == MP_NONE)
        return 0xd5d9e0;
    return frame->total < 0 ? 0x8fc1fa : WARM[(g_str_hash(name) >> 2) % G_N_ELEMENTS(WARM)];
}

static char *describe_change(const MpFlameNode *frame, MpUnit unit)
{
    double change = frame->total - frame->base_total;
    g_autofree char *before = mp_describe_cost(frame->base_total, unit);
    g_autofree char *after = mp_describe_cost(frame->total, unit);
    MpNumberText room;

    if (frame->base_total == 0)
        return g_strdup_printf("%s → %s (new)", before, after);
    return g_strdup_printf("%s → %s (%s%s%%)", before, after, change > 0 ? "+" : "",
                           mp_format_fixed(&room, 100 * change / fabs(frame->base_total), 1).data);
}

static void put_length(MpOutput *out, const char *attribute, double pixels)
{
    MpNumberText room;

    mp_put_format(out, " %s=\"%s\"", attribute, mp_format_fixed(&room, pixels, 2).data);
}

static void put_frame(const Svg *svg, const MpFlameNode *frame, guint top, GString *scratch,
                      MpOutput *out)
{
    const MpFlameNode *all = &svg->flame->frames[0];
    const char *name = frame_name(svg, frame);
    double x = MARGIN + frame->left / all->width * FLAME_WIDTH;
    double width = frame->width / all->width * FLAME_WIDTH;
    double columns = (width - 2 * TEXT_INSET) / CHARACTER_WIDTH;
    guint y = top + frame->depth * ROW;
    g_autofree char *figures = svg->compared
                                   ? describe_change(frame, svg->unit)
                                   : mp_describe_share(frame->total, all->total, svg->unit);

    mp_fit_name(scratch, name, TOOLTIP_COLUMNS);
    if (frame->item != MP_NONE && is_inlined(svg, frame->item))
        g_string_append(scratch, " (inlined)");
    g_string_append_printf(scratch, ": %s%s", svg->flame->inferred && frame != all ? "~" : "",
                           figures);
    mp_put(out, "<g><title>");
    mp_put_escaped(out, scratch->str, MP_ESCAPE_XML);
    mp_put(out, "</title><rect");
    put_length(out, "x", x);
    put_length(out, "width", width - MIN(width / 4, 0.5));
    mp_put_format(out, " y=\"%u\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>", y, ROW - 1,
                  colour_of(svg, frame, name));
    if (columns >= 3) {
        mp_fit_label(scratch, name, (gsize)columns);
        mp_put(out, "<text");
        put_length(out, "x", x + TEXT_INSET);
        mp_put_format(out, " y=\"%u\">", y + BASELINE - 1);
        mp_put_escaped(out, scratch->str, MP_ESCAPE_XML);
        mp_put(out, "</text>");
    }
    mp_put(out, "</g>\n");
}

static GPtrArray *wrap_caption(const Svg *svg, guint *out_title_lines)
{
    GPtrArray *lines = mp_wrap_text(svg->caption->pdata[0], TITLE_COLUMNS);
    const MpFlame *flame = svg->flame;

    *out_title_lines = lines->len;
    for (guint i = 1; i < svg->caption->len; i++)
        g_ptr_array_extend_and_steal(lines, mp_wrap_text(svg->caption->pdata[i], CAPTION_COLUMNS));
    if (svg->compared) {
        g_ptr_array_add(
            lines, g_strdup("Red grew and blue shrank. Widths go by the larger of the two costs of "
                            "each stack, so what is gone still shows."));
    }
    if (flame->pruned > 0) {
        g_autofree char *share =
            mp_describe_share(flame->pruned_width, flame->frames[0].width, svg->unit);
        MpNumberText room;

        g_ptr_array_add(lines, g_strdup_printf("Summed as (pruned): %s frame%s too thin or deep to "
                                               "draw, which cost %s.",
                                               mp_format_grouped(&room, flame->pruned).data,
                                               mp_plural(flame->pruned), share));
    }
    return lines;
}

static void put_svg(const Svg *svg, MpOutput *out)
{
    const MpFlame *flame = svg->flame;
    guint title_lines;
    g_autoptr(GPtrArray) lines = wrap_caption(svg, &title_lines);
    g_autoptr(GString) scratch = g_string_new(NULL);
    guint top = 2 * MARGIN + lines->len * ROW;
    guint height = top + (flame->depth + 1) * ROW + MARGIN;

    mp_put_format(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
                  "viewBox=\"0 0 %d %u\">\n<title>",
                  WIDTH, height, WIDTH, height);
    mp_put_escaped(out, svg->caption->pdata[0], MP_ESCAPE_XML);
    mp_put(out, "</title>\n");
    mp_put(out, STYLE);
    mp_put(out, "<rect class=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    for (guint i = 0; i < lines->len; i++) {
        mp_put_format(out, "<text%s x=\"%d\" y=\"%u\">", i < title_lines ? " class=\"title\"" : "",
                      MARGIN, MARGIN + BASELINE + i * ROW);
        mp_put_escaped(out, lines->pdata[i], MP_ESCAPE_XML);
        mp_put(out, "</text>\n");
    }
    for (guint32 i = 0; i < flame->count && flame->frames[0].width > 0; i++)
        put_frame(svg, &flame->frames[i], top, scratch, out);
    mp_put(out, "</svg>\n");
}

static gboolean write_svg(MpReport *report, MpOutput *out, GError **error G_GNUC_UNUSED)
{
    MpFlameOptions options = flame_options(report->query.threshold);
    g_autoptr(MpFlame) flame = (report->query.inverted ? mp_flame_of_inverted_report
                                                       : mp_flame_of_report)(report, &options);
    g_autoptr(GPtrArray) caption = mp_caption_of_report(report);

    if (report->query.inverted)
        g_ptr_array_add(caption, g_strdup("Inverted: functions by self cost, over their callers."));
    put_svg(&(Svg){ flame, caption, report->metric->unit, .report = report }, out);
    return TRUE;
}

static gboolean write_comparison_svg(const MpComparisonReport *report, MpOutput *out,
                                     GError **error G_GNUC_UNUSED)
{
    const MpComparison *comparison = report->comparison;
    MpFlameOptions options = flame_options(report->threshold);
    g_autoptr(GPtrArray) warnings = mp_warnings_new();
    g_autoptr(MpFlame) flame = mp_flame_of_comparison(comparison, &options, warnings);
    g_autoptr(GArray) findings = mp_comparison_findings(report);
    g_autoptr(GArray) basis = mp_comparison_basis(comparison);
    g_autoptr(GPtrArray) caption = mp_caption_of_sentences(findings, NULL);

    g_ptr_array_extend_and_steal(caption, mp_caption_of_sentences(basis, warnings));
    put_svg(&(Svg){ flame, caption, comparison->metric.unit, .comparison = comparison,
                    .compared = mp_comparison_has_base(comparison) },
            out);
    return TRUE;
}

const MpWriter mp_svg_writer = { .name = "svg",
                                 .extensions = ".svg",
                                 .write = write_svg,
                                 .write_comparison = write_comparison_svg };
