# Values over a plane, as a raster or as $dots (x, y, value), under a colour bar named cb_label;
# and $sites (x, y), if present. colours names the palette. With globe set, the plane is
# Mollweide's map of the sphere. With packed set, the raster holds colours.
# Without cb_label, the sites are all there is.

# Viridis and magma rise steadily in lightness; the signed palette is lightest at zero.
if (colours eq "value") {
    set palette defined (0 "#440154", 1 "#472D7B", 2 "#3B528B", 3 "#2C728E", 4 "#21918C", \
                         5 "#28AE80", 6 "#5EC962", 7 "#ADDC30", 8 "#FDE725")
}
if (colours eq "grey") { set palette defined (0 "black", 1 "white") }
if (colours eq "spread") {
    set palette defined (0 "#1C1044", 1 "#4F127B", 2 "#812581", 3 "#B5367A", 4 "#E55064", \
                         5 "#FB8761", 6 "#FEC287", 7 "#FCEFB2")
}
if (colours eq "signed") {
    set palette defined (0 "#053061", 1 "#4393C3", 2 "#E8E8E8", 3 "#D6604D", 4 "#67001F")
}

set border 15
if (exists("y_top")) { set yrange [y_bottom:y_top] }
bar_inset = exists("globe") ? 0.2 * inch_across : 0
if (exists("cb_label")) {
    set colorbox horizontal user origin screen panel_left + bar_inset, panel_top + 0.2 * inch_up \
        size screen panel_right - panel_left - 2 * bar_inset, 0.08 * inch_up
    set cbtics offset 0, 0.45 scale 0
    set label cb_label at screen panel_middle, panel_top + 0.38 * inch_up center
}

if (exists("raster")) {
    style = exists("packed") ? " using 1 with rgbimage" : " with image"
    layers = layers . ", " . raster . style . " notitle"
}
if (exists("globe")) {
    # Mollweide's meridians are ellipses, and its parallels are $parallels (western end).
    unset border
    unset xtics
    unset ytics
    set samples 181
    set angles degrees
    faint = " linewidth 0.7 linecolor rgb '#90888888' notitle"
    meridian(lon) = sprintf(", [t=0:360] '+' using (%f * cos(t)):(sin(t)) with lines", lon / 90.0)
    layers = layers . ", $parallels using 1:2:(-2 * $1):(0) with vectors nohead" . faint
    do for [lon = 0:120:60] { layers = layers . meridian(lon) . faint }
    layers = layers . meridian(180) . " linewidth 1.3 linecolor rgb ink notitle"
}
if (exists("$dots")) {
    few = |$dots| <= 500
    # A rim keeps a pale dot from fading into the page.
    if (few) { layers = layers . ", $dots" . as_dots(1.1) . "linecolor rgb '#777777' notitle" }
    size = few ? 0.9 : panel_right - panel_left > 0.6 ? 0.75 : 0.55
    layers = layers . ", $dots using 1:2:3" . as_dots(size) . "palette notitle"
}
if (exists("$sites") && exists("cb_label")) {
    layers = layers . ", $sites" . as_dots(0.25) . "linecolor rgb 'white' notitle"
}
if (exists("$sites") && !exists("cb_label")) {
    size = |$sites| > 2000 ? 0.2 : |$sites| > 200 ? 0.4 : 0.65
    layers = layers . ", $sites" . as_dots(size) . "linecolor rgb data_colour notitle"
}
# A design: $measured and $chosen (x, y), in two tones so that they show on any colour.
if (exists("$measured")) {
    size = |$measured| <= 200 ? 0.55 : 0.3
    cross = sprintf(", $measured with points pointtype 2 pointsize %f", size * mark_size)
    layers = layers . cross . " linewidth 3 linecolor rgb 'black' notitle"
    layers = layers . cross . " linewidth 1.2 linecolor rgb 'white' notitle"
}
if (exists("$chosen")) {
    size = |$chosen| <= 150 ? 0.7 : |$chosen| <= 1500 ? 0.35 : 0.15
    layers = layers . ", $chosen" . as_dots(1.4 * size) . "linecolor rgb 'black' notitle"
    layers = layers . ", $chosen" . as_dots(size) . "linecolor rgb '#4DE1FF' notitle"
}
plot @layers
