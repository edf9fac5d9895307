# A design's points, $chosen (x, y), on a bare plane.

set border 15
if (exists("$chosen")) {
    size = |$chosen| <= 150 ? 0.7 : |$chosen| <= 1500 ? 0.4 : 0.2
    layers = layers . ", $chosen" . as_dots(size) . "linecolor rgb data_colour notitle"
}
plot @layers
