"""Part-of-speech taggers from parallel text without tagged sentences."""
