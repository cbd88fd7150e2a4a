"""Prints, as JSON, the texts that python-docx finds in a document."""
import json
import sys

import docx
from docx.table import Table


def texts(container):
    for block in container.iter_inner_content():
        if isinstance(block, Table):
            cells = {cell._tc: cell for row in block.rows for cell in row.cells}
            for cell in cells.values():
                yield from texts(cell)
        else:
            yield block.text
            yield from (link.address for link in block.hyperlinks)


document = docx.Document(sys.argv[1])
margins = []
for section in document.sections:
    margins += [section.header, section.footer]
    if section.different_first_page_header_footer:
        margins += [section.first_page_header, section.first_page_footer]
    if document.settings.odd_and_even_pages_header_footer:
        margins += [section.even_page_header, section.even_page_footer]
found = list(texts(document))
found += {"\n".join(texts(margin)) for margin in margins if not margin.is_linked_to_previous}
found += [comment.text for comment in document.comments]
print(json.dumps(found))
