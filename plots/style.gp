# What every panel shares. It runs after the panel's variables are set and before its script.
# Reads panel_left, _right, _top, _bottom, inch_across and inch_up, as shares of the figure;
# x_label, y_label and y_tick_width (in inches); and heading, if there is one.

# Okabe and Ito's colours, which stay distinct in every common kind of colour blindness.
data_colour = "#0072B2"
if (!exists("mean_colour")) { mean_colour = "#D55E00" }
if (!exists("line_colours")) {
    line_colours = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #000000"
}
band_colour = "#F3C9A5"
pale_colour = "#B5D6EA"
ink = "#333333"
dashed = "_"
# The SVG terminal draws larger marks than the others.
mark_size = GPVAL_TERM eq "svg" ? 0.67 : 1
as_dots(size) = sprintf(" with points pointtype 7 pointsize %f ", size * mark_size)

set lmargin at screen panel_left
set rmargin at screen panel_right
set tmargin at screen panel_top
set bmargin at screen panel_bottom

set border 3 front linecolor rgb ink
set tics out nomirror scale 0.5
set xtics offset 0, 0.25
set ytics offset 0.5, 0
panel_middle = (panel_left + panel_right) / 2
set label x_label at screen panel_middle, panel_bottom - 0.31 * inch_up center
y_label_gap = 0.17 + (y_tick_width > 0.3 ? y_tick_width : 0.3)
set label y_label at screen panel_left - y_label_gap * inch_across, \
    (panel_top + panel_bottom) / 2 center rotate by 90
set key at screen panel_right, panel_top + 0.03 * inch_up \
    right bottom maxrows 1 Left reverse samplen 1.5 width 2
if (exists("heading")) { set label heading at screen panel_left, panel_top + 0.11 * inch_up }
unset colorbox

# A script adds to this list what it has data for, and ends with: plot @layers
set samples 2
layers = "NaN notitle"
