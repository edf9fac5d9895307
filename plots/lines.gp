# For i from 1 to count: title<i>, and perhaps $line<i> (x, y) or $envelope<i> (x, low, high).
# With marked set, each row gets a mark, so that shape tells lines apart as well as colour.

colour(i) = word(line_colours, (i - 1) % words(line_colours) + 1)
mark(i) = word("7 5 9 13 11 6 4", (i - 1) % 7 + 1)
as_line(i) = !marked ? "lines" \
           : "linespoints linewidth 1.5 pointsize 0.6 * mark_size pointtype " . mark(i)
named(i) = sprintf(" linecolor rgb colour(%d) title title%d", i, i)
unnamed(i) = sprintf(" linecolor rgb colour(%d) notitle", i)
set style fill transparent solid (count == 1 ? 1 : 0.8 / count) noborder
set xzeroaxis linetype 1 linecolor rgb "#BBBBBB"

do for [i = 1:count] {
    if (exists("$line" . i)) { layers = layers . ", $line" . i . " with " . as_line(i) . named(i) }
    if (exists("$envelope" . i)) {
        layers = layers . ", $envelope" . i . " using 1:2:3 with filledcurves" . unnamed(i)
        layers = layers . ", '' using 1:2 with lines" . unnamed(i)
        layers = layers . ", '' using 1:3 with lines" . named(i)
    }
}
# A design: $measured and $chosen (x), along the foot of the panel.
if (exists("$measured") || exists("$chosen")) { set y2range [0:1] }
foot = " using 1:(0.03) axes x1y2"
if (exists("$measured")) {
    layers = layers . ", $measured" . foot . " with points pointtype 2 pointsize 0.6 * mark_size"
    layers = layers . " linecolor rgb '#777777' title 'measured'"
}
if (exists("$chosen")) {
    layers = layers . ", $chosen" . foot . as_dots(0.7) . "linecolor rgb ink title 'design'"
}
plot @layers
