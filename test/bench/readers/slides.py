"""Prints, as JSON, the texts that python-pptx finds in a deck."""
import json
import sys

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape


def frame_texts(frame):
    yield frame.text
    yield from {run.hyperlink.address or "" for paragraph in frame.paragraphs for run in paragraph.runs}


def texts(shapes):
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from texts(shape.shapes)
        elif shape.is_placeholder and shape.placeholder_format.type == PP_PLACEHOLDER.SLIDE_NUMBER:
            continue
        elif shape.has_text_frame:
            yield from frame_texts(shape.text_frame)
        elif getattr(shape, "has_table", False):
            for cell in shape.table.iter_cells():
                if not cell.is_spanned:
                    yield from frame_texts(cell.text_frame)
        elif getattr(shape, "has_chart", False):
            for plot in shape.chart.plots:
                for series in plot.series:
                    yield series.name
                    yield from (f"{value:.15g}" for value in series.values if value is not None)


found = []
for slide in Presentation(sys.argv[1]).slides:
    found += texts(slide.shapes)
    if slide.has_notes_slide:
        found += texts(slide.notes_slide.shapes)
print(json.dumps(found))
