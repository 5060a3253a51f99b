import hashlib

from recordings import record


def test_vision_rows_belong_to_a_documents_content(project, engine):
    project.write("data/note.pdf", b"%PDF one")
    project.node("source.notes", "path: data/note.pdf")
    digest = hashlib.sha256(b"%PDF one").hexdigest()
    body = "input: source.notes\nprompt: Read it.\ncolumns: {SKU: string, Qty: integer}\n"
    record(project, f"Content,SKU,Qty\n{digest},02,5\nother,9,9\n{digest},01,5\n", body, "vision.lines")
    project.node("transform.plain", "input: vision.lines\nkeep: [SKU, Qty]")
    assert project.rows("plain", "--engine", engine) == [{"SKU": "02", "Qty": 5}, {"SKU": "01", "Qty": 5}]
    project.write("data/note.pdf", b"%PDF changed")
    assert hashlib.sha256(b"%PDF changed").hexdigest() in project("inspect", "plain", code=1).text
