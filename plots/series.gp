# Series i has the i-th of the numbers in colours and styles, and perhaps $line<i> (x, y) and
# $bars<i> (x, low, high). joined and marked say how it is drawn. tick1 to tick<ticks> name the
# places 1, 2, ... With key_rows set, the panel is only a key, of title1, title2, ... in
# key_columns that are key_step apart.

colour(i) = " linecolor rgb '" . word(line_colours, int(word(colours, i))) . "'"
style(i, choices) = word(choices, int(word(styles, i)))
stroke(i) = " linewidth 2 dashtype " . style(i, "solid (14,8) (3,6) (18,6,3,6)")
mark(i) = " pointsize 0.85 * mark_size pointtype " . style(i, "7 4 9 12")
look(i) = (!joined ? " with points" . mark(i) \
        : marked ? " with linespoints" . stroke(i) . mark(i) : " with lines" . stroke(i)) . colour(i)

key_x(i) = 0.5 + 0.45 * inch_across + key_step * ((i - 1) / key_rows - key_columns / 2.0)
key_y(i) = panel_top + (0.1 - 0.165 * ((i - 1) % key_rows)) * inch_up

if (exists("ticks")) {
    set xtics (tick1 1)
    do for [i = 2:ticks] { set xtics add (value("tick" . i) i) }
}
if (exists("key_rows")) {
    unset border
    unset tics
    set xrange [0:1]
    set yrange [0:1]
    set key samplen 4
}
do for [i = 1:words(colours)] {
    if (exists("key_rows")) {
        layers = layers . ", NaN" . look(i)
        layers = layers . sprintf(" title title%d at screen %f, %f", i, key_x(i), key_y(i))
    }
    if (exists("$bars" . i)) {
        layers = layers . ", $bars" . i . " using 1:2:(0):($3 - $2) with vectors nohead"
        layers = layers . colour(i) . " notitle"
    }
    if (exists("$line" . i)) { layers = layers . ", $line" . i . look(i) . " notitle" }
}
plot @layers
