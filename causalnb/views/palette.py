"""The colours of every figure and widget: Okabe and Ito's, which read without colour vision and on dark."""

BLUE = "#2f86c5"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
GREY = "#8a8f98"

SERIES = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY]
