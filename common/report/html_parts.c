#include "report/html_parts.h"

#include "report/charts.h"
#include "report/escape.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"color-scheme\" content=\"light dark\">\n";

static const char STYLE[] =
    "body{font:15px/1.45 system-ui,'Segoe UI',Helvetica,Arial,sans-serif;color:var(--ink);"
    "background:var(--paper);max-width:64rem;margin:0 auto;padding:1rem;overflow-wrap:anywhere}\n"
    "h1{font-size:1.6rem;margin:.5rem 0}h2{font-size:1.25rem;margin:2rem 0 .6rem}\n"
    "h2::first-letter{text-transform:uppercase}\n"
    "h3{font-size:1rem;margin:0 0 .6rem}p{margin:.2rem 0}a{color:inherit}\n"
    ".source,figcaption,dt,summary{color:var(--soft)}b{color:var(--tone)}\n"
    ".answer{font-size:1.15rem;margin:.6rem 0}\n"
    ".good{--tone:var(--s2)}.finding{--tone:var(--s0)}.doubt{--tone:var(--s4)}"
    ".bad{--tone:var(--s1)}\n"
    "section{border-top:1px solid var(--rule);padding:1rem 0}\n"
    ".charts{display:grid;gap:1rem 2.5rem;margin:.8rem 0;align-items:start;"
    "grid-template-columns:repeat(auto-fill,minmax(min(100%,22rem),1fr))}.charts>*{min-width:0}\n"
    "figure{margin:0}figcaption{font-size:.85rem;margin-bottom:.3rem}figure svg{width:100%}\n"
    ".scroll{overflow-x:auto;margin:.6rem 0}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.15rem .3rem .15rem 1.4rem;text-align:right;white-space:nowrap;"
    "border-bottom:1px solid var(--rule)}\n"
    "th:first-child,.prose tr>:last-child{text-align:left}th:first-child{padding-left:.3rem}\n"
    "tbody th{font-weight:400}tr.headline>*{background:var(--lit);font-weight:600}\n"
    "dl{display:grid;grid-template-columns:6.5rem 1fr;gap:.1rem .8rem;margin:.6rem 0}\n"
    "dt{grid-column:1}dd{grid-column:2;margin:0;white-space:pre-wrap;min-width:0}\n"
    "dt.doubt,dt.bad{color:var(--tone);font-weight:600}summary{cursor:pointer}\n"
    "@media(max-width:30rem){body{font-size:14px;padding:.7rem}th,td{padding-left:.8rem}"
    "th:first-child{white-space:normal;overflow-wrap:normal}dl{grid-template-columns:4.6rem "
    "1fr}}\n";

void html_begin(Text *out, const char *title, const char *style)
{
    text_add(out, HEAD);
    html_element(out, "<title>", title, "</title>\n");
    text_printf(out, "<style>\n%s%s%s</style></head>\n<body>\n", CHART_STYLE, STYLE, style);
    html_element(out, "<h1>", title, "</h1>\n");
}

void html_end(Text *out)
{
    text_add(out, "</body></html>\n");
}

void html_element(Text *out, const char *open, const char *string, const char *close)
{
    text_add(out, open);
    text_add_markup(out, string);
    text_add(out, close);
}

void html_facts(Text *out, const Facts *facts)
{
    static const char *const CLASSES[TONE_COUNT] = {"plain", "good", "finding", "doubt", "bad"};
    text_add(out, facts->count ? "<dl>" : "");
    for (size_t i = 0; i < facts->count; i++) {
        const Fact *fact = &facts->items[i];
        if (*fact->name)
            html_element(out, label_printf("<dt class=\"%s\">", CLASSES[fact->tone]).text,
                         fact->name, "</dt>");
        html_element(out, "<dd>", fact->text, "</dd>");
    }
    text_add(out, facts->count ? "</dl>\n" : "");
}

void html_grid(Text *out, const Grid *grid, const char *highlighted)
{
    if (grid->row_count == 0)
        return;
    text_printf(out, "<div class=\"scroll%s\"><table><thead>", grid->ends_in_text ? " prose" : "");
    for (size_t row = 0; row < grid->row_count; row++) {
        const Strings *cells = &grid->rows[row];
        text_add(out,
                 same_string(cells->items[0], highlighted) ? "<tr class=\"headline\">" : "<tr>");
        for (size_t i = 0; i < cells->count; i++)
            html_element(out, row && i ? "<td>" : "<th>", cells->items[i],
                         row && i ? "</td>" : "</th>");
        text_add(out, row ? "</tr>" : "</tr></thead><tbody>");
    }
    text_add(out, "</tbody></table></div>\n");
}
