"""Files as other programs write them."""

import csv
import io
import warnings
import zipfile

import openpyxl
import pptx


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(rows):
    """Every string is text, as it is in a cell that was typed with an apostrophe."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for row in book.active.iter_rows():
        for cell in row:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    return book


def deck(*slides):
    presentation = pptx.Presentation()
    for title, body in slides:
        slide = presentation.slides.add_slide(presentation.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    return presentation


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive, warnings.catch_warnings(action="ignore"):
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, content)
    return file.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def patched(content, name, offset, value):
    """Overwrites a field of a file's record in the archive's directory."""
    at = content.rindex(b"PK\x01\x02", 0, content.rindex(name.encode())) + offset
    return content[:at] + value + content[at + len(value) :]


def stating_size(content, name, size):
    return patched(content, name, 24, size.to_bytes(4, "little"))
