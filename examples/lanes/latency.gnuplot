# SPDX-License-Identifier: GPL-2.0
# gnuplot -c latency.gnuplot FILE >latency.svg plots the samples that latency.sh has saved.
set terminal svg size 640,320 background "white"
set logscale x
set grid
set key below
set xlabel "time of a 4 KiB write (ms)"
set ylabel "share of writes"
plot for [lane=0:1] ARG1 index lane using 1:(1) smooth cnormal with steps linewidth 2 title columnheader(1)
