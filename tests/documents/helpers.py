from asp_policy._documents.reader import read_document


def read(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_document(path, **options)


def texts(document):
    return [sentence.text for sentence in document.sentences]


def outline(document):
    """Each sentence's kind and text, and its nearest lead-in's text."""
    return [(s.kind, s.text, *[lead.text for lead in document.lead_ins(s)][-1:]) for s in document.sentences]


def warnings(document):
    return "\n".join(map(str, document.warnings))
