# A curve with its uncertainty, and data. Each of these may be absent:
#   $mean, $truth, $data (x, y); $band, $outer_band (x, lower, upper); raster (counts of dense data).
# With separate set, rows are points with bars.

as_band = separate ? "using 1:2:(0):($3 - $2) with vectors nohead linewidth 6" \
                   : "using 1:2:3 with filledcurves fillstyle solid noborder"
as_mean = separate ? "with points pointtype 7 pointsize 0.9" : "with lines linewidth 2.2"
as_truth = separate ? "with points pointtype 2 pointsize 0.9 linewidth 1.5" \
                    : "with lines linewidth 1.5 dashtype dashed"
as_data = "with points pointtype 7 linecolor rgb data_colour"
# Data alone need no key.
data_title = exists("$mean") || exists("$truth") ? "data" : ""

if (exists("raster")) {
    # A cell with no datum is white, and one with a single datum still shows.
    set palette defined (0 "white", 1e-9 "#9CC8E3", 1 data_colour)
    set cbrange [0:2<*]
    layers = layers . ", " . raster . " with image notitle"
    layers = layers . ", keyentry " . as_data . " pointsize 0.5 title data_title"
}
if (exists("$outer_band")) {
    layers = layers . ", $outer_band " . as_band . " linecolor rgb pale_colour title outer_band_title"
}
if (exists("$band")) {
    layers = layers . ", $band " . as_band . " linecolor rgb band_colour title band_title"
}
if (exists("$data")) {
    dot = |$data| > 200 ? 0.4 : |$data| > 50 ? 0.6 : 0.8
    layers = layers . ", $data " . as_data . " pointsize dot title data_title"
}
if (exists("$mean")) { layers = layers . ", $mean " . as_mean . " linecolor rgb mean_colour title mean_title" }
if (exists("$truth")) { layers = layers . ", $truth " . as_truth . " linecolor rgb 'black' title 'truth'" }
if (exists("zero_line")) { set arrow from graph 0, first 0 to graph 1, first 0 nohead front linecolor rgb ink }
plot @layers
