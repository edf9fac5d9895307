# A histogram $bars (centre, density, width) and a curve $density (x, y), times magnified; with a
# line at truth, if it is set. With logarithmic set, widths are in decades.

edge(centre, shift) = logarithmic ? centre * 10**shift : centre + shift
layers = layers . ", $bars using 1:2:(edge($1, -$3 / 2)):(edge($1, $3 / 2)):(0):2 with boxxyerror"
layers = layers . " fillcolor rgb pale_colour fillstyle solid border title bars_title"
if (exists("$density")) {
    layers = layers . ", $density using 1:($2 * magnified) with lines linewidth 2.2"
    layers = layers . " linecolor rgb mean_colour title density_title"
}
if (exists("truth")) {
    set arrow from first truth, graph 0 to first truth, graph 1 nohead front \
        linewidth 1.5 dashtype dashed linecolor rgb "black"
}
plot @layers
