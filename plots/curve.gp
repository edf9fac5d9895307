# A curve with its uncertainty, and data. Each of these may be absent: $mean, $truth, $data (x, y);
# $band, $outer_band (x, lower, upper); raster (counts of dense data); zero_line.
# With separate set, rows are points with bars.

as_band = separate ? " using 1:2:(0):($3 - $2) with vectors nohead linewidth 6 " \
                   : " using 1:2:3 with filledcurves "
as_mean = separate ? as_dots(0.9) : " with lines linewidth 2.2 "
as_truth = separate ? " with points pointtype 2 pointsize 0.9 * mark_size linewidth 1.5 " \
                    : " with lines linewidth 1.5 dashtype dashed "
# Data alone need no key.
data_title = exists("$mean") || exists("$truth") ? "data" : ""
of_data = "linecolor rgb data_colour title data_title"
set style fill solid noborder

if (exists("raster")) {
    # A cell with no datum is white, and one with a single datum still shows.
    set palette defined (0 "white", 1e-9 "#9CC8E3", 1 data_colour)
    set cbrange [0:2<*]
    # These data lie under the band, and must show through it.
    set style fill transparent solid 0.3 noborder
    band_colour = mean_colour
    layers = layers . ", " . raster . " with image notitle, keyentry" . as_dots(0.5) . of_data
}
if (exists("$outer_band")) {
    layers = layers . ", $outer_band" . as_band . "linecolor rgb pale_colour title outer_band_title"
}
if (exists("$band")) {
    layers = layers . ", $band" . as_band . "linecolor rgb band_colour title band_title"
}
if (exists("$data")) {
    layers = layers . ", $data" . as_dots(|$data| > 200 ? 0.4 : |$data| > 50 ? 0.6 : 0.8) . of_data
}
if (exists("$mean")) {
    layers = layers . ", $mean" . as_mean . "linecolor rgb mean_colour title mean_title"
}
if (exists("$truth")) {
    layers = layers . ", $truth" . as_truth . "linecolor rgb 'black' title 'truth'"
}
if (exists("zero_line")) {
    set arrow from graph 0, first 0 to graph 1, first 0 nohead front linecolor rgb ink
}
plot @layers
