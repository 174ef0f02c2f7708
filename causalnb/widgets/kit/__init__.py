"""What the widgets share, so that they look and behave alike. Start from `panel.Panel`.

panel.py        the frame: title, verdict, empty, busy and error states, the code line
job.py          background work with progress and Stop
controls.py     rows, columns, sliders, choices and the download button
markup.py       escaped text, tables and legends
source.py       names and values for the code line
charts.py       themed bqplot figures
trend.py        long series on a shared time axis, with shading, zoom and clicks
series.py       wall-clock times and min-max reduction
graph_view.py   tags that hold still, and edges to pick or draw
matrix_view.py  the same pairs as a grid
frontend.py     anywidget modules from the `widgets` folder, and JSON-safe traits
"""
